"""`/todo`, `/list` and `/done`."""

import re
from contextlib import suppress
from datetime import datetime

from zoe.daily import phrases, shelves
from zoe.daily.edits import SaveTask
from zoe.daily.when import Unclear, read_due, show_time
from zoe.messages.talk import Inbound, Tap
from zoe_router.features.daily import editing, lists
from zoe_router.features.daily.clock import local_time
from zoe_router.features.daily.lists import NUMBER
from zoe_router.step import Step

_PRIORITY = re.compile(r"(?<!\S)p([0-3])(?!\S) ?", re.I)
_LAST_LABELS = re.compile(r"(?: [+#]\w\S*)+$")
_DUE = re.compile(r"(?:^| )(?:due|by):? ?$", re.I)
_USAGE = "Say what to do: /todo pay rent P1 +home #bills due Friday"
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
    user, words = step.person(message.user), argument.replace(",", " ").split()
    if words and all(re.fullmatch(NUMBER, word) for word in words):
        return _mark(step, user, [word.lstrip("#") for word in words])
    found = step.look_up(shelves.find, user, "tasks", argument, 1)
    if words and found.total == 1:
        return _mark(step, user, [str(found.items[0].id)])
    return lists.show(step, user, "tasks", argument, lead="Which one is done?")


def tap_done(step: Step, tap: Tap, number: str) -> str:
    if re.fullmatch(NUMBER, number):
        _mark(step, tap.user, [number.lstrip("#")])
    return ""


def read_task(text: str, now: datetime, number: int = 0) -> SaveTask:
    """A date at the end is the due date. After "due" or "by" it must be a good one."""
    priority = _PRIORITY.search(text)
    text = " ".join(_PRIORITY.sub("", text, count=1).split())
    labels = found[0] if (found := _LAST_LABELS.search(text[-500:])) else ""
    text, due = re.sub(r"\b(due:)(?=\S)", r"\1 ", text.removesuffix(labels), flags=re.I), None
    if (phrase := phrases.at_end(text)).parts:
        written = text[len(phrase.rest) :].strip(" ,.!?")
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


def _save(step: Step, user: int, number: int, argument: str) -> None:
    now = local_time(step, user)
    try:
        edit = read_task(argument, now, number)
    except Unclear as question:
        days = " or ".join(show_time(choice.due, now) for choice in question.choices)
        hint = f"{days.replace(' 23:59', '')}? " if days else ""
        return step.say(f"{question} {hint}Send the task again with that date.")
    return editing.submit(step, user, [edit]) if edit.text or number else step.say(_USAGE)


def _mark(step: Step, user: int, numbers: list[str], *, done: bool = True) -> None:
    wanted = dict.fromkeys(map(int, numbers))
    if 0 in wanted or len(wanted) > _MOST_AT_ONCE:
        return step.say(f"Give up to {_MOST_AT_ONCE} of the numbers that /list shows.")
    return editing.submit(step, user, [SaveTask(number, done=done) for number in wanted])
