"""A workflow that makes some tool calls in one step, and keeps their results."""

from typing import Literal

from pydantic import BaseModel

from phasegate import Caller, Context, Status, Workflow
from phasegate.testing import Harness, ScriptedModel


class Empty(BaseModel):
    pass


def desk(tools, seen, **options):
    flow = Workflow("desk", Context[Empty, object])

    @flow.model(prompt="Help.", tools=tools, **options)
    def assist(ctx, results) -> Literal["done"]:
        seen.extend(results)
        return "done"

    flow.end("done", Status.COMPLETED)
    return flow


async def call(tools, *calls, deps=None, **options):
    """Return the results that the phase's function saw, and the journal's record of each call."""
    seen = []
    async with Harness(desk(tools, seen), model=ScriptedModel(list(calls), "Sorry."), deps=deps) as engine:
        run = await engine.start("desk", "Hello", caller=Caller("ana"), **options)
        assert run.error is None
        return seen, [event.data for event in await engine.journal(run, "call")]
