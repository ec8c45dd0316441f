"""The one way to call a model: reserve the worst case, call, settle what it cost."""

import time
from collections.abc import Callable

import anyio
import msgspec

from zoe.ledger import Hold
from zoe.messages.events import ClaudeCall
from zoe.money import DOLLAR
from zoe_workers.holds import open_hold, report_overshoot, settle, try_to_hold
from zoe_workers.model.fitting import Lower, Refuse, Room, Wait, fit, most_input_tokens
from zoe_workers.model.loading import Claude
from zoe_workers.model.replies import CallError, Json, Reply
from zoe_workers.work import GiveUp, Park, Postpone, Work

#: Seconds before each further try, where the API did not name a wait.
RETRY_WAITS = (1, 3, 8)
_LONGEST_RETRY_AFTER = 120
_CALL_DEADLINE = 600
_WRITE_UP_TOKENS = 4096


async def ask(
    work: Work,
    step: str,
    request: Json,
    on_text: Callable[[Reply], None] = lambda _: None,
    allowance: int = 0,
) -> Reply:
    """The reply for `step`, a name that is unique in the job. It is paid for at most once.

    `allowance` is reserved on top, for a server tool whose cost cannot be bounded beforehand.
    """
    if paid_for := work.delivery.journal.get(f"reply:{step}"):
        return msgspec.json.decode(paid_for, type=Reply)
    if (claude := work.claude) is None:
        raise GiveUp("no_key")
    if not claude.prices.knows(request["model"]):
        raise GiveUp("invalid", f"this worker has no price for {request['model']}")
    hold, max_tokens, lowered_by = await _reserve(work, claude, step, request, allowance)
    reply, began = Reply(lowered_by=lowered_by), time.monotonic()
    try:
        with work.stoppable(), anyio.move_on_after(_CALL_DEADLINE) as deadline:
            await claude.client.call(request | {"max_tokens": max_tokens}, reply, on_text)
        if work.stopped and not reply.stop_reason:
            raise CallError("stopped", "stopped", began=True)
        if deadline.cancelled_caught:
            raise CallError("unavailable", "it took too long", began=True)
    except CallError as error:
        tries = work.delivery.count(f"tries:{step}") + 1
        cost = None if error.began else 0
        await _settle(work, hold, reply, cost, error.detail, began, {f"tries:{step}": str(tries)})
        raise _after_failure(error, tries) from None
    cost = claude.prices.actual(hold.model, reply.usage)
    notes = {f"reply:{step}": msgspec.json.encode(reply).decode()}
    await _settle(work, hold, reply, cost, reply.stop_reason, began, notes)
    await report_overshoot(work, hold, cost, f"{hold.purpose} call")
    return reply


def affordable_bytes(work: Work, model: str) -> int:
    """The largest request for which the job's own cap could still buy a useful answer."""
    if work.claude is None or not work.claude.prices.knows(model):
        return 0
    left = work.caps()[0].limit - work.cost
    tokens = work.claude.prices.affordable_input(model, left, _WRITE_UP_TOKENS)
    return tokens - most_input_tokens({})


async def settle_abandoned(work: Work) -> None:
    """Book a call whose worker died, or failed, between reserving and settling."""
    if hold := open_hold(work):
        await _settle(work, hold, Reply(), None, "its worker was lost", time.monotonic(), {})


def _after_failure(error: CallError, tries: int) -> Exception:
    is_passing = error.reason == "unavailable" and error.retry_after <= _LONGEST_RETRY_AFTER
    if is_passing and tries <= len(RETRY_WAITS):
        return Postpone(error.retry_after or RETRY_WAITS[tries - 1])
    return GiveUp(error.reason, error.detail)


async def _reserve(
    work: Work, claude: Claude, step: str, request: Json, allowance: int
) -> tuple[Hold, int, str]:
    model, max_tokens = request["model"], request["max_tokens"]
    input_tokens = most_input_tokens(request)

    def price(output_tokens: int) -> int:
        return claude.prices.worst_case(model, input_tokens, output_tokens) + allowance

    own_cap, shared_caps = work.caps()
    rooms = [Room(own_cap.name, own_cap.limit - work.cost)]
    accounts = tuple(cap.account for cap in shared_caps)
    lowered_by = ""
    while True:
        hold = Hold(price(max_tokens), accounts, model, purpose=step.partition(":")[0])
        if hold.amount <= rooms[0].unspent:
            if (shared_rooms := await try_to_hold(work, hold, shared_caps)) is None:
                return hold, max_tokens, lowered_by
            rooms[1:] = shared_rooms
        match fit(rooms, max_tokens, price):
            case Lower(max_tokens, lowered_by):
                continue
            case Refuse(cap):
                raise GiveUp("over_budget", cap)
            case Wait(account):
                raise Park(account)


async def _settle(
    work: Work,
    hold: Hold,
    reply: Reply,
    cost: int | None,
    outcome: str,
    began: float,
    notes: dict[str, str],
) -> None:
    """With no known `cost`, the whole reservation is booked."""
    booked = hold.amount if cost is None else cost
    call = ClaudeCall(
        trace_id=work.delivery.fields.get("trace_id", ""),
        model=hold.model,
        purpose=hold.purpose,
        tokens=reply.tokens,
        cost_usd=booked / DOLLAR,
        duration_ms=round((time.monotonic() - began) * 1000),
        outcome=outcome,
        unconfirmed=cost is None,
    )
    await settle(work, hold, booked, call, **notes)
