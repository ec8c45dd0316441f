"""Reads one raw update. Only the fields that ZOE uses have to be well formed."""

import json
from typing import Any

import msgspec

from zoe.messages.talk import Button, Inbound, Tap
from zoe_ingress.attachments import Extras

Raw = dict[str, Any]

KINDS = ("message", "edited_message", "callback_query", "my_chat_member")

_UNREADABLE = {"animation": "animations", "video": "videos", "poll": "polls"}
UNKNOWN_KIND = "that kind of message"
#: What Telegram writes into a chat by itself. Nobody is waiting for an answer to these.
_SERVICE_FIELDS = (
    "pinned_message",
    "forum_topic_",
    "message_auto_delete",
    "write_access_allowed",
    "chat_background_set",
)


class _Named(msgspec.Struct):
    id: int = 0
    type: str = ""
    title: str = ""
    first_name: str = ""
    last_name: str = ""


class _Origin(msgspec.Struct):
    sender_user: _Named | None = None
    sender_user_name: str = ""
    sender_chat: _Named | None = None
    chat: _Named | None = None

    @property
    def name(self) -> str:
        who = self.sender_user or self.sender_chat or self.chat or _Named()
        name = who.title or f"{who.first_name} {who.last_name}".strip()
        return name or self.sender_user_name or "someone"


class _Link(msgspec.Struct):
    url: str = ""


class _Text(msgspec.Struct):
    message_id: int = 0
    text: str = ""
    caption: str = ""
    entities: list[_Link] = []
    caption_entities: list[_Link] = []
    forum_topic_created: Raw | None = None


class _Place(_Text, kw_only=True):
    chat: _Named
    is_topic_message: bool = False
    message_thread_id: int = 0

    @property
    def thread(self) -> int:
        return self.message_thread_id if self.is_topic_message else 0


class _Message(_Place, kw_only=True):
    sender: _Named = msgspec.field(name="from")
    date: int = 0
    reply_to_message: _Text | None = None
    quote: _Text | None = None
    forward_origin: _Origin | None = None


class _Button(msgspec.Struct):
    text: str = ""
    callback_data: str = ""


class _Markup(msgspec.Struct, frozen=True):
    inline_keyboard: tuple[tuple[_Button, ...], ...] = ()


class _Tapped(_Place, kw_only=True):
    reply_markup: _Markup = _Markup()


class _Query(msgspec.Struct):
    id: str
    message: _Tapped
    sender: _Named = msgspec.field(name="from")
    data: str = ""


def read_update(update: Raw, trace_id: str, now: float) -> Inbound | Tap | None:
    """None for what needs no answer. Raises `msgspec.ValidationError` if it is malformed."""
    if "callback_query" in update:
        return _read_tap(msgspec.convert(update["callback_query"], _Query), trace_id)
    edited = "edited_message" in update
    if (raw := update.get("edited_message" if edited else "message")) is None:
        return None
    message = msgspec.convert(raw, _Message)
    if message.chat.type != "private":
        return None
    if not message.text and (edited or any(name.startswith(_SERVICE_FIELDS) for name in raw)):
        return None
    # Each message in a topic is a reply to the topic's opening notice.
    replied = message.reply_to_message
    replied = replied if replied and replied.forum_topic_created is None else _Text()
    links = message.entities + message.caption_entities
    hidden_links = "".join(f"\n(link: {link.url})" for link in links if link.url)
    extras = Extras() if message.text else msgspec.convert(all_whole(raw), Extras)
    attachment, shared = extras.attachment, extras.in_words
    return Inbound(
        trace_id=trace_id,
        chat=message.chat.id,
        thread=message.thread,
        user=message.sender.id,
        message_id=message.message_id,
        received_at=now,
        text=_whole((message.text or message.caption or shared) + hidden_links),
        written_at=message.date,
        reply_to=replied.message_id,
        quote=_whole((message.quote or replied).text or replied.caption),
        forwarded_from=_whole(message.forward_origin.name) if message.forward_origin else "",
        edited=edited,
        via="caption" if attachment else "sharing" if shared else "typing",
        attachments=(attachment,) if attachment else (),
        unreadable="" if message.text or attachment or shared else _kind(raw),
    )


def salvage(update: Raw, trace_id: str, now: float) -> Inbound | None:
    """Enough of a malformed message to tell its sender, if that much is there."""
    match update:
        case {"message": {"from": {"id": int(user)}, "chat": {"id": int(chat)}}} if chat == user:
            return Inbound(
                trace_id=trace_id,
                chat=chat,
                user=user,
                message_id=0,
                received_at=now,
                unreadable=UNKNOWN_KIND,
            )
    return None


def _read_tap(query: _Query, trace_id: str) -> Tap:
    return Tap(
        trace_id=trace_id,
        chat=query.message.chat.id,
        thread=query.message.thread,
        user=query.sender.id,
        query_id=query.id,
        data=_whole(query.data),
        message_id=query.message.message_id,
        buttons=tuple(
            tuple(Button(button.text, button.callback_data) for button in row)
            for row in query.message.reply_markup.inline_keyboard
        ),
    )


def _kind(raw: Raw) -> str:
    return next((name for field, name in _UNREADABLE.items() if field in raw), UNKNOWN_KIND)


def all_whole(raw: Raw) -> Any:
    return json.loads(_whole(json.dumps(raw, ensure_ascii=False)))


def _whole(text: str) -> str:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
