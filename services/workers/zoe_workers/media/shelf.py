"""Keeps what was read, once, and puts it into the requests whose lines refer to it."""

from base64 import b64encode
from collections.abc import Sequence

import msgspec

from zoe import keys
from zoe.bus.store import Store
from zoe.messages.media import excess
from zoe.records import FileRef, Line, Said
from zoe_workers.media.content import Picture
from zoe_workers.model.replies import Json

LIFETIME = 7 * 86400
#: A file is paid for in every turn that sees it, so it is seen only within this many lines.
LINES_IN_VIEW = 40
#: Stands for a file in a request until `fill`, which keeps files out of the journal.
_PLACEHOLDER = "stored_file"


def measure(file_id: str, name: str, parts: Sequence[str | Picture]) -> FileRef:
    pictures = [len(part.jpeg) for part in parts if isinstance(part, Picture)]
    text_bytes = sum(len(part.encode()) for part in parts if isinstance(part, str))
    return FileRef(file_id, name, text_bytes, len(pictures), sum(pictures))


def as_blocks(parts: Sequence[str | Picture]) -> list[Json]:
    return [_text(part) if isinstance(part, str) else _image(part) for part in parts]


async def keep(store: Store, file: FileRef, parts: Sequence[str | Picture]) -> None:
    blocks = msgspec.json.encode(as_blocks(parts)).decode()
    await store.call("SET", keys.file(file.id), blocks, "EX", LIFETIME)


def count_with_room(waiting: Sequence[Said]) -> int:
    """How many of these messages have files that fit in one request."""
    files: list[FileRef] = []
    for count, said in enumerate(waiting):
        files += said.files
        if said.files and excess(files):
            return count
    return len(waiting)


def blocks_of(lines: Sequence[Line], asked: int) -> list[list[Json]]:
    """Each line's blocks, with the newest files that fit. Those of the last `asked` always do."""
    blocks: list[list[Json]] = []
    files: list[FileRef] = []
    for age, line in enumerate(reversed(lines), -asked):
        files += line.files
        is_seen = line.files and age < LINES_IN_VIEW and not excess(files)
        own = [
            {"type": _PLACEHOLDER, "id": file.id, "name": file.name}
            if is_seen
            else _gone(file.name)
            for file in line.files
        ]
        blocks.append([*own, _text(line.text)])
    return blocks[::-1]


def mention(line: Line) -> str:
    """For a summary, which outlives the line and with it the sight of its files."""
    return "".join(f"\n{_gone(file.name)['text']}" for file in line.files)


def holds_files(request: Json) -> bool:
    return bool(_placeholders(request))


async def fill(store: Store, request: Json) -> Json:
    if not (ids := _placeholders(request)):
        return request
    stored = dict(zip(ids, await store.call("MGET", *map(keys.file, ids)), strict=True))

    def filled(block: Json) -> list[Json]:
        if block["type"] != _PLACEHOLDER:
            return [block]
        blocks = stored[block["id"]]
        return msgspec.json.decode(blocks, type=list[Json]) if blocks else [_gone(block["name"])]

    messages = [
        turn | {"content": [each for block in turn["content"] for each in filled(block)]}
        for turn in request["messages"]
    ]
    return request | {"messages": messages}


def _placeholders(request: Json) -> list[str]:
    blocks = (block for turn in request["messages"] for block in turn["content"])
    return [block["id"] for block in blocks if block["type"] == _PLACEHOLDER]


def _gone(name: str) -> Json:
    return _text(f"[No longer in view: {name}. If it is needed, ask the user to send it again.]")


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(picture: Picture) -> Json:
    data = b64encode(picture.jpeg).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}
