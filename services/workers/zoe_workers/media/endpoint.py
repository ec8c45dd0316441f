"""Transcription by an OpenAI-compatible service: reserve, call, settle."""

import io
import math
import time
from pathlib import PurePosixPath

import aiohttp
import msgspec

from zoe.ledger import Hold
from zoe.messages.media import Attachment, Transcription
from zoe.money import DOLLAR
from zoe.settings import Settings
from zoe_workers.holds import report_overshoot, settle, try_to_hold
from zoe_workers.media.content import UnreadableError
from zoe_workers.media.download import Download, may_pass
from zoe_workers.media.waiting import UnavailableError, unless_stopped
from zoe_workers.model.fitting import Refuse, Wait, fit
from zoe_workers.work import GiveUp, Park, Work

_WHO = "the transcription service"
_TIMEOUT = aiohttp.ClientTimeout(total=300, connect=10)
#: Bounds a recording of unknown length: no usual codec packs speech tighter than 4 kbit/s.
_FEWEST_BYTES_A_SECOND = 500
#: Services go by the name, and some know Telegram's `.oga` only as `.ogg`.
_SUFFIXES = {".oga": ".ogg", ".opus": ".ogg", "": ".ogg"}


class _Usage(msgspec.Struct):
    seconds: float | None = None


class _Answer(msgspec.Struct):
    text: str
    usage: _Usage | None = None


async def transcribe_remotely(work: Work, attachment: Attachment, audio: Download) -> str:
    note = f"transcript:{attachment.file_id}"
    if (paid_for := work.delivery.journal.get(note)) is not None:
        return paid_for
    settings = work.settings
    model = settings.voice_model or "whisper-1"
    seconds = attachment.seconds or len(audio.data) / _FEWEST_BYTES_A_SECOND
    # Ten seconds more, since apps round a length down and some services bill a minimum.
    hold = await _reserve(work, _price(settings, seconds + 10), model)
    began, trace_id = time.monotonic(), work.delivery.message.trace_id

    async def book(cost: int | None, outcome: str, **notes: str) -> None:
        """With no known `cost`, the whole reservation is booked."""
        booked = hold.amount if cost is None else cost
        event = Transcription(
            trace_id=trace_id,
            model=model,
            cost_usd=booked / DOLLAR,
            duration_ms=round((time.monotonic() - began) * 1000),
            outcome=outcome,
            unconfirmed=cost is None,
        )
        await settle(work, hold, booked, event, **notes)

    try:
        status, body = await unless_stopped(work, _post(settings, model, audio))
        answer = msgspec.json.decode(body, type=_Answer) if status == 200 else None
    except GiveUp:
        await book(None, "stopped")
        raise
    except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
        unsent = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
        await book(0 if unsent else None, "no answer")
        raise UnavailableError(_WHO) from None
    if answer is None:
        await book(0, f"status {status}")
        raise _refusal(status)
    billed = (answer.usage and answer.usage.seconds) or attachment.seconds
    cost = _price(settings, billed) if billed > 0 else None
    await book(cost, "ok", **{note: answer.text})
    await report_overshoot(work, hold, cost or 0, "transcription")
    return answer.text


def _price(settings: Settings, seconds: float) -> int:
    return math.ceil(settings.voice_price * seconds / 60)


async def _reserve(work: Work, amount: int, model: str) -> Hold:
    own_cap, shared_caps = work.caps()
    if amount > own_cap.limit - work.cost:
        raise GiveUp("over_budget", own_cap.name)
    hold = Hold(amount, tuple(cap.account for cap in shared_caps), model, "transcription")
    while (rooms := await try_to_hold(work, hold, shared_caps)) is not None:
        match fit(rooms, 0, lambda _: amount):
            case Refuse(cap):
                raise GiveUp("over_budget", cap)
            case Wait(account):
                raise Park(account)
    return hold


async def _post(settings: Settings, model: str, audio: Download) -> tuple[int, bytes]:
    fields = {
        "model": model,
        "language": settings.voice_language,
        "prompt": settings.voice_glossary,
    }
    form = aiohttp.FormData({name: value for name, value in fields.items() if value})
    suffix = PurePosixPath(audio.path).suffix.lower()
    form.add_field("file", io.BytesIO(audio.data), filename=f"audio{_SUFFIXES.get(suffix, suffix)}")
    headers = {"Authorization": f"Bearer {settings.voice_key}"} if settings.voice_key else {}
    url = f"{settings.voice_url}/audio/transcriptions"
    async with aiohttp.request("POST", url, data=form, headers=headers, timeout=_TIMEOUT) as answer:
        return answer.status, await answer.read()


def _refusal(status: int) -> Exception:
    if may_pass(status):
        return UnavailableError(_WHO)
    fix = {
        401: "Check ZOE_VOICE_KEY",
        403: "Check ZOE_VOICE_KEY",
        404: "Check ZOE_VOICE_URL and ZOE_VOICE_MODEL",
    }.get(status, "It may be damaged, or in a format that the service does not take")
    return UnreadableError(f"{_WHO} refused it ({status}). {fix}")
