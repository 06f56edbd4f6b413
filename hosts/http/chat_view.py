"""All that the chat page draws of one run. Like the router's other views, it holds only what a customer may see."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import Any

from phasegate.checkpoints import inputs, runs
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.run import FINISHED, Event, Operation, Status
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
    taken, stops = set[object](), set[int]()

    async def journal() -> AsyncIterator[Event]:
        async for event in engine.events(run_id, caller=caller):
            taken.add(event.data.get("at") if event.kind == events.Message.kind else None)
            stops.update([event.seq] * (event.kind == events.Stopped.kind))
            yield event

    conversation = await Conversation.of(journal(), run.operations)
    conversation.messages = _without_repeats(conversation.messages, stops, run.operations)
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


def _without_repeats(messages: Sequence[Said], stops: Collection[int], operations: Sequence[Operation]) -> list[Said]:
    """Each reply must make sense alone, so a run repeats itself. A page that shows them all need not.

    A question that is put again is kept, unless it is the last thing said, since a yes must have its question above it.
    """
    references = [each.reference for each in operations if each.reference]
    shown, paragraphs, since_asked = list[Said](), set[str](), list[str]()
    for message in messages:
        if message.role == "user":
            since_asked = []
        elif not message.from_staff:
            if message.text in (since_asked if message.id in stops else since_asked[-1:]):
                continue
            # A write that is reported twice reads as if it had been made twice.
            parts = message.text.split("\n\n")
            news = [part for part in parts if not (part in paragraphs and any(each in part for each in references))]
            paragraphs.update(parts)
            since_asked.append(message.text)
            message = message.model_copy(update={"text": "\n\n".join(news or parts)})
        else:
            since_asked.append("")
        shown.append(message)
    return shown
