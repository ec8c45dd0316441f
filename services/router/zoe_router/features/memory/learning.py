"""Weekly learning: what the critics said of the owner's plans becomes a few proposed rules."""

from datetime import datetime
from itertools import groupby
from statistics import mean

import msgspec

from zoe.daily.items import Rhythm
from zoe.messages.jobs import JobFailed
from zoe.messages.memory import PatchesProposed, ProposePatches
from zoe.records import Record
from zoe.text import clip
from zoe_router.features import failures
from zoe_router.features.memory import patches
from zoe_router.step import Step

#: Fewer runs than this show no pattern.
FEWEST_RUNS = 5
_MOST_RUNS = 200
_WEEK = 7 * 86400


class Judged(msgspec.Struct, array_like=True):
    at: float
    worker: str
    score: int
    issues: list[str]


class Verdicts(Record):
    kind = "verdicts"

    runs: list[Judged] = []


def note_verdict(step: Step, worker: str, score: int, issues: tuple[str, ...]) -> None:
    verdicts = step.get(Verdicts)
    judged = Judged(step.now, worker, score, [clip(issue, 200) for issue in issues[:3]])
    verdicts.runs = [*verdicts.runs, judged][-_MOST_RUNS:]


def scheduled(step: Step, _due: datetime, _late: bool) -> None:
    week = [run for run in step.get(Verdicts).runs if run.at > step.now - _WEEK]
    if len(week) < FEWEST_RUNS or not any(run.issues for run in week):
        return
    sections = []
    for worker, group in groupby(sorted(week, key=lambda run: run.worker), lambda run: run.worker):
        runs = [*group]
        issues = "".join(f"\n- {issue}" for run in runs[-20:] for issue in run.issues)
        sections.append(
            f"{worker}: {len(runs)} runs, mean score {mean(r.score for r in runs):.0f}{issues}"
        )
    step.publish(
        ProposePatches(
            trace_id=step.trace_id,
            chat=step.owner,
            job_id=f"learning:{step.trace_id}",
            user=step.owner,
            scheduled=True,
            purpose="learning",
            material="\n\n".join(sections),
        )
    )


def on_proposed(step: Step, proposed: PatchesProposed) -> None:
    if (until := step.get(Rhythm, step.owner).focus_until) > step.now:
        step.changes.timers[proposed.job_id] = (until, proposed)
    elif proposed.patches:
        step.say("📚 From what the critics said this week, I suggest these rules.")
        patches.offer(step, step.owner, proposed.patches)


def on_failed(step: Step, failed: JobFailed) -> None:
    why = failures.in_brief(step, failed.reason, failed.detail)
    step.say(f"I skipped this week's learning: {why}.")
