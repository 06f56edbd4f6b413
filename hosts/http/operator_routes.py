"""The routes with which operators pause writes, read caps and reconcile. The Engine refuses anyone else."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from phasegate.checkpoints.pauses import Pause
from phasegate.core.caller import Caller
from phasegate.core.caps import CapUse
from phasegate.engine.engine import Engine
from phasegate.engine.reconcile import RECENT, Reconciled
from phasegate.hosts.http.read_routes import Limit
from phasegate.hosts.http.request_bodies import PauseWrites, Reconcile


def add_routes(routes: APIRouter, engine: Engine, identify: Callable[..., Awaitable[Caller]]) -> None:
    Who = Annotated[Caller, Depends(identify)]  # noqa: N806

    @routes.post("/pause")
    async def pause_writes(body: PauseWrites, caller: Who) -> Pause:
        """Hold a workflow's writes. Once this has answered, none leaves."""
        return await engine.pause(body.workflow, caller=caller, reason=body.reason, effect=body.effect)

    @routes.post("/unpause")
    async def unpause_writes(body: PauseWrites, caller: Who) -> list[Pause]:
        """End a workflow's pauses, and list those that still hold it."""
        return await engine.unpause(body.workflow, caller=caller, reason=body.reason, effect=body.effect)

    @routes.get("/pauses")
    async def list_pauses(
        caller: Who,
        workflow: str | None = None,
        ended: Annotated[bool, Query(description="Also list those that have ended.")] = False,
        limit: Limit = 100,
    ) -> list[Pause]:
        """The pauses in force, newest first."""
        return await engine.pauses(caller=caller, workflow=workflow, ended=ended, limit=limit)

    @routes.get("/caps")
    async def list_caps(
        caller: Who,
        scope: Annotated[str | None, Query(description="A caller's id, or a value of a cap's `per`.")] = None,
        limit: Limit = 20,
    ) -> list[CapUse]:
        """How much of each cap is used, the fullest first."""
        return await engine.caps(caller=caller, scope=scope, limit=limit)

    @routes.post("/reconcile")
    async def reconcile(body: Reconcile, caller: Who) -> Reconciled:
        """Compare recent writes with the providers' records, and correct the runs that disagree."""
        return await engine.reconcile(
            caller=caller,
            since=body.since or RECENT,
            workflow=body.workflow,
            operation=body.operation,
            dry_run=body.dry_run,
        )
