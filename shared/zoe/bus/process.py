"""A process's place on the bus: one lease, which covers its roles and every entry it holds."""

import asyncio
import os
import secrets
import socket
import time
from collections import defaultdict
from typing import Literal

import anyio
import msgspec

from zoe import keys
from zoe.build import build_id
from zoe.bus.bell import Bell
from zoe.bus.store import Store
from zoe.bus.writer import Fence, FencedError, Writer

BEAT_SECONDS = 3
LEASE_SECONDS = 10
_LAUNCHED_AT = time.time()


class ProcessInfo(msgspec.Struct):
    name: str
    host: str
    pid: int
    build: str
    started_at: float
    services: tuple[str, ...]
    #: By service, what keeps it from doing its job.
    problems: dict[str, str] = {}


class Process:
    def __init__(self, store: Store, services: tuple[str, ...], roles: tuple[str, ...]) -> None:
        host, pid = socket.gethostname(), os.getpid()
        # New at each boot, so that nothing a former self still sends is accepted.
        self.name = f"{host}-{pid}-{secrets.token_hex(3)}"
        self.info = ProcessInfo(self.name, host, pid, build_id(), time.time(), services)
        self.store = store
        self.bell = Bell(store)
        #: Held while an entry that may have crashed a process runs.
        self.quarantine = anyio.Lock()
        self._roles = roles
        self._granted: defaultdict[str, anyio.Event] = defaultdict(anyio.Event)
        self._beat_now = self.bell.listen(keys.PROCESSES)

    def writer(self, service: str) -> Writer:
        return Writer(self.store, service, Fence(self.name))

    def report(self, service: str, problem: str | None) -> None:
        if self.info.problems.get(service) != problem:
            self.info.problems.pop(service, None)
            self.info.problems |= {service: problem} if problem else {}
            self._beat_now.set()

    async def join(self) -> None:
        await self.store.prepare()
        others = await read_processes(self.store)
        await self._beat("join", dead=[other.name for other in others if self._outlived(other)])

    async def until_active(self, service: str) -> None:
        if service in self._roles:
            await self._granted[service].wait()

    async def keep_lease(self) -> None:
        """Raises `FencedError` if the others gave this process up for dead."""
        while True:
            await wait_for(self._beat_now, BEAT_SECONDS)
            self._beat_now.clear()
            await self._beat("renew")
            self.bell.ring_all(but=keys.PROCESSES)  # Makes up for any ring that was missed.

    async def leave(self) -> None:
        await self._beat("leave")

    async def _beat(
        self, action: Literal["join", "renew", "leave"], dead: list[str] | None = None
    ) -> None:
        args: dict[str, object] = {
            "action": action,
            "process": self.name,
            "info": msgspec.json.encode(self.info).decode(),
            "dead": dead or [],
            "roles": self._roles,
            "lease_ms": LEASE_SECONDS * 1000,
            "beat_ms": BEAT_SECONDS * 1000,
        }
        held: list[str] | None = await self.store.script("beat", list[str] | None, args)
        if held is None:
            raise FencedError
        for role in held:
            self._granted[role].set()

    def _outlived(self, other: ProcessInfo) -> bool:
        """Whether `other` ran on this host and is gone, so its lease need not be waited out."""
        # Only a predecessor: containers that share a host name must not bury each other in turn.
        if other.host != self.info.host or other.started_at >= _LAUNCHED_AT:
            return False
        try:
            os.kill(other.pid, 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            return False
        return other.pid == self.info.pid  # A restarted container gets the same pid.


async def read_processes(store: Store) -> list[ProcessInfo]:
    stored = await store.call("HVALS", keys.PROCESSES)
    return [msgspec.json.decode(text, type=ProcessInfo) for text in stored]


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with anyio.move_on_after(seconds):
        await event.wait()
