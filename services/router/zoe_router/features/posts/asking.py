"""The card that every post starts from."""

from zoe.redaction import redact
from zoe_router.features.approvals import cards
from zoe_router.step import Step


def ask(step: Step, user: int, text: str, where: str, *, of: str, subject: str) -> None:
    if redact(text) != text:  # The card would mask it, and so not show what goes out.
        step.say("That text holds one of ZOE's secrets, so I won't post it.")
    else:
        card = f"Post this to {where}?\n\n{text}"
        cards.ask(
            step, card, step.here, of=of, subject=subject, title=f"post to {where}", user=user
        )
