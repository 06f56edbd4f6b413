"""The routes that only our own pages call. They change with the pages, so the schema leaves them out."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from phasegate.checkpoints import briefs
from phasegate.checkpoints.retention import require_operator
from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import jsonable
from phasegate.core.run import Status
from phasegate.core.text import is_sendable, require_name
from phasegate.engine import setup
from phasegate.engine.engine import Engine, runtime_of
from phasegate.hosts import filters
from phasegate.hosts.console import one_run, workflows
from phasegate.hosts.console.attention import attention
from phasegate.hosts.http.chat_view import chat_view
from phasegate.hosts.http.problems import AsciiJson, ProblemRoute
from phasegate.hosts.http.read_routes import svg_response
from phasegate.hosts.http.request_bodies import Body
from phasegate.hosts.inbox.requests import Inbox
from phasegate.hosts.payloads.wording import for_browsers

PAGE = 25
MAX_KEY = 500

Identify = Callable[..., Awaitable[Caller]]


class Preview(Body):
    amend: Any


def page_routes(engine: Engine, identify: Identify) -> APIRouter:
    routes, inbox = APIRouter(route_class=ProblemRoute, include_in_schema=False), Inbox(engine)
    _add_chat(routes, engine, identify)
    _add_inbox(routes, inbox, identify)

    async def operator(caller: Annotated[Caller, Depends(identify)]) -> Caller:
        require_operator(caller, "use the console")
        return caller

    _add_console_runs(routes, inbox, operator)
    _add_console_workflows(routes, engine, operator)
    return routes


def _add_chat(routes: APIRouter, engine: Engine, identify: Identify) -> None:
    Who = Annotated[Caller, Depends(identify)]  # noqa: N806

    @routes.get("/chat/runs")
    async def own_runs(caller: Who, after: str | None = None) -> Response:
        wanted = briefs.Search(caller_id=caller.id, without_children=True, **_names(before=after))
        found = await briefs.search(runtime_of(engine).db, caller.tenant, wanted, limit=PAGE + 1)
        shown = ("id", "workflow", "status", "title", "created_at")
        return _page([{name: getattr(each, name) for name in shown} for each in found])

    @routes.get("/chat/runs/{run_id}")
    async def own_run(run_id: str, caller: Who) -> Response:
        return _json(await chat_view(engine, run_id, caller))


def _add_inbox(routes: APIRouter, inbox: Inbox, identify: Identify) -> None:
    Who = Annotated[Caller, Depends(identify)]  # noqa: N806

    @routes.get("/inbox/waiting")
    async def waiting(caller: Who, after: str | None = None) -> Response:
        return _json(await inbox.waiting(caller, after))

    @routes.get("/inbox/history")
    async def history(caller: Who, about: str | None = None, after: str | None = None) -> Response:
        return _json(await inbox.history(caller, about, after))

    @routes.get("/inbox/requests/{approval_id}")
    async def standing(approval_id: str, caller: Who) -> Response:
        return _json(await inbox.standing(caller, approval_id))

    @routes.get("/inbox/requests/{approval_id}/content")
    async def content(approval_id: str, caller: Who) -> Response:
        return _json(await inbox.content(caller, approval_id))

    @routes.post("/inbox/requests/{approval_id}/preview")
    async def preview(approval_id: str, body: Preview, caller: Who) -> Response:
        return _json(await inbox.preview(caller, approval_id, body.amend))


def _add_console_runs(routes: APIRouter, inbox: Inbox, operator: Identify) -> None:
    Who = Annotated[Caller, Depends(operator)]  # noqa: N806

    @routes.get("/console/attention")
    async def needs_a_person(caller: Who) -> Response:
        return _json(await attention(inbox, caller.tenant))

    @routes.get("/console/runs")
    async def find_runs(
        caller: Who,
        where: Annotated[list[str], Query(default_factory=list)],
        status: Status | None = None,
        workflow: str | None = None,
        phase: str | None = None,
        caller_id: Annotated[str | None, Query(alias="caller")] = None,
        key: str | None = None,
        parent: str | None = None,
        flagged: bool = False,
        after: str | None = None,
    ) -> Response:
        if key is not None and not (len(key) <= MAX_KEY and is_sendable(key)):
            raise InvalidInput(f"An id or a reference is text of at most {MAX_KEY} characters. Check it.")
        names = _names(workflow=workflow, phase=phase, caller_id=caller_id, parent=parent, before=after)
        indexed = setup.where(filters.where(where))
        wanted = briefs.Search(status=status, key=key, where=indexed, is_flagged=flagged, **names)
        return _page(await briefs.search(runtime_of(inbox.engine).db, caller.tenant, wanted, limit=PAGE + 1))

    @routes.get("/console/runs/{run_id}")
    async def run_details(run_id: str, caller: Who) -> Response:
        return _json(await one_run.details(inbox, caller, run_id))

    @routes.get("/console/runs/{run_id}/timeline")
    async def run_timeline(run_id: str, caller: Who, after: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> Response:
        return _json(await one_run.timeline(inbox, caller, run_id, after))


def _add_console_workflows(routes: APIRouter, engine: Engine, operator: Identify) -> None:
    Who = Annotated[Caller, Depends(operator)]  # noqa: N806

    @routes.get("/console/about")
    async def about(caller: Who) -> Response:
        return _json({"operator": caller.id, "tenant": caller.tenant, "workflows": workflows.catalogue(engine)})

    @routes.get("/console/counts")
    async def counts(caller: Who, workflow: str | None = None) -> Response:
        return _json(await briefs.unfinished(runtime_of(engine).db, caller.tenant, **_names(workflow=workflow)))

    @routes.get("/console/diagram")
    async def diagram(caller: Who, workflow: str) -> Response:
        return svg_response(await workflows.diagram(engine, caller.tenant, workflow))

    @routes.get("/console/plots")
    async def plots(
        caller: Who,
        workflow: str,
        days: Annotated[int, Query(ge=1, le=31)] = 7,
        utc_offset: Annotated[int, Query(ge=-1_440, le=1_440, description="In minutes.")] = 0,
    ) -> Response:
        return _json(await workflows.plots(engine, caller.tenant, workflow, days, timedelta(minutes=utc_offset)))


def _names(**given: str | None) -> dict[str, Any]:
    for value in given.values():
        if value is not None:
            require_name("A filter", value)
    return given


def _page(found: list[Any]) -> Response:
    return _json({"items": found[:PAGE], "more": len(found) > PAGE})


def _json(data: object) -> Response:
    return AsciiJson(for_browsers(jsonable(data)))
