"""One gateway, and one model behind it, serve all the tests of a file."""

import tempfile
from pathlib import Path

import pytest

from tests.support.claude import Claude, echo
from tests.support.openclaw import OpenClaw, why_not_here


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def shared():
    if reason := why_not_here():
        pytest.skip(reason)
    with tempfile.TemporaryDirectory(prefix="zoe-") as name:
        async with Claude() as model:
            openclaw = OpenClaw(Path(name), model.url)
            yield openclaw, model
            openclaw.kill()


@pytest.fixture
async def openclaw(shared):
    await shared[0].start()
    return shared[0]


@pytest.fixture
async def model(shared):
    model = shared[1]
    model.requests.clear()
    yield model
    model.respond = echo
    assert not model.invalid
