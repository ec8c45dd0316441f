"""The router's core: from stored state and one message, what should happen."""

from collections.abc import Callable
from typing import Any

from zoe import keys
from zoe.bus.changes import Changes
from zoe.ledger import caps_at
from zoe.messages.base import ChatMessage, Message, UndecodableError
from zoe.messages.events import Alert, SetAside
from zoe.messages.jobs import JobFailed, JobResult, RetryJob, Summarised, TurnAnswered
from zoe.messages.talk import LONGEST_MESSAGE, AnswerTap, Inbound, Paired, SendFailed, Tap
from zoe.records import Caps, History, Pairing, Troubles, Turns, conversation
from zoe.settings import Settings
from zoe_router import commands
from zoe_router.features import alerts, budget, chat, history, preferences
from zoe_router.step import State, Step

#: By the first word of a button's data. Each returns the short note that the tap shows.
_BUTTONS: dict[str, Callable[[Step, Tap, str], str]] = {
    "retry": chat.tap_retry,
    "raise": chat.tap_raise,
    "resend": alerts.tap_resend,
}

#: By the kind in a job's id.
_FAILED: dict[str, Callable[[Step, JobFailed], None]] = {
    "turn": chat.on_failed,
    "summary": history.on_failed,
}


def decide(state: State, message: Message, now: float, settings: Settings) -> Changes:
    step = Step(state, message, now, settings)
    if (handle := _HANDLERS.get(type(message))) is None:
        raise UndecodableError(f"{message.event} does not belong in the inbox")
    handle(step, message)
    if isinstance(message, JobResult) and message.cost:
        budget.warn_near_caps(step)
    return step.outcome()


def likely_needs(message: Message, now: float, settings: Settings) -> list[str]:
    """The keys to fetch up front, so that a plain turn takes one read."""
    likely = [Pairing.key()]
    if isinstance(message, ChatMessage):
        place = conversation(message.chat, message.thread)
        likely += [Turns.key(place), preferences.Preferences.key(message.chat)]
        if isinstance(message, JobResult):
            caps = caps_at(now, settings, Caps())
            likely += [keys.spent(caps[name].account) for name in budget.SHARED_CAPS]
            likely += [History.key(place), Caps.key(), Troubles.key()]
    return likely


def _on_inbound(step: Step, message: Inbound) -> None:
    if message.unreadable:
        step.say(f"I can't read {message.unreadable} yet. Please write it as text.")
    elif len(message.text) > LONGEST_MESSAGE:
        step.say(
            f"That is {len(message.text):,} characters, and I take up to {LONGEST_MESSAGE:,}."
            " Please send less."
        )
    elif not commands.run(step, message):
        chat.on_message(step, message)


def _on_tap(step: Step, tap: Tap) -> None:
    action, _, argument = tap.data.partition(":")
    press = _BUTTONS.get(action)
    note = press(step, tap, argument) if press else "That button no longer works."
    step.publish(AnswerTap(trace_id=step.trace_id, query_id=tap.query_id, text=note))


def _on_job_failed(step: Step, failed: JobFailed) -> None:
    _FAILED[failed.job_id.partition(":")[0]](step, failed)


def _on_set_aside(step: Step, dead: SetAside) -> None:
    was_job = dead.job_id.partition(":")[0] in _FAILED
    if was_job:
        here = step.here
        failed = JobFailed(
            trace_id=dead.trace_id,
            chat=here.chat,
            thread=here.thread,
            job_id=dead.job_id,
            reason="set_aside",
        )
        _on_job_failed(step, failed)
    alerts.on_set_aside(step, dead, user_was_told=was_job)


_HANDLERS: dict[type[Message], Callable[[Step, Any], object]] = {
    Inbound: _on_inbound,
    Tap: _on_tap,
    Paired: commands.on_paired,
    TurnAnswered: chat.on_answered,
    Summarised: history.on_summarised,
    JobFailed: _on_job_failed,
    RetryJob: lambda step, retry: chat.retry(step, retry.job_id),
    SetAside: _on_set_aside,
    SendFailed: alerts.on_send_failed,
    Alert: lambda step, alert: alerts.tell_owner(step, alert.topic, alert.text),
}
