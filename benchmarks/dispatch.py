"""How long an agent's result takes to come back. Run it under tests/openclaw/isolated."""

import asyncio
import time

from benchmarks.bench import deployed, spread
from tests.support.claude import Answer
from tests.support.openclaw import OpenClaw, Task, why_not_here
from tests.support.waiting import until


async def dispatch():
    if reason := why_not_here():
        yield "skipped", reason
        return
    async with deployed() as (zoe, _, model):
        openclaw = OpenClaw(zoe.folder, model.url)
        try:
            await openclaw.start()
            zoe.spawn("up", **openclaw.settings)
            await zoe.until_running()
            times = [await _result_time(zoe, model, run / 10) for run in range(21)]
        finally:
            openclaw.kill()
        yield "the model's last byte to the inbox", spread(times[1:])


async def _result_time(zoe, model, thinking_time):
    gate = asyncio.Event()
    model.then(Answer("Seven.", gate=gate))
    task = await Task(zoe.store).send()
    await until(lambda: model.in_flight)
    await asyncio.sleep(thinking_time)  # Ends at every point between two reads of the history.
    gate.set()
    finished = time.monotonic()
    assert (await task.result()).text == "Seven."
    return time.monotonic() - finished


BENCHMARKS = {"dispatch": dispatch}
