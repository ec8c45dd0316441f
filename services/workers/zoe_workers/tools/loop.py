"""A model that may call tools, for a bounded number of rounds, until it answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import msgspec

from zoe.bus.changes import Changes
from zoe.messages.events import ToolCall
from zoe.messages.jobs import Proposal
from zoe.redaction import redact
from zoe_workers.model.fitting import most_input_tokens
from zoe_workers.model.gateway import affordable_bytes, ask
from zoe_workers.model.replies import Json, Reply
from zoe_workers.prompts import CACHED
from zoe_workers.tools.catalogue import TOOLS, definition
from zoe_workers.tools.errors import ToolError
from zoe_workers.tools.output import share_out
from zoe_workers.tools.reach import Reach
from zoe_workers.tools.tool import Tool
from zoe_workers.work import GiveUp, Work

MOST_ROUNDS = 8
MOST_CALLS_A_ROUND = 6
MOST_PROPOSALS = 3
MOST_EDITS = 20
_LONGEST_TARGET = 3000
_OWNERS_ALONE = ("workspace", "mcp", "post")
_PROPOSED = (
    "The user will be asked about this, under your reply. Tell them briefly, and end your turn."
)
_CHECKED = "Accepted. The exact change is shown under your reply, as done or to approve. Be brief."
_REFUSED = "Not allowed here: the user did not give or approve that. Go on without it, and say so."


class _Outcome(msgspec.Struct):
    text: str
    is_error: bool = False


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))


def _weight(request: Json) -> int:
    """Its size, with each picture counted by its cost and not its bytes."""
    return most_input_tokens(request) - most_input_tokens({})


def offered(work: Work, names: Iterable[str], *, for_owner: bool) -> list[Json]:
    usable = (name for name in names if TOOLS[name].is_set_up(work.settings))
    return [
        definition(name, work.settings)
        for name in usable
        if for_owner or TOOLS[name].touches not in _OWNERS_ALONE
    ]


@dataclass
class Dialogue:
    work: Work
    #: With its tools. Messages are added to it as the dialogue goes on.
    request: Json
    reach: Reach
    on_text: Callable[[Reply], None] = lambda _: None
    proposals: list[Proposal] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)

    async def answer(self, purpose: str) -> Reply:
        """The model's last reply, which has text. Raises `GiveUp` where there is none."""
        was_empty = False
        for round_ in range(1, MOST_ROUNDS + 2):
            step = f"{purpose}:{round_}"
            request = self.request
            # Once the cap could not cover another round, what was read has to be written up.
            if request.get("tools") and (round_ > MOST_ROUNDS or self._room() < _weight(request)):
                request = request | {"tool_choice": {"type": "none"}}
            reply = await ask(self.work, step, request, self.on_text)
            self.replies.append(reply)
            if reply.stop_reason == "refusal":
                raise GiveUp("refused")
            if reply.stop_reason == "tool_use" and round_ <= MOST_ROUNDS:
                await self._use_tools(step, reply)
            elif reply.text.strip():
                return reply
            elif self.proposals:
                return Reply([{"type": "text", "text": "See below."}], "end_turn")
            elif was_empty or reply.stop_reason != "end_turn":  # Out of room, and would be again.
                break
            else:
                was_empty = True
        raise GiveUp("empty")

    def add(self, assistant: object, user: object) -> None:
        turns = [{"role": "assistant", "content": assistant}, {"role": "user", "content": user}]
        self.request = self.request | CACHED | {"messages": self.request["messages"] + turns}

    async def _use_tools(self, step: str, reply: Reply) -> None:
        uses = [block for block in reply.blocks if block["type"] == "tool_use"]
        results: list[Json] = []
        read = []
        for number, use in enumerate(uses):
            try:
                if number >= MOST_CALLS_A_ROUND:
                    raise ToolError(f"Only {MOST_CALLS_A_ROUND} calls run at a time.")
                call = self._parse(use)
                if (ruling := self.reach.rule(call)) == "run":
                    outcome = await self._run(f"{step}:{number}", use["name"], call)
                    read.append((call, outcome.text))
                elif ruling == "propose" and call.checks:
                    outcome = await self._propose_edit(f"{step}:{number}", use["name"], call)
                elif ruling == "propose":
                    outcome = self._propose(Proposal(use["name"], call.target))
                else:
                    raise ToolError(_REFUSED)
            except ToolError as error:
                outcome = _Outcome(str(error), is_error=True)
            result = {"content": outcome.text or "(empty)", "is_error": outcome.is_error}
            results.append({"type": "tool_result", "tool_use_id": use["id"]} | result)
        # Only now: the model wrote all of this round's calls before it saw any result.
        for call, text in read:
            self.reach.note(call, text)
        blocks = [b for b in reply.blocks if b["type"] != "text" or b["text"].strip()]
        room = self.work.recall(f"room:{step}", int, lambda: self._room() - _size([blocks, uses]))
        texts = share_out([result["content"] for result in results], room)
        self.add(blocks, [old | {"content": new} for old, new in zip(results, texts, strict=True)])

    def _room(self) -> int:
        """In bytes, how much the request can still grow."""
        return affordable_bytes(self.work, self.request["model"]) - _weight(self.request)

    def _parse(self, use: Json) -> Tool:
        if use["name"] not in [tool["name"] for tool in self.request.get("tools", ())]:
            raise ToolError(f"There is no tool {use['name']}.")
        try:
            call = msgspec.convert(use["input"], TOOLS[use["name"]])
        except msgspec.ValidationError as error:
            raise ToolError(f"Wrong arguments: {error}") from None
        has_target = call.touches in ("web", "nothing") and not call.checks
        if has_target and not 0 < len(call.target.strip()) <= _LONGEST_TARGET:
            raise ToolError(f"Give from 1 to {_LONGEST_TARGET} characters.")
        return call.checked(self.work.settings)

    def _propose(self, proposal: Proposal) -> _Outcome:
        if proposal not in self.proposals:
            asks = [p.tool for p in (*self.proposals, proposal) if not TOOLS[p.tool].checks]
            if len(asks) > MOST_PROPOSALS or asks.count("propose_plan") > 1:
                raise ToolError("The user has enough to decide on already.")
            self.proposals.append(proposal)
        return _Outcome(_PROPOSED)

    async def _propose_edit(self, step: str, name: str, call: Tool) -> _Outcome:
        if sum(TOOLS[each.tool].checks for each in self.proposals) >= MOST_EDITS:
            raise ToolError(f"One turn makes at most {MOST_EDITS} changes.")
        if (checked := await self._run(step, name, call)).is_error:
            return checked
        if (proposal := Proposal(name, checked.text)) not in self.proposals:
            self.proposals.append(proposal)
        return _Outcome(_CHECKED)

    async def _run(self, step: str, name: str, call: Tool) -> _Outcome:
        """Journaled, because thinking blocks are only accepted after the very same results."""
        delivery = self.work.delivery
        if earlier := delivery.journal.get(f"tool:{step}"):
            return msgspec.json.decode(earlier, type=_Outcome)
        try:
            outcome = _Outcome(redact(await self.reach.as_granted(call).run(self.work, step)))
        except ToolError as error:
            outcome = _Outcome(str(error), is_error=True)
        event = ToolCall(
            trace_id=delivery.message.trace_id,
            tool=name,
            arguments=msgspec.json.encode(call).decode(),
            outcome="error" if outcome.is_error else "ok",
        )
        notes = {f"tool:{step}": msgspec.json.encode(outcome).decode()}
        await delivery.save(Changes().publish(event), **notes)
        return outcome
