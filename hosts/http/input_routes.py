"""The routes that start a run or give it a message, a signal or a decision, and the one that says what they take."""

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
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.http.request_bodies import (
    AnswerCaller,
    Decide,
    GoBack,
    MoveRun,
    Resolve,
    SendMessage,
    SendSignal,
    StartRun,
    decoded,
)
from phasegate.hosts.http.response_bodies import RunView, WorkflowView
from phasegate.hosts.input_schemas import schema_of, signal_schemas

MAX_KEY = 255
ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": RunView, "description": "Committed, and still running"}}

log = logging.getLogger("phasegate")


class InputOptions(TypedDict):
    """The arguments that every input of the Engine takes."""

    caller: Caller
    request_id: str | None
    background: bool


@dataclass(frozen=True)
class InputHandler:
    """Passes inputs to the Engine, allowing only the typed input and signals that the host has enabled."""

    engine: Engine
    inputs: Mapping[str, type[BaseModel]]
    signals: Mapping[str, Collection[str]]
    has_workers: bool
    _advancing: set[asyncio.Task[None]] = field(default_factory=set)

    def first_state(self, workflow: str, given: dict[str, Any] | None) -> BaseModel | dict[str, Any] | None:
        if (model := self.inputs.get(workflow)) is None:
            if given is not None:
                raise NotAllowed(f"{workflow} takes no typed input here. Leave `input` out.")
            return None
        try:
            value = model.model_validate_json(dumps(given or {}), extra="forbid")
        except ValidationError as error:
            raise InvalidInput(f"The input is not valid ({problems(error)}). Correct it and send it again.") from None
        return value if model is blueprint_of(self.engine.workflows[workflow]).codec.model else value.model_dump()

    def describe(self, workflow: str, caller: Caller) -> WorkflowView:
        flow = setup.find(self.engine.workflows, workflow)
        model, opened = self.inputs.get(flow.name), self.signals.get(flow.name, ())
        return WorkflowView(
            name=flow.name,
            talks=any(phase.traits.talks for phase in blueprint_of(flow).phases.values()),
            input=None if model is None else schema_of(model),
            signals={name: each for name, each in signal_schemas(flow).items() if caller.is_operator or name in opened},
        )

    async def require_open_signal(self, run_id: str, name: str, caller: Caller) -> None:
        run = await self.engine.get(run_id, caller=caller)
        if not (caller.is_operator or name in self.signals.get(run.workflow, ())):
            raise NotAllowed(f"{run.workflow} does not take that signal from its caller. Check the name.")

    def answer(self, run: Run, options: InputOptions, response: Response) -> RunView:
        if run.status is Status.RUNNING:
            response.status_code = 202
            if options["background"]:
                self.carry_on(run)
        return RunView.of(run)

    def carry_on(self, run: Run) -> None:
        """Advance a run whose input was stored in the background, unless the host has workers for that."""
        if run.status is Status.RUNNING and not self.has_workers:
            task = asyncio.create_task(self._advance(run))
            self._advancing.add(task)
            task.add_done_callback(self._advancing.discard)

    async def _advance(self, run: Run) -> None:
        try:
            await runtime_of(self.engine).sweep.take(run.tenant, run.id)
        except PhasegateError as error:
            log.warning("Run %s is left for `tick`: %s", run.id, explain(error), extra={"run_id": run.id})


