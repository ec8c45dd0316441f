"""Now and then, the next task. The timer runs only while there may be one."""

from datetime import timedelta

from zoe.daily.items import Rhythm
from zoe.daily.shelves import open_tasks
from zoe.messages.base import new_trace_id
from zoe.messages.daily import NudgeDue
from zoe.messages.talk import Button
from zoe_router.features.daily.clock import local_time
from zoe_router.step import Step

_GAP = 4 * 3600
_WAKING_HOURS = range(9, 21)


def keep_going(step: Step, user: int) -> None:
    rhythm = step.get(Rhythm, user)
    if rhythm.nudges and not rhythm.nudge_due:
        _arm(step, user, step.now + _GAP)


def set_nudges(step: Step, user: int, on: bool) -> None:
    rhythm = step.get(Rhythm, user)
    rhythm.nudges = on
    if on:
        keep_going(step, user)
        return step.say("Nudges are on: your next task, at most every 4 hours, from 9:00 to 21:00.")
    rhythm.nudge_due, step.changes.timers[f"nudge:{user}"] = 0.0, None
    return step.say("Nudges are off. Write “start nudges” to have them back.")


def on_due(step: Step, due: NudgeDue) -> None:
    user, rhythm = due.user, step.get(Rhythm, due.user)
    # During focus it stays due, and comes again at the end, for the task that is next by then.
    if rhythm.nudge_due != due.due or rhythm.focus_until:
        return
    rhythm.nudge_due = 0.0
    if not step.admits(user) or not (tasks := step.look_up(open_tasks, user, 1)):
        return
    task, now = tasks[0], local_time(step, user)
    if (allowed := _by_day(step, user, step.now)) > step.now:
        _arm(step, user, allowed)
        return
    step.say(
        f"Next up, task {task.id}: {task.text} ({task.details(now)})",
        buttons=((Button("Done", f"done:{task.id}"), Button("Stop nudges", "nudges:off")),),
    )
    _arm(step, user, step.now + _GAP)


def _by_day(step: Step, user: int, moment: float) -> float:
    """`moment`, or the morning after it if that is at night."""
    local = local_time(step, user, moment)
    if local.hour in _WAKING_HOURS:
        return moment
    morning = local.replace(hour=_WAKING_HOURS.start, minute=0, second=0, microsecond=0)
    return (morning + timedelta(days=local.hour >= _WAKING_HOURS.stop)).timestamp()


def _arm(step: Step, user: int, earliest: float) -> None:
    step.get(Rhythm, user).nudge_due = at = _by_day(step, user, earliest)
    due = NudgeDue(trace_id=new_trace_id(f"nudge:{user}:{at}"), chat=user, user=user, due=at)
    step.changes.timers[f"nudge:{user}"] = (at, due)
