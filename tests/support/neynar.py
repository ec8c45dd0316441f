"""Neynar's endpoint for casts, which refuses what the real one refuses and honours `idem`."""

import hashlib
from collections import deque

from aiohttp import web

from tests.support.http import LocalServer, hang_up

KEY = "neynar-test-key"
SIGNER = "19d0c5fd-9b33-4a48-a0e2-bc7b0555baec"
_FIELDS = {"signer_uuid", "text", "embeds", "parent", "channel_id", "idem"}


class Neynar(LocalServer):
    def __init__(self):
        super().__init__()
        self.approved_signers = {SIGNER}
        self.requests = []
        #: Texts by hash.
        self.casts = {}
        #: Each is awaited once, after a cast is made and before the answer. True drops the line.
        self.before_answers = deque()
        self.answered = 0
        self.app.router.add_post("/v2/farcaster/cast/", self._cast)
        self.app.router.add_get("/v2/farcaster/signer/", self._signer)

    @property
    def env(self):
        return {"NEYNAR_API_KEY": KEY, "NEYNAR_SIGNER_UUID": SIGNER, "NEYNAR_API_URL": self.url}

    async def _signer(self, request):
        if request.headers.get("x-api-key") != KEY:
            return _refusal(401, "Incorrect or missing API key")
        is_approved = request.query["signer_uuid"] in self.approved_signers
        return web.json_response({"status": "approved" if is_approved else "revoked"})

    async def _cast(self, request):
        if request.headers.get("x-api-key") != KEY:
            return _refusal(401, "Incorrect or missing API key")
        if request.content_type != "application/json":
            return _refusal(415, "Expected JSON")
        self.requests.append(body := await request.json())
        if body.keys() - _FIELDS or not 0 < len(body.get("text", "").encode()) <= 1024:
            return _refusal(400, "Invalid body parameters")
        if body.get("signer_uuid") not in self.approved_signers:
            return _refusal(403, f"Signer {body.get('signer_uuid')} is not approved")
        seed = body.get("idem") or str(len(self.requests))
        hash = "0x" + hashlib.sha1(seed.encode()).hexdigest()
        cast = {
            "hash": hash,
            "author": {"fid": 3},
            "text": self.casts.setdefault(hash, body["text"]),
        }
        if self.before_answers and await self.before_answers.popleft()():
            return hang_up(request)
        response = web.json_response({"success": True, "cast": cast})
        await response.prepare(request)
        await response.write_eof()
        self.answered += 1
        return response


def _refusal(status, message):
    return web.json_response({"message": message}, status=status)
