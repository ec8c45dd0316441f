"""A step whose worker is an `@agent`."""

from zoe_router.features.agents import tasks
from zoe_router.features.agents.tasks import AgentTask
from zoe_router.features.plans import telling
from zoe_router.features.plans.state import Plan, Run
from zoe_router.step import Step


def launch(step: Step, plan: Plan, run: Run) -> None:
    agent, inputs = run.task.worker.removeprefix("@"), [*map(plan.run, run.task.depends_on)]
    text = f"{run.task.title}\n\n[It is one step towards this goal]\n{plan.amended_goal}"
    if inputs:
        text += f"\n\n[Earlier steps found]\n{telling.outputs(step, plan, inputs)}"
    if refusal := tasks.why_not(step, agent, text):
        run.state, run.note = "failed", refusal.rstrip(".")
        return
    where = {"user": plan.user, "trace_id": plan.trace_id, "plan_id": plan.id, "step_id": run.id}
    task = tasks.create(step, agent, run.task.title, text, plan.place, **where)
    run.agent_task = task.id
    if inputs or plan.goal_quotes:  # Those words were on no card.
        tasks.ask_first(step, task, f"Step {run.id} of plan {plan.id} is ready.")
    else:
        tasks.submit(step, task, step.now, plan.cap)


def stop(step: Step, run: Run) -> None:
    task = step.get(AgentTask, run.agent_task)
    tasks.stop(step, task)
    if not task.is_under_way:
        run.state, run.note = "failed", "Stopped"
