"""`/status` and `/trace`. They need no other service, so they work when one is down."""

from zoe.messages.base import TERMINAL
from zoe.messages.talk import Inbound
from zoe.records import Turns
from zoe.reports.status import describe_status, read_status
from zoe.reports.trace import describe_trace, read_trace
from zoe_router.step import Step


def status(step: Step, _: Inbound, __: str) -> None:
    step.say(describe_status(step.look_up(read_status)))


def trace(step: Step, message: Inbound, argument: str) -> None:
    trace_id = argument.lower() or step.get(Turns, step.here).last_trace_id
    if not trace_id:
        return step.say("Nothing to trace yet. Write to me first, or give an id: /trace ID.")
    found = step.look_up(read_trace, trace_id)
    nobodys = found.user in (None, TERMINAL) and step.is_owner(message.user)
    if not found.entries or not (found.user == message.user or nobodys):
        return step.say("You have no trace with that id. /dev shows ids under my answers.")
    return step.say(describe_trace(found))
