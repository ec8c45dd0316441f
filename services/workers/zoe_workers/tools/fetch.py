"""Fetch a public web page as text."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import aiohttp

from zoe.text import clip
from zoe.urls import normalise
from zoe_workers.tools.decoding import as_text
from zoe_workers.tools.errors import ToolError
from zoe_workers.tools.output import bounded

Address = IPv4Address | IPv6Address

MAX_BYTES = 3_000_000
MAX_SECONDS = 20.0
MAX_REDIRECTS = 5
HEADERS = {"User-Agent": "ZOE (personal assistant)", "Accept": "text/html, text/*, */*;q=0.5"}
HTML = ("text/html", "application/xhtml+xml")
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Not public, whatever `is_global` says on some versions of Python. The last is Azure's host agent.
SPECIAL = [ip_network(each) for each in ("2002::/16", "192.0.0.0/24", "168.63.129.16/32")]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and address not in GLOBAL_UNICAST:
        wraps_ipv4 = address.ipv4_mapped or address in NAT64
        return bool(wraps_ipv4) and is_public(IPv4Address(address.packed[-4:]))
    special = address.is_multicast or any(address in network for network in SPECIAL)
    return address.is_global and not special


async def fetch_text(url: str, *, may_reach: Callable[[Address], bool] = is_public) -> str:
    target = normalise(url)
    if not target:
        raise ToolError("Only http and https addresses, with no password in them, can be fetched.")
    try:
        async with asyncio.timeout(MAX_SECONDS):
            body, response = await _download(target, may_reach)
            text = await asyncio.to_thread(_readable, body, response.content_type, response.charset)
    except TimeoutError:
        raise ToolError(f"The page did not arrive within {MAX_SECONDS:.0f} seconds.") from None
    except aiohttp.TooManyRedirects:
        raise ToolError(f"The page redirects more than {MAX_REDIRECTS} times.") from None
    except aiohttp.RedirectClientError:
        raise ToolError("The page redirects to something that is not a web address.") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise ToolError(f"Could not fetch the page: {clip(str(error), 200)}") from None
    return bounded(text, "The rest of the page cannot be shown.")


async def _download(
    url: str, may_reach: Callable[[Address], bool]
) -> tuple[bytes, aiohttp.ClientResponse]:
    def checked_socket(info: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection starts here, after DNS, so the address checked is the one used."""
        family, kind, protocol, _, address = info
        if not may_reach(ip_address(address[0])):
            raise ToolError("That leads to an address that is not public, so it was not fetched.")
        return socket.socket(family, kind, protocol)

    async with (
        aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(socket_factory=checked_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=HEADERS,
            trust_env=False,
        ) as session,
        session.get(url, max_redirects=MAX_REDIRECTS + 1) as response,
    ):
        if response.status >= 300:
            raise ToolError(f"The site answered with HTTP {response.status}.")
        kind = response.content_type
        if not (kind.startswith("text/") or kind.endswith(("/json", "+json", "/xml", "+xml"))):
            raise ToolError(f"That is {clip(kind, 80)}. Only web pages, text and JSON can be read.")
        body = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            body += chunk
            if len(body) > MAX_BYTES:
                raise ToolError(f"The page is too large: the limit is {MAX_BYTES:,} bytes.")
        return bytes(body), response


def _readable(body: bytes, kind: str, charset: str | None) -> str:
    text = _decoded(body, charset)
    if text and kind in HTML:
        import trafilatura

        text = trafilatura.extract(text, output_format="markdown", include_links=True)
    if not text:
        raise ToolError("The page has no readable text. It may need JavaScript or a login.")
    return text


def _decoded(body: bytes, charset: str | None) -> str | None:
    if charset:
        with suppress(LookupError):
            return body.decode(charset, errors="replace")
    return as_text(body)
