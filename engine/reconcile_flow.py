"""The workflow that `Schedule.reconcile` runs."""

from datetime import timedelta
from typing import Any, Literal

from pydantic import BaseModel

from phasegate.core.caller import Caller
from phasegate.core.context import Context
from phasegate.core.limits import Limits
from phasegate.core.run import Status
from phasegate.core.text import clip
from phasegate.engine.reconcile import Reconciled
from phasegate.engine.workflow import Workflow

MOST_KEPT = 200  # findings of each kind, in the run's state


class _State(BaseModel):
    summary: str = ""
    report: Reconciled | None = None


RECONCILING = "reconcile:"
"""The names of these workflows begin with it. The Engine gives itself to them, as their deps."""


def reconciling_workflow(schedule: str, since: timedelta) -> Workflow[Any, Any]:
    """Reconciling as a run, so that it has a record, a notice and a retry like any other."""
    limits = Limits(seconds=86_400)
    flow = Workflow(
        clip(RECONCILING + schedule, 100),
        Context[_State, Any],
        limits=limits,
        output=lambda ctx: ctx.state.report,
        child_only=True,
    )

    @flow.code
    async def compare(ctx: Context[_State, Any]) -> Literal["agreed", "differed"]:
        found = await ctx.deps.reconcile(caller=Caller.operator(ctx.caller.id, tenant=ctx.caller.tenant), since=since)
        counts = f"{len(found.differences):,} differed, and {len(found.unchecked):,} could not be checked"
        ctx.state.summary = f"Of the recent writes, {found.checked:,} were checked, {counts}."
        kept = {name: getattr(found, name)[:MOST_KEPT] for name in ("differences", "unchecked")}
        ctx.state.report = found.model_copy(update=kept)
        return "differed" if found.differences else "agreed"

    flow.end("agreed", Status.COMPLETED, reply=lambda ctx: ctx.state.summary)
    flow.end("differed", Status.HANDED_OFF, reply=lambda ctx: ctx.state.summary)
    return flow
