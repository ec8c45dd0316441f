"""One chat turn."""

import asyncio

import msgspec

from zoe.messages.jobs import RunTurn, TurnAnswered
from zoe.records import History, Turns, conversation
from zoe_workers.drafts import Drafts
from zoe_workers.model.gateway import ask
from zoe_workers.model.replies import Json, Reply
from zoe_workers.prompts import chat_request, take_turn
from zoe_workers.work import GiveUp, Work


class _Question(msgspec.Struct):
    taken: int
    request: Json


async def run_turn(work: Work, job: RunTurn) -> TurnAnswered:
    question = await _question(work, job)
    work.taken = question.taken
    drafts = Drafts(work.store, job)
    previews = asyncio.create_task(drafts.run())
    try:
        reply = await _answer(work, question.request, drafts)
    finally:
        previews.cancel()
    tokens = reply.tokens
    return TurnAnswered(
        **work.result_fields(job),
        text=reply.text,
        taken=question.taken,
        model=job.model,
        tokens_in=sum(tokens.values()) - tokens["out"],
        tokens_out=tokens["out"],
        cut_short=reply.stop_reason in ("max_tokens", "model_context_window_exceeded"),
    )


async def _question(work: Work, job: RunTurn) -> _Question:
    """Read as late as possible, so that one call answers all that has come by now."""
    place = conversation(job.chat, job.thread)
    stored_turns, stored_history = await work.read(Turns.key(place), History.key(place))
    turns = Turns.decode(stored_turns)
    if turns.job_id != job.job_id:
        raise GiveUp("stopped")
    if asked_before := work.delivery.journal.get("question"):
        return msgspec.json.decode(asked_before, type=_Question)
    asked = take_turn(turns.waiting)
    question = _Question(len(asked), chat_request(job.model, History.decode(stored_history), asked))
    # A reply in the journal is only of use together with the question that it answers.
    work.delivery.pencilled["question"] = msgspec.json.encode(question).decode()
    return question


async def _answer(work: Work, request: Json, drafts: Drafts) -> Reply:
    for attempt in (1, 2):
        reply = await ask(work, f"chat:{attempt}", request, drafts.follow)
        if reply.stop_reason == "refusal":
            raise GiveUp("refused")
        if reply.text.strip():
            return reply
        if reply.stop_reason != "end_turn":  # It ran out of room, and would again.
            break
    raise GiveUp("empty")
