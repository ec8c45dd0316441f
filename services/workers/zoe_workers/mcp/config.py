"""The owner's list of servers, in the `mcpServers` shape that other clients use."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import msgspec

from zoe.errors import SetupError
from zoe.redaction import keep_secret
from zoe.settings import Settings
from zoe_workers.tools.decoding import as_text

_SECRET = re.compile(r"^\w*(key|token|secret|pass|auth|cred|pat=)|://\S+:\S+@", re.IGNORECASE)


class Server(msgspec.Struct, frozen=True, rename="camel"):
    """Other fields are ignored, since the file may serve other clients too."""

    type: Literal["", "stdio", "http", "streamable-http", "streamableHttp"] = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    #: The tools that may run unasked. A server's own claim to be read-only counts for nothing.
    read_only: list[str] = []


class _File(msgspec.Struct, rename="camel"):
    mcp_servers: dict[str, dict[str, Any]]


def servers(settings: Settings) -> dict[str, Server]:
    """Read once, so that an approved call goes to the server that was there at the start."""
    return _load(settings.mcp_config.absolute())


@cache
def _load(path: Path) -> dict[str, Server]:
    try:
        found = _parse(as_text(path.read_bytes()), path.parent)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise SetupError(f"{path.name} cannot be read: {error.strerror}.") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise SetupError(f"{path.name} is not valid: {error}.") from None
    if found and find_spec("mcp") is None:
        raise SetupError(f"{path.name} needs the mcp extra: see Extras in docs/upkeep.md.")
    return found


def _parse(text: str | None, folder: Path) -> dict[str, Server]:
    if text is None:
        raise ValueError("save it as UTF-8 text")
    if not text.strip():
        return {}
    listed = msgspec.convert(json.loads(text, object_pairs_hook=_each_once), _File).mcp_servers
    found = {}
    for name, fields in listed.items():
        try:
            if fields.get("disabled") is not True:
                found[name] = _server(fields, folder)
        except (ValueError, msgspec.ValidationError) as error:
            raise ValueError(f"server {name!r}: {error}") from None
    return found


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{twice[0]!r} is given twice")
    return dict(pairs)


def _server(fields: dict[str, Any], folder: Path) -> Server:
    if fields.get("type") == "sse":
        raise ValueError("the old sse transport is not supported; use its Streamable HTTP address")
    server = msgspec.convert(fields, Server)
    values = [*server.env.values(), *server.headers.values()]
    if bool(server.command) == bool(server.url):
        raise ValueError('give either "command" or "url"')
    if server.url and not re.match(r"https?://[^/\s]", server.url):
        raise ValueError('"url" must start with https:// or http://')
    if any("${" in value for value in (*values, server.url)):
        raise ValueError("${...} is not filled in, so write the value itself")
    if not all(re.fullmatch(r"[!-~]+( +[!-~]+)*", value) for value in server.headers.values()):
        raise ValueError("a header's value must be one line of ASCII, with no space at its ends")
    secrets = [text for name, text in server.env.items() if _SECRET.search(f"{name}={text}")]
    secrets += server.headers.values()
    # A server may echo the token without the "Bearer" before it.
    for secret in (*secrets, *(value.split()[-1] for value in server.headers.values()), server.url):
        keep_secret(secret)
    return msgspec.structs.replace(server, cwd=str(folder / server.cwd))
