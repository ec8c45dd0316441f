"""`zoe run`: any set of services in one process."""

import asyncio
import logging
import os
import signal
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from types import ModuleType

import anyio

from zoe.bus.changes import Changes
from zoe.bus.process import Process
from zoe.bus.store import Store
from zoe.bus.writer import FencedError
from zoe.messages.base import new_trace_id
from zoe.messages.events import Respawn
from zoe.runtime import RESPAWN_REASON
from zoe.runtime.context import Context, alongside
from zoe.settings import Settings

log = logging.getLogger("zoe")

#: Services stop in this order, each stage with its seconds to finish, so that an answer which
#: is already paid for still goes out. What is left over goes on at the next start.
_STAGES = ((("ingress", "digest", "workers"), 12), (("router",), 2), (("notifier",), 3))


async def run_services(settings: Settings, services: tuple[str, ...]) -> None:
    for name in services:
        if check := getattr(_module(name), "check", None):
            check(settings)
    stop = asyncio.Event()
    for ending in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(ending, stop.set)
    async with AsyncExitStack() as stack:
        if settings.http_port:
            from zoe.runtime.health import serving_health

            await stack.enter_async_context(serving_health(settings.http_host, settings.http_port))
        await run_until(stop, settings, services)


async def run_until(stop: asyncio.Event, settings: Settings, services: tuple[str, ...]) -> None:
    respawn_reason = os.environ.get(RESPAWN_REASON)
    async with Store(settings) as store:
        while not stop.is_set():
            try:
                await _live_once(settings, store, services, stop, respawn_reason)
            except* FencedError:
                respawn_reason = "its lease ran out"
                log.warning("This process was given up for dead, and starts afresh.")


async def _live_once(
    settings: Settings,
    store: Store,
    services: tuple[str, ...],
    stop: asyncio.Event,
    respawn_reason: str | None,
) -> None:
    process = Process(store, services, roles=tuple(name for name in services if name != "workers"))
    running = {name: _Service(name, Context(settings, process)) for name in services}

    async def live() -> None:
        await process.join()
        if respawn_reason:
            event = Respawn(
                trace_id=new_trace_id(), process=" ".join(services), reason=respawn_reason
            )
            await process.writer("watchdog").commit(Changes().publish(event))
        async with anyio.create_task_group() as tasks:
            for loop in (process.keep_lease, process.bell.run):
                tasks.start_soon(loop)
            for service in running.values():
                tasks.start_soon(service.serve)

    await alongside(partial(_stop_in_stages, stop, running), live)
    with anyio.move_on_after(1):
        await process.leave()


def _module(service: str) -> ModuleType:
    """It has `serve(context)`, and may have `check(settings)`."""
    return import_module(f"zoe_{service}.service")


class _Service:
    def __init__(self, name: str, context: Context) -> None:
        self.name = name
        self.context = context
        self.idle = asyncio.Event()
        self.idle.set()
        self._serve = _module(name).serve

    async def serve(self) -> None:
        await self.context.process.until_active(self.name)
        if not self.context.stopping.is_set():
            self.idle.clear()
            await self._serve(self.context)
            self.idle.set()


async def _stop_in_stages(stop: asyncio.Event, running: dict[str, _Service]) -> None:
    await stop.wait()
    for names, seconds in _STAGES:
        stage = [running[name] for name in names if name in running]
        for service in stage:
            service.context.stopping.set()
        with anyio.move_on_after(seconds):
            for service in stage:
                await service.idle.wait()
