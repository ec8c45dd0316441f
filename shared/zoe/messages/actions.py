"""Things done in the world outside, each once its card was approved."""

from typing import Literal

import msgspec

from zoe import keys
from zoe.messages.base import Words
from zoe.messages.jobs import Job, JobResult

#: "unknown": the request went out, and nothing says what became of it.
Outcome = Literal["done", "failed", "unknown"]


class McpCall(msgspec.Struct, frozen=True):
    server: str
    tool: str
    #: A JSON object, as the card shows it.
    arguments: str


class CallMcp(Job, tag="call_mcp", kw_only=True, frozen=True):
    destination = keys.ACTION_LANE

    server: str
    tool: str
    arguments: Words


class ActionEnded(JobResult, tag="action_ended", kw_only=True, frozen=True):
    outcome: Outcome
    #: The result, or the cause.
    text: Words = ""
