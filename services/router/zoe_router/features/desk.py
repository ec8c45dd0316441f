"""What each user has in hand, and the numbers by which they call it."""

from zoe.records import Record
from zoe_router.step import Step


class Desk(Record):
    kind = "desk"

    open_approvals: list[str] = []
    #: Oldest first: all that are under way, and the last few others.
    plans: list[str] = []
    #: The topics that they have chatted in.
    places: list[str] = []


class Counter(Record):
    kind = "counter"

    last: int = 0


def next_number(step: Step, series: str) -> int:
    counter = step.get(Counter, series)
    counter.last += 1
    return counter.last
