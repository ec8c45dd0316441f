"""The HTTP probes. `/healthz` answers for as long as the event loop turns."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from zoe.errors import SetupError


async def _healthz(_: web.Request) -> web.Response:
    return web.json_response({"ok": True, "status": "live"})


@asynccontextmanager
async def serving_health(host: str, port: int) -> AsyncIterator[None]:
    app = web.Application()
    app.router.add_get("/healthz", _healthz)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {host}:{port} ({error.strerror}): change ZOE_HTTP_PORT."
            ) from None
        yield
    finally:
        await runner.cleanup()
