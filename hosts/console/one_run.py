"""All about one run, and its journal a page at a time."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.exc import NoResultFound

from phasegate.checkpoints import briefs, journal, runs
from phasegate.checkpoints.runs import Row
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.errors import Incompatible
from phasegate.core.run import Event, Run
from phasegate.engine import access
from phasegate.engine.engine import runtime_of
from phasegate.hosts.console.actions import actions
from phasegate.hosts.inbox.requests import Inbox
from phasegate.hosts.payloads.reader import PayloadReader

EVENTS = 500
MOST_GUARDS = 20
MOST_CHILDREN = 25

Json = dict[str, Any]


async def details(inbox: Inbox, caller: Caller, run_id: str) -> Json:
    db, row = runtime_of(inbox.engine).db, await _row(inbox, caller, run_id)
    run = row.listed()
    children = await briefs.search(db, caller.tenant, briefs.Search(parent=run.id), limit=MOST_CHILDREN + 1)
    found: Json = {
        "run": _dumped(run),
        "children": children[:MOST_CHILDREN],
        "actions": [],
        "approvals": [],
        "guards": [],
    }
    found["has_more_children"] = len(children) > MOST_CHILDREN
    try:
        requests = row.snapshot.requests[-MOST_GUARDS:]
    except Incompatible:  # Its `error` says so.
        return found
    reader = PayloadReader(inbox.engine, row)
    return found | {
        "actions": actions(row, run, reader.blueprint),
        "approvals": [await inbox.line(each.approval, caller.tenant) for each in requests],
        "guards": await _guards(inbox, reader),
    }


async def timeline(inbox: Inbox, caller: Caller, run_id: str, after: int) -> Json:
    row = await _row(inbox, caller, run_id, whole=False)
    page = await journal.read(runtime_of(inbox.engine).db, row.thread, after=after, limit=EVENTS)
    for event in page:
        event.data.pop("opaque", None)  # Only its provider can read it.
    return {"events": page, "more": bool(page) and page[-1].seq < row.seq}


async def _row(inbox: Inbox, caller: Caller, run_id: str, *, whole: bool = True) -> Row:
    if (row := await runs.find(runtime_of(inbox.engine).db, access.thread(caller, run_id), whole=whole)) is None:
        raise access.no_such_run(run_id)
    return row


def _dumped(run: Run) -> Json:
    """A batch may have thousands of operations, and its items are in the state already."""
    return run.model_dump(exclude={"approval": True, "children": True, "operations": {"__all__": {"payload"}}})


async def _guards(inbox: Inbox, reader: PayloadReader) -> list[Json]:
    """The latest passes, each with the payload that was passed and with who decided."""
    db, row, passes = runtime_of(inbox.engine).db, reader.row, list[tuple[Event, events.Passed, Json]]()
    said, decided = "", dict[str, list[str]]()
    for event in await journal.of_kinds(db, row.thread, (events.Passed, events.Message, events.Decision)):
        match entry := events.typed(event):
            case events.Message():
                said = entry.text
            case events.Decision(approval=approval):
                ayes = [vote["by"] for vote in approval.get("votes", ()) if vote["approve"]]
                decided[approval["phase"]] = ayes or [approval["decided_by"]]
            case events.Passed():
                phase = reader.blueprint.phases.get(entry.guard) if reader.blueprint else None
                who: Json = {"by": decided.get(entry.guard, [])} if entry.needed else {"by": []}
                if entry.needed and phase and (consent := phase.describe().facts.consent) and consent.is_from_caller:
                    who = {"by": [row.caller_id], "said": said[:300]}
                passes.append((event, entry, who))
    return [
        {"guard": entry.guard, "needed": entry.needed, "at": event.at, **who}
        | await _passed(inbox, reader, event, entry)
        for event, entry, who in passes[-MOST_GUARDS:]
    ]


async def _passed(inbox: Inbox, reader: PayloadReader, event: Event, entry: events.Passed) -> Json:
    """The journal has only a hash of the payload. The step's checkpoint has the payload itself."""
    db = runtime_of(inbox.engine).db
    try:
        async with db.connect() as connection:
            state = await journal.state_after(db, connection, reader.row.thread, event.step)
    except NoResultFound:  # The run has just been erased or pruned.
        return {}
    words = await reader.read(entry.field, state.get(entry.field), entry.guard)
    return {"payload": asdict(words) | {"currencies": {}}}
