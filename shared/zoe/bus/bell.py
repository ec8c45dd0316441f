"""Wakes whoever waits on a key, so that nothing has to poll. A ring is only ever a hint."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from zoe import keys
from zoe.bus.store import Store


class Bell:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._rings: defaultdict[str, list[asyncio.Event]] = defaultdict(list)

    def listen(self, *topics: str) -> asyncio.Event:
        """An event that is set now, and again at each ring of any of `topics`."""
        rung = asyncio.Event()
        rung.set()
        for topic in topics:
            self._rings[topic].append(rung)
        return rung

    def ring(self, topic: str) -> None:
        for rung in self._rings.get(topic, ()):
            rung.set()

    def ring_all(self, but: str = "") -> None:
        for topic in self._rings.keys() - {but}:
            self.ring(topic)

    async def run(self) -> None:
        await subscribe(self._store, keys.BELL, self.ring, on_connect=self.ring_all)


async def subscribe(
    store: Store,
    channel: str,
    on_message: Callable[[str], None],
    on_connect: Callable[[], None] = lambda: None,
) -> None:
    async def listen() -> None:
        async with store.redis.pubsub() as subscription:
            await subscription.subscribe(channel)
            while True:
                message = await subscription.get_message(timeout=60)
                if message is None:  # A peer that vanished shows only when written to.
                    await subscription.ping()
                elif message["type"] == "message":
                    on_message(message["data"])
                elif message["type"] == "subscribe":
                    on_connect()

    await store.retry(listen)
