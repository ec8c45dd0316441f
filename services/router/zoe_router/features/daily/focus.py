"""Focus holds what is not urgent, and delivers it together when it ends."""

from typing import Any

import msgspec

from zoe.daily.items import Rhythm
from zoe.messages.daily import FocusDue, NudgeDue
from zoe.messages.talk import Send
from zoe.records import Record
from zoe.text import counted
from zoe_router.features.daily.clock import local_time
from zoe_router.step import Place, Step


class Held(Record):
    kind = "held"

    #: Each with whether it holds outside words.
    sends: list[tuple[Send, bool]] = []


def say_when_free(
    step: Step, user: int, text: str, to: Place | None = None, **options: Any
) -> None:
    """`Step.say`, for what can wait until the user's focus ends. By default, to their own chat."""
    user = step.person(user)
    place = to or Place(user)
    if not step.get(Rhythm, user).focus_until:
        return step.say(text, place, **options)
    options.setdefault("trace_id", step.trace_id)
    outside = options.pop("outside", False)
    held = Send(chat=place.chat, thread=place.thread, text=text, **options)
    return step.get(Held, user).sends.append((held, outside))


def set_focus(step: Step, user: int, minutes: int) -> None:
    rhythm = step.get(Rhythm, user)
    if not minutes:
        return _end(step, user) if rhythm.focus_until else step.say("Focus is not on.")
    rhythm.focus_until = until = step.now + minutes * 60
    chat, thread = step.here
    due = FocusDue(trace_id=step.trace_id, chat=chat, thread=thread, user=user, due=until)
    step.changes.timers[f"focus:{user}"] = (until, due)
    end = local_time(step, user, until)
    return step.say(
        f"Focus until {end:%H:%M}, {end.tzinfo}. Only reminders and what you ask for get through."
        " /focus off ends it."
    )


def on_due(step: Step, due: FocusDue) -> None:
    if step.get(Rhythm, due.user).focus_until == due.due:
        _end(step, due.user)


def _end(step: Step, user: int) -> None:
    rhythm = step.get(Rhythm, user)
    if 0 < rhythm.nudge_due <= step.now:
        step.publish(NudgeDue(trace_id=step.trace_id, chat=user, user=user, due=rhythm.nudge_due))
    rhythm.focus_until, step.changes.timers[f"focus:{user}"] = 0.0, None
    held = step.get(Held, user)
    sends, held.sends = held.sends, []
    step.say(
        f"Focus is over. {counted(len(sends), 'message')} waited:" if sends else "Focus is over."
    )
    for send, outside in sends:
        options: dict[str, Any] = msgspec.structs.asdict(send) | {"outside": outside}
        step.say(options.pop("text"), Place(options.pop("chat"), options.pop("thread")), **options)
