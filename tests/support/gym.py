"""A gym's front desk, for tests of models."""

import inspect
from typing import Literal

from pydantic import BaseModel

from phasegate import Context, Limits, Results, Status, Workflow, tool


class Visit(BaseModel):
    minutes: int | None = None


@tool
def timetable(day: str = "today") -> list[str]:
    """List a day's classes."""
    return [f"Yoga, {day}"]


@tool
def book(minutes: int) -> int:
    """Book a court."""
    return minutes


def gym(*, limits=None, **options):
    flow = Workflow("gym", Context[Visit, None], limits=limits or Limits())

    @flow.model(prompt="Run the desk.", tools=[timetable, book], **options)
    def desk(ctx, results: Results) -> Literal["booked"] | None:
        ctx.state.minutes = next(iter(results.of(book)), None)
        return "booked" if ctx.state.minutes else None

    flow.end("booked", Status.COMPLETED, reply="Booked.")
    return flow


def errand(work, *, limits=None):
    """One code phase, which says what `work(ctx)` returns. `work` may be async or not."""
    flow = Workflow("gym", Context[Visit, None], limits=limits or Limits())

    def plain(ctx) -> Literal["done"]:
        ctx.say(str(work(ctx)))
        return "done"

    async def awaited(ctx) -> Literal["done"]:
        ctx.say(str(await work(ctx)))
        return "done"

    flow.code(name="work")(awaited if inspect.iscoroutinefunction(work) else plain)
    flow.end("done", Status.COMPLETED)
    return flow
