"""Lets a signal end a subcommand, which then tidies up."""

import asyncio
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import anyio


@contextmanager
def ended_by(*endings: signal.Signals) -> Iterator[None]:
    """Cancels until it works: the Redis client can swallow asyncio's single cancellation."""
    loop, scope, caught = asyncio.get_running_loop(), anyio.CancelScope(), []

    def end(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL)  # A second one also ends a read that blocks.
        loop.call_soon_threadsafe(scope.cancel)

    former = {ending: signal.signal(ending, end) for ending in endings}
    try:
        with scope:
            yield
    finally:
        for ending, handler in former.items():
            signal.signal(ending, handler)
    if scope.cancelled_caught:
        sys.exit(128 + caught[0])
