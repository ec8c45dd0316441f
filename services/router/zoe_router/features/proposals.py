"""What the model's tools proposed during a turn. None of it runs on the model's word."""

import msgspec

from zoe.messages.jobs import Proposal, TurnAnswered
from zoe.records import Said
from zoe_router.features import chat
from zoe_router.features.approvals import cards
from zoe_router.features.approvals.cards import Approval
from zoe_router.features.plans import proposing
from zoe_router.step import Step

_ASKS = {
    "fetch_url": ("Open a page", "May I open this address? Its site will see all of it."),
    "web_search": ("Search the web", "May I search the web for this? It costs about $0.01."),
}


def on_answered(step: Step, answer: TurnAnswered) -> None:
    if (user := chat.on_answered(step, answer)) is None:
        return
    for proposal in answer.proposals:
        if proposal.tool == "propose_plan":
            proposing.begin(step, user, proposal.argument, typed=False)
            continue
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


def tool_approved(step: Step, approval: Approval, _: tuple[str, ...]) -> None:
    proposal = msgspec.json.decode(approval.subject, type=Proposal)
    text = f"[Approved. Call {proposal.tool} again with exactly: {proposal.argument}]"
    said = Said(step.trace_id, approval.user, step.now, text, outside=True)
    with step.at(approval.place):
        chat.enqueue(step, said, granted=[(proposal.tool, proposal.argument)])
