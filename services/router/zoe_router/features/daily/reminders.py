"""Setting reminders and routines with no model, and sending reminders when they are due."""

import re

from msgspec.structs import replace

from zoe.daily import phrases
from zoe.daily.edits import AddReminder, AddRoutine
from zoe.daily.items import Reminder
from zoe.daily.when import EXAMPLES, PartlyRead, Unclear, When, find_when, show_time
from zoe.messages.daily import ReminderDue
from zoe.messages.talk import Button, Inbound, Tap
from zoe.records import Record
from zoe_router.features import failures
from zoe_router.features.daily import editing, keeping, lists, routines
from zoe_router.features.daily.clock import local_time, next_time
from zoe_router.ids import fields
from zoe_router.step import Step

_LATE_AFTER = 120
_SNOOZES = {"10": "Snooze 10 min", "60": "Snooze 1 h"}
_PLAIN = re.compile(r"\s*(?:please,?\s+)?remind\s+me\b[\s,]*(.*)", re.I | re.DOTALL)
_LINK = re.compile(r"(?:to|that|about|of)\s+|[:–—-]\s+", re.I)
#: A question, or more of the time than was read: "tomorrow after lunch to call".
_BEYOND_ME = re.compile(r"(?:wh\w+|how|if)\b|(?:\S+\s+){1,4}(?:to|that|about)\s", re.I)
_QUESTION = re.compile(r"\?\s*$|^(?:of|about)\s+(?:wh\w+|how)\b|^that\b.*\b(?:is|are)\s", re.I)


class Choices(Record):
    """The readings of an unclear time, until one is tapped."""

    kind = "choices"
    lifetime = 86400

    readings: list[When] = []
    routine: bool = False


class Rung(Record):
    """A reminder that was sent, for its Snooze button."""

    kind = "rung"
    lifetime = 7 * 86400

    text: str = ""


def remind(step: Step, message: Inbound, argument: str) -> None:
    if message.quote and re.search(r"(?i)\b(this|that)\b", argument):
        step.say("Write out what to remind you of, or ask me in plain words.")
    elif not _set(step, message.user, re.sub(r"(?i)^me\b\s*", "", argument), routine=False):
        step.say(f"When? Send it again with a time such as {EXAMPLES}.")


def routine(step: Step, message: Inbound, argument: str) -> None:
    if step.settings.api_key is None:
        step.say(failures.explain(step, "no_key", "", message.user))
    elif not _set(step, message.user, argument, routine=True):
        step.say(routines.USAGE)


def list_reminders(step: Step, message: Inbound, argument: str) -> None:
    if match := re.fullmatch(rf"(pause|resume)\s+{lists.NUMBER}", argument.lower()):
        routines.set_paused(step, step.person(message.user), match[2], match[1] == "pause")
    else:
        lists.browse(step, message.user, "reminders", argument)


def on_phrase(step: Step, message: Inbound) -> bool:
    """Takes a plain "remind me …" that it is sure of, and leaves the others to chat."""
    if not (match := _PLAIN.fullmatch(message.text)):
        return False
    head = phrases.at_start(match[1])
    if message.quote or _QUESTION.search(match[1]):
        return False
    if phrases.MORE_TIME.match(head.rest):
        return False
    is_plain = _LINK.match(head.rest) or (head.parts and not _BEYOND_ME.match(head.rest))
    return bool(is_plain) and _set(step, message.user, match[1], routine=False, or_chat=True)


def tap_choice(step: Step, tap: Tap, argument: str) -> str:
    name, index = fields(argument, 2)
    choices = step.get(Choices, f"{tap.user}:{name}")
    if (when := {str(n): each for n, each in enumerate(choices.readings)}.get(index)) is None:
        return "That was answered already, or is too old."
    if when.due <= step.now and not when.cron:
        return "That time has passed."
    step.put(Choices(), f"{tap.user}:{name}")
    step.send("", footer="Answered.", slot=f"choices:{name}", interim=True)
    _submit(step, tap.user, when, choices.routine)
    return ""


def on_due(step: Step, due: ReminderDue) -> None:
    """Sending it and moving on are one commit. Of slots missed in a row, one is made up for."""
    reminder = keeping.item(step, Reminder, due.user, due.number)
    if reminder.due != due.due or reminder.paused:
        return None
    if reminder.cron and not step.admits(due.user):
        return keeping.store(step, replace(reminder, paused=True))
    if reminder.cron:
        reminder = replace(reminder, due=next_time(step, due.user, reminder.cron, after=due.due))
        keeping.store(step, reminder)
    else:
        keeping.remove(step, reminder)
    if reminder.cap:
        return routines.run(step, reminder, due.due)
    name = step.trace_id
    step.put(Rung(reminder.text), f"{due.user}:{name}")
    row = [Button(label, f"rung:{name}:{minutes}") for minutes, label in _SNOOZES.items()]
    was_due = f"This was due {show_time(due.due, local_time(step, due.user))}."
    return step.say(
        f"⏰ {reminder.text}",
        footer=was_due if step.now - due.due > _LATE_AFTER else "",
        buttons=((*row, Button("Done", f"rung:{name}:done")),),
        slot=f"rung:{name}",
    )


def tap_rung(step: Step, tap: Tap, argument: str) -> str:
    name, minutes = fields(argument, 2)
    rung = step.get(Rung, f"{tap.user}:{name}")
    text, rung.text = rung.text, ""
    if not text:
        return "That was answered already, or is too old."
    snoozed = minutes in _SNOOZES
    step.send("", footer="💤 Snoozed." if snoozed else "✅ Done.", slot=f"rung:{name}")
    if snoozed:
        editing.submit(step, tap.user, [AddReminder(text, step.now + int(minutes) * 60)])
    return ""


def _set(step: Step, user: int, text: str, *, routine: bool, or_chat: bool = False) -> bool:
    """False if the text names no time; with `or_chat`, also if the model would read it better."""
    try:
        when = find_when(text, local_time(step, user))
    except Unclear as question:
        if or_chat and isinstance(question, PartlyRead) and step.settings.api_key:
            return False
        _ask(step, step.person(user), question, routine)
        return True
    if when:
        _submit(step, user, when, routine)
    return when is not None


def _ask(step: Step, user: int, question: Unclear, routine: bool) -> None:
    name, now = step.trace_id, local_time(step, user)
    if not question.choices:
        return step.say(f"{question} Nothing is set: send it again with the time.")
    step.put(Choices(list(question.choices), routine), f"{user}:{name}")
    labels = [show_time(choice.due, now) for choice in question.choices]
    rows = tuple((Button(label, f"choice:{name}:{n}"),) for n, label in enumerate(labels))
    text = f"{question} {' or '.join(labels)} ({now.tzinfo})?"
    return step.say(text, buttons=rows, slot=f"choices:{name}")


def _submit(step: Step, user: int, when: When, routine: bool) -> None:
    link = _LINK.match(when.text)
    text = when.text[link.end() :] if link else when.text
    text = text if text.strip(".!") else ""
    if not routine:
        editing.submit(step, user, [AddReminder(text or "Reminder", when.due, when.cron)])
    elif when.cron and text:
        editing.submit(step, user, [AddRoutine(text, when.cron)])
    else:
        step.say(routines.USAGE)
