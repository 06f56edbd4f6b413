"""Builds the FastAPI router that a user includes in their own application."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.text import listed
from phasegate.engine.engine import Engine
from phasegate.hosts.http import input_routes, read_routes
from phasegate.hosts.http.problems import DOCUMENTED, AsciiJson, ProblemRoute


def router(
    engine: Engine,
    *,
    caller: Callable[..., Any],
    inputs: Mapping[str, type[BaseModel]] | None = None,
    signals: Mapping[str, Collection[str]] | None = None,
    background: bool = False,
) -> APIRouter:
    """Routes for starting, moving and reading the Engine's runs. The host opens and closes the Engine.

    `caller` is the FastAPI dependency that authenticates a request and gives its Caller. For each workflow's name,
    `inputs` has a model of the state's fields that a caller may start it with, and `signals` the signals that a caller
    may send their own run; by default there are none. With `background`, workers advance the runs.
    """
    inputs, signals = inputs or {}, signals or {}
    if unknown := {*inputs, *signals} - engine.workflows.keys():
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
    input_routes.add_routes(routes, input_routes.InputHandler(engine, inputs, signals, background), identify)
    read_routes.add_routes(routes, engine, identify)
    return routes
