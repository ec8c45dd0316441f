"""Each user's own time."""

from datetime import datetime
from zoneinfo import ZoneInfo

from zoe.daily.items import Rhythm
from zoe.schedule import next_slot
from zoe_router.step import Step


def local_time(step: Step, user: int, moment: float | None = None) -> datetime:
    """Now, or `moment`, in the user's zone."""
    return step.get(Rhythm, step.person(user)).local(moment or step.now, step.settings)


def zone_of(step: Step, user: int) -> ZoneInfo:
    zone = local_time(step, user).tzinfo
    assert isinstance(zone, ZoneInfo)
    return zone


def next_time(step: Step, user: int, cron: str, after: float = 0) -> float:
    """The next slot that is later than both now and `after`."""
    return next_slot(cron, max(step.now, after), zone_of(step, user))


def stamp(step: Step, user: int, moment: float | None = None) -> str:
    """The line that tells the model the time."""
    return f"[{local_time(step, user, moment):%a %Y-%m-%d %H:%M %Z}]"
