"""Groups and channels.

What is said in a group is never an `Inbound`, and its turn never a `RunTurn`. That is the whole of
the privacy rule: no feature that is written for private chats can ever be handed one.
"""

from typing import Annotated, Literal

import msgspec

from zoe import keys
from zoe.messages.base import ChatMessage, Words
from zoe.messages.jobs import Job, JobResult

Role = Literal["user", "assistant"]


class PublicChat(msgspec.Struct, frozen=True):
    """As Telegram describes a group or a channel."""

    id: int
    type: Literal["group", "supergroup", "channel"]
    title: str = ""
    username: str = ""


class GroupNews(ChatMessage, kw_only=True, frozen=True):
    destination = keys.INBOX


class GroupMessage(GroupNews, tag="group_message", kw_only=True, frozen=True):
    where: Annotated[PublicChat, "words"]
    user: int
    speaker: Words
    message_id: int
    #: In lower case. The text is then its argument.
    command: Words = ""
    text: Words = ""
    quote: Words = ""
    forwarded: bool = False
    #: It mentions the bot, or replies to it.
    addressed: bool = False
    replied_user: int = 0


class BotAdded(GroupNews, tag="bot_added", kw_only=True, frozen=True):
    where: Annotated[PublicChat, "words"]


class BotRemoved(GroupNews, tag="bot_removed", kw_only=True, frozen=True):
    pass


class GroupMoved(GroupNews, tag="group_moved", kw_only=True, frozen=True):
    """It became a supergroup, which has a new id."""

    to: int


class Errand(msgspec.Struct, frozen=True):
    """The owner's command, which goes on once the chat that it names is known."""

    command: Literal["broadcast", "groups"]
    user: int
    name: str
    rest: str


class FindChat(ChatMessage, tag="find_chat", kw_only=True, frozen=True):
    destination = keys.OUTBOX

    errand: Annotated[Errand, "words"]


class ChatFound(GroupNews, tag="chat_found", kw_only=True, frozen=True):
    errand: Annotated[Errand, "words"]
    where: Annotated[PublicChat | None, "words"] = None
    error: str = ""


class RunGroupTurn(Job, tag="run_group_turn", kw_only=True, frozen=True):
    """It has no user, and carries all that the model will see."""

    destination = keys.GROUP_LANE  # Its own, so that no group can keep the owner waiting.

    model: str
    #: The group's first id, which names its account.
    group: int
    lines: Annotated[tuple[tuple[Role, str], ...], "words"]


class GroupAnswered(JobResult, tag="group_answered", kw_only=True, frozen=True):
    text: Words
    cut_short: bool = False