def add_routes(routes: APIRouter, handler: InputHandler, identify: Callable[..., Awaitable[Caller]]) -> None:
    engine = handler.engine

    async def read_options(
        request: Request,
        caller: Annotated[Caller, Depends(identify)],
        key: Annotated[str | None, Header(alias="Idempotency-Key", min_length=1, max_length=MAX_KEY)] = None,
        prefer: Annotated[str, Header(description="`respond-async` answers once the input is committed.")] = "",
    ) -> InputOptions:
        # A key is scoped to one caller and one route, so that two callers who pick the same key do not collide.
        scoped = None if key is None else digest(caller.tenant, caller.id, request.url.path, key)
        return InputOptions(
            caller=caller, request_id=scoped, background=handler.has_workers or "respond-async" in prefer.lower()
        )

    Options = Annotated[InputOptions, Depends(read_options)]  # noqa: N806

    @routes.get("/workflows/{workflow:path}")
    async def get_workflow(workflow: str, caller: Annotated[Caller, Depends(identify)]) -> WorkflowView:
        """The typed input and the signals that this caller may give the workflow, as JSON Schemas."""
        return handler.describe(workflow, caller)

    @routes.post("/runs", status_code=201, responses=ACCEPTED)
    async def start_run(body: StartRun, options: Options, response: Response) -> RunView:
        """Start a run from a first message, typed input, or both. The body may also be multipart."""
        flow = setup.startable(engine.workflows, body.workflow)
        run = await engine.start(
            flow,
            body.text,
            caller=options["caller"],
            state=handler.first_state(flow.name, body.input),
            files=decoded(body.files),
            id=options["request_id"] and digest(options["request_id"], flow.name)[:16],
            background=options["background"],
        )
        return handler.answer(run, options, response)

    @routes.post("/runs/{run_id}/messages", responses=ACCEPTED)
    async def send_message(run_id: str, body: SendMessage, options: Options, response: Response) -> RunView:
        """Give a run a message from its own caller. The body may also be multipart."""
        run = await engine.send(run_id, body.text, files=decoded(body.files), **options)
        return handler.answer(run, options, response)

    @routes.post("/runs/{run_id}/signals", responses=ACCEPTED)
    async def send_signal(run_id: str, body: SendSignal, options: Options, response: Response) -> RunView:
        """Give a run what one of its wait phases waits for."""
        await handler.require_open_signal(run_id, body.name, options["caller"])
        run = await engine.signal(run_id, body.name, body.data, reason=body.reason, **options)
        return handler.answer(run, options, response)

    @routes.post("/runs/{run_id}/back", responses=ACCEPTED)
    async def go_back(run_id: str, body: GoBack, options: Options, response: Response) -> RunView:
        """Return a run to an earlier phase."""
        return handler.answer(await engine.back(run_id, body.phase, reason=body.reason, **options), options, response)

    @routes.post("/runs/{run_id}/cancel", responses=ACCEPTED)
    async def cancel_run(run_id: str, body: MoveRun, options: Options, response: Response) -> RunView:
        """Stop a run for good."""
        return handler.answer(await engine.cancel(run_id, reason=body.reason, **options), options, response)

    @routes.post("/runs/{run_id}/resume", responses=ACCEPTED)
    async def resume_run(run_id: str, body: MoveRun, options: Options, response: Response) -> RunView:
        """Continue a run that failed or reached a limit. One that is at rest is returned as it is."""
        run = await engine.resume(
            run_id, reason=body.reason, caller=options["caller"], background=options["background"]
        )
        return handler.answer(run, options, response)

    @routes.post("/runs/{run_id}/resolve", responses=ACCEPTED)
    async def resolve_run(run_id: str, body: Resolve, options: Options, response: Response) -> RunView:
        """Say, as an operator who has checked with the provider, whether a write with an unknown outcome was made."""
        run = await engine.resolve(
            run_id, reference=body.reference, operation=body.operation, reason=body.reason, **options
        )
        return handler.answer(run, options, response)

    @routes.post("/runs/{run_id}/answer", responses=ACCEPTED)
    async def answer_run(run_id: str, body: AnswerCaller, options: Options, response: Response) -> RunView:
        """Answer a run's caller as a person, or close a hand-off or an alert. It is for operators."""
        run = await engine.answer(run_id, body.text, close=body.close, reason=body.reason, **options)
        return handler.answer(run, options, response)

    @routes.post("/approvals/{approval_id}/decision", responses=ACCEPTED)
    async def decide_approval(approval_id: str, body: Decide, options: Options, response: Response) -> RunView:
        """Approve, amend or reject a request."""
        run = await engine.decide(approval_id, approve=body.approve, amend=body.amend, reason=body.reason, **options)
        return handler.answer(run, options, response)
