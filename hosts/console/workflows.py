"""A workflow as a whole: where its runs are now, and how they have gone."""

import asyncio
from collections import defaultdict
from datetime import timedelta
from typing import Any

from phasegate.checkpoints import briefs, trends
from phasegate.core.run import Status
from phasegate.engine import setup
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.reconcile_flow import RECONCILING
from phasegate.engine.workflow import blueprint_of
from phasegate.review import dot
from phasegate.review.design import describe
from phasegate.review.picture import Overlay, picture

_TROUBLE = (Status.ERROR, Status.OUTCOME_UNKNOWN)


def catalogue(engine: Engine) -> list[dict[str, Any]]:
    """Each workflow's name and version, and the effects that can be paused one by one."""
    blueprints = [blueprint_of(flow) for flow in runtime_of(engine).workflows.values()]
    return [
        {
            "name": each.name,
            "version": each.version,
            "effects": [name for name, phase in each.phases.items() if phase.traits.provider],
            "writes": bool(each.writes) or any(phase.traits.starts for phase in each.phases.values()),
            "is_built_in": each.name.startswith(RECONCILING),
        }
        for each in blueprints
    ]


async def diagram(engine: Engine, tenant: str | None, workflow: str) -> str:
    """The workflow as SVG, with the number of unfinished runs on each phase."""
    flow, by_phase = setup.find(runtime_of(engine).workflows, workflow), defaultdict[str, dict[str, int]](dict)
    for each in await briefs.unfinished(runtime_of(engine).db, tenant, flow.name):
        by_phase[each["phase"]][each["status"]] = each["runs"]
    overlay = Overlay(fades=False)
    for phase, counts in by_phase.items():
        overlay.phases[phase] = "danger" if any(status in _TROUBLE for status in counts) else "current"
        overlay.remarks[phase] = [f"{runs:,} {status.replace('_', ' ')}" for status, runs in counts.items()]
    return await asyncio.to_thread(lambda: dot.to_svg(picture(describe(blueprint_of(flow)), overlay)))


async def plots(engine: Engine, tenant: str | None, workflow: str, days: int, utc_offset: timedelta) -> trends.Trends:
    """One day is plotted by the hour, and more by the day. Those begin at midnight where the operator is."""
    db, name = runtime_of(engine).db, setup.find(runtime_of(engine).workflows, workflow).name
    now = await db.clock()
    last = (now + utc_offset).replace(minute=0, second=0, microsecond=0)
    last, length, periods = (last, timedelta(hours=1), 24) if days == 1 else (last.replace(hour=0), timedelta(1), days)
    starts = [last - utc_offset - length * ago for ago in reversed(range(periods))]
    return await trends.trends(db, tenant, name, starts, now)
