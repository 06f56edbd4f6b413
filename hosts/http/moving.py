"""The routes that give a run an input."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypedDict

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import BaseModel, ValidationError

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput, NotAllowed, PhasegateError
from phasegate.core.jsontext import digest, dumps, problems
from phasegate.core.run import Run, Status
from phasegate.core.text import explain
from phasegate.engine import setup
from phasegate.engine.engine import Engine, runtime_of
from phasegate.hosts.http.bodies import Decide, GoBack, MoveRun, SendMessage, SendSignal, StartRun
from phasegate.hosts.http.views import RunView

MAX_KEY = 255
ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": RunView, "description": "Committed, and still running"}}

log = logging.getLogger("phasegate")


class Terms(TypedDict):
    """The arguments that every input of the Engine takes."""

    caller: Caller
    request_id: str | None
    background: bool


@dataclass(frozen=True)
class Mover:
    """The Engine, and what the host has opted in to."""

    engine: Engine
    inputs: Mapping[str, type[BaseModel]]
    signals: Mapping[str, Collection[str]]
    has_workers: bool
    _advancing: set[asyncio.Task[None]] = field(default_factory=set)

    def first_state(self, workflow: str, given: dict[str, Any] | None) -> dict[str, Any] | None:
        if (model := self.inputs.get(workflow)) is None:
            if given is not None:
                raise NotAllowed(f"{workflow} takes no typed input here. Leave `input` out.")
            return None
        try:
            return model.model_validate_json(dumps(given or {}), extra="forbid").model_dump()
        except ValidationError as error:
            raise InvalidInput(f"The input is not valid ({problems(error)}). Correct it and send it again.") from None

    async def require_open_signal(self, run_id: str, name: str, caller: Caller) -> None:
        run = await self.engine.get(run_id, caller=caller)
        if not (caller.is_operator or name in self.signals.get(run.workflow, ())):
            raise NotAllowed(f"{run.workflow} does not take that signal from its caller. Check the name.")

    def answer(self, run: Run, terms: Terms, response: Response) -> RunView:
        if run.status is Status.RUNNING:
            response.status_code = 202
            if terms["background"] and not self.has_workers:
                task = asyncio.create_task(self._advance(run))
                self._advancing.add(task)
                task.add_done_callback(self._advancing.discard)
        return RunView.of(run)

    async def _advance(self, run: Run) -> None:
        try:
            await runtime_of(self.engine).sweep.take(run.tenant, run.id)
        except PhasegateError as error:
            log.warning("Run %s is left for `tick`: %s", run.id, explain(error), extra={"run_id": run.id})


def add_routes(routes: APIRouter, mover: Mover, identify: Callable[..., Awaitable[Caller]]) -> None:
    engine = mover.engine

    async def read_terms(
        request: Request,
        caller: Annotated[Caller, Depends(identify)],
        key: Annotated[str | None, Header(alias="Idempotency-Key", min_length=1, max_length=MAX_KEY)] = None,
        prefer: Annotated[str, Header(description="`respond-async` answers once the input is committed.")] = "",
    ) -> Terms:
        # A key counts for one caller and one route, so nobody can use up another's.
        scoped = None if key is None else digest(caller.tenant, caller.id, request.url.path, key)
        return Terms(
            caller=caller, request_id=scoped, background=mover.has_workers or "respond-async" in prefer.lower()
        )

    Given = Annotated[Terms, Depends(read_terms)]  # noqa: N806

    @routes.post("/runs", status_code=201, responses=ACCEPTED)
    async def start_run(body: StartRun, terms: Given, response: Response) -> RunView:
        """Start a run from a first message, typed input, or both."""
        flow = setup.find(engine.workflows, body.workflow)
        run = await engine.start(
            flow,
            body.text,
            caller=terms["caller"],
            state=mover.first_state(flow.name, body.input),
            id=terms["request_id"] and digest(terms["request_id"], flow.name)[:16],
            background=terms["background"],
        )
        return mover.answer(run, terms, response)

    @routes.post("/runs/{run_id}/messages", responses=ACCEPTED)
    async def send_message(run_id: str, body: SendMessage, terms: Given, response: Response) -> RunView:
        """Give a run a message from its own caller."""
        return mover.answer(await engine.send(run_id, body.text, **terms), terms, response)

    @routes.post("/runs/{run_id}/signals", responses=ACCEPTED)
    async def send_signal(run_id: str, body: SendSignal, terms: Given, response: Response) -> RunView:
        """Give a run what one of its wait phases waits for."""
        await mover.require_open_signal(run_id, body.name, terms["caller"])
        return mover.answer(await engine.signal(run_id, body.name, body.data, **terms), terms, response)

    @routes.post("/runs/{run_id}/back", responses=ACCEPTED)
    async def go_back(run_id: str, body: GoBack, terms: Given, response: Response) -> RunView:
        """Return a run to an earlier phase."""
        return mover.answer(await engine.back(run_id, body.phase, reason=body.reason, **terms), terms, response)

    @routes.post("/runs/{run_id}/cancel", responses=ACCEPTED)
    async def cancel_run(run_id: str, body: MoveRun, terms: Given, response: Response) -> RunView:
        """Stop a run for good."""
        return mover.answer(await engine.cancel(run_id, reason=body.reason, **terms), terms, response)

    @routes.post("/runs/{run_id}/resume", responses=ACCEPTED)
    async def resume_run(run_id: str, body: MoveRun, terms: Given, response: Response) -> RunView:
        """Continue a run that failed or reached a limit. One that is at rest is returned as it is."""
        run = await engine.resume(run_id, reason=body.reason, caller=terms["caller"], background=terms["background"])
        return mover.answer(run, terms, response)

    @routes.post("/approvals/{approval_id}/decision", responses=ACCEPTED)
    async def decide_approval(approval_id: str, body: Decide, terms: Given, response: Response) -> RunView:
        """Approve, amend or reject a request."""
        run = await engine.decide(approval_id, approve=body.approve, amend=body.amend, reason=body.reason, **terms)
        return mover.answer(run, terms, response)
