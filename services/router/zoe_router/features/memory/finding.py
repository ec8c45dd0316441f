"""Finds a user's items, plans, agent tasks and cards that have some words, and removes them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from zoe import keys
from zoe.archive import mentions
from zoe.daily import shelves
from zoe.daily.items import SHELVES
from zoe.records import Output
from zoe_router.features.actions import Action
from zoe_router.features.agents.tasks import AgentTask
from zoe_router.features.approvals import cards
from zoe_router.features.approvals.cards import Approval
from zoe_router.features.daily import keeping
from zoe_router.features.desk import Desk, Matter, newest_numbers
from zoe_router.features.plans.state import Plan
from zoe_router.ids import fields
from zoe_router.step import Step

M = TypeVar("M", bound=Matter)

_MOST_ON_A_SHELF = 5000
#: Their subject names a plan or an agent task, with which they stay or go.
_CARDS_OF_WORK = ("plan", "gate", "top_up", "dispatch")


class Mention(NamedTuple):
    name: str
    text: str
    #: None while it is under way.
    remove: Callable[[], None] | None


def find(step: Step, user: int, text: str) -> list[Mention]:
    approvals = _own(step, user, Approval)
    plans, tasks = _own(step, user, Plan, "p"), _own(step, user, AgentTask, "t")
    step.fetch(Output, [name for plan in plans for name in _outputs(plan)])
    found = [*_items(step, user, text)]
    for plan in plans:
        outputs = [step.get(Output, name) for name in _outputs(plan)]
        words = [plan.amended_goal, plan.summary, *plan.questions, *(o.text for o in outputs)]
        if mentions("\n".join([*words, *(run.task.title for run in plan.runs)]), text):
            is_idle = plan.status in ("proposed", "ended")
            remove = partial(_remove_plan, step, plan, approvals) if is_idle else None
            found.append(Mention(f"Plan {plan.id}", plan.summary or plan.goal, remove))
    for task in tasks:
        if mentions(f"{task.text}\n{task.result}", text):
            remove = None if task.is_under_way else partial(_remove_work, step, task, approvals)
            found.append(Mention(task.name, task.title, remove))
    for card in approvals:
        subject = card.subject.replace("\\n", " ")  # It may be JSON.
        if card.of not in _CARDS_OF_WORK and mentions(f"{card.title}\n{subject}", text):
            is_running = card.id in step.get(Desk, card.user).actions
            remove = None if is_running else partial(_remove_card, step, card)
            found.append(Mention(f"Request {card.id}", card.title, remove))
    return found


def _own(step: Step, user: int, kind: type[M], letter: str = "") -> list[M]:
    names = [f"{letter}{number}" for number in newest_numbers(step, kind.kind)]
    step.fetch(kind, names)
    stored = (step.get(kind, name) for name in names)
    return [each for each in stored if each.id and step.person(each.user) == user]


def _items(step: Step, user: int, text: str) -> Iterator[Mention]:
    for shelf, kind in SHELVES.items():
        items = step.look_up(shelves.find, user, shelf, text, _MOST_ON_A_SHELF).items
        step.fetch(kind, [item.name for item in items])
        for item in (item for item in items if mentions(item.text, text)):
            name = f"{item.noun.title()} {item.id}"
            yield Mention(name, item.text, partial(keeping.remove, step, item))


def _outputs(plan: Plan) -> list[str]:
    return [f"{plan.id}:{run.id}" for run in plan.runs]


def _remove_plan(step: Step, plan: Plan, approvals: list[Approval]) -> None:
    for name in _outputs(plan):
        step.put(Output(), name)
    for run in plan.runs:  # One that paused at a cap has kept its journal.
        step.changes.write("DEL", keys.JOURNAL_PREFIX + plan.job_id(run))
    _remove_work(step, plan, approvals)


def _remove_work(step: Step, work: Matter, approvals: list[Approval]) -> None:
    for card in approvals:
        if card.of in _CARDS_OF_WORK and fields(card.subject, 2)[0] == work.id:
            _remove_card(step, card)
    step.put(type(work)(), work.id)


def _remove_card(step: Step, card: Approval) -> None:
    cards.close(step, card.id, "superseded")
    step.put(Approval(), card.id)
    step.put(Action(), card.id)
