"""The story of one message: its steps, their times and what it cost."""

import json
from typing import NamedTuple

from zoe import keys
from zoe.bus.store import Entry, Store, entry_time
from zoe.money import DOLLAR, usd
from zoe.text import clip, duration

#: The fields that say most about an event, in the order that they are shown.
_TELLING = ("command", "tool", "worker", "kind", "model", "outcome", "reason", "error", "into")


class Trace(NamedTuple):
    id: str
    entries: list[Entry]

    @property
    def user(self) -> int | None:
        """Who began it. ZOE's own traces belong to nobody."""
        first = self.entries[0][1] if self.entries else {}
        return int(first["user"]) if "user" in first else None


async def read_trace(store: Store, trace_id: str) -> Trace:
    entries = await store.call("XRANGE", keys.trace(trace_id), "-", "+")
    # A message that joined another's turn was answered in that one's trace.
    for other in [fields["into"] for _, fields in entries if fields["event"] == "joined"]:
        shared = await store.call("XRANGE", keys.trace(other), f"({entries[0][0]}", "+")
        entries = sorted(entries + shared, key=lambda entry: entry_time(entry[0]))
    return Trace(trace_id, entries)


def describe_trace(trace: Trace) -> str:
    began, ended = entry_time(trace.entries[0][0]), entry_time(trace.entries[-1][0])
    lines = [f"Trace {trace.id}"]
    for entry_id, fields in trace.entries:
        lines.append(f"+{duration(entry_time(entry_id) - began)} {_describe_step(fields)}")
    total = sum(_cost(fields) for _, fields in trace.entries)
    return "\n".join([*lines, f"Total: {duration(ended - began)}, {usd(total)}"])


def _describe_step(fields: dict[str, str]) -> str:
    details = [clip(fields[name], 120) for name in _TELLING if name in fields]
    if fields["event"] == "inbound" and "text" in fields:
        details.append(f"“{clip(' '.join(fields['text'].split()), 60)}”")
    if fields["event"] == "claude_call":
        tokens = json.loads(fields["tokens"])
        details += [f"{count:,} {kind}" for kind, count in tokens.items() if count]
        details.append(usd(_cost(fields)) + (" unconfirmed" if "unconfirmed" in fields else ""))
    return f"{fields['source']} {fields['event']}" + (": " if details else "") + ", ".join(details)


def _cost(fields: dict[str, str]) -> int:
    return round(float(fields["cost_usd"]) * DOLLAR) if fields["event"] == "claude_call" else 0
