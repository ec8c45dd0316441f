"""One streamed call to the Messages API, with no retries: those belong with the budget."""

import json
from collections.abc import Callable
from contextlib import suppress

import aiohttp
import anthropic
import msgspec

from zoe.messages.jobs import KEY_REJECTED, Failure
from zoe.settings import Settings
from zoe_workers.model.replies import CallError, Json, Reply

#: The API pings while the model thinks, so a silence this long is a dead stream.
_SILENCE_SECONDS = 120
_BY_ERROR_TYPE: dict[str, Failure] = {
    "authentication_error": "key_rejected",
    "permission_error": "key_rejected",
    "billing_error": "no_credit",
    "invalid_request_error": "invalid",
    "not_found_error": "invalid",
    "request_too_large": "invalid",
}
_BY_STATUS: dict[int, Failure] = {401: "key_rejected", 402: "no_credit", 403: "key_rejected"}
_BY_STATUS |= dict.fromkeys((400, 404, 413, 422), "invalid")
_GROWING_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class Client:
    def __init__(self, settings: Settings) -> None:
        self._sdk = anthropic.AsyncAnthropic(
            api_key=settings.api_key,
            base_url=settings.anthropic_url,
            max_retries=0,
            timeout=anthropic.Timeout(_SILENCE_SECONDS, connect=10),
            http_client=anthropic.DefaultAioHttpClient(),
        )

    async def close(self) -> None:
        await self._sdk.close()

    async def check_key(self) -> str | None:
        """What is wrong, by a call that is free. A stand-in API need not know that call."""
        try:
            await self._sdk.get("/v1/models?limit=1", cast_to=bytes, options={"timeout": 10})
        except (anthropic.AuthenticationError, anthropic.PermissionDeniedError):
            return KEY_REJECTED
        except anthropic.APIConnectionError:
            return "Claude cannot be reached. Check the network and ANTHROPIC_BASE_URL."
        except anthropic.APIError:
            pass
        return None

    async def call(self, request: Json, reply: Reply, on_text: Callable[[Reply], None]) -> None:
        """Fills `reply` as the answer streams in. Raises `CallError` unless it comes whole."""
        try:
            # Plain dicts both ways: the SDK's models would cost more than the rest of a turn.
            stream = await self._sdk.post(
                "/v1/messages",
                content=msgspec.json.encode(request | {"stream": True}),
                cast_to=object,
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            async with stream:
                async for event in stream:
                    assert isinstance(event, dict)
                    _absorb(reply, event)
                    on_text(reply)
        except anthropic.APIStatusError as error:
            raise _refusal(error, began=bool(reply.usage)) from None
        except anthropic.APIConnectionError as error:
            if _never_connected(error):
                raise CallError("unavailable", "no connection", began=False) from None
            silent = isinstance(error, anthropic.APITimeoutError)
            cause = "it timed out" if silent else "the connection broke"
            raise CallError("unavailable", cause, began=True) from None
        except ValueError:
            raise CallError("unavailable", "the answer was garbled", began=True) from None
        if not reply.stop_reason:
            raise CallError("unavailable", "the answer was cut off", began=True)


def _absorb(reply: Reply, event: Json) -> None:
    match event:
        case {"type": "message_start", "message": {"usage": usage}}:
            reply.usage = usage
        case {"type": "content_block_start", "content_block": block}:
            reply.blocks.append(block)
        case {"type": "content_block_delta", "index": index, "delta": delta}:
            block = reply.blocks[index]
            if field := _GROWING_FIELDS.get(delta["type"]):
                block[field] = (block.get(field) or "") + delta[field]
            elif delta["type"] == "citations_delta":
                block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
        case {"type": "content_block_stop", "index": index}:
            if arguments := reply.blocks[index].pop("partial_json", None):
                with suppress(ValueError):  # Cut short by max_tokens; the stop reason says so.
                    reply.blocks[index]["input"] = json.loads(arguments)
        case {"type": "message_delta", "delta": delta, "usage": usage}:
            reply.stop_reason = delta.get("stop_reason") or ""
            reply.usage |= {name: count for name, count in usage.items() if count is not None}


def _refusal(error: anthropic.APIStatusError, began: bool) -> CallError:
    kind, message = "", f"status {error.status_code}"
    match error.body:
        case {"error": {"type": str(kind), "message": str(message)}}:
            pass
    # An error in mid-stream comes with status 200, so the body's type counts first.
    reason = _BY_ERROR_TYPE.get(kind) or _BY_STATUS.get(error.status_code, "unavailable")
    if "credit balance" in message:
        reason = "no_credit"
    wait = error.response.headers.get("retry-after", "")
    return CallError(reason, message, began, float(wait) if wait.isdecimal() else 0.0)


def _never_connected(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return True
        error = error.__cause__
    return False
