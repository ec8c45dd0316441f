"""Removes a user's past exchanges and traces that mention some words."""

from functools import partial

from zoe import archive, keys
from zoe.bus.store import Entry, Store
from zoe.messages.memory import Forget, Forgotten
from zoe.reports.trace import Trace
from zoe_workers.work import Work

_BATCH = 100


async def forget(work: Work, job: Forget) -> Forgotten:
    store = work.store
    await archive.forget(store, job.user, job.text)
    cursor = None
    while cursor != 0:
        cursor, found = await store.call("ZSCAN", keys.TRACES, cursor or 0, "COUNT", _BATCH)
        ids = [trace_id for trace_id, _ in found]
        for trace in map(Trace, ids, await store.retry(partial(_read, store, ids))):
            # ZOE's own traces have no user, but what they sent was addressed to one.
            chats = {fields.get("chat") for _, fields in trace.entries}
            is_theirs = trace.user == job.user or (trace.user is None and str(job.user) in chats)
            values = (value for _, fields in trace.entries for value in fields.values())
            if is_theirs and archive.mentions("\n".join(values), job.text):
                await store.call("UNLINK", keys.trace(trace.id))
    return Forgotten(**work.result_fields(job))


async def _read(store: Store, trace_ids: list[str]) -> list[list[Entry]]:
    async with store.redis.pipeline(transaction=False) as pipeline:
        for trace_id in trace_ids:
            pipeline.xrange(keys.trace(trace_id))
        return list(await pipeline.execute())
