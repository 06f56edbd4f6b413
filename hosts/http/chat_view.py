"""All that the chat page draws of one run. Like the router's other views, it holds only what a customer may see."""

from collections.abc import AsyncIterator
from typing import Any

from phasegate.checkpoints import inputs, runs
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.run import FINISHED, Event, Status
from phasegate.engine import access
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.http.response_bodies import Conversation, RunView, Said
from phasegate.hosts.progress_steps import steps


async def chat_view(engine: Engine, run_id: str, caller: Caller) -> dict[str, Any]:
    runtime = runtime_of(engine)
    if (row := await runs.find(runtime.db, access.thread(caller, run_id))) is None:
        raise access.no_such_run(run_id)
    access.require_reader(row, caller)
    run, flow = row.view(), runtime.workflows.get(row.workflow)
    # The queue is read first, so a message that the run takes meanwhile is in both. Its time of arrival tells.
    async with runtime.db.connect() as connection:
        queued = [each for each in await inputs.unread(runtime.db, connection, row) if isinstance(each, events.Message)]
    taken: set[object] = set()

    async def journal() -> AsyncIterator[Event]:
        async for event in engine.events(run_id, caller=caller):
            taken.add(event.data.get("at") if event.kind == events.Message.kind else None)
            yield event

    conversation = await Conversation.of(journal(), run.operations)
    is_for_good = (
        flow is None or blueprint_of(flow).is_closed(run.phase) or run.parent or row.snapshot.closed is not None
    )
    is_over = run.status is Status.CANCELLED or (run.status in FINISHED and is_for_good and not run.staff)
    return {
        "run": RunView.of(run),
        "conversation": conversation,
        "queued": [
            Said.model_validate({"role": "user", "text": each.text, "at": each.at, "files": each.files or []})
            for each in queued
            if each.at and each.at not in taken
        ],
        "steps": [] if flow is None else steps(flow, run, caller),
        "takes_messages": caller.id == run.caller_id and not is_over and not row.snapshot.erased,
        "awaits_staff": run.status is Status.HANDED_OFF and run.flagged_at is not None and not run.staff,
    }
