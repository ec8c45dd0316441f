"""Timers of the user's day, and the runs of routines."""

from zoe import keys
from zoe.messages.base import ChatMessage, Words
from zoe.messages.jobs import Job, JobResult


class _Due(ChatMessage, kw_only=True, frozen=True):
    destination = keys.INBOX

    user: int
    #: The time that it was set for. If the record names another by now, it is ignored.
    due: float


class ReminderDue(_Due, tag="reminder_due", kw_only=True, frozen=True):
    number: int


class NudgeDue(_Due, tag="nudge_due", kw_only=True, frozen=True):
    pass


class FocusDue(_Due, tag="focus_due", kw_only=True, frozen=True):
    pass


class RunRoutine(Job, tag="run_routine", kw_only=True, frozen=True):
    destination = keys.SUBTASK_LANE

    #: The user's local time, as the model will see it.
    stamp: str
    prompt: Words
    model: str
    for_owner: bool = False


class RoutineDone(JobResult, tag="routine_done", kw_only=True, frozen=True):
    text: Words
    cut_short: bool = False
    #: It read outside words at first hand.
    lingers: bool = False
