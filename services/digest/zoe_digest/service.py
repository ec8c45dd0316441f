"""Runs the digest service's loops."""

from functools import partial

import anyio

from zoe.runtime.context import Context, Loop, alongside
from zoe_digest.reporting.answers import answer_requests
from zoe_digest.reporting.folding import keep_rollups
from zoe_digest.retention import keep_house
from zoe_digest.timers import fire_timers


async def serve(context: Context) -> None:
    folded = anyio.Event()
    loops: list[Loop] = [
        partial(fire_timers, context.process),
        partial(keep_house, context.store, folded),
        partial(keep_rollups, context, folded),
    ]
    recapper = None
    if context.settings.github_repos:
        from zoe.github import GitHub
        from zoe_digest.pulls.recap import recap
        from zoe_digest.pulls.watching import watch

        github = GitHub(context.settings)
        loops.append(partial(watch, context, github))
        recapper = partial(recap, context.settings, github)
    await alongside(partial(answer_requests, context, recapper), *loops)
