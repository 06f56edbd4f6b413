from typing import Literal

from pydantic import BaseModel

from phasegate import Caller, Context, Status, Workflow


class Visit(BaseModel):
    topic: str = ""
    earlier: list[str] = []


def visits(name="visits"):
    flow = Workflow(name, Context[Visit, None])

    @flow.code
    async def recall(ctx) -> Literal["done"]:
        ctx.state.topic = ctx.message
        ctx.state.earlier = [f"{run.state['topic']} {run.status}" for run in await ctx.other_runs()]
        return "done"

    flow.end("done", Status.COMPLETED)
    return flow


async def test_a_run_sees_only_its_own_callers_other_runs_of_its_workflow(open_engine):
    engine = await open_engine(visits(), visits("surveys"))
    ana = Caller.operator("ana")  # Even an operator's run sees nobody else's.
    await engine.start("surveys", "survey", caller=ana)
    for caller, topic in [(ana, "one"), (Caller("bo"), "bo"), (Caller("ana", tenant="t"), "tenant"), (ana, "two")]:
        await engine.start("visits", topic, caller=caller)
    assert (await engine.start("visits", "three", caller=ana)).state["earlier"] == ["two completed", "one completed"]
