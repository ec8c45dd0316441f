"""`/stop`: ends all that ZOE is doing for this conversation."""

from zoe.messages.talk import Inbound
from zoe_router.features import chat, media
from zoe_router.features.agents import requests as agents
from zoe_router.features.plans import commands as plans
from zoe_router.step import Step


def stop(step: Step, message: Inbound, _: str) -> None:
    dropped = chat.stop(step) + media.stop(step)
    if others := plans.stop_here(step, message.user) + agents.stop_here(step):
        text = f"Stopping {', '.join(['the answer'] * bool(dropped) + others)}."
    else:
        text = "Stopped." if dropped else "Nothing is running."
    step.say(text, also_answers=dropped)
