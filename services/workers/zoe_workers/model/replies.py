"""What a model call can end in."""

from dataclasses import dataclass
from typing import Any

import msgspec

from zoe.messages.jobs import Failure

Json = dict[str, Any]


class Reply(msgspec.Struct):
    """Blocks stay as the API sent them: a tool loop has to send them back untouched."""

    blocks: list[Json] = []
    stop_reason: str = ""
    usage: Json = {}
    #: The cap for whose sake `max_tokens` was lowered, if it was.
    lowered_by: str = ""

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.blocks if block["type"] == "text")

    @property
    def is_cut_short(self) -> bool:
        return self.stop_reason in ("max_tokens", "model_context_window_exceeded")

    @property
    def tokens(self) -> dict[str, int]:
        names = {
            "in": "input_tokens",
            "out": "output_tokens",
            "cache_read": "cache_read_input_tokens",
            "cache_write": "cache_creation_input_tokens",
        }
        return {short: self.usage.get(name) or 0 for short, name in names.items()}


@dataclass
class CallError(Exception):
    reason: Failure
    detail: str
    #: The model may have begun, so the call may be billed.
    began: bool
    retry_after: float = 0.0
