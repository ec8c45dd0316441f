"""What the model's tools proposed during a turn. None of it runs on the model's word."""

from collections.abc import Callable

import msgspec

from zoe.daily.edits import Edit
from zoe.messages.jobs import Proposal, TurnAnswered
from zoe.records import Said
from zoe_router.features import chat, mcp
from zoe_router.features.approvals import cards
from zoe_router.features.approvals.cards import Approval
from zoe_router.features.daily import editing
from zoe_router.features.memory import patches
from zoe_router.features.plans import proposing
from zoe_router.features.posts import broadcasts
from zoe_router.step import Step

#: Gets the user, all of the turn's proposals that are its own, and whether the turn read outside
#: words.
Handler = Callable[[Step, int, list[Proposal], bool], None]

_ASKS = {
    "fetch_url": ("Open a page", "May I open this address? Its site will see all of it."),
    "web_search": ("Search the web", "May I search the web for this? It costs about $0.01."),
}


def on_answered(step: Step, answer: TurnAnswered) -> None:
    if (user := chat.on_answered(step, answer)) is None:
        return
    batches: dict[Handler, list[Proposal]] = {}
    for proposal in answer.proposals:
        batches.setdefault(_HANDLERS[proposal.tool], []).append(proposal)
    for handle, proposals in batches.items():
        handle(step, user, proposals, answer.outside)


def tool_approved(step: Step, approval: Approval, _: tuple[str, ...]) -> None:
    proposal = msgspec.json.decode(approval.subject, type=Proposal)
    text = f"[Approved. Call {proposal.tool} again with exactly: {proposal.argument}]"
    said = Said(step.trace_id, approval.user, step.now, text, outside=True)
    with step.at(approval.place):
        chat.enqueue(step, said, granted=[(proposal.tool, proposal.argument)])


def _plan(step: Step, user: int, proposals: list[Proposal], _: bool) -> None:
    for proposal in proposals:
        proposing.begin(step, user, proposal.argument, typed=False)


def _ask_to_reach_out(step: Step, user: int, proposals: list[Proposal], _: bool) -> None:
    for proposal in proposals:
        title, question = _ASKS[proposal.tool]
        cards.ask(
            step,
            f"{question}\n\n{proposal.argument}",
            step.here,
            of="tool",
            subject=msgspec.json.encode(proposal).decode(),
            title=f"{title}: {proposal.argument}",
            user=user,
        )


def _edit(step: Step, user: int, proposals: list[Proposal], outside: bool) -> None:
    edits = [msgspec.json.decode(proposal.argument, type=Edit) for proposal in proposals]
    editing.submit(step, user, edits, ask_first=outside)


_HANDLERS: dict[str, Handler] = {
    "propose_plan": _plan,
    "fetch_url": _ask_to_reach_out,
    "web_search": _ask_to_reach_out,
    "relay": broadcasts.relay,
    "mcp_call": mcp.ask,
    "remember": patches.on_proposals,
    "task": _edit,
    "note": _edit,
    "remind": _edit,
    "delete": _edit,
    "set": _edit,
}
