"""Keeps `GatewayState` fresh, over one connection that is almost always idle."""

import time

import anyio

from zoe.bus.changes import Changes
from zoe.bus.process import wait_for
from zoe.openclaw.access import connect
from zoe.openclaw.errors import GatewayError
from zoe.openclaw.session import Session
from zoe.openclaw.state import GatewayState
from zoe.runtime.context import Context

_SECONDS_WHILE_READY = 30
_SECONDS_OTHERWISE = 10


async def watch_gateway(context: Context) -> None:
    settings, writer = context.settings, context.process.writer("gateway")
    unused = Session(next(iter(settings.agents), "main"), "check")

    async def record(summary: str) -> None:
        state = GatewayState(summary, time.time())
        await writer.commit(Changes().put(GatewayState.key(), state))

    while settings.gateway_url:
        try:
            async with connect(settings, context.store) as gateway:
                while True:
                    # What a task does first, and what a gateway that is draining refuses.
                    await gateway.call("chat.history", sessionKey=unused.key, limit=1)
                    await record("The gateway is ready.")
                    await wait_for(gateway.closed, _SECONDS_WHILE_READY)
        except GatewayError as trouble:
            await record(str(trouble))
            await anyio.sleep(max(getattr(trouble, "retry_after", 0), _SECONDS_OTHERWISE))
