"""An OpenAI-compatible transcription service, for which a recording's bytes are its words."""

from collections import deque

from aiohttp import web

from tests.support.http import LocalServer

KEY = "sk-test-key-for-the-fake-transcriber"
_FORMATS = ("flac", "mp3", "mp4", "mpeg", "mpga", "m4a", "ogg", "wav", "webm")


class Transcriber(LocalServer):
    def __init__(self):
        super().__init__()
        self.requests = []
        #: Statuses for the next requests.
        self.faults = deque()
        #: Answers wait for this event, if there is one.
        self.gate = None
        #: The length that it reports. Not every service does.
        self.seconds = 10
        self.app.router.add_post("/v1/audio/transcriptions", self._serve)

    @property
    def settings(self):
        return {"ZOE_VOICE_URL": f"{self.url}/v1", "ZOE_VOICE_KEY": KEY}

    async def _serve(self, request):
        form = await request.post()
        self.requests.append(form)
        with form["file"].file as audio:
            words = audio.read().decode()
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            raise web.HTTPUnauthorized
        if "model" not in form or form["file"].filename.rpartition(".")[2] not in _FORMATS:
            raise web.HTTPBadRequest
        if self.faults:
            return web.Response(status=self.faults.popleft())
        if self.gate:
            await self.gate.wait()
        usage = {"usage": {"type": "duration", "seconds": self.seconds}} if self.seconds else {}
        return web.json_response({"text": words} | usage)
