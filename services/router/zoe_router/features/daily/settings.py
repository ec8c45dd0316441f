"""`/timezone`, `/focus`, and turning nudges on and off."""

import re

from zoe.daily.edits import SetNudges, read_setting
from zoe.messages.talk import Inbound, Tap
from zoe_router.features.daily import editing
from zoe_router.features.daily.clock import local_time
from zoe_router.step import Step

_NUDGES = re.compile(r"\s*(?:(start|resume|enable)|stop|pause|disable)\s+nudges?[\s.!]*", re.I)


def timezone(step: Step, message: Inbound, argument: str) -> None:
    if argument:
        return _set(step, message.user, "timezone", argument)
    now = local_time(step, message.user)
    return step.say(
        f"Your time zone is {now.tzinfo}, where it is {now:%H:%M}."
        " To change it, give a city or a zone: /timezone Lisbon."
    )


def focus(step: Step, message: Inbound, argument: str) -> None:
    _set(step, message.user, "focus", argument)


def on_nudges_phrase(step: Step, message: Inbound) -> bool:
    if match := _NUDGES.fullmatch(message.text):
        editing.submit(step, message.user, [SetNudges(on=bool(match[1]))])
    return bool(match)


def tap_nudges(step: Step, tap: Tap, value: str) -> str:
    _set(step, tap.user, "nudges", value)
    return ""


def _set(step: Step, user: int, name: str, value: str) -> None:
    try:
        setting = read_setting(name, value)
    except ValueError as fix:
        return step.say(str(fix))
    return editing.submit(step, user, [setting])
