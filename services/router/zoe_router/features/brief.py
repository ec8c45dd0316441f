"""The morning brief. No model is called."""

from datetime import datetime, timedelta

from zoe.daily import shelves
from zoe.messages.jobs import JobFailed
from zoe.messages.memory import GatherNews, NewsGathered
from zoe.messages.talk import Inbound
from zoe.reports.wording import at_most, one_line, sections
from zoe_router.features.approvals.answers import open_approvals
from zoe_router.features.daily.clock import local_time
from zoe_router.features.daily.focus import say_when_free
from zoe_router.ids import read_job_id
from zoe_router.step import Step

_LISTED = 6


def brief(step: Step, message: Inbound, _: str) -> None:
    _begin(step, step.person(message.user), "asked")


def scheduled(step: Step, _due: datetime, late: bool) -> None:
    _begin(step, step.owner, "late" if late else "scheduled")


def on_gathered(step: Step, news: NewsGathered) -> None:
    _tell(step, step.owner, read_job_id(news.job_id).subject, news.sections)


def on_failed(step: Step, failed: JobFailed) -> None:
    news = {"Commits and pull requests": ["⚠️ I could not read them."]}
    _tell(step, step.owner, read_job_id(failed.job_id).subject, news)


def _begin(step: Step, user: int, why: str) -> None:
    if step.is_owner(user) and (step.settings.workspace or step.settings.github_repos):
        chat, thread = step.here
        job_id = f"brief:{why}:{step.trace_id}"
        step.publish(GatherNews(trace_id=step.trace_id, chat=chat, thread=thread, job_id=job_id))
    else:
        _tell(step, user, why, {})


def _tell(step: Step, user: int, why: str, news: dict[str, list[str]]) -> None:
    now = local_time(step, user)
    tomorrow = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    tasks = step.look_up(shelves.find, user, "tasks", "", _LISTED)
    reminders = step.look_up(shelves.reminders_until, user, tomorrow.timestamp())
    task_lines = [f"{t.id}. {one_line(t.text, 60)} ({t.details(now)})" for t in tasks.items]
    if more := tasks.total - len(task_lines):
        task_lines.append(f"…and {more:,} more: /list")
    own = {
        "⏰ Today": [
            f"{local_time(step, user, r.due):%H:%M} {one_line(r.text, 60)}" for r in reminders
        ],
        "✋ Waiting for you (/pending)": [
            one_line(a.title, 60) for a in open_approvals(step, user)
        ],
    }
    body = sections(
        {"📝 Tasks": task_lines}
        | {head: at_most(_LISTED, rows) for head, rows in (own | news).items()}
    )
    head = f"☀️ {now:%A %-d %B}" + " (late, as I was not running)" * (why == "late")
    if why == "asked":
        step.say("\n\n".join([head, *(body or ["Nothing is on your plate."])]), outside=bool(news))
    elif body:
        say_when_free(step, user, "\n\n".join([head, *body]), outside=bool(news))
