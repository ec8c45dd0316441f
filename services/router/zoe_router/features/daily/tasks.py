"""`/todo`, `/list` and `/done`."""

import re
from contextlib import suppress
from datetime import datetime

from zoe.daily import phrases, shelves
from zoe.daily.edits import SaveTask
from zoe.daily.when import Unclear, read_due, show_time
from zoe.messages.talk import Inbound, Tap
from zoe_router.features import questions
from zoe_router.features.daily import editing, lists
from zoe_router.features.daily.clock import local_time
from zoe_router.features.daily.lists import NUMBER
from zoe_router.features.questions import Asked
from zoe_router.step import Step

_PRIORITY = re.compile(r"(?<!\S)p([0-3])(?!\S) ?", re.I)
_LAST_LABELS = re.compile(r"(?: [+#]\w\S*)+$")
_DUE = re.compile(r"(?:^| )(?:due|by):? ?$", re.I)
_WHAT = "What is the task? For example: pay rent P1 due Friday"
_MOST_AT_ONCE = 20


def todo(step: Step, message: Inbound, argument: str) -> None:
    _save(step, message.user, 0, argument)


def list_tasks(step: Step, message: Inbound, argument: str) -> None:
    first, _, rest = argument.partition(" ")
    if match := re.fullmatch(rf"edit\s+(?!#?0+\s){NUMBER}\s+(.+)", argument, re.I | re.DOTALL):
        _save(step, message.user, int(match[1]), match[2])
    elif match := re.fullmatch(rf"reopen\s+{NUMBER}", argument, re.I):
        _mark(step, message.user, [match[1]], done=False)
    elif first.lower() == "done":
        lists.browse(step, message.user, "done", rest)
    else:
        lists.browse(step, message.user, "tasks", argument)


def done(step: Step, message: Inbound, argument: str) -> None:
    if numbers := _numbers_of(step, message.user, argument):
        return _mark(step, message.user, numbers)
    return lists.show(
        step, step.person(message.user), "tasks", argument, question="Which one is done?"
    )


def on_which(step: Step, user: int, asked: Asked, answer: str) -> bool:
    numbers = _numbers_of(step, user, answer, among=asked.text)
    if numbers:
        _mark(step, user, numbers)
    return bool(numbers)


def on_date(step: Step, user: int, asked: Asked, answer: str) -> bool:
    if is_date := bool(phrases.amended({}, answer)):
        _save(step, user, asked.number, asked.text, answer)
    return is_date


def tap_done(step: Step, tap: Tap, number: str) -> str:
    if re.fullmatch(NUMBER, number):
        _mark(step, tap.user, [number.lstrip("#")])
    return ""


def read_task(text: str, now: datetime, number: int = 0, answer: str = "") -> SaveTask:
    """A date at the end is the due date. After "due" or "by" it must be a good one.

    `answer` is what the user said when asked about that date.
    """
    priority = _PRIORITY.search(text)
    text = " ".join(_PRIORITY.sub("", text, count=1).split())
    labels = found[0] if (found := _LAST_LABELS.search(text[-500:])) else ""
    text, due = re.sub(r"\b(due:)(?=\S)", r"\1 ", text.removesuffix(labels), flags=re.I), None
    if (phrase := phrases.at_end(text)).parts:
        written = text[len(phrase.rest) :].strip(" ,.!?")
        written = phrases.amended(phrase.parts, answer) if answer else written
        if _DUE.search(phrase.rest):
            text, due = _DUE.sub("", phrase.rest), read_due(written, now)
        else:
            with suppress(Unclear):
                due = read_due(written, now)
                # A name of a day may be part of the task: Black Friday.
                text = text if written[0].isupper() else phrase.rest
    elif number and text.lower() == "due none":
        text, due = "", ""
    return SaveTask(number, (text + labels).strip(), int(priority[1]) if priority else None, due)


def _save(step: Step, user: int, number: int, argument: str, answer: str = "") -> None:
    now = local_time(step, user)
    try:
        edit = read_task(argument, now, number, answer)
    except Unclear as question:
        if not question.wants_a_time:
            return step.say(str(question))
        days = " or ".join(show_time(choice.due, now) for choice in question.choices)
        hint = f" {days.replace(' 23:59', '')}?" if days else ""
        return questions.ask(step, f"{question}{hint}", "due", argument, number)
    if edit.text or number:
        return editing.submit(step, user, [edit])
    return questions.ask(step, _WHAT, "rest", f"/todo {argument}")


def _numbers_of(step: Step, user: int, text: str, among: str = "") -> list[str]:
    """The numbers in `text`, or that of the one open task which has its words and `among`."""
    words = text.replace(",", " ").split()
    if all(re.fullmatch(NUMBER, word) for word in words):
        return [word.lstrip("#") for word in words]
    found = step.look_up(shelves.find, step.person(user), "tasks", f"{among} {text}", 1)
    return [str(task.id) for task in found.items if found.total == 1]


def _mark(step: Step, user: int, numbers: list[str], *, done: bool = True) -> None:
    wanted = dict.fromkeys(map(int, numbers))
    if 0 in wanted or len(wanted) > _MOST_AT_ONCE:
        return step.say(f"Give up to {_MOST_AT_ONCE} of the numbers that /list shows.")
    return editing.submit(step, user, [SaveTask(number, done=done) for number in wanted])
