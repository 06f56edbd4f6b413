"""The GET routes, which read runs, their events and open approvals."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from phasegate.checkpoints.retention import require_operator
from phasegate.core.caller import Caller
from phasegate.core.errors import NotAllowed, PhasegateError
from phasegate.core.files import MEDIA_TYPES, File
from phasegate.core.jsontext import dumps
from phasegate.core.run import Approval, Run, Status
from phasegate.engine import setup
from phasegate.engine.engine import MAX_PAGE, Engine, runtime_of
from phasegate.hosts import filters
from phasegate.hosts.http.event_stream import MID_REPLY, follow
from phasegate.hosts.http.response_bodies import Conversation, RunView
from phasegate.hosts.progress_steps import Step, steps

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
SVG = "image/svg+xml"


def add_routes(routes: APIRouter, engine: Engine, identify: Callable[..., Awaitable[Caller]]) -> None:
    Who = Annotated[Caller, Depends(identify)]  # noqa: N806

    async def find_run(run_id: str, caller: Who) -> Run:
        return await engine.get(run_id, caller=caller)

    Found = Annotated[Run, Depends(find_run)]  # noqa: N806

    @routes.get("/workflows")
    async def list_workflows(_: Who) -> list[str]:
        """The names of the workflows that can be started."""
        return list(setup.offered(engine.workflows))

    @routes.get("/runs")
    async def list_runs(
        caller: Who,
        status: Annotated[list[Status], Query(default_factory=list)],
        where: Annotated[list[str], Query(default_factory=list, description="`name=value`, for operators only.")],
        workflow: str | None = None,
        parent: Annotated[str | None, Query(description="Only the children of the run with this id.")] = None,
        flagged: Annotated[bool, Query(description="Only those that need a person, for operators only.")] = False,
        before: Annotated[str | None, Query(description="The id of the previous page's last run.")] = None,
        limit: Limit = 50,
    ) -> list[RunView]:
        """The caller's runs, newest first."""
        last = None if before is None else await engine.get(before, caller=caller)
        wanted: dict[str, Any] = {
            "status": status,
            "workflow": workflow,
            "where": _where(where, caller),
            "parent": parent,
            "flagged": _flagged(flagged, caller),
        }
        runs = await engine.list(caller=caller, before=last, limit=limit, **wanted)
        return [RunView.of(run) for run in runs]

    @routes.get("/runs/{run_id}")
    async def get_run(run: Found) -> RunView:
        return RunView.of(run)

    @routes.get("/runs/{run_id}/steps")
    async def get_steps(run: Found, caller: Who) -> list[Step]:
        """The workflow's labelled steps in order, and which of them the run can go back to."""
        return steps(setup.find(runtime_of(engine).workflows, run.workflow), run, caller)

    @routes.get("/runs/{run_id}/conversation")
    async def get_conversation(run: Found, caller: Who) -> Conversation:
        """The messages and replies, oldest first."""
        return await Conversation.of(engine.events(run.id, caller=caller), run.operations)

    @routes.get("/runs/{run_id}/events", response_class=EventSourceResponse)
    async def follow_run(
        request: Request, run: Found, caller: Who, after: Annotated[int, Header(alias="Last-Event-ID", ge=0)] = 0
    ) -> AsyncIterator[ServerSentEvent]:
        """The events `progress`, `delta`, `discard`, `reply` and `stopped`, until the run stops."""
        is_mid_reply = request.headers.get("Last-Event-ID", "").startswith(MID_REPLY)
        # The status line has already been sent. After an error, the client reconnects and gets the error then.
        with suppress(PhasegateError):
            async for shown in follow(engine, run, caller, after, is_mid_reply=is_mid_reply):
                yield ServerSentEvent(id=shown.id, event=shown.name, raw_data=dumps(shown.data))

    @routes.get(
        "/runs/{run_id}/files/{file_id}",
        response_class=Response,
        responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES}}},
    )
    async def get_file(run_id: str, file_id: str, caller: Who) -> Response:
        """A file that came with one of the run's messages."""
        return _download(await engine.file(run_id, file_id, caller=caller))

    @routes.get("/runs/{run_id}/diagram", response_class=Response, responses={200: {"content": {SVG: {}}}})
    async def get_diagram(run: Found, caller: Who) -> Response:
        """The workflow with the run's path marked, for its approvers and operators."""
        return await _diagram(engine, run, caller)

    @routes.get("/approvals")
    async def list_approvals(
        caller: Who,
        limit: Limit = 100,
        after: Annotated[str | None, Query(description="The id of the previous page's last approval.")] = None,
    ) -> list[Approval]:
        """The open requests that the caller's roles can decide, oldest first."""
        return await engine.approvals(caller=caller, limit=limit, after=after)


def _where(given: list[str], caller: Caller) -> dict[str, str]:
    if given and not caller.is_operator:  # A customer could otherwise guess at the state, one value at a time.
        raise NotAllowed("Only an operator may search runs by their index. Leave `where` out.")
    return filters.where(given)


def _flagged(is_wanted: bool, caller: Caller) -> bool:
    if is_wanted:
        require_operator(caller, "list the runs that need a person")
    return is_wanted


def _download(file: File) -> Response:
    """A caller chose the content and the name, so a browser must save the file and never run it as our own page."""
    name = re.sub(r"[/\\]", "_", file.name or "attachment")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return Response(file.data, media_type=file.media_type, headers=headers)


async def _diagram(engine: Engine, run: Run, caller: Caller) -> Response:
    if caller.id == run.caller_id and not caller.is_operator:
        raise NotAllowed("Only a run's approvers and operators may see its diagram.")
    flow = setup.find(runtime_of(engine).workflows, run.workflow)
    events = [event async for event in engine.events(run.id, caller=caller)]
    return svg_response(await asyncio.to_thread(flow.draw, "svg", run=events))


def svg_response(picture: str) -> Response:
    return Response(picture, media_type=SVG, headers={"Content-Security-Policy": "sandbox; default-src 'none'"})
