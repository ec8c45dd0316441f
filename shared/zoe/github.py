"""Reads pull requests from GitHub, page by page, asking only for pages that have changed."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

import aiohttp
import anyio
import msgspec
from yarl import URL

from zoe.settings import Settings
from zoe.text import clip

Moment = Annotated[datetime, msgspec.Meta(tz=True)]

_DEADLINE = 30
_BODY_CLIP = 2000
_REFUSALS = {
    401: "GitHub rejected GITHUB_TOKEN",
    403: "GITHUB_TOKEN may not read its pull requests",
    404: "GitHub does not know it; check GITHUB_REPOS, and GITHUB_TOKEN if it is private",
}


class GitHubError(Exception):
    """Its text is for the owner."""


class Branch(msgspec.Struct):
    ref: str


class Account(msgspec.Struct):
    login: str


class Pull(msgspec.Struct):
    number: int
    title: str
    html_url: str
    state: str
    created_at: Moment
    updated_at: Moment
    head: Branch
    merged_at: Moment | None = None
    user: Account | None = None
    body: str | None = None
    draft: bool = False

    def __post_init__(self) -> None:
        self.body = clip(self.body or "", _BODY_CLIP)


class _Page(NamedTuple):
    etag: str
    pulls: list[Pull]
    next: URL | None


class GitHub:
    """Keep one for as long as the process lives: it remembers pages, and rate limits."""

    def __init__(self, settings: Settings) -> None:
        self._api = URL(settings.github_url)
        self._headers = {"Accept": "application/vnd.github+json", "User-Agent": "zoe"}
        if settings.github_token:
            self._headers["Authorization"] = f"Bearer {settings.github_token}"
        self._pages: dict[URL, _Page] = {}
        self._quiet_until = 0.0

    async def pulls(
        self, repo: str, *, state: Literal["all", "open"] = "all", since: float = 0
    ) -> list[Pull]:
        """Those last changed at or after `since`, newest change first. Raises `GitHubError`."""
        query = {"state": state, "sort": "updated", "direction": "desc", "per_page": "100"}
        url: URL | None = self._api / "repos" / repo / "pulls" % query
        found: dict[int, Pull] = {}  # One that changes meanwhile pushes another onto two pages.
        try:
            with anyio.fail_after(_DEADLINE):
                async with aiohttp.ClientSession(headers=self._headers) as session:
                    while url:
                        page = await self._page(session, url)
                        fresh = [p for p in page.pulls if p.updated_at.timestamp() >= since]
                        found |= {pull.number: pull for pull in fresh}
                        url = page.next if len(fresh) == len(page.pulls) else None
        except TimeoutError:
            raise GitHubError("GitHub took too long to answer") from None
        except aiohttp.ClientError as error:
            raise GitHubError(f"GitHub cannot be reached ({type(error).__name__})") from None
        except ValueError:
            raise GitHubError("GitHub's answer is not a list of pull requests") from None
        return list(found.values())

    async def _page(self, session: aiohttp.ClientSession, url: URL) -> _Page:
        if url.origin() != self._api.origin():  # The token would go along.
            raise GitHubError("GitHub's next page is on another host; check GITHUB_API_URL")
        self._respect_rate_limit()
        known = self._pages.get(url)
        condition = {"If-None-Match": known.etag} if known and known.etag else {}
        async with session.get(url, headers=condition) as response:
            if known and response.status == 304:
                return known
            if response.status in (403, 429):
                self._quiet_until = _limit_ends(response.status, response.headers)
                self._respect_rate_limit()
            if response.status != 200:
                other = f"GitHub answered {response.status}"
                raise GitHubError(_REFUSALS.get(response.status, other))
            pulls = msgspec.json.decode(await response.read(), type=list[Pull])
            link = response.links.get("next")
            page = _Page(
                response.headers.get("ETag", ""), pulls, URL(link["url"]) if link else None
            )
        self._pages[url] = page
        return page

    def _respect_rate_limit(self) -> None:
        if time.time() < self._quiet_until:
            hint = "" if "Authorization" in self._headers else "; GITHUB_TOKEN raises it"
            raise GitHubError(f"GitHub's rate limit is used up{hint}")


def _limit_ends(status: int, headers: Mapping[str, str]) -> float:
    """0 for a refusal that is not about the rate."""
    now = time.time()
    if (wait := headers.get("Retry-After", "")).isdecimal():
        return now + min(int(wait), 3600)
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return min(int(reset), now + 3600)
    return now + 60 if status == 429 else 0
