"""Stores a batch of updates, and says how far Telegram may be told that they arrived."""

import time
from typing import NamedTuple

import msgspec

from zoe import keys
from zoe.bus.changes import Changes
from zoe.bus.store import Store
from zoe.bus.writer import Writer
from zoe.messages.base import new_trace_id
from zoe.messages.events import UpdateSkipped
from zoe.messages.talk import Inbound
from zoe.reports.trace import link_message
from zoe_ingress.door import Door
from zoe_ingress.floods import Floodgate
from zoe_ingress.groups import GroupReader, is_public
from zoe_ingress.pastes import Arrival, join_pieces
from zoe_ingress.updates import Raw, read_update, salvage

FULL_BATCH = 100
#: Longer than Telegram keeps an update, shorter than the week after which ids start anew.
_REMEMBER_SECONDS = 3 * 86400


class Taken(NamedTuple):
    offset: int | None
    #: A paste or an album may go on. It stays unconfirmed with Telegram, so a crash cannot lose it.
    waiting: bool


class Intake:
    def __init__(
        self, bot_id: str, door: Door, groups: GroupReader, store: Store, writer: Writer
    ) -> None:
        self._bot_id = bot_id
        self._door = door
        self._groups = groups
        self._store = store
        self._writer = writer
        self._floodgate = Floodgate(store)
        self._first_seen: dict[int, float] = {}

    async def take(self, batch: list[Raw]) -> Taken:
        updates = {u["update_id"]: u for u in batch if isinstance(u.get("update_id"), int)}
        if not updates:
            return Taken(None, waiting=bool(batch))
        now = time.time()
        self._first_seen = {id: self._first_seen.get(id, now) for id in updates}
        stored = await self._store.call("MGET", *(keys.seen(self._bot_id, id) for id in updates))
        changes = Changes()
        fresh = [id for id, seen in zip(updates, stored, strict=True) if not seen]
        await self._floodgate.look(len(fresh))
        arrivals = [found for id in fresh if (found := self._read(id, updates[id], changes))]
        held = []
        for arrival in join_pieces(arrivals):
            # In a full batch, holding back the first update would stop the rest from coming.
            blocks = len(batch) >= FULL_BATCH and arrival.update_ids[0] == next(iter(updates))
            if arrival.is_waiting(now) and not blocks:
                held.append(arrival.update_ids[0])
            elif self._floodgate.admits(arrival.message, now, changes):
                self._remember(arrival.update_ids, changes.publish(arrival.message))
                if isinstance(said := arrival.message, Inbound):
                    link_message(changes, said.chat, said.message_id, said.trace_id)
        if changes.messages:
            await self._writer.commit(changes)
        return Taken(min(held, default=[*updates][-1] + 1), waiting=bool(held))

    def _read(self, update_id: int, update: Raw, changes: Changes) -> Arrival | None:
        seen_at = self._first_seen[update_id]
        sent_at = _sent_at(update)
        trace_id = new_trace_id(f"{self._bot_id}:{update_id}:{sent_at}")
        if is_public(update):
            news = self._groups.read(update, trace_id, self._door.owner)
            if news and self._floodgate.admits(news, seen_at, changes):
                self._remember([update_id], changes.publish(news))
            return None
        error = None
        try:
            message = read_update(update, trace_id, seen_at)
        except (msgspec.ValidationError, UnicodeError) as fault:
            message, error = salvage(update, trace_id, seen_at), str(fault)
        if message and not self._door.admits(message):
            if self._door.try_pairing(message, changes):
                self._remember([update_id], changes)
            return None
        if error:
            skipped = UpdateSkipped(trace_id=new_trace_id(), update_id=update_id, error=error)
            self._remember([update_id], changes.publish(skipped))
        if message is None:
            return None
        if not isinstance(message, Inbound):
            return Arrival([update_id], message, sent_at, seen_at)
        album = _album(update) if message.attachments else ""
        return Arrival([update_id], message, sent_at, seen_at, message.text, album)

    def _remember(self, update_ids: list[int], changes: Changes) -> None:
        for update_id in update_ids:
            changes.write("SET", keys.seen(self._bot_id, update_id), 1, "EX", _REMEMBER_SECONDS)


def _album(update: Raw) -> str:
    return str(update["message"].get("media_group_id", ""))


def _sent_at(update: Raw) -> int:
    match update:
        case {"message": {"date": int(date)}}:
            return date
    return 0
