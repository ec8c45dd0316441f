"""How long an agent's result takes to come back. Run it under tests/openclaw/isolated."""

import asyncio
import time

from benchmarks.bench import deployed, spread
from tests.support.claude import Answer
from tests.support.openclaw import OpenClaw, why_not_here
from tests.support.waiting import until


async def dispatch():
    if reason := why_not_here():
        yield "skipped", reason
        return
    async with deployed() as (zoe, telegram, model):
        openclaw = OpenClaw(zoe.folder, model.url)
        try:
            await openclaw.start()
            zoe.spawn("up", **openclaw.settings)
            await zoe.until_running()
            times = [await _result_time(telegram, model, run) for run in range(15)]
        finally:
            openclaw.kill()
        yield "the model's last byte to the chat", spread(times[1:])


async def _result_time(telegram, model, run):
    gate = asyncio.Event()
    model.then(Answer("Seven.", gate=gate))
    telegram.write(f"@{('zoey', 'wallet', 'rolo')[run % 3]} count")
    await until(lambda: model.in_flight)
    await asyncio.sleep(run / 7)  # Ends at every point between two reads of the history.
    gate.set()
    finished = time.monotonic()
    return (await telegram.find("Seven.")).at - finished


BENCHMARKS = {"dispatch": dispatch}
