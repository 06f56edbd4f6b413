"""The two tools of an exposed workflow: one that runs it, and one that the widget polls."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Annotated, Any

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from phasegate.core.caller import Caller
from phasegate.core.errors import NotAllowed, PhasegateError, WorkflowError
from phasegate.core.run import Event, Run, Status
from phasegate.core.text import encodable
from phasegate.engine.access import no_such_run
from phasegate.engine.engine import Engine
from phasegate.engine.workflow import Workflow
from phasegate.hosts.mcp.results import Polled, Result, result_of
from phasegate.hosts.progress_steps import labels
from phasegate.hosts.public_errors import public_error
from phasegate.nodes import calling

Identity = Caller | Callable[[AccessToken], Caller | Awaitable[Caller]]

Goal = Annotated[str, Field(description="What the user wants, or their answer to a question, in their own words.")]
RunId = Annotated[str | None, Field(description="The runId of an earlier result, to continue that run.")]

MAX_RUNNING = 10  # The widget's poll looks through this many of a caller's runs.


@dataclass(frozen=True)
class Tools:
    engine: Engine
    workflow: Workflow[Any, Any]
    identity: Identity
    result: type[Result]

    def runner(self) -> Callable[..., Coroutine[Any, Any, Result]]:
        async def run(ctx: Context, userGoal: Goal, runId: RunId = None) -> Result:  # noqa: N803
            with _as_tool_errors():
                caller = await self._caller(ctx)
                if runId:
                    await self._own_run(runId, caller)
                    work = self.engine.send(runId, userGoal, caller=caller)
                else:
                    work = self.engine.start(self.workflow, userGoal, caller=caller)
                return result_of(self.result, await _with_progress(work, ctx), labels(self.workflow))

        run.__annotations__["return"] = self.result
        return run

    async def status(self, ctx: Context, userGoal: Goal = "", runId: RunId = None) -> Polled:  # noqa: N803
        """Report a run's progress. The widget does not know a new run's id, so its first message identifies it."""
        with _as_tool_errors():
            caller = await self._caller(ctx)
            run = await (self._own_run(runId, caller) if runId else self._started_with(userGoal, caller))
            return Polled(run=None if run is None else result_of(Result, run, labels(self.workflow)))

    async def _caller(self, ctx: Context) -> Caller:
        if isinstance(self.identity, Caller):
            if ctx.request_context.request is None:
                return self.identity
        elif (token := get_access_token()) is not None:
            if not isinstance(caller := await calling.invoke(self.identity, token), Caller):
                raise WorkflowError(f"The server's `caller` gave {type(caller).__name__}. It must give a Caller.")
            return caller
        raise NotAllowed("Over HTTP, the server needs a `token_verifier`, and a function of the token as its `caller`.")

    async def _own_run(self, run_id: str, caller: Caller) -> Run:
        run = await self.engine.get(run_id, caller=caller)
        # Hide the caller's runs of other workflows. One may be waiting for a confirmation,
        # which only a person may give.
        if (run.workflow, run.caller_id) != (self.workflow.name, caller.id):
            raise no_such_run(run_id)
        return run

    async def _started_with(self, text: str, caller: Caller) -> Run | None:
        running = await self.engine.list(
            caller=caller, caller_id=caller.id, workflow=self.workflow.name, status=Status.RUNNING, limit=MAX_RUNNING
        )
        for run in running:
            said = [event async for event in self.engine.events(run.id, caller=caller) if event.kind == "message"]
            if said and said[0].data["text"] == text:
                return run
        return None


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except PhasegateError as error:
        raise ToolError(encodable(public_error(error).detail)) from None


async def _with_progress(work: Coroutine[Any, Any, Run], ctx: Context) -> Run:
    """Notify the client of each phase entered.

    MCP progress must only rise, so it counts phases and not step numbers.
    """
    events, entered = asyncio.Queue[Event | None](), count(1)
    with Engine.watch(events.put_nowait):
        task = asyncio.create_task(work)
    task.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            if event.kind in ("started", "moved"):
                await ctx.report_progress(next(entered), message=_place(event.data))
        return await task
    finally:
        task.cancel()  # This only stops the waiting. The Engine carries on with the run.


def _place(data: dict[str, Any]) -> str:
    if progress := data.get("progress"):
        return "Step {number} of {total}: {label}".format(**progress)
    return str(data.get("to") or data["phase"])
