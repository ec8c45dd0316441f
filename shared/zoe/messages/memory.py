"""Jobs for memory, and for the morning brief."""

from typing import Annotated, Literal

from zoe import keys
from zoe.memory import Patch
from zoe.messages.base import Words
from zoe.messages.jobs import Job, JobResult


class ProposePatches(Job, tag="propose_patches", kw_only=True, frozen=True):
    destination = keys.CHAT_LANE

    purpose: Literal["reflection", "learning"]
    material: Words


class PatchesProposed(JobResult, tag="patches_proposed", kw_only=True, frozen=True):
    patches: Annotated[tuple[Patch, ...], "words"] = ()
    #: In place of each patch that the model was unsure of.
    questions: Annotated[tuple[str, ...], "words"] = ()


class Forget(Job, tag="forget", kw_only=True, frozen=True):
    """Clears the user's archive and traces, which are too long for the router to go through."""

    destination = keys.ACTION_LANE

    text: Words


class Forgotten(JobResult, tag="forgotten", kw_only=True, frozen=True):
    pass


class GatherNews(Job, tag="gather_news", kw_only=True, frozen=True):
    destination = keys.ACTION_LANE


class NewsGathered(JobResult, tag="news_gathered", kw_only=True, frozen=True):
    #: By heading.
    sections: Annotated[dict[str, list[str]], "words"] = {}
