"""What the user is told when a job could not be done, and what to do next."""

from zoe.messages.jobs import KEY_REJECTED, Failure
from zoe.records import Alarms
from zoe.text import clip
from zoe_router.features import alerts, budget
from zoe_router.step import Step

#: What only the owner can put right.
_FIXES: dict[Failure, str] = {
    "no_key": "Chat needs a Claude key. Put ANTHROPIC_API_KEY in .env and restart ZOE.",
    "key_rejected": KEY_REJECTED,
    "no_credit": "The Claude account is out of credit. Add some in the Anthropic Console.",
}
_TEXTS: dict[Failure, str] = {
    "stopped": "Stopped.",
    "unavailable": "Claude is not answering right now{cause}. Try again in a minute.",
    "refused": "Claude declined to answer that. Try putting it another way.",
    "empty": "Claude's answer came back empty. Try again, or ask for less at once.",
    "invalid": "Claude could not take that request{cause}. Try /new, or another /model.",
    "unusable": "{detail}",
    "set_aside": "Something went wrong on my side, and I could not finish that. Try again.",
}


_CAPS_REACHED = {
    "job": "its own cap ran out",
    "plan": "the plan's cap is reached",
    "day": "today's cap is reached, see /budget",
    "month": "this month's cap is reached, see /budget",
}


def in_brief(step: Step, reason: Failure, detail: str) -> str:
    """For one line of a plan's report. What the owner must put right, they are told apart."""
    if reason == "over_budget":
        return _CAPS_REACHED[detail]
    if reason in _FIXES and alerts.model_is_down(step, _FIXES[reason]):
        alerts.tell_owner(step, reason, _FIXES[reason], always=True)
    return (_FIXES.get(reason) or _text(reason, detail)).partition(". ")[0].rstrip(".")


def _text(reason: Failure, detail: str) -> str:
    return _TEXTS[reason].format(detail=detail, cause=f" ({clip(detail, 200)})" if detail else "")


def may_pass(reason: Failure) -> bool:
    """Whether the very same request could work later."""
    return reason not in ("refused", "invalid")


def explain(step: Step, reason: Failure, detail: str, user: int) -> str:
    if reason == "over_budget" and detail == "plan":
        return "The cap for a plan is too low for that. Raise ZOE_PLAN_BUDGET_USD and restart ZOE."
    if reason == "over_budget":
        return budget.explain_refusal(step, detail, user)
    if reason not in _FIXES:
        return _text(reason, detail)
    fix = _FIXES[reason]
    is_news = reason == "no_key" or alerts.model_is_down(step, fix)
    if not step.is_owner(user):
        if is_news and not (reason == "key_rejected" and "claude" in step.get(Alarms).told):
            alerts.tell_owner(step, reason, fix, always=reason != "no_key")
        return "I can't reach Claude until the owner fixes its key or credit. Commands still work."
    return (
        f"{fix} Commands still work." if is_news else "Claude is still out of reach. See /status."
    )
