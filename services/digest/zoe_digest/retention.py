"""Bounds the store's size. Unfinished work, users' state and the ledger are never touched."""

import time

import anyio

from zoe import keys
from zoe.bus.store import Store

LOG_SECONDS = 30 * 86400
LOG_BYTES = 200 * 2**20
#: Finished entries hold people's words in full, and stay only long enough to debug with.
FINISHED_SECONDS = 3600
_EVERY = 600
_BATCH = 200


async def keep_house(store: Store) -> None:
    while True:
        await trim_finished(store, time.time())
        await trim_log(store, time.time())
        await anyio.sleep(_EVERY)


async def trim_finished(store: Store, now: float) -> None:
    for stream in keys.WORK_STREAMS:
        await store.script(
            "trim_finished", bool, {"stream": stream, "before": _id(now - FINISHED_SECONDS)}
        )


async def trim_log(store: Store, now: float, most_bytes: int = LOG_BYTES) -> None:
    """Drop events and traces, oldest first, until they are young and few enough."""
    cutoff = now - LOG_SECONDS
    if (size := await _log_bytes(store)) > most_bytes:
        count = await store.call("ZCARD", keys.TRACES)
        # A tenth more than needed, so that the next rounds have nothing to do.
        first_kept = int(count * (1 - 0.9 * most_bytes / size))
        for trace_id in await store.call("ZRANGE", keys.TRACES, first_kept, first_kept):
            cutoff = max(cutoff, await store.call("ZSCORE", keys.TRACES, trace_id))
    while old := await store.call(
        "ZRANGEBYSCORE", keys.TRACES, 0, f"({cutoff}", "LIMIT", 0, _BATCH
    ):
        await store.call("UNLINK", *map(keys.trace, old))
        await store.call("ZREM", keys.TRACES, *old)
    await store.call("XTRIM", keys.EVENTS, "MINID", _id(cutoff))


async def _log_bytes(store: Store) -> int:
    """Events and the index as Redis measures them, and traces from a sample."""

    async def size(key: str) -> int:
        return int(await store.call("MEMORY USAGE", key, "SAMPLES", 100) or 0)

    sample = await store.call("ZRANDMEMBER", keys.TRACES, 50)
    sampled = sum([await size(keys.trace(trace_id)) for trace_id in sample])
    traces: int = sampled * await store.call("ZCARD", keys.TRACES) // max(len(sample), 1)
    return traces + await size(keys.EVENTS) + await size(keys.TRACES)


def _id(at: float) -> str:
    return str(int(at * 1000))
