"""A workflow with each kind of step, for processes to die in. Each step adds its name to a file."""

import os
import signal
from pathlib import Path
from typing import Literal

from phasegate import Call, Context, Engine, Results, Status, Workflow, tool
from phasegate.checkpoints import schema
from phasegate.checkpoints.database import Database
from tests.support.flows import ANA, OPS, Notes, advance

STEPS = ["first", "fetch", "think", "ask", "last", "done"]


def relay(log, stop_in=None, how=signal.SIGKILL):
    flow = Workflow("relay", Context[Notes, None])

    def run(step):
        with Path(log).open("a") as file:
            print(step, file=file)
        if step == stop_in:
            os.kill(os.getpid(), how)
        return step

    @flow.code
    def first(ctx) -> Literal["think"]:
        ctx.state.found.append(run("first"))
        return "think"

    @tool
    def fetch() -> str:
        return run("fetch")

    @flow.model(prompt="", tools=[fetch], fallback=lambda ctx: Call(fetch))
    def think(ctx, results: Results) -> Literal["ask"]:
        ctx.state.found += [*results.of(fetch), run("think")]
        return "ask"

    flow.wait("ask", reply=lambda ctx: run("ask"), then="last")

    @flow.code
    def last(ctx) -> Literal["done"]:
        ctx.state.found.append(run("last"))
        return "done"

    flow.end("done", Status.COMPLETED, reply=lambda ctx: run("done"))
    return flow


async def drive(url, log, stop_in, how=signal.SIGKILL, hours_later=0):
    """Take run "r" to its end, from wherever it is."""
    async with Engine(url, [relay(log, stop_in, how)], migrate=True, lease_seconds=600) as engine:
        advance(engine, hours=hours_later)
        await engine.start("relay", "go", caller=ANA, id="r")
        await engine.tick()
        if (await engine.get("r", caller=OPS)).status == "needs_input":
            await engine.send("r", "on", caller=ANA)


def migrate(url, together, die):
    if die:
        from sqlalchemy import Engine as SqlEngine
        from sqlalchemy import event

        @event.listens_for(SqlEngine, "after_cursor_execute")
        def midway(connection, cursor, statement, *_):
            if "CREATE TABLE phasegate_approvals" in statement:
                together.wait()
                os.kill(os.getpid(), signal.SIGKILL)
    else:
        together.wait()

    async def ensure():
        await schema.ensure(db := Database(url), migrate=True)
        await db.close()

    return ensure()
