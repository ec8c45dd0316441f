"""The evening reflection. It takes only a reply to it, or the message after its Answer button."""

from datetime import datetime

from zoe.daily import shelves
from zoe.messages.jobs import JobFailed
from zoe.messages.memory import PatchesProposed, ProposePatches
from zoe.messages.talk import Button, Inbound, Tap
from zoe.records import Record
from zoe.text import clip
from zoe_router.features import failures, questions
from zoe_router.features.daily.clock import local_time
from zoe_router.features.daily.focus import say_when_free
from zoe_router.features.memory import patches
from zoe_router.ids import read_job_id
from zoe_router.step import Step

_ABOUT = "reflection:"
_QUESTIONS = "1. What shipped?\n2. What is stuck?\n3. What is tomorrow's first task?"
_ANSWER = ((Button("Answer", "reflect:answer"),),)


class Reflection(Record):
    """The exchange so far, for an answer to one of its questions."""

    kind = "reflection"
    lifetime = 7 * 86400

    material: str = ""
    #: The job that is reading it, and the conversation that waits for that.
    job_id: str = ""
    place: str = ""


def scheduled(step: Step, _due: datetime, late: bool) -> None:
    text = "Late, as I was not running. " * late + _opening(step, step.owner)
    say_when_free(step, step.owner, text, about=_ABOUT, buttons=_ANSWER)


def reflect(step: Step, message: Inbound, answer: str) -> None:
    if answer:
        on_reply(step, message, "")
    else:
        step.say(_opening(step, step.person(message.user)), about=_ABOUT, buttons=_ANSWER)


def on_tap(step: Step, _: Tap, __: str) -> str:
    step.say("Go ahead. Your next message is your answer.", about=questions.listen(step, _ABOUT))
    return ""


def on_reply(step: Step, message: Inbound, _: str) -> bool:
    user = step.person(message.user)
    reflection = step.get(Reflection, user)
    reflection.material = f"{reflection.material or _QUESTIONS}\n\nUser: {message.text}"[-12_000:]
    reflection.job_id, reflection.place = f"reflection:{user}:{step.trace_id}", str(step.here)
    step.note_request(message)
    questions.stop_listening(step)
    step.publish(
        ProposePatches(
            trace_id=step.trace_id,
            chat=message.chat,
            thread=message.thread,
            job_id=reflection.job_id,
            user=user,
            purpose="reflection",
            material=reflection.material,
        )
    )
    return True


def on_proposed(step: Step, proposed: PatchesProposed) -> None:
    user = _ended(step, proposed.job_id)
    patches.offer(step, user, proposed.patches)
    if proposed.questions:
        unsure = "\n".join(proposed.questions)
        step.get(Reflection, user).material += f"\n\nYou asked: {unsure}"
        step.say(f"One thing I'm unsure of:\n{unsure}", about=_ABOUT, wants_reply=True)
    elif not proposed.patches:
        step.say("Thanks. I see nothing in that to add to memory.")


def on_failed(step: Step, failed: JobFailed) -> None:
    user = _ended(step, failed.job_id)
    if failed.reason != "stopped":
        why = failures.explain(step, failed.reason, failed.detail, user)
        step.say(f"{why} I kept your answer: reply to this to try again.", about=_ABOUT)


def stop_here(step: Step, user: int) -> list[str]:
    reflection = step.get(Reflection, step.person(user))
    if reflection.place != str(step.here):
        return []
    step.changes.stop_job(reflection.job_id)
    reflection.job_id = reflection.place = ""
    return ["the reflection"]


def _opening(step: Step, user: int) -> str:
    step.get(Reflection, user).material = ""
    midnight = local_time(step, user).replace(hour=0, minute=0, second=0, microsecond=0)
    done = step.look_up(shelves.done_since, user, midnight.timestamp(), 8)
    ticked = "".join(f"\n✓ {clip(task.text, 60)}" for task in done)
    return f"🌙 Evening reflection{ticked}\n\n{_QUESTIONS}\n\nReply to this, or tap Answer."


def _ended(step: Step, job_id: str) -> int:
    """Returns whose reflection it is."""
    user = int(read_job_id(job_id).subject)
    if (reflection := step.get(Reflection, user)).job_id == job_id:
        reflection.job_id = reflection.place = ""
    return user
