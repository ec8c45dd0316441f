"""A Messages API that refuses what the real one refuses, and keeps its own bill."""

import asyncio
import json
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.files import image_complaints, input_tokens
from tests.support.http import LocalServer, hang_up

API_KEY = "sk-ant-test-key-for-the-fake-api"

#: Dollars per million tokens, which is micro-dollars per token: input, output.
PRICES = {"claude-haiku-5-5": (0.1, 0.5), "claude-sonnet-5-6": (2, 10), "claude-opus-5-6": (4, 20)}
_FIELDS = {"model", "max_tokens", "messages", "system", "stream", "tools", "tool_choice"}
_FIELDS |= {"output_config", "cache_control", "metadata", "thinking"}
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Answer:
    text: str = ""
    blocks: list = field(default_factory=list)
    stop_reason: str = "end_turn"
    #: Spend all of `max_tokens`.
    greedy: bool = False
    #: Stream the text, then wait for this before finishing.
    gate: asyncio.Event | None = None
    #: Or wait for so many seconds. For load, where no test could open a gate for each.
    delay: float = 0
    #: How the stream breaks after its content: "drop", "close" or "error".
    cut: str = ""
    searches: int = 0


@dataclass
class Refuse(Exception):
    status: int
    message: str = "No"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    body: dict
    #: In micro-dollars. A call that is cut off is billed all the same.
    cost: float = 0
    finished: bool = False
    abandoned: bool = False

    @property
    def text(self):
        return "\n".join(_texts([turn["content"] for turn in self.body["messages"]]))

    @property
    def system(self):
        return "\n".join(_texts(self.body.get("system")))

    @property
    def asked(self):
        """The last line of each message in the last turn."""
        return [text.split("\n")[-1] for text in _texts(self.body["messages"][-1]["content"])]

    @property
    def results(self):
        """What the tools gave in the last turn, each as (is_error, text)."""
        return [
            (part["is_error"], part["content"]) for part in self.body["messages"][-1]["content"]
        ]


def echo(request, **options):
    return Answer("Re: " + " + ".join(request.asked), **options)


class Claude(LocalServer):
    def __init__(self):
        super().__init__()
        self.key = API_KEY
        self.respond = echo
        self.requests = []
        self.invalid = []
        self._script = deque()
        self.app.router.add_post("/v1/messages", self._serve)

    def then(self, *answers):
        """Give these next, before going back to `respond`."""
        self._script += answers

    def hold(self):
        """Keep every answer open until the returned event is set."""
        gate = asyncio.Event()
        self.respond = lambda request: echo(request, gate=gate)
        return gate

    @property
    def bill(self):
        return sum(request.cost for request in self.requests)

    @property
    def in_flight(self):
        return [r for r in self.requests if not r.finished and not r.abandoned]

    async def _serve(self, http):
        request = Request(await http.json())
        self.requests.append(request)
        try:
            if http.headers.get("Authorization") != f"Bearer {self.key}":
                raise Refuse(401, "invalid API key")
            if complaint := next(_complaints(http, request.body), None):
                self.invalid.append(complaint)
                raise Refuse(400, complaint)
            answer = self._script.popleft() if self._script else self.respond(request)
            if isinstance(answer, Refuse):
                raise answer
            return await _stream(http, request, answer)
        except Refuse as refusal:
            error = {"type": _ERRORS.get(refusal.status, "api_error"), "message": refusal.message}
            body = {"type": "error", "error": error}
            return web.json_response(body, status=refusal.status, headers=refusal.headers)
        except (asyncio.CancelledError, ConnectionError):
            request.abandoned = True
            raise
        finally:
            request.finished = not request.abandoned


