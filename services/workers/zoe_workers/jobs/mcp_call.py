"""An approved MCP call. Nothing makes one safe to repeat, so it is made at most once."""

from functools import partial

from zoe.messages.actions import ActionEnded, CallMcp, Outcome
from zoe_workers.mcp import client
from zoe_workers.tools.errors import ToolError
from zoe_workers.tools.mcp import server_named
from zoe_workers.work import GiveUp, Work


async def call_mcp(work: Work, job: CallMcp) -> ActionEnded:
    ended, delivery = partial(ActionEnded, **work.result_fields(job)), work.delivery
    if delivery.count("called"):
        return ended(outcome="unknown", text="ZOE was interrupted during the call.")
    result = None
    try:
        async with client.connect(server_named(work.settings, job.server)) as connection:
            if await work.may_begin():
                result = await client.call(connection, job.tool, job.arguments)
    except ToolError as error:
        if result is None:  # Otherwise only the hanging up failed.
            outcome: Outcome = "unknown" if delivery.count("called") else "failed"
            return ended(outcome=outcome, text=str(error))
    if result is None:
        raise GiveUp("stopped")
    return ended(outcome="failed" if result.is_error else "done", text=result.text)
