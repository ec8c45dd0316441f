"""Sends a plan's messages, all in its own trace."""

from collections.abc import Sequence
from typing import Any

from zoe import keys
from zoe.ledger import plan_account
from zoe.records import Output
from zoe_router.features.approvals import cards
from zoe_router.features.plans.state import Plan, Run
from zoe_router.step import Step


def spent(step: Step, plan: Plan) -> int:
    return step.number(keys.spent(plan_account(plan.id)))


def addressing(plan: Plan) -> dict[str, Any]:
    return {"to": plan.place, "trace_id": plan.trace_id, "also_answers": (plan.prompted_by,)}


def say(step: Step, plan: Plan, text: str, **options: Any) -> None:
    step.say(text, **addressing(plan), **options)


def ask(step: Step, plan: Plan, text: str, **fields: Any) -> str:
    also = (plan.prompted_by,)
    return cards.ask(
        step, text, plan.place, also=also, user=plan.user, trace_id=plan.trace_id, **fields
    )


def outputs(step: Step, plan: Plan, runs: Sequence[Run]) -> str:
    names = [f"{plan.id}:{run.id}" for run in runs]
    step.fetch(Output, names)
    texts = [step.get(Output, name).text for name in names]
    if len(runs) == 1:
        return texts[0]
    sections = zip(runs, texts, strict=True)
    return "\n\n".join(f"## {run.id}. {run.task.title}\n\n{text}" for run, text in sections)


def hand_over(step: Step, plan: Plan, runs: Sequence[Run]) -> None:
    """Each output is sent once."""
    if unseen := [run for run in runs if run.unseen]:
        say(step, plan, outputs(step, plan, unseen), markdown=True, interim=True, outside=True)
    for run in unseen:
        run.unseen = False
