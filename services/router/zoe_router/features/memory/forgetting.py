"""`/forget`: takes a phrase out of all that is stored for a user."""

import re

from zoe.archive import mentions
from zoe.memory import SHARED, Memory
from zoe.messages.base import TERMINAL
from zoe.messages.jobs import JobFailed
from zoe.messages.memory import Forget, Forgotten
from zoe.messages.talk import Inbound
from zoe.records import History, Turns
from zoe.reports.wording import at_most, one_line
from zoe_router.features import chat, media, questions
from zoe_router.features.approvals import cards
from zoe_router.features.approvals.cards import Approval
from zoe_router.features.daily import receipts, ringing
from zoe_router.features.daily.focus import Held
from zoe_router.features.desk import Desk
from zoe_router.features.memory import finding
from zoe_router.features.memory.learning import Verdicts
from zoe_router.features.memory.reflection import Reflection
from zoe_router.features.questions import Asked
from zoe_router.step import Place, Step

_SHORTEST = 3


def forget(step: Step, message: Inbound, text: str) -> None:
    user = step.person(message.user)
    if len(text) < _SHORTEST:
        return questions.ask(
            step, "Which words should I forget? Give 3 letters or more.", "rest", "/forget"
        )
    lines = [
        line for each in _memories(step, user) for lines in each.sections.values() for line in lines
    ]
    doomed = [line for line in lines if mentions(line, text)]
    found = finding.find(step, user, text)
    doomed += [f"{each.name}: {one_line(each.text, 60)}" for each in found if each.remove]
    if doomed:
        step.send("\n".join(["These have those words:", *at_most(20, doomed)]), interim=True)
    # The card is kept for weeks, so it does not repeat the words.
    cards.ask(
        step,
        f"Forget {'those, ' * bool(doomed)}all past messages and traces with"
        " those words, and the files that you sent? It can't be undone.",
        step.here,
        of="forget",
        subject=text,
        title="Forget some words",
        user=user,
    )
    return None


def approved(step: Step, approval: Approval, _: tuple[str, ...]) -> None:
    user, text, approval.subject = approval.user, approval.subject, ""
    for memory in _memories(step, user):
        kept = {
            target: [line for line in lines if not mentions(line, text)]
            for target, lines in memory.sections.items()
        }
        memory.sections = {target: lines for target, lines in kept.items() if lines}
    _clear_copies(step, user, text)
    found = finding.find(step, user, text)
    for remove in filter(None, (each.remove for each in found)):
        remove()
    if under_way := [each.name for each in found if not each.remove]:
        step.say(
            f"I can't forget what is under way: {', '.join(under_way)}."
            " Wait for the end, or /stop it. Then send /forget again.",
            interim=True,
        )
    homes = [Place(user), *[Place(TERMINAL)] * step.is_owner(user)]
    for place in {*step.get(Desk, user).places, *map(str, [approval.place, *homes])}:
        _clear_conversation(step, place, text)
    here = step.here
    job_id = f"forget:{approval.id}"
    step.publish(
        Forget(
            trace_id=approval.trace_id,
            chat=here.chat,
            thread=here.thread,
            job_id=job_id,
            user=user,
            text=text,
        )
    )
    step.get(Turns, step.here).last_trace_id = step.trace_id


def on_forgotten(step: Step, _: Forgotten) -> None:
    asked = step.get(Turns, step.here).last_trace_id
    step.say(
        "Forgotten. Telegram's own copy of our chat is yours to delete.", also_answers=(asked,)
    )


def on_failed(step: Step, _: JobFailed) -> None:
    step.say("I could not clear all past messages and traces. Send /forget again.")


def _memories(step: Step, user: int) -> list[Memory]:
    return [step.get(Memory, name) for name in (user, *[SHARED] * step.is_owner(user))]


def _clear_copies(step: Step, user: int, text: str) -> None:
    """What is kept only for a button, or for later."""
    step.put(Reflection(), user)
    receipts.forget(step, user)
    ringing.forget(step, user, text)
    held = step.get(Held, user)
    held.sends = [each for each in held.sends if not mentions(each[0].text, text)]
    for run in step.get(Verdicts).runs if step.is_owner(user) else ():
        run.issues = [issue for issue in run.issues if not mentions(issue, text)]


def _clear_conversation(step: Step, place: str, text: str) -> None:
    history, turns = step.get(History, place), step.get(Turns, place)
    if turns.job_id:  # Its prompt may hold the words, and so may its answer.
        with step.at(Place(*map(int, place.split(":")))):
            step.send("I stopped answering, in order to forget.", also_answers=chat.stop(step))
    while turns.unanswered:
        step.changes.write("DEL", chat.Unanswered.key(turns.unanswered.pop()))
    if history.summary_job_id:  # It has read the words, and counts lines that are about to go.
        step.changes.stop_job(history.summary_job_id)
    sentences = re.split(r"(?<=[.!?\n])", history.summary)
    summary = "".join(sentence for sentence in sentences if not mentions(sentence, text))
    summary = "" if mentions(summary, text) else summary
    step.put(Asked(), place)
    media.forget_files(step, place)  # Any of them may hold the words, in a picture too.
    lines = [line for line in history.lines if not mentions(line.text, text)]
    step.put(History(summary, lines), place)
    turns.granted = [grant for grant in turns.granted if not mentions(grant[1], text)]
