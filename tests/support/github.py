"""GitHub's list of pull requests, with its paging, its conditions and its refusals."""

import asyncio
import hashlib
import json
import time
from collections import deque
from datetime import UTC, datetime

from aiohttp import web

from tests.support.http import LocalServer

GITHUB_TOKEN = "ghp_test-token-for-the-fake-github"
REPO = "acme/widgets"


def _iso(moment):
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def refusal(status, message, headers=None):
    return web.json_response({"message": message}, status=status, headers=headers)


class GitHub(LocalServer):
    def __init__(self):
        super().__init__()
        self.repos = {REPO: {}}
        self.private = {REPO}
        #: The page and the status of each request.
        self.requests = []
        #: Responses to give first, each once.
        self.faults = deque()
        self.answering = asyncio.Event()
        self.answering.set()
        self.after_page = lambda page: None
        self.app.router.add_get("/repos/{owner}/{name}/pulls", self._serve)

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": GITHUB_TOKEN, "GITHUB_REPOS": REPO}

    def open(self, title, ago=0, repo=REPO, body=None):
        number, at = len(self.repos[repo]) + 1, _iso(time.time() - ago)
        self.repos[repo][number] = {
            "number": number,
            "title": title,
            "body": body,
            "html_url": f"https://github.com/{repo}/pull/{number}",
            "state": "open",
            "draft": False,
            "user": {"login": "octocat"},
            "head": {"ref": f"branch-{number}"},
            "created_at": at,
            "updated_at": at,
            "closed_at": None,
            "merged_at": None,
        }
        return number

    def touch(self, number, ago=0, repo=REPO):
        self.repos[repo][number]["updated_at"] = _iso(time.time() - ago)

    def close(self, number, ago=0, repo=REPO, merged=False):
        at = _iso(time.time() - ago)
        self.repos[repo][number] |= {"state": "closed", "closed_at": at, "updated_at": at}
        self.repos[repo][number]["merged_at"] = at if merged else None

    def merge(self, number, ago=0, repo=REPO):
        self.close(number, ago, repo, merged=True)

    async def _serve(self, request):
        await self.answering.wait()
        page = int(request.query.get("page", 1))
        response = self.faults.popleft() if self.faults else self._answer(request, page)
        self.requests.append((page, response.status))
        self.after_page(page)
        return response

    def _answer(self, request, page):
        repo, query = "{owner}/{name}".format(**request.match_info), request.query
        credentials = request.headers.get("Authorization")
        if not request.headers.get("User-Agent"):
            return refusal(403, "Request forbidden by administrative rules")
        if credentials not in (None, f"Bearer {GITHUB_TOKEN}"):
            return refusal(401, "Bad credentials")
        if repo not in self.repos or (repo in self.private and not credentials):
            return refusal(404, "Not Found")
        state, sort = query.get("state", "open"), query.get("sort", "created")
        if state not in ("open", "closed", "all") or sort not in ("created", "updated"):
            return refusal(422, "Validation Failed")
        descending = query.get("direction", "desc" if sort == "created" else "asc") == "desc"
        pulls = [pull for pull in self.repos[repo].values() if state in ("all", pull["state"])]
        pulls.sort(key=lambda pull: (pull[f"{sort}_at"], pull["number"]), reverse=descending)
        size = min(int(query.get("per_page", 30)), 100)
        body = json.dumps(pulls[(page - 1) * size : page * size])
        headers = {"ETag": f'W/"{hashlib.sha256(body.encode()).hexdigest()}"'}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        if page * size < len(pulls):
            links = {"next": page + 1, "last": -(-len(pulls) // size)}
            headers["Link"] = ", ".join(
                f'<{request.url.update_query(page=to)}>; rel="{rel}"' for rel, to in links.items()
            )
        return web.Response(text=body, content_type="application/json", headers=headers)
