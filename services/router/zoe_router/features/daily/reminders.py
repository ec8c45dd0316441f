"""Setting reminders and routines with no model, asking where the time is unclear."""

import re
from functools import partial

from zoe.daily import phrases
from zoe.daily.edits import AddReminder, AddRoutine
from zoe.daily.when import PartlyRead, Unclear, When, find_when, read_when, show_time
from zoe.messages.talk import Button, Inbound, Tap
from zoe.records import Record
from zoe_router.features import buttons, failures, questions
from zoe_router.features.approvals.replies import read_reply
from zoe_router.features.daily import editing, lists, routines
from zoe_router.features.daily.clock import local_time
from zoe_router.features.questions import Asked
from zoe_router.ids import fields
from zoe_router.step import Step

_HOW_OFTEN = "How often? For example: every weekday at 8"
_WHAT_ROUTINE = "What should I do, and how often? For example: sum up my tasks every weekday at 8"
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


def remind(step: Step, message: Inbound, argument: str) -> None:
    text = re.sub(r"(?i)^me\b\s*", "", argument)
    if message.quote and re.search(r"(?i)\b(this|that)\b", argument):
        step.say("Write out what to remind you of, or ask me in plain words.")
    elif not text:
        questions.ask(step, "Of what, and when? For example: stretch in 20m", "rest", "/remind")
    elif not _set(step, message.user, text, routine=False):
        questions.ask(step, "When? For example: in 20m, 5pm, or every day at 8", "reminder", text)


def routine(step: Step, message: Inbound, argument: str) -> None:
    if step.settings.api_key is None:
        step.say(failures.explain(step, "no_key", "", message.user))
    elif not argument:
        questions.ask(step, _WHAT_ROUTINE, "rest", "/routine")
    elif not _set(step, message.user, argument, routine=True):
        questions.ask(step, _HOW_OFTEN, "routine", argument)


def on_time(step: Step, user: int, asked: Asked, answer: str) -> bool:
    """The answer to "When?" or "Which do you mean?". False if it is none."""
    is_routine, head = asked.topic == "routine", phrases.at_start(asked.text)
    tail = phrases.at_end(head.rest)
    offered = step.get(Choices, f"{step.person(user)}:{asked.trace_id}").readings
    if len(offered) == 1 and offered[0].due > step.now and read_reply(answer).meaning == "approve":
        close_choices(step, user, asked.trace_id)
        _submit(step, user, offered[0], is_routine)
        return True
    if not (time := phrases.amended(tail.parts | head.parts, answer)):
        return False
    close_choices(step, user, asked.trace_id)
    text = offered[0].text if offered else tail.rest
    try:
        when = read_when(time, local_time(step, user))
    except Unclear as question:
        question.choices = tuple(choice._replace(text=text) for choice in question.choices)
        _ask(step, user, f"{time} {text}", question, is_routine)
    else:
        _submit(step, user, when._replace(text=text), is_routine)
    return True


def close_choices(step: Step, user: int, name: str, footer: str = "Answered.") -> None:
    choices = step.get(Choices, f"{step.person(user)}:{name}")
    if choices.readings:
        choices.readings, choices.routine = [], False
        step.send("", footer=footer, slot=f"choices:{name}", interim=True)
    if step.get(Asked, step.here).trace_id == name:
        step.put(Asked(), step.here)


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
        buttons.use_up(step, tap)
        return "That was answered already, or is too old."
    if when.due <= step.now and not when.cron:
        return "That time has passed."
    is_routine = choices.routine
    close_choices(step, tap.user, name)
    _submit(step, tap.user, when, is_routine)
    return ""


def _set(step: Step, user: int, text: str, *, routine: bool, or_chat: bool = False) -> bool:
    """False if the text names no time; with `or_chat`, also if the model would read it better."""
    try:
        when = find_when(text, local_time(step, user))
    except Unclear as question:
        if or_chat and isinstance(question, PartlyRead) and step.settings.api_key:
            return False
        _ask(step, user, text, question, routine)
        return True
    if when:
        _submit(step, user, when, routine)
    return when is not None


def _ask(step: Step, user: int, text: str, question: Unclear, routine: bool) -> None:
    name, now = step.trace_id, local_time(step, user)
    ask = partial(questions.ask, step, topic="routine" if routine else "reminder", text=text)
    if not question.wants_a_time:
        return step.say(f"Nothing is set. {question}")
    if not question.choices:
        return ask(str(question))
    step.put(Choices(list(question.choices), routine), f"{step.person(user)}:{name}")
    labels = [show_time(choice.due, now) for choice in question.choices]
    rows = tuple((Button(label, f"choice:{name}:{n}"),) for n, label in enumerate(labels))
    choice = f"{question} {' or '.join(labels)} ({now.tzinfo})?"
    return ask(choice, buttons=rows, slot=f"choices:{name}")


def _submit(step: Step, user: int, when: When, routine: bool) -> None:
    link = _LINK.match(when.text)
    text = when.text[link.end() :] if link else when.text
    text = text if text.strip(".!") else ""
    if not routine:
        editing.submit(step, user, [AddReminder(text or "Reminder", when.due, when.cron)])
    elif not text:
        questions.ask(step, _WHAT_ROUTINE, "rest", "/routine")
    elif when.cron:
        editing.submit(step, user, [AddRoutine(text, when.cron)])
    else:
        questions.ask(step, _HOW_OFTEN, "routine", text)
