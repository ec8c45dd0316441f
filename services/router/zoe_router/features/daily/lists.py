"""Shows a shelf a page at a time, and deletes from it: `/notes`, and the body of other lists."""

import re
from typing import NamedTuple, cast

from zoe.daily import shelves
from zoe.daily.edits import AddNote, Delete
from zoe.daily.items import ITEMS, SHELVES, Item, Reminder, Shelf
from zoe.messages.talk import Button, Inbound, Tap
from zoe.text import clip
from zoe_router.features import questions
from zoe_router.features.daily import editing, keeping
from zoe_router.features.daily.clock import local_time
from zoe_router.step import Step

NUMBER = r"#?([0-9]{1,8})"
_PAGE = 12
_BUTTONS_A_ROW = 3
_LONGEST_BUTTON_DATA = 64


class _Wording(NamedTuple):
    title: str
    empty: str
    footer: str = ""


_WORDINGS: dict[Shelf, _Wording] = {
    "tasks": _Wording("Open tasks", "No open tasks. Add one: /todo call the bank"),
    "done": _Wording("Finished tasks", "No finished tasks yet."),
    "notes": _Wording(
        "Notes",
        "No notes yet. Write one: note: the gate code is 4711",
        "/notes NUMBER shows one in full, and /notes WORD searches.",
    ),
    "reminders": _Wording(
        "Reminders", "No reminders. Set one: /remind in 20m stretch", "Times are in {zone}."
    ),
}


def on_note(step: Step, message: Inbound, text: str) -> None:
    if text := f"{text}\n{message.quote}".strip():
        editing.submit(step, message.user, [AddNote(text)], ask_first=bool(message.quote))
    else:
        questions.ask(step, "What should the note say?", "rest", "note:")


def notes(step: Step, message: Inbound, argument: str) -> None:
    browse(step, message.user, "notes", argument)


def browse(step: Step, user: int, shelf: Shelf, argument: str) -> None:
    """The argument is words to look for, an item's number, or "delete" and its number."""
    user, kind = step.person(user), SHELVES[shelf]
    if match := re.fullmatch(
        rf"(?:delete|remove|cancel)((?:[\s,]+{NUMBER}){{1,20}})", argument, re.I
    ):
        numbers = dict.fromkeys(map(int, re.findall(r"\d+", match[1])))
        return editing.submit(step, user, [Delete(kind.kind, number) for number in numbers])
    match = re.fullmatch(NUMBER, argument)
    if match and (item := keeping.item(step, kind, user, int(match[1]))).id:
        delete = Button("Delete", f"delete:{item.kind}:{item.id}")
        heading = f"{item.noun.title()} {item.id} ({item.details(local_time(step, user))})"
        return step.say(f"{heading}\n{item.text}", buttons=((delete,),))
    return show(step, user, shelf, argument)


def show(step: Step, user: int, shelf: Shelf, text: str, skip: int = 0, question: str = "") -> None:
    """With a `question`, the next message can name the task that is done."""
    found, wording = step.look_up(shelves.find, user, shelf, text, _PAGE, skip), _WORDINGS[shelf]
    if not found.items:
        nothing = f"No {wording.title.lower()} match “{clip(text, 60)}”." if text else wording.empty
        return step.say("There are no more." if skip else nothing)
    now = local_time(step, user)
    lines = [question or f"{wording.title} ({found.total:,}):"]
    for item in found.items:
        label = "Routine: " * (item.noun == "routine")
        lines.append(
            f"{item.id}. {label}{clip(' '.join(item.text.split()), 160)} ({item.in_a_list(now)})"
        )
    buttons = [button for item in found.items for button in _buttons(shelf, item)]
    if (rest := found.total - skip - _PAGE) > 0:
        lines.append(f"…and {rest:,} more.")
        if len((data := f"more:{shelf}:{skip + _PAGE}:{text}").encode()) <= _LONGEST_BUTTON_DATA:
            buttons.append(Button("More", data))
    starts = range(0, len(buttons), _BUTTONS_A_ROW)
    rows = tuple(tuple(buttons[start : start + _BUTTONS_A_ROW]) for start in starts)
    footer = wording.footer.format(zone=now.tzinfo)
    if question:
        return questions.ask(step, "\n".join(lines), "done", text, buttons=rows)
    return step.say("\n".join(lines), buttons=rows, footer=footer)


def tap_more(step: Step, tap: Tap, argument: str) -> str:
    match = re.fullmatch(rf"({'|'.join(SHELVES)}):{NUMBER}:(.*)", argument, re.DOTALL)
    if match:
        show(step, tap.user, cast(Shelf, match[1]), match[3], skip=int(match[2]))
    return ""


def tap_delete(step: Step, tap: Tap, argument: str) -> str:
    if match := re.fullmatch(rf"({'|'.join(ITEMS)}):{NUMBER}", argument):
        editing.submit(step, tap.user, [Delete(match[1], int(match[2]))])
    return ""


def _buttons(shelf: Shelf, item: Item) -> list[Button]:
    if isinstance(item, Reminder):
        resume = [Button(f"Resume {item.id}", f"resume:{item.id}")] * item.paused
        return [*resume, Button(f"Cancel {item.id}", f"delete:reminder:{item.id}")]
    return [Button(f"Done {item.id}", f"done:{item.id}")] * (shelf == "tasks")
