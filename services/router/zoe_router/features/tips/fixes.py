"""Ship fix: a task for an agent, followed to its pull request and on to the merge."""

import re

import msgspec

from zoe.messages.reports import PullEvent, PullMerged, PullOpened
from zoe.messages.talk import Tap
from zoe.messages.tips import FixDue, FixMissing, FixShipped, FixStarted
from zoe.records import Record
from zoe.reports.activity import Watched
from zoe_router.features import activity, buttons
from zoe_router.features.agents import requests, tasks
from zoe_router.features.agents.tasks import AgentTask
from zoe_router.features.tips.showing import Tip
from zoe_router.step import Step

#: Long enough for the run, and for GitHub to be polled after it.
PATIENCE = 45 * 60
_MOST_FOLLOWED = 50


class Fix(msgspec.Struct):
    task_id: str
    #: The branch that the agent is asked to use, by which its pull request is known.
    branch: str
    url: str = ""
    #: Pull requests opened since. An address in the agent's answer counts only if it is one.
    opened: list[str] = []


class Fixes(Record):
    kind = "fixes"

    unshipped: list[Fix] = []


def on_tap(step: Step, tap: Tap, number: str) -> str:
    tip = step.get(Tip, number)
    if not step.is_owner(tap.user) or not tip.path:
        return "That tip is too old, or not yours."
    if tip.task_id:
        return f"That is already task {tip.task_id}. See /agents."
    branch = f"zoe-fix-{step.trace_id}"
    text = (
        f"Make the change that this note calls for, on a branch named {branch}, and open a pull"
        f" request. Reply with its address.\n\n[From {tip.path}]\n{tip.text}"
    )
    if refusal := tasks.why_not(step, tip.agent, text):
        return refusal
    buttons.use_up(step, tap)
    task = tasks.create(step, tip.agent, f"Fix from {tip.path}", text, step.here, user=tap.user)
    tip.task_id, fixes = task.id, step.get(Fixes)
    fixes.unshipped = [*fixes.unshipped, Fix(task.id, branch)][-_MOST_FOLLOWED:]
    step.publish(FixStarted(trace_id=step.trace_id, task_id=task.id))
    requests.start(step, task, step.now)
    _check_later(step, task)
    return "On its way."


def on_opened(step: Step, pull: PullOpened) -> None:
    for each in step.get(Fixes).unshipped:
        each.opened = [*each.opened, pull.url][-_MOST_FOLLOWED:]
    if (fix := _fix_in(step, pull)) and not fix.url:
        fix.url, task = pull.url, step.get(AgentTask, fix.task_id)
        step.say(
            f"The fix from {task.name} is ready for review: {pull.title}\n{pull.url}", task.place
        )


def on_merged(step: Step, pull: PullMerged) -> None:
    if (fix := _fix_in(step, pull)) is None:
        return activity.on_merged(step, pull)
    task = step.get(AgentTask, fix.task_id)
    step.get(Fixes).unshipped.remove(fix)
    step.publish(FixShipped(trace_id=task.trace_id, task_id=task.id))
    return step.say(f"🚢 Shipped: {pull.title}, the fix from {task.name}.\n{pull.url}", task.place)


def on_due(step: Step, due: FixDue) -> None:
    task = step.get(AgentTask, due.task_id)
    fix = next((fix for fix in step.get(Fixes).unshipped if fix.task_id == task.id), None)
    if fix is None or fix.url:
        return
    repos = {repo: step.get(Watched, repo) for repo in step.settings.github_repos}
    if task.is_under_way:
        _check_later(step, task)
    elif named := [url for url in fix.opened if _names(task, url)]:
        fix.url = named[0]
    elif task.state in ("stopped", "not sent"):
        step.publish(FixMissing(trace_id=task.trace_id, task_id=task.id))
    elif not repos or any(watched.error for watched in repos.values()):
        why = "GitHub cannot be read just now" if repos else "GITHUB_REPOS is not set"
        step.say(f"I can't tell whether {task.name} opened a pull request: {why}.")
    else:
        step.publish(FixMissing(trace_id=task.trace_id, task_id=task.id))
        step.say(
            f"No pull request came from {task.name}. Reply to this to ask it why.",
            about=f"task:{task.id}",
        )


def _check_later(step: Step, task: AgentTask) -> None:
    due = FixDue(trace_id=task.trace_id, chat=task.chat, thread=task.thread, task_id=task.id)
    step.changes.timers[f"fix:{task.id}"] = (step.now + PATIENCE, due)


def _fix_in(step: Step, pull: PullEvent) -> Fix | None:
    fixes = step.get(Fixes).unshipped
    step.fetch(AgentTask, [fix.task_id for fix in fixes])
    for fix in fixes:
        is_named = pull.url in fix.opened and _names(step.get(AgentTask, fix.task_id), pull.url)
        if fix.branch in pull.branch or is_named:
            return fix
    return None


def _names(task: AgentTask, url: str) -> bool:
    return bool(re.search(re.escape(url) + r"\b", task.result))
