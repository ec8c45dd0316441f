"""`/stop`: ends all that ZOE is doing for this conversation."""

from zoe.messages.talk import Inbound
from zoe_router.features import actions, chat, media
from zoe_router.features.agents import requests as agents
from zoe_router.features.daily import routines
from zoe_router.features.memory import reflection
from zoe_router.features.plans import commands as plans
from zoe_router.step import Step

#: Each stops the user's work of one kind, and names it.
_STOPPERS = (
    plans.stop_here,
    agents.stop_here,
    routines.stop_here,
    reflection.stop_here,
    actions.stop_here,
)


def stop(step: Step, message: Inbound, _: str) -> None:
    dropped = chat.stop(step) + media.stop(step)
    others = [name for kind in _STOPPERS for name in kind(step, message.user)]
    if others:
        text = f"Stopping {', '.join(['the answer'] * bool(dropped) + others)}."
    else:
        text = "Stopped." if dropped else "Nothing is running."
    step.say(text, also_answers=dropped)
