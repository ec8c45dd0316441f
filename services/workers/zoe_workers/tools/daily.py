"""Chat's tools for the user's own tasks, notes and reminders.

Their schemas are in every prompt, so each word of a docstring costs on every turn.
"""

import time
from datetime import datetime
from typing import Literal

import msgspec

from zoe.daily import edits, shelves
from zoe.daily.items import ITEMS, MOST_REMINDERS, Rhythm, Shelf, checked
from zoe.daily.when import Unclear, read_due, read_when, show_time
from zoe.text import clip
from zoe_workers.tools.errors import ToolError
from zoe_workers.tools.memory import recall
from zoe_workers.tools.output import bounded
from zoe_workers.tools.tool import Tool
from zoe_workers.work import Work

_MOST_FOUND = 20
_HEADINGS: dict[Shelf, str] = {
    "tasks": "Open tasks",
    "reminders": "Reminders",
    "done": "Finished tasks",
    "notes": "Notes",
}


class Editing(Tool, frozen=True):
    """`run` changes nothing: it checks the call, and returns the argument of a proposal."""

    touches = "nothing"
    checks = True

    async def run(self, work: Work, step: str) -> str:
        now = await _local_time(work)
        try:
            return msgspec.json.encode(await self.edit(work, now)).decode()
        except Unclear as question:
            times = "".join(f" {show_time(choice.due, now)}?" for choice in question.choices)
            raise ToolError(f"Nothing is set. {question}{times}") from None
        except ValueError as fix:
            raise ToolError(str(fix)) from None

    async def edit(self, work: Work, now: datetime) -> edits.Edit:
        raise NotImplementedError


class SaveTask(Editing, frozen=True):
    """Add a task, or change task `id`. Priority: 0 (top) to 3. Due: a date, or "" for none."""

    id: int = 0
    text: str | msgspec.UnsetType = msgspec.UNSET
    priority: int | msgspec.UnsetType = msgspec.UNSET
    due: str | msgspec.UnsetType = msgspec.UNSET
    done: bool | msgspec.UnsetType = msgspec.UNSET

    async def edit(self, work: Work, now: datetime) -> edits.Edit:
        edit = edits.SaveTask(**msgspec.to_builtins(self))
        if edit.priority not in (None, 0, 1, 2, 3):
            raise ValueError("Priority is 0, 1, 2 or 3.")
        if edit.id:
            await _require(work, "task", edit.id)
        text = checked(edit.text or "") if edit.text or not edit.id else None
        return msgspec.structs.replace(edit, text=text, due=edit.due and read_due(edit.due, now))


class AddNote(Editing, frozen=True):
    """Save a note."""

    text: str

    async def edit(self, work: Work, now: datetime) -> edits.Edit:
        return edits.AddNote(checked(self.text))


class Remind(Editing, frozen=True):
    """Send `text` verbatim at `when`, local time: "in 20m", "2027-03-04 17:00", "every weekday
    8am". With `routine`, run `text` as a prompt at each repeat instead."""

    when: str
    text: str
    routine: bool = False

    async def edit(self, work: Work, now: datetime) -> edits.Edit:
        when, text = read_when(self.when, now), checked(self.text)
        if await shelves.count(work.store, work.user, "reminders") >= MOST_REMINDERS:
            raise ValueError(f"The user has {MOST_REMINDERS} reminders, and that is the most.")
        if not self.routine:
            return edits.AddReminder(text, when.due, when.cron)
        if not when.cron:
            raise ValueError('A routine repeats: begin `when` with "every".')
        return edits.AddRoutine(text, when.cron)


class Delete(Editing, frozen=True):
    """Delete one. A routine is a reminder."""

    kind: Literal["task", "note", "reminder"]
    id: int

    async def edit(self, work: Work, now: datetime) -> edits.Edit:
        await _require(work, self.kind, self.id)
        return edits.Delete(self.kind, self.id)


class Set(Editing, frozen=True):
    """Set focus (minutes, 0 ends it), nudges (on, off) or timezone (IANA name)."""

    name: Literal["focus", "nudges", "timezone"]
    value: str

    async def edit(self, work: Work, now: datetime) -> edits.Edit:
        return edits.read_setting(self.name, self.value)


class Search(Tool, frozen=True):
    """Find the user's tasks, notes, reminders, memory and past conversation that have every
    word of `text`. No `text` lists them."""

    touches = "own"

    text: str = ""

    async def run(self, work: Work, step: str) -> str:
        now, sections = await _local_time(work), []
        for shelf, heading in _HEADINGS.items():
            found = await shelves.find(work.store, work.user, shelf, self.text, _MOST_FOUND)
            longest = 3000 // max(len(found.items), 1) + 60
            lines = [f"{heading}: {len(found.items)} of {found.total}"] + [
                f"{item.noun} {item.id}: {clip(item.text, longest)} ({item.details(now)})"
                for item in found.items
            ]
            sections.append("\n".join(lines))
        sections += await recall(work, self.text, now)
        return bounded("\n\n".join(sections), "Search with more words.")


DAILY_TOOLS: dict[str, type[Tool]] = {
    "search": Search,
    "task": SaveTask,
    "note": AddNote,
    "remind": Remind,
    "delete": Delete,
    "set": Set,
}


async def _local_time(work: Work) -> datetime:
    return (await work.store.record(Rhythm, work.user)).local(time.time(), work.settings)


async def _require(work: Work, kind: str, number: int) -> None:
    if not (await work.store.record(ITEMS[kind], f"{work.user}:{number}")).id:
        raise ValueError(f"There is no {kind} {number}. Find its id with search.")
