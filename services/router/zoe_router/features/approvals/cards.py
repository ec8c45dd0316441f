"""An approval and its card: `open -> approved | rejected | superseded | expired`.

Only an expired one opens again, by Renew, as a new version.
"""

from typing import Any, Literal

from zoe.messages.plans import ApprovalChanged, ApprovalDue
from zoe.messages.talk import Button
from zoe.text import in_plain_sight
from zoe_router.features.desk import Desk, Matter, next_number
from zoe_router.step import Place, Step

OPEN_SECONDS = 24 * 3600

Outcome = Literal["approved", "rejected", "superseded", "expired"]
_FOOTERS: dict[Outcome, str] = {
    "approved": "✅ Approved.",
    "rejected": "❌ Rejected.",
    "superseded": "No longer needed.",
    "expired": "⌛ Expired, so this did not run.",
}


class Approval(Matter):
    kind = "approval"
    lifetime = 60 * 86400

    #: A row of `KINDS`, and what that kind needs to find its work.
    of: str = ""
    subject: str = ""
    title: str = ""
    version: int = 1
    state: Literal["open", Outcome] = "open"
    expires_at: float = 0.0
    #: What a subset is chosen from. A card that has these can be edited too.
    items: tuple[str, ...] = ()
    #: Any reply to the card is then an answer to them.
    has_questions: bool = False

    @property
    def about(self) -> str:
        return f"approval:{self.id}"

    def button(self, label: str, action: str, under: Literal["card", "listed"] = "card") -> Button:
        return Button(label, f"{under}:{action}:{self.id}:{self.version}")


def ask(step: Step, text: str, place: Place, *, also: tuple[str, ...] = (), **fields: Any) -> str:
    """Show a card whose `text` is all that will happen, and return the approval's id."""
    approval_id = str(next_number(step, "approval"))
    fields.setdefault("trace_id", step.trace_id)
    approval = Approval(id=approval_id, chat=place.chat, thread=place.thread, **fields)
    step.put(approval, approval_id)
    step.say(in_plain_sight(text), place, also_answers=also, **_open(step, approval))
    return approval_id


def renew(step: Step, approval: Approval) -> None:
    approval.version += 1
    step.send("", approval.place, **_open(step, approval))


def close(step: Step, approval_id: str, outcome: Outcome, footer: str = "") -> None:
    """Does nothing to an approval that was decided already, or that does not exist."""
    approval = step.get(Approval, approval_id)
    if not approval.id or approval.state not in ("open", "expired"):
        return
    desk = step.get(Desk, approval.user)
    desk.open_approvals = [other for other in desk.open_approvals if other != approval_id]
    step.changes.timers[approval.about] = None
    buttons = ((approval.button("Renew", "renew"),),) if outcome == "expired" else ()
    footer = footer or _FOOTERS[outcome]
    step.send(
        "",
        approval.place,
        footer=footer,
        buttons=buttons,
        interim=True,
        **_enter(step, approval, outcome),
    )


def _open(step: Step, approval: Approval) -> dict[str, Any]:
    approval.expires_at = step.now + OPEN_SECONDS
    step.get(Desk, approval.user).open_approvals.append(approval.id)
    due = ApprovalDue(
        trace_id=approval.trace_id,
        chat=approval.chat,
        thread=approval.thread,
        approval_id=approval.id,
    )
    step.changes.timers[approval.about] = (approval.expires_at, due)
    row = [approval.button("Approve", "yes"), approval.button("Reject", "no")]
    row += [approval.button("Edit", "edit")] if approval.items else []
    # Telegram forgets a tap after 150 seconds, so there is always a way to type it.
    footer = f"Open for 24 hours. Or send /approve {approval.id} or /reject {approval.id}."
    return {"footer": footer, "buttons": (tuple(row),)} | _enter(step, approval, "open")


def _enter(step: Step, approval: Approval, state: Literal["open", Outcome]) -> dict[str, Any]:
    """Returns the fields that address a `Send` to the card."""
    approval.state, trace_id = state, approval.trace_id
    step.publish(
        ApprovalChanged(trace_id=trace_id, approval_id=approval.id, kind=approval.of, outcome=state)
    )
    about = f"change:{approval.id}" if approval.has_questions else approval.about
    return {"trace_id": trace_id, "slot": approval.about, "about": about}
