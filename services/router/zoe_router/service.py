"""The shell around the pure core: fetch what a decision needs, decide, commit."""

import time
from functools import partial
from typing import Any

from zoe import keys
from zoe.bus.changes import Changes
from zoe.bus.consumer import Consumer
from zoe.bus.delivery import Delivery
from zoe.messages.base import new_trace_id
from zoe.messages.talk import SetMenu
from zoe.runtime.context import Context
from zoe_router.commands import COMMANDS
from zoe_router.decide import decide, likely_needs
from zoe_router.step import Lookup, Needs, Query

_READ_AHEAD = 256


async def serve(context: Context) -> None:
    if context.settings.bot_token:
        rows = tuple((command.name, command.summary) for command in COMMANDS.values())
        menu = SetMenu(trace_id=new_trace_id(), commands=rows)
        await context.process.writer("router").commit(Changes().publish(menu))
    consumer = Consumer(
        context.process,
        "router",
        keys.INBOX,
        partial(_handle, context),
        limit=_READ_AHEAD,
        queue_key=lambda _: "all",
        last_round=True,
    )
    await consumer.run(context.stopping)


async def _handle(context: Context, delivery: Delivery) -> Changes:
    message, now, store = delivery.message, time.time(), context.store
    likely = likely_needs(message, now, context.settings)
    state: dict[Query, Any] = dict(zip(likely, await store.call("MGET", *likely), strict=True))
    while True:
        try:
            return decide(state, message, now, context.settings)
        except Needs as needs:
            query = needs.query
        if isinstance(query, Lookup):
            state[query] = await query.read(store, *query.args)
        else:
            state[query] = await store.call("GET", query)
