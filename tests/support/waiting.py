import inspect
import time

import anyio


async def until(condition, seconds=30):
    """The first true value of `condition`, which may be async."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"never true: {inspect.getsource(condition).strip()}"
        await anyio.sleep(0.01)
