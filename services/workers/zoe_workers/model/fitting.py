"""Decides what to do with a call that does not fit under its caps as it stands."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from zoe_workers.model.replies import Json

#: Thinking spends `max_tokens` too, and below this an answer may not get started.
FEWEST_USEFUL_TOKENS = 1024
#: For what the API adds around a request: role markers, and the preamble for tools.
_OVERHEAD_TOKENS = 1000
#: The API scales a larger picture down to this.
_MOST_IMAGE_TOKENS = 4784


class Room(NamedTuple):
    cap: str
    #: What the cap leaves once every call in flight has settled at nothing.
    unspent: int
    held: int = 0
    #: Others are waiting for it already.
    queued: bool = False
    account: str = ""


class Lower(NamedTuple):
    max_tokens: int
    cap: str


class Wait(NamedTuple):
    account: str


class Refuse(NamedTuple):
    cap: str


def most_input_tokens(request: Json) -> int:
    """No token is shorter than a byte, so this holds without asking the API to count."""
    tokens = len(msgspec.json.encode(request)) + _OVERHEAD_TOKENS
    for turn in request.get("messages", ()):
        for block in turn["content"] if isinstance(turn["content"], list) else ():
            if block["type"] == "image":
                tokens += _MOST_IMAGE_TOKENS - len(block["source"]["data"])
    return tokens


def fit(
    rooms: Sequence[Room], max_tokens: int, price: Callable[[int], int]
) -> Lower | Wait | Refuse:
    """`price` gives the worst case for a number of output tokens."""
    floor = min(max_tokens, FEWEST_USEFUL_TOKENS)
    tightest = min(rooms, key=lambda room: room.unspent)
    if price(floor) > tightest.unspent:
        return Refuse(tightest.cap)
    affordable = bisect_right(range(max_tokens + 1), tightest.unspent, key=price) - 1
    # Most calls cost far less than they reserve, so waiting beats a shorter answer.
    for room in rooms:
        if room.queued or price(affordable) > room.unspent - room.held:
            return Wait(room.account)
    return Lower(affordable, tightest.cap)
