import pytest
from aiohttp import web

from tests.support.claude import Claude
from tests.support.server import RedisServer


@pytest.fixture
async def claude():
    """Also answers the free call by which a key is checked."""
    claude = Claude()

    async def models(request):
        is_known = request.headers.get("Authorization") == f"Bearer {claude.key}"
        return web.json_response({"data": []}, status=200 if is_known else 401)

    claude.app.router.add_get("/v1/models", models)
    async with claude:
        yield claude
    assert not claude.invalid


@pytest.fixture
async def other(folder):
    """A second server, with Redis's default settings."""
    (folder / "other").mkdir()
    server = RedisServer(folder / "other")
    await server.start()
    yield server
    server.kill()
