"""The two ways in which a wait for something outside ends early."""

from collections.abc import Awaitable
from typing import TypeVar

from zoe_workers.work import GiveUp, Work

T = TypeVar("T")


class UnavailableError(Exception):
    """A fault that may pass. The text says whose."""


async def unless_stopped(work: Work, call: Awaitable[T]) -> T:
    with work.stoppable():
        return await call
    raise GiveUp("stopped")
