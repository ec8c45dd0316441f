"""Each user's past exchanges with the model, which outlive the conversation's history."""

import re
from collections.abc import AsyncIterator
from typing import NamedTuple

import msgspec

from zoe import keys
from zoe.bus.changes import Changes
from zoe.bus.store import Store
from zoe.text import clip

MOST_EXCHANGES = 50_000
_LONGEST_SIDE = 4000
#: Redis serves others between slices.
_SLICE = 1000


class Exchange(NamedTuple):
    at: float
    asked: str
    answered: str
    outside: bool


def archive(changes: Changes, user: int, exchange: Exchange) -> None:
    asked, answered = (clip(text, _LONGEST_SIDE) for text in (exchange.asked, exchange.answered))
    # Lua cannot fold case, so each row begins with its words already folded.
    words = " ".join(dict.fromkeys(f"{asked} {answered}".casefold().split()))
    body = msgspec.json.encode(exchange._replace(asked=asked, answered=answered)).decode()
    changes.write("LPUSH", _key(user), f"{words}\n{body}")
    changes.write("LTRIM", _key(user), 0, MOST_EXCHANGES - 1)


async def search(store: Store, user: int, text: str, most: int) -> list[Exchange]:
    """The newest that hold every word of `text`."""
    found: list[Exchange] = []
    async for row in _rows(store, user, text, most):
        found.append(_exchange(row))
        if len(found) == most:
            break
    return found


async def forget(store: Store, user: int, text: str) -> None:
    for row in [row async for row in _rows(store, user, text, _SLICE)]:
        exchange = _exchange(row)
        if mentions(f"{exchange.asked}\n{exchange.answered}", text):
            await store.call("LREM", _key(user), 0, row)


def mentions(where: str, text: str) -> bool:
    """From the start of a word, so that "tea" is not found in "steak"."""
    words = r"\s+".join(map(re.escape, text.casefold().split()))
    words = re.sub("['’]", "['’]", words)  # A phone curls them.
    return bool(re.search(rf"(?<![a-z0-9]){words}", where.casefold()))


async def _rows(store: Store, user: int, text: str, most: int) -> AsyncIterator[str]:
    for first in range(0, await store.call("LLEN", _key(user)), _SLICE):
        where = {"key": _key(user), "first": first, "last": first + _SLICE - 1, "most": most}
        words = sorted(re.sub("['’]", " ", text).casefold().split(), key=len, reverse=True)
        for row in await store.script("search_archive", list[str], where | {"words": words}):
            yield row


def _exchange(row: str) -> Exchange:
    return msgspec.json.decode(row.partition("\n")[2], type=Exchange)


def _key(user: int) -> str:
    return keys.record("archive", user)
