"""What needs a person now."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from phasegate.checkpoints import approval_lists, briefs
from phasegate.checkpoints.briefs import Brief, Condition
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import runs
from phasegate.core import events
from phasegate.core.run import Status
from phasegate.engine.engine import runtime_of
from phasegate.engine.reconcile_flow import RECONCILING
from phasegate.hosts.inbox.requests import Inbox

SHOWN = 10
MOST_FLAGGED = 200
"""Only their journals say why runs are flagged, so this many are sorted into groups."""
OLD = timedelta(hours=1)
OVERDUE_SECONDS = 300

Json = dict[str, Any]


async def attention(inbox: Inbox, tenant: str | None) -> Json:
    """Each group has a `count`, and the first few `items`."""
    db, has_failed = runtime_of(inbox.engine).db, runs.c.status == Status.ERROR.value
    stopped: dict[str, Sequence[Condition]] = {
        "unknown": [runs.c.status == Status.OUTCOME_UNKNOWN.value],
        "failed": [has_failed, runs.c.due_at.is_(None)],
        "limited": [runs.c.status == Status.LIMIT_REACHED.value],
        "retrying": [has_failed, runs.c.due_at.is_not(None)],
    }
    groups = {name: await _stopped(db, tenant, conditions) for name, conditions in stopped.items()}
    groups["overdue"] = await _stopped(db, tenant, [runs.c.due_at < db.now(-OVERDUE_SECONDS)], latest="due_at")
    count, oldest = await approval_lists.pressing(db, tenant, OLD, limit=SHOWN)
    groups["approvals"] = {"count": count, "items": [await inbox.line(each, tenant) for each in oldest]}
    return groups | await _flagged(db, tenant)


async def _stopped(
    db: Database, tenant: str | None, conditions: Sequence[Condition], latest: str = "created_at"
) -> Json:
    found = await briefs.listed(db, tenant, *conditions, latest=latest, limit=SHOWN)
    stops = await briefs.last_stops(db, [each.thread for each in found])
    why = {thread: stop.error or stop.reply for thread, stop in stops.items()}
    count = len(found) if len(found) < SHOWN else await briefs.count(db, tenant, *conditions)
    return {"count": count, "items": [asdict(each) | {"why": why.get(each.thread)} for each in found]}


async def _flagged(db: Database, tenant: str | None) -> Json:
    is_flagged = runs.c.flagged_at.is_not(None)
    found = await briefs.listed(db, tenant, is_flagged, latest="flagged_at", limit=MOST_FLAGGED)
    kinds = (events.Alert, events.Capped, events.Correction, events.StaffAnswer)
    journals = await briefs.events_of(db, [each.thread for each in found], *kinds)
    groups: dict[str, list[Json]] = {"handed_off": [], "capped": [], "differences": []}
    for brief in found:
        group, why = _reason(brief, journals[brief.thread])
        groups[group].append(asdict(brief) | {"why": why})
    total = len(found) if len(found) < MOST_FLAGGED else await briefs.count(db, tenant, is_flagged)
    older = {"count": total - len(found), "is_at_least": total > briefs.MOST_COUNTED, "items": []}
    return {name: {"count": len(items), "items": items[:SHOWN]} for name, items in groups.items()} | {"older": older}


def _reason(brief: Brief, entries: Sequence[events.Entry]) -> tuple[str, str | None]:
    """The group and the latest news, from what has happened since anyone last closed the run."""
    if brief.workflow.startswith(RECONCILING):
        return "differences", "Reconciling on a schedule found differences. The run's output lists them."
    group, why = "handed_off", None
    for entry in entries:
        match entry:
            case events.StaffAnswer(close=True):
                group, why = "handed_off", None
            case events.StaffAnswer():
                why = f"{entry.by} has answered."
            case events.Alert():
                why = entry.text
            case events.Correction():
                group = "differences"
            case events.Capped() if group != "differences":
                group = "capped"
    return group, why
