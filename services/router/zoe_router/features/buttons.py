"""Takes a button off its message once a tap has used it up."""

from zoe.messages.talk import SetButtons, Tap
from zoe_router.step import Step


def use_up(step: Step, tap: Tap, *, whole_row: bool = False) -> None:
    rows = [
        tuple(button for button in row if button.data != tap.data)
        for row in tap.buttons
        if not (whole_row and any(button.data == tap.data for button in row))
    ]
    if tap.user == tap.chat and (left := tuple(filter(None, rows))) != tap.buttons:
        step.publish(
            SetButtons(
                trace_id=step.trace_id, chat=tap.chat, message_id=tap.message_id, buttons=left
            )
        )
