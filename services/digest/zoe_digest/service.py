"""Runs the digest service's loops."""

from functools import partial

from zoe.runtime.context import Context
from zoe_digest.retention import keep_house
from zoe_digest.timers import fire_timers


async def serve(context: Context) -> None:
    await context.until_stopping(
        partial(fire_timers, context.process), partial(keep_house, context.store)
    )
