"""Which services are running, on which build, and what stands in their way."""

import time
from typing import NamedTuple

from zoe import keys
from zoe.build import SERVICES
from zoe.bus.process import ProcessInfo, read_processes
from zoe.bus.store import Store
from zoe.records import Troubles
from zoe.text import counted, duration


class Status(NamedTuple):
    now: float
    processes: list[ProcessInfo]
    active: dict[str, str]
    #: Entries that no service has finished yet, by stream.
    unfinished: dict[str, int]
    dead: int
    troubles: Troubles

    def running(self, service: str) -> list[ProcessInfo]:
        return [process for process in self.processes if service in process.services]

    @property
    def problems(self) -> list[str]:
        problems = [f"{name} is not running." for name in SERVICES if not self.running(name)]
        problems += dict.fromkeys(text for p in self.processes for text in p.problems.values())
        if len({process.build for process in self.processes}) > 1:
            problems.append("Builds are mixed. Restart the services that run the old one.")
        if self.troubles.model:
            problems.append(self.troubles.model)
        if self.dead:
            problems.append(f"{counted(self.dead, 'message')} set aside. See `zoe dead`.")
        return problems


async def read_status(store: Store) -> Status:
    seconds, _ = await store.call("TIME")
    leased = await store.call("ZRANGEBYSCORE", keys.LEASES, int(seconds) * 1000, "+inf")
    return Status(
        now=time.time(),
        processes=[process for process in await read_processes(store) if process.name in leased],
        active=await store.call("HGETALL", keys.ACTIVE),
        unfinished={stream: await _unfinished(store, stream) for stream in keys.WORK_STREAMS},
        dead=await store.call("XLEN", keys.DEAD),
        troubles=await store.record(Troubles),
    )


async def _unfinished(store: Store, stream: str) -> int:
    if not await store.call("EXISTS", stream):
        return 0
    groups = await store.call("XINFO GROUPS", stream)
    return sum(g["pending"] + (g["lag"] or 0) for g in groups if g["name"] == keys.GROUP)


def describe_status(status: Status) -> str:
    lines = [f"⚠️ {problem}" for problem in status.problems] or ["All is well."]
    lines.append("")
    for service in SERVICES:
        for process in status.running(service):
            standby = status.active.get(service, process.name) != process.name
            state = "standby" if standby else f"up {duration(status.now - process.started_at)}"
            lines.append(f"{service}: {process.build}, {state}")
    if jobs := sum(status.unfinished[lane] for lane in keys.LANE_LIMITS):
        lines.append(f"{counted(jobs, 'job')} in hand")
    if unsent := status.unfinished[keys.OUTBOX]:
        lines.append(f"{counted(unsent, 'message')} on the way out")
    return "\n".join(lines).strip()
