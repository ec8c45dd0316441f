"""What a reader is asked, and what it answers."""

import msgspec


class UnreadableError(Exception):
    """The text completes "I can't read NAME: ...", with the cause and what to do."""


class Picture(msgspec.Struct):
    jpeg: bytes


class Content(msgspec.Struct):
    #: In reading order.
    parts: list[str | Picture]
    #: What of the file is not in the parts.
    left_out: str = ""


class Document(msgspec.Struct, tag=True):
    data: bytes
    name: str


class Speech(msgspec.Struct, tag=True):
    data: bytes
    model: str
    language: str | None
    glossary: str | None
