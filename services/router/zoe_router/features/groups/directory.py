"""The known groups and channels. Only the owner makes one known."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from zoe import keys
from zoe.groups import Group, Groups, is_address
from zoe.messages.groups import (
    BotAdded,
    BotRemoved,
    ChatFound,
    Errand,
    FindChat,
    GroupMoved,
    PublicChat,
)
from zoe.text import clip
from zoe_router.step import Place, Step

#: Gets the user, the chat that they named, and the rest of their command.
GoOn = Callable[[Step, int, Group, str], None]


def learn(step: Step, chat: PublicChat) -> Group:
    groups = step.get(Groups)
    if (group := groups.find(chat.id)) is None:
        groups.known.append(group := Group(chat, chat.id))
    group.chat = replace(chat, id=group.chat.id, title=" ".join(chat.title.split()))
    return group


def forget(step: Step, group: Group) -> None:
    step.get(Groups).known.remove(group)
    for thread in group.topics:
        step.changes.write("DEL", keys.record("group-talk", Place(group.first_id, thread)))


def named(step: Step, name: str) -> Group | None:
    """The one chat of exactly this name. Where there is none, the user is told."""
    known = step.get(Groups).known
    matches = [group for group in known if group.is_named(name)]
    if len(matches) == 1:
        return matches[0]
    lead = "More than one chat is" if matches else "I know no group or channel"
    labels = [group.label for group in matches or known]
    step.say("\n".join([f"{lead} called “{clip(name, 130)}”. Give its id or @username.", *labels]))
    return None


def run(step: Step, errand: Errand, go_on: GoOn) -> None:
    """Go on now, or once Telegram has said what an unknown id or @username is."""
    is_known = any(group.is_named(errand.name) for group in step.get(Groups).known)
    if is_address(errand.name) and not is_known:
        chat, thread = step.here
        step.publish(FindChat(trace_id=step.trace_id, chat=chat, thread=thread, errand=errand))
    elif group := named(step, errand.name):
        go_on(step, errand.user, group, errand.rest)


def on_found(step: Step, found: ChatFound, commands: Mapping[str, GoOn]) -> None:
    errand = found.errand
    if found.where is None:
        return step.say(f"I can't use {errand.name}: {found.error}. Check that I was added to it.")
    return commands[errand.command](step, errand.user, learn(step, found.where), errand.rest)


def on_added(step: Step, added: BotAdded) -> None:
    is_new, group = not step.get(Groups).find(added.chat), learn(step, added.where)
    if is_new:
        talk = "" if group.chat.type == "channel" else " To let me talk, send /groups on in it."
        step.say(
            f"I am now in {group.label}, and /broadcast can post there.{talk}", Place(step.owner)
        )


def on_removed(step: Step, removed: BotRemoved) -> None:
    groups = step.get(Groups)
    if (group := groups.find(removed.chat)) and group.chat.id == removed.chat:
        forget(step, group)
        step.say(f"I was removed from {group.label}, and have forgotten it.", Place(step.owner))


def on_moved(step: Step, moved: GroupMoved) -> None:
    groups = step.get(Groups)
    if (group := groups.find(moved.chat)) and group.chat.id != moved.to:
        groups.known = [other for other in groups.known if other.chat.id != moved.to]
        group.chat = replace(group.chat, id=moved.to, type="supergroup")
