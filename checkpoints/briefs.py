"""Lists of one tenant's runs, for the pages. They read no snapshot, and each filter has an index."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, func, select, tuple_, union

from phasegate.checkpoints import index
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import AT_REST, journal, operations, runs, thread_of
from phasegate.core import events
from phasegate.core.jsontext import escaped
from phasegate.core.run import Status

MOST_COUNTED = 1_000
MAX_TITLE = 120
_EARLY = 500  # A run's first message is looked for among so many events.

Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Brief:
    """One line about a run."""

    thread: str
    id: str
    caller_id: str
    workflow: str
    status: str
    phase: str
    created_at: datetime
    updated_at: datetime
    flagged_at: datetime | None
    due_at: datetime | None
    title: str | None
    """The start of its first message."""


@dataclass(frozen=True, kw_only=True)
class Search:
    status: Status | None = None
    workflow: str | None = None
    phase: str | None = None
    caller_id: str | None = None
    key: str | None = None
    """A run's id, an operation's id or a provider's reference."""
    where: Sequence[tuple[str, str]] = ()
    parent: str | None = None
    is_flagged: bool = False
    without_children: bool = False
    before: str | None = None
    """The id of the previous page's last run."""


async def search(db: Database, tenant: str | None, wanted: Search, *, limit: int) -> list[Brief]:
    """The newest runs that match."""
    equal = {name: getattr(wanted, name) for name in ("status", "workflow", "phase", "caller_id")}
    equal["parent"] = wanted.parent and thread_of(tenant, wanted.parent)
    conditions = [runs.c[name] == value for name, value in equal.items() if value is not None]
    conditions += [index.matches(name, value) for name, value in wanted.where]
    if wanted.key is not None:
        conditions.append(_has_key(tenant, wanted.key))
    if wanted.is_flagged:
        conditions.append(runs.c.flagged_at.is_not(None))
    if wanted.without_children:
        conditions.append(runs.c.parent.is_(None))
    if wanted.before is not None:
        last = select(runs.c.created_at, runs.c.thread).filter_by(
            thread=thread_of(tenant, wanted.before), tenant=tenant
        )
        if not (found := await db.read(last)):
            return []
        time, thread = found[0].values()
        conditions += [runs.c.created_at <= time, tuple_(runs.c.created_at, runs.c.thread) < (time, thread)]
    return await listed(db, tenant, *conditions, limit=limit)


async def listed(
    db: Database, tenant: str | None, *conditions: Condition, latest: str = "created_at", limit: int
) -> list[Brief]:
    page = select(*(runs.c[each.name] for each in fields(Brief) if each.name != "title")).where(
        runs.c.tenant == tenant, *conditions
    )
    rows = page.order_by(runs.c[latest].desc(), runs.c.thread.desc()).limit(limit).subquery()
    first = select(journal.c.data).where(journal.c.thread == rows.c.thread, journal.c.seq <= _EARLY)
    first = first.where(journal.c.kind == events.Message.kind).order_by(journal.c.seq).limit(1)
    query = select(rows, first.scalar_subquery().label("title")).order_by(rows.c[latest].desc(), rows.c.thread.desc())
    return [Brief(**{**row, "title": _title(row["title"])}) for row in await db.read(query)]


async def count(db: Database, tenant: str | None, *conditions: Condition) -> int:
    """It stops counting at one more than MOST_COUNTED."""
    some = select(runs.c.thread).where(runs.c.tenant == tenant, *conditions).limit(MOST_COUNTED + 1).subquery()
    return int((await db.read(select(func.count().label("runs")).select_from(some)))[0]["runs"])


async def unfinished(db: Database, tenant: str | None, workflow: str | None = None) -> list[dict[str, Any]]:
    """How many unfinished `runs` there are for each `workflow`, `phase` and `status`."""
    place = (runs.c.workflow, runs.c.phase, runs.c.status)
    query = select(*place, func.count().label("runs")).where(runs.c.tenant == tenant).group_by(*place)
    query = query if workflow is None else query.where(runs.c.workflow == workflow)
    both = query.where(AT_REST).union_all(query.where(runs.c.status == Status.RUNNING.value))
    return sorted(map(dict, await db.read(both)), key=lambda each: (each["workflow"], each["phase"], each["status"]))


async def events_of(
    db: Database, threads: Collection[str], *kinds: type[events.Entry]
) -> dict[str, list[events.Entry]]:
    """Each run's events of these kinds, oldest first."""
    query = select(journal.c.thread, journal.c.kind, journal.c.data).order_by(journal.c.thread, journal.c.seq)
    query = query.where(journal.c.thread.in_(threads), journal.c.kind.in_([kind.kind for kind in kinds]))
    found: dict[str, list[events.Entry]] = {thread: [] for thread in threads}
    for row in await db.read(query) if threads else ():
        found[row["thread"]].append(events.KINDS[row["kind"]].of(json.loads(row["data"])))
    return found


async def last_stops(db: Database, threads: Collection[str]) -> dict[str, events.Stopped]:
    last = select(journal.c.data).where(journal.c.thread == runs.c.thread, journal.c.kind == events.Stopped.kind)
    data = last.order_by(journal.c.seq.desc()).limit(1).scalar_subquery().label("data")
    rows = await db.read(select(runs.c.thread, data).where(runs.c.thread.in_(threads))) if threads else ()
    return {row["thread"]: events.Stopped.of(json.loads(row["data"])) for row in rows if row["data"]}


def _has_key(tenant: str | None, key: str) -> Condition:
    own = runs.alias("own")
    threads = union(
        select(own.c.thread).where(own.c.thread == thread_of(tenant, key)),
        select(operations.c.thread).where(operations.c.id == escaped(key)),
        select(runs.c.thread).where(index.matches(index.REFERENCE, escaped(key))).correlate(None),
    )
    return runs.c.thread.in_(threads)


def _title(data: str | None) -> str | None:
    if data is None:
        return None
    message = events.Message.of(json.loads(data))
    text = " ".join(message.text.split()) or ", ".join(file.get("name") or "A file" for file in message.files or ())
    return text if len(text) <= MAX_TITLE else f"{text[: MAX_TITLE - 1]}…"