def _complaints(http, body):
    if "anthropic-version" not in http.headers or http.content_type != "application/json":
        yield "wrong headers"
    yield from (f"{name}: Extra inputs are not permitted" for name in body.keys() - _FIELDS)
    if body["model"] not in PRICES:
        yield "unknown model"
    if not 1 <= body["max_tokens"] <= 128_000:
        yield "max_tokens is out of range"
    if body.get("thinking", {}).get("type", "adaptive") != "adaptive":
        yield f"thinking cannot be {body['thinking']}"
    turns = body["messages"]
    if not turns or turns[0]["role"] != "user" or turns[-1]["role"] != "user":
        yield "the conversation must begin and end with the user"
    if not all(turn["content"] for turn in turns):
        yield "a message is empty"
    if json.dumps(body).count('"cache_control"') > 4:
        yield "at most 4 blocks may have cache_control"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "this model does not support forced tool use"
    yield from image_complaints(body)
    called = set()
    for turn in turns:
        blocks = turn["content"] if isinstance(turn["content"], list) else []
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            yield "text content blocks must contain non-whitespace text"
        if any(block["type"] == "thinking" and block["signature"] != "signed" for block in blocks):
            yield "a thinking block was changed"
        if called != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
            yield "each tool_use needs a tool_result in the next message"
        called = {block["id"] for block in blocks if block["type"] == "tool_use"}
    if schema := body.get("output_config", {}).get("format", {}).get("schema"):
        yield from _schema_complaints(schema)
    for tool in body.get("tools", []):
        if "type" not in tool and tool["input_schema"].get("type") != "object":
            yield "a tool's input must be an object"


def _schema_complaints(node):
    if isinstance(node, dict):
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "additionalProperties must be false"
        yield from node.keys() & {"minimum", "maximum", "maxLength", "maxItems", "discriminator"}
    for child in node.values() if isinstance(node, dict) else node:
        if isinstance(child, dict | list):
            yield from _schema_complaints(child)


async def _stream(http, request, answer):
    body = request.body
    spoken = min(len(answer.text + json.dumps(answer.blocks)) // 4 + 1, body["max_tokens"])
    output = body["max_tokens"] if answer.greedy else spoken
    usage = {"input_tokens": input_tokens(body)}
    input_price, output_price = PRICES[body["model"]]
    request.cost = usage["input_tokens"] * input_price + output * output_price
    request.cost += answer.searches * 10_000
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(http)

    async def emit(kind, **fields):
        data = json.dumps({"type": kind} | fields)
        await response.write(f"event: {kind}\ndata: {data}\n\n".encode())

    await emit("message_start", message={"content": [], "usage": usage | {"output_tokens": 1}})
    await emit("ping")
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "signed"}
    text = [{"type": "text", "text": answer.text}] if answer.text else []
    for index, block in enumerate([thinking, *text, *answer.blocks]):
        opening, deltas = _in_pieces(block)
        await emit("content_block_start", index=index, content_block=opening)
        for delta in deltas:
            await emit("content_block_delta", index=index, delta=delta)
        if not answer.cut:
            await emit("content_block_stop", index=index)
    if answer.delay:
        await asyncio.sleep(answer.delay)
    if answer.gate:
        await answer.gate.wait()
    if answer.cut == "drop":
        return hang_up(http)
    if answer.cut == "error":
        await emit("error", error={"type": "overloaded_error", "message": "Overloaded"})
    elif not answer.cut:
        used = {"output_tokens": output, "input_tokens": None}
        used["server_tool_use"] = {"web_search_requests": answer.searches}
        await emit("message_delta", delta={"stop_reason": answer.stop_reason}, usage=used)
        await emit("message_stop")
    await response.write_eof()
    return response


def _in_pieces(block):
    def pieces(kind, name, text):
        return [{"type": kind, name: text[at : at + 500]} for at in range(0, len(text), 500)]

    match block:
        case {"type": "text", "text": text}:
            return block | {"text": ""}, pieces("text_delta", "text", text)
        case {"type": "thinking", "thinking": thought, "signature": signature}:
            signed = pieces("signature_delta", "signature", signature)
            opening = block | {"thinking": "", "signature": ""}
            return opening, pieces("thinking_delta", "thinking", thought) + signed
        case {"type": "tool_use", "input": arguments}:
            deltas = pieces("input_json_delta", "partial_json", json.dumps(arguments))
            return block | {"input": {}}, deltas
    return block, []


def _texts(content):
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict):
        yield from _texts(content.get("text") or content.get("content"))
    else:
        for item in content or ():
            yield from _texts(item)
