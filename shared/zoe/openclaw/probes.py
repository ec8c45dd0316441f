"""A gateway's HTTP probes."""

from typing import Any, Literal

import aiohttp
from yarl import URL


async def probe(
    url: str, name: Literal["healthz", "startupz", "readyz"], token: str | None = None
) -> dict[str, Any] | None:
    """None where no gateway answered. Only the body tells: any path may give 200 and a page."""
    address = URL(url)
    address = address.with_scheme(address.scheme.replace("ws", "http")) / name
    headers = {"Accept": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    timeout = aiohttp.ClientTimeout(total=5)
    try:
        async with aiohttp.request("GET", address, headers=headers, timeout=timeout) as response:
            body = await response.json()
    except (aiohttp.ClientError, OSError, ValueError):
        return None
    expected = "ready" if name == "readyz" else "status"
    return body if isinstance(body, dict) and expected in body else None
