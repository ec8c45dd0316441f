"""An approved plan. After each change, `advance` does whatever has become possible."""

from collections.abc import Sequence
from typing import Any, Literal

from zoe import keys
from zoe.messages.jobs import Failure, JobFailed, JobResult
from zoe.messages.plans import PlanEnded, PlanStarted, RunSubtask, SubtaskDone
from zoe.messages.talk import Button
from zoe.money import CENT, usd
from zoe.records import Output
from zoe_router.features import alerts, budget, failures
from zoe_router.features.approvals import cards
from zoe_router.features.approvals.cards import Approval
from zoe_router.features.desk import Desk
from zoe_router.features.memory import learning
from zoe_router.features.plans import agent_steps, telling, views
from zoe_router.features.plans.state import Plan, Run
from zoe_router.features.posts import broadcasts
from zoe_router.ids import fields, read_job_id
from zoe_router.step import Step

_PLANS_LISTED = 10
_SMALLEST_TOP_UP = 25 * CENT


def start(step: Step, plan: Plan) -> None:
    """Run a plan that is new, or that ended and has work to do again."""
    plan.prompted_by = step.trace_id
    if plan.status != "running":
        enlist(step, plan)
        plan.status = "running"
        plan.round += 1
        step.publish(PlanStarted(trace_id=plan.trace_id, plan_id=plan.id))
    advance(step, plan)


def advance(step: Step, plan: Plan) -> None:
    if plan.status == "running":
        while ready := plan.startable():
            _launch(step, plan, ready[0])
        _ask_at_gates(step, plan)
        if plan.having("paused") and not plan.having("running") and not plan.top_up:
            _offer_top_up(step, plan)
    is_asking = plan.top_up == "asking" or any(run.gate == "asking" for run in plan.runs)
    if plan.having("running") or is_asking:
        text, stop = views.standing(plan, telling.spent(step, plan)), _button(plan, "Stop")
        _show_progress(step, plan, text, buttons=((stop,),) if plan.status == "running" else ())
    else:
        _end(step, plan)


def on_done(step: Step, done: SubtaskDone) -> None:
    if found := _finish_run(step, done):
        plan, run = found
        run.state, run.score, run.note, run.unseen = "done", done.score, done.note, True
        step.put(Output(done.text, done.private), f"{plan.id}:{run.id}")
        if done.score is not None and step.is_owner(plan.user):
            learning.note_verdict(step, run.task.worker, done.score, done.issues)
        broadcasts.relay(step, plan.user, done.proposals)
        if done.unfinished:
            is_stopped = done.unfinished == "stopped"
            _halt(step, plan, run, "stopped" if is_stopped else "over_budget", done.unfinished)
        advance(step, plan)


def on_failed(step: Step, failed: JobFailed) -> None:
    if found := _finish_run(step, failed):
        plan, run = found
        run.resumable = failed.reason == "over_budget" and failed.detail != "job"
        _halt(step, plan, run, failed.reason, failed.detail)
        advance(step, plan)


def _halt(step: Step, plan: Plan, run: Run, reason: Failure, detail: str) -> None:
    cap = detail if reason == "over_budget" else ""
    run.state = "paused" if cap == "plan" else "failed"
    run.short_of = cap if cap in budget.SHARED_CAPS else ""
    run.note = failures.in_brief(step, reason, detail)


def _finish_run(step: Step, result: JobResult) -> tuple[Plan, Run] | None:
    plan = step.get(Plan, read_job_id(result.job_id).subject)
    for run in plan.having("running"):
        if plan.job_id(run) == result.job_id:
            run.cost = max(run.cost, result.cost)
            return plan, run
    return None


def gate_passed(step: Step, approval: Approval, _: tuple[str, ...]) -> None:
    plan_id, step_id = fields(approval.subject, 2)
    plan = step.get(Plan, plan_id)
    plan.run(step_id).gate = "passed"
    start(step, plan)


def topped_up(step: Step, approval: Approval, _: tuple[str, ...]) -> None:
    plan_id, new_cap = fields(approval.subject, 2)
    plan = step.get(Plan, plan_id)
    plan.cap, plan.top_up = int(new_cap), ""
    for run in plan.having("paused"):
        run.state = "waiting"
    start(step, plan)


def hold_refused(step: Step, approval: Approval) -> None:
    """A gate or a top-up was turned down. What it held stays undone, and the rest goes on."""
    plan = step.get(Plan, fields(approval.subject, 2)[0])
    plan.prompted_by = step.trace_id
    if plan.status != "running":
        step.say("OK, that stays undone.")
    hold_expired(step, approval)


def hold_expired(step: Step, approval: Approval) -> None:
    plan_id, step_id = fields(approval.subject, 2)
    plan = step.get(Plan, plan_id)
    if approval.of == "top_up":
        plan.top_up = "closed"
    else:
        plan.run(step_id).gate = "closed"
    if plan.status == "running":
        advance(step, plan)


def stop(step: Step, plan: Plan) -> None:
    """The report follows once each running step has handed back what it has."""
    plan.prompted_by = step.trace_id
    for job_id in (plan.planner_job_id, *map(plan.job_id, plan.having("running"))):
        step.changes.stop_job(job_id)
    for run in plan.having("running"):
        if run.agent_task:
            agent_steps.stop(step, run)
    _withdraw_cards(step, plan)
    if plan.status == "planning":
        plan.status, plan.approval = "proposed", ""
    else:
        plan.status = "stopping"
        advance(step, plan)


def retry(step: Step, plan: Plan) -> bool:
    """Run what did not finish. Finished steps keep their output, and gates ask again."""
    if plan.status not in ("running", "ended") or plan.outcome == "rejected":
        return False
    unfinished = ("failed", "paused") + ("waiting",) * (plan.status == "ended")
    if not plan.having(*unfinished):
        return False
    _withdraw_cards(step, plan)
    for run in plan.having("failed", "paused"):
        run.state, run.note = "waiting", ""
    start(step, plan)
    return True


