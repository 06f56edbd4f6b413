"""Options that may be functions of the context. A phase reads each once, when the run enters it."""

from datetime import UTC, datetime, timedelta
from typing import Any

from phasegate.core.errors import WorkflowError
from phasegate.nodes.checks import LONGEST_WAIT
from phasegate.nodes.step_context import StepContext


async def value(step: StepContext, given: Any) -> Any:
    return await step.call(given, copy=True) if callable(given) else given


async def moment(step: StepContext, option: str, given: Any) -> datetime | None:
    """When a wait ends. One that is already past ends it at once."""
    if given is None:
        return None
    time, now = await value(step, given), step.now
    if isinstance(time, datetime) and time.utcoffset() is not None:
        time -= now
    if not isinstance(time, timedelta) or time > LONGEST_WAIT:
        raise WorkflowError(
            f"The `{option}` of {step.work.snapshot.visit.phase!r} must give a timedelta, or a datetime with a time "
            "zone, that is within a century."
        )
    return (now + max(time, -LONGEST_WAIT / 2)).astimezone(UTC)
