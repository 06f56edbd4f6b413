"""Builds the FastAPI router that a user includes in their own application."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.extras import require_extra
from phasegate.core.text import listed
from phasegate.engine.engine import Engine, runtime_of
from phasegate.hosts.http import input_routes, operator_routes, read_routes
from phasegate.hosts.http.page_routes import page_routes
from phasegate.hosts.http.problems import DOCUMENTED, AsciiJson, ProblemRoute


def router(
    engine: Engine,
    *,
    caller: Callable[..., Any],
    inputs: Mapping[str, type[BaseModel]] | None = None,
    signals: Mapping[str, Collection[str]] | None = None,
    background: bool = False,
    agui: bool = False,
) -> APIRouter:
    """Build a FastAPI router whose routes start, continue and read the Engine's runs.

    Args:
        engine: The Engine, which you open and close. A caller can start any of its workflows that is not
            `child_only`.
        caller: A FastAPI dependency that authenticates a request and returns its Caller, or else raises.
        inputs: For each workflow's name, a Pydantic model of the state's fields that a caller may set when they
            start a run. By default they may set none.
        signals: For each workflow's name, the signals that a caller may send to their own run. By default they may
            send none. An operator may send any.
        background: Store each input, answer 202 at once, and leave the work to workers.
        agui: Add `POST /agui/{workflow}`, for front ends that speak the AG-UI protocol. It needs the extra `agui`.

    Raises:
        InvalidInput: If `inputs` or `signals` names a workflow that the Engine lacks, or if a value in `signals` is
            a string instead of a list, or if `agui` is set and its extra is not installed.
    """
    inputs, signals = inputs or {}, signals or {}
    if unknown := ({*inputs} - engine.workflows.keys()) | ({*signals} - runtime_of(engine).workflows.keys()):
        raise InvalidInput(f"The Engine has no workflow {listed(sorted(unknown))}. It has {listed(engine.workflows)}.")
    if any(isinstance(names, str) for names in signals.values()):
        raise InvalidInput("`signals` needs a list of names for each workflow, such as {'claims': ['papers']}.")

    async def identify(found: Annotated[Any, Depends(caller)]) -> Caller:
        if not isinstance(found, Caller):
            raise TypeError(f"The `caller` dependency gave a {type(found).__name__}. It must give a Caller, or raise.")
        return found

    routes = APIRouter(
        route_class=ProblemRoute,
        default_response_class=AsciiJson,
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )
    handler = input_routes.InputHandler(engine, inputs, signals, background)
    input_routes.add_routes(routes, handler, identify)
    read_routes.add_routes(routes, engine, identify)
    operator_routes.add_routes(routes, engine, identify)
    routes.include_router(page_routes(engine, identify))
    if agui:
        require_extra("agui", "The AG-UI endpoint")
        from phasegate.hosts.http.agui.route import add_route

        add_route(routes, handler, identify)
    return routes
