"""The FastAPI application behind `phasegate serve`."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from phasegate.checkpoints import approvals
from phasegate.core.caller import MAX_ROLES, Caller
from phasegate.core.extras import has_extra
from phasegate.core.version import VERSION
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.http.pages import pages
from phasegate.hosts.http.router import router
from phasegate.hosts.input_schemas import signal_schemas
from phasegate.hosts.local_server import Tokens

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def demo_app(
    engine: Engine, tokens: Tokens, supervisor: Caller | None = None, *, opens_inputs: bool = False
) -> FastAPI:
    """The `supervisor` gets the role of every approval. Roles can be computed, so they are read from the database.

    With `opens_inputs`, the customer may set any field of the state and send any signal, to try a workflow out.
    """

    async def caller(bearer: Bearer) -> Caller:
        if bearer is None or (holder := tokens.holder(bearer.credentials)) is None:
            detail = "This link is not one of this server's. Open one that `phasegate serve` printed when it started."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if holder is not supervisor:
            return holder
        return replace(holder, roles=await approvals.roles(runtime_of(engine).db, holder.tenant, limit=MAX_ROLES))

    # FastAPI's documentation pages are turned off, because they load scripts from a CDN.
    app = FastAPI(title="phasegate", version=VERSION, docs_url=None, redoc_url=None)
    opened = engine.workflows if opens_inputs else {}
    inputs = {name: blueprint_of(flow).codec.model for name, flow in opened.items()}
    signals = {name: [*signal_schemas(flow)] for name, flow in opened.items()}
    app.include_router(router(engine, caller=caller, inputs=inputs, signals=signals, agui=has_extra("agui")))
    app.include_router(pages())
    app.add_route("/", lambda _: RedirectResponse("chat"), include_in_schema=False)
    return app
