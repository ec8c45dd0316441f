"""What follows from each kind of approval. It happens in the commit that decides it."""

from collections.abc import Callable
from typing import NamedTuple

from zoe_router.features import mcp, proposals
from zoe_router.features.agents import results
from zoe_router.features.approvals.cards import Approval
from zoe_router.features.daily import editing
from zoe_router.features.memory import forgetting, patches
from zoe_router.features.plans import proposing, running
from zoe_router.features.posts import broadcasts, casts
from zoe_router.step import Step


def _nothing(step: Step, approval: Approval) -> None:
    pass


def _left_alone(step: Step, approval: Approval) -> None:
    step.say("OK, I won't.")


class Kind(NamedTuple):
    #: Gets the chosen items, or none for all of them.
    approved: Callable[[Step, Approval, tuple[str, ...]], None]
    rejected: Callable[[Step, Approval], None] = _left_alone
    expired: Callable[[Step, Approval], None] = _nothing
    edited: Callable[[Step, Approval, str], None] | None = None
    #: Whether a bare "yes" under its card is enough.
    bare: bool = False


KINDS = {
    "plan": Kind(proposing.approved, proposing.rejected, edited=proposing.edited, bare=True),
    "gate": Kind(running.gate_passed, running.hold_refused, running.hold_expired, bare=True),
    "top_up": Kind(running.topped_up, running.hold_refused, running.hold_expired),
    "dispatch": Kind(results.approved, results.rejected, results.expired),
    "cast": Kind(casts.approved),
    "broadcast": Kind(broadcasts.approved),
    "mcp": Kind(mcp.approved),
    "tool": Kind(proposals.tool_approved),
    "memory": Kind(patches.approved),
    "forget": Kind(forgetting.approved),
    "edits": Kind(editing.approved),
}
