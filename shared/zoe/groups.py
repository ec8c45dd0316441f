"""The groups and channels that the owner made known, and who is heard in each."""

import re
from typing import Literal

import msgspec

from zoe.messages.groups import GroupMessage, PublicChat
from zoe.records import Record

Mode = Literal["off", "silent", "mention", "all"]


class Group(msgspec.Struct, omit_defaults=True):
    #: As it was when the owner last named it, so that no renaming makes it pass for another.
    chat: PublicChat
    #: Names its history and its account, which so outlive a change of id.
    first_id: int
    mode: Mode = "off"
    members: list[int] = []
    #: The threads that have a conversation.
    topics: list[int] = []

    @property
    def label(self) -> str:
        handle = f"@{self.chat.username}, " if self.chat.username else ""
        return f"{self.chat.title} ({handle}{self.chat.id})"

    @property
    def talks(self) -> bool:
        return self.mode in ("mention", "all")

    def is_named(self, name: str) -> bool:
        if is_address(name):
            return name.lower() in (str(self.chat.id), f"@{self.chat.username.lower()}")
        return name.casefold() == self.chat.title.casefold()


class Groups(Record):
    kind = "groups"

    known: list[Group] = []

    def find(self, chat: int) -> Group | None:
        return next((g for g in self.known if chat in (g.chat.id, g.first_id)), None)


def is_address(name: str) -> bool:
    return bool(re.fullmatch(r"-[1-9]\d{0,15}|@\w{1,32}", name, re.ASCII))


def is_heard(message: GroupMessage, group: Group | None, owner: int | None) -> bool:
    if message.user == owner and message.command == "groups":
        return True
    if group is None or group.mode == "off" or message.user not in (owner, *group.members):
        return False
    return bool(message.command) or group.mode == "all" or (group.talks and message.addressed)
