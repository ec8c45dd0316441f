"""Keeps a conversation's history bounded, by having its older part summarised."""

from zoe.messages.jobs import JobFailed, Summarise, Summarised
from zoe.records import History
from zoe_router.step import Step

#: In characters. The newest lines stay as they are; see the workers' `summary` job.
SUMMARISE_ABOVE = 48_000
#: What a line costs beyond its text, so that a thousand short ones count as long.
_LINE_OVERHEAD = 50


def summarise_if_long(step: Step) -> None:
    history = step.get(History, step.here)
    size = sum(len(line.text) + _LINE_OVERHEAD for line in history.lines)
    if history.summary_job_id or size <= SUMMARISE_ABOVE:
        return
    chat, thread = step.here
    history.summary_job_id = job_id = f"summary:{step.trace_id}:{int(step.now * 1000)}"
    step.publish(Summarise(trace_id=step.trace_id, chat=chat, thread=thread, job_id=job_id))


def on_summarised(step: Step, result: Summarised) -> None:
    history = step.get(History, step.here)
    if result.job_id == history.summary_job_id:
        history.summary, history.summary_job_id = result.summary, ""
        del history.lines[: result.taken]


def on_failed(step: Step, failed: JobFailed) -> None:
    """The lines are all still there, and the next answer tries again."""
    history = step.get(History, step.here)
    if failed.job_id == history.summary_job_id:
        history.summary_job_id = ""


def clear(step: Step) -> None:
    history = step.get(History, step.here)
    if history.summary_job_id:
        step.changes.stop_job(history.summary_job_id)
    history.summary, history.lines, history.summary_job_id = "", [], ""
