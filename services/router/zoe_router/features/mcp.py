"""MCP calls that need the owner's yes."""

import msgspec

from zoe.messages.actions import CallMcp, McpCall
from zoe.messages.jobs import Proposal
from zoe_router.features import actions
from zoe_router.features.approvals import cards
from zoe_router.features.approvals.cards import Approval
from zoe_router.step import Step


def ask(step: Step, user: int, proposals: list[Proposal], _: bool) -> None:
    for proposal in proposals if step.is_owner(user) else ():
        call = msgspec.json.decode(proposal.argument, type=McpCall)
        title = f"{call.tool} on {call.server}"
        text = f"May I call {title}, with these arguments?\n\n{call.arguments}"
        cards.ask(
            step, text, step.here, of="mcp", subject=proposal.argument, title=title, user=user
        )


def approved(step: Step, approval: Approval, _: tuple[str, ...]) -> None:
    call = msgspec.structs.asdict(msgspec.json.decode(approval.subject, type=McpCall))
    chat, thread = approval.place
    job = CallMcp(trace_id=approval.trace_id, chat=chat, thread=thread, job_id="", **call)
    actions.start(step, approval, job)
