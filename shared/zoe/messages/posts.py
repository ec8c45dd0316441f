"""Posts to Farcaster, and to Telegram's groups and channels."""

import msgspec

from zoe import keys
from zoe.messages.base import Words
from zoe.messages.jobs import Job


class Relayed(msgspec.Struct, frozen=True):
    #: A name as the model gave it; on a card, the chat's id.
    to: str
    text: str


class PostCast(Job, tag="post_cast", kw_only=True, frozen=True):
    destination = keys.ACTION_LANE

    text: Words
    #: The same for each try at one card, so that Neynar posts it once.
    idem: str