def enlist(step: Step, plan: Plan) -> None:
    """Put it where `/plans` and `/stop` look."""
    desk = step.get(Desk, plan.user)
    others = [other for other in desk.plans if other != plan.id]
    older, newer = others[: 1 - _PLANS_LISTED], others[1 - _PLANS_LISTED :]
    desk.plans = [*(other.id for other in under_way(step, older)), *newer, plan.id]


def under_way(step: Step, plan_ids: Sequence[str]) -> list[Plan]:
    step.fetch(Plan, plan_ids)
    plans = (step.get(Plan, plan_id) for plan_id in plan_ids)
    return [plan for plan in plans if plan.id and plan.status in ("planning", "running")]


def job_fields(step: Step, plan: Plan) -> dict[str, Any]:
    where = {"trace_id": plan.trace_id, "chat": plan.chat, "thread": plan.thread}
    return where | {"plan_id": plan.id, "plan_cap": plan.cap, "for_owner": step.is_owner(plan.user)}


def _launch(step: Step, plan: Plan, run: Run) -> None:
    if run.resumable:  # A stop may have crossed with its pause.
        step.changes.write("DEL", keys.stopped(plan.job_id(run)))
    else:
        run.attempt += 1
        run.earlier_cost, run.cost = run.earlier_cost + run.cost, 0
    run.state, run.note, run.resumable = "running", "", False
    task = run.task
    if task.worker.startswith("@"):
        agent_steps.launch(step, plan, run)
        return
    step.publish(
        RunSubtask(
            **job_fields(step, plan),
            job_id=plan.job_id(run),
            cap=task.cap,
            step_id=task.id,
            worker=task.worker,
            goal=plan.amended_goal,
            title=task.title,
            depends_on=task.depends_on,
            urls=tuple(plan.urls),
            private=plan.goal_proposed or plan.goal_quotes,
        )
    )


def _ask_at_gates(step: Step, plan: Plan) -> None:
    for run in plan.having("done"):
        held = [other for other in plan.dependants(run, "waiting") if plan.can_still_run(other)]
        if run.task.gate and not run.gate and held:
            telling.hand_over(step, plan, [run])
            listed = "\n".join(f"{other.id}. {other.task.title}" for other in held)
            text = (
                f"That is {run.id} of plan {plan.id}. Go on with this?\n\n{listed}\n\n"
                f"Spent {usd(telling.spent(step, plan))} of {usd(plan.cap)}."
            )
            title, subject = f"Plan {plan.id}: go on after {run.id}", f"{plan.id}:{run.id}"
            run.gate = "asking"
            run.gate_approval = telling.ask(
                step, plan, text, of="gate", subject=subject, title=title
            )


def _offer_top_up(step: Step, plan: Plan) -> None:
    if not step.is_owner(plan.user):
        text = f"A plan of user {plan.user} reached its cap. ZOE_PLAN_BUDGET_USD sets that."
        alerts.tell_owner(step, "plan-cap", text)
        return
    # Enough for the dearest step's worst case, and for the rest at twice the guess.
    left = [run for run in plan.having("paused", "waiting") if plan.can_still_run(run)]
    extra = max(max(run.task.cap for run in left), 2 * sum(run.task.likely for run in left))
    new_cap = plan.cap + -(-extra // _SMALLEST_TOP_UP) * _SMALLEST_TOP_UP
    telling.hand_over(step, plan, plan.finals())
    text = (
        f"{views.standing(plan, telling.spent(step, plan))}\n\n"
        f"The rest does not fit under the cap. Raise it to {usd(new_cap)} and go on?"
    )
    title, subject = f"Plan {plan.id}: raise its cap to {usd(new_cap)}", f"{plan.id}:{new_cap}"
    plan.top_up = "asking"
    plan.approval = telling.ask(step, plan, text, of="top_up", subject=subject, title=title)


def _withdraw_cards(step: Step, plan: Plan) -> None:
    cards.close(step, plan.approval, "superseded")
    plan.top_up = ""
    for run in plan.runs:
        if run.gate in ("asking", "closed"):
            cards.close(step, run.gate_approval, "superseded")
            run.gate = ""


def _end(step: Step, plan: Plan) -> None:
    is_whole = not plan.having("waiting", "failed", "paused")
    outcome: Literal["done", "partial", "stopped"] = "done" if is_whole else "partial"
    outcome = "stopped" if plan.status == "stopping" and not is_whole else outcome
    plan.status, plan.outcome = "ended", outcome
    step.publish(PlanEnded(trace_id=plan.trace_id, plan_id=plan.id, outcome=outcome))
    _show_progress(step, plan, f"{views.headline(plan)}.")
    telling.hand_over(step, plan, plan.finals())
    row = [] if is_whole else [_button(plan, "Retry")]
    row += [_button(plan, "All outputs")] if any(run.unseen for run in plan.runs) else []
    short_of = {run.short_of for run in plan.having("failed")} - {""}
    if short_of and step.is_owner(plan.user):
        row.insert(0, budget.raise_button(step, max(short_of), ""))
    report = views.standing(plan, telling.spent(step, plan))
    telling.say(step, plan, report, buttons=(tuple(row),) if row else ())


def _show_progress(step: Step, plan: Plan, text: str, **options: Any) -> None:
    slot = f"progress:{plan.id}:{plan.round}"
    step.send(text, **telling.addressing(plan), slot=slot, interim=True, **options)


def _button(plan: Plan, label: str) -> Button:
    return Button(label, f"plan:{label.split()[-1].lower()}:{plan.id}:{plan.round}")
