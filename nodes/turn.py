"""A run in the hands of its lease's holder: what it knows, and what it has yet to commit."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from sqlalchemy import Executable

from phasegate.checkpoints import inputs, journal, notices
from phasegate.checkpoints.commit import Change
from phasegate.checkpoints.inputs import Input, Kind
from phasegate.checkpoints.lease import Lease
from phasegate.checkpoints.snapshot import Effort, Snapshot, Spent
from phasegate.core import telemetry
from phasegate.core.caller import Caller
from phasegate.core.run import INTERRUPTED, Event, Run, Status
from phasegate.core.text import MAX_MESSAGE, MAX_REASON, clip
from phasegate.nodes.run_state import RunState

if TYPE_CHECKING:
    from phasegate.nodes.blueprint import Blueprint
    from phasegate.nodes.model.client import Models

MAX_NOTES = 50
_SEEN_BY_MODEL = (*journal.SPOKEN, *journal.WORKING)

log = logging.getLogger("phasegate")


@dataclass(frozen=True)
class Services:
    """What the host's Engine lends to a turn."""

    deps: object
    models: "Models"
    notifies: bool
    on_event: Callable[[Event], Awaitable[None]]
    draining: Callable[[], bool]


class Turn:
    def __init__(
        self,
        blueprint: "Blueprint",
        lease: Lease,
        services: Services,
        history: list[Event],
        *,
        misfit: str | None = None,
        unattended: bool = False,
    ) -> None:
        self.blueprint, self.lease, self.services = blueprint, lease, services
        self.misfit = misfit  # why the run does not fit the workflow's code, if it does not
        self.unattended = unattended  # whether no caller is waiting for this turn's result
        self.caller = Caller(lease.row.caller_id, self.snapshot.roles, lease.row.tenant)
        self.state = RunState(blueprint.codec, self.snapshot, misfit)
        self.queue: list[Input] = []
        self.events: list[Event] = []
        self.writes: list[Executable] = []
        self.staged: Change | None = None
        self.notice: tuple[notices.Key, Run] | None = None
        self.entered_as = self.snapshot.status
        self._history = history
        self._taken: list[int] = []
        self._seen = self.snapshot.first_input - 1
        self._committed_midway = False
        # An interrupted turn goes on with its reply. After any other stop, the reply stands until there is a new one.
        self._reply_is_old = self.entered_as not in (Status.RUNNING, *INTERRUPTED)
        self._clock = monotonic()
        if self.entered_as is not Status.RUNNING:
            self._renew_limits()
        self.save()

    @property
    def snapshot(self) -> Snapshot:
        return self.lease.row.snapshot

    @property
    def seq(self) -> int:
        """The number of the latest event."""
        return self.lease.row.seq + len(self.events)

    @property
    def has_worked(self) -> bool:
        """Whether this step has done anything. One that only finds that it must go on waiting leaves no trace."""
        return bool(self.events) or self._committed_midway

    @property
    def seconds_left(self) -> float:
        return self.blueprint.limits.seconds - self.snapshot.spent.seconds - (monotonic() - self._clock)

    @property
    def transcript(self) -> list[Event]:
        """The latest conversation, with this visit's calls."""
        since = self.snapshot.visit.since
        events = [*self._history, *(event for event in self.events if event.kind in _SEEN_BY_MODEL)]
        return [event for event in events if event.kind in journal.SPOKEN or event.step > since]

    # What the step says

    def record(self, kind: str, /, **data: Any) -> None:
        data = {name: value for name, value in data.items() if value is not None}
        self.events.append(Event(self.seq + 1, self.snapshot.step + 1, self.lease.now, kind, data))

    def say(self, text: str) -> None:
        if text := clip(text.strip(), MAX_MESSAGE):
            self.drop_old_reply()
            self.snapshot.said.append(text)
            self.record("reply", text=text)

    def note(self, text: str) -> None:
        self.drop_old_reply()
        self._add_note(text)

    def _add_note(self, text: str) -> None:
        text = clip(text, MAX_REASON)
        if text not in self.snapshot.notes and len(self.snapshot.notes) < MAX_NOTES:
            self.snapshot.notes.append(text)
            self.record("note", text=text)

    def drop_old_reply(self) -> None:
        if self._reply_is_old:
            self.snapshot.said, self.snapshot.notes, self._reply_is_old = [], [], False

    # What has come from outside

    async def catch_up(self) -> None:
        """Read the inputs that the last commit showed to have arrived."""
        row = self.lease.row
        if row.inputs > self._seen:
            self.queue += await inputs.queued(self.lease.db, row.thread, first=self._seen + 1)
            self._seen = max([row.inputs, *(waiting.number for waiting in self.queue)])
            self.save()

    def waiting(self, kind: Kind) -> list[Input]:
        return [waiting for waiting in self.queue if waiting.kind == kind]

    def is_from_operator(self, waiting: Input) -> bool:
        return waiting.data["by"] != self.caller.id or "operator" in waiting.data

    def take(self, waiting: Input) -> None:
        """Move an input from the queue to the journal."""
        self.queue.remove(waiting)
        self._taken.append(waiting.number)
        self.record(waiting.kind, **waiting.data)

    def discard(self, waiting: Input, note: str | None = None) -> None:
        """Journal an input that nothing will ever act on, and say so beside the reply that stands."""
        self.take(waiting)
        self._add_note(note or f"A {waiting.kind} came too late to change anything.")

    def hear(self, *, news_at: int = 0) -> Input | None:
        """Take the oldest message, which starts a new turn. One sent before event `news_at` keeps the reply."""
        message = next(iter(self.waiting("message")), None)
        if message is not None:
            self._reply_is_old = message.after_seq >= news_at
            self.drop_old_reply()
            self._renew_limits()
            self.snapshot.heard += 1
            self.take(message)
        return message

    def _renew_limits(self) -> None:
        self.snapshot.spent, self.snapshot.effort, self._clock = Spent(), Effort(), monotonic()

    # Keeping and undoing

    def save(self, text: str | None = None) -> None:
        """Mark the point that `rewind` returns to."""
        lists = (self.queue[:], self.events[:], self.writes[:], self._taken[:])
        self._saved = (text or self.snapshot.dump(), self._reply_is_old, lists)

    def rewind(self) -> None:
        """Undo all since the last `save` or commit, except that the model's calls were made and are paid for."""
        text, self._reply_is_old, (queue, events, writes, taken) = self._saved
        paid = [event for event in self.events[len(events) :] if event.kind == "model"]
        usage = self.snapshot.usage
        self.lease.row.snapshot = Snapshot.load(text, self.lease.row.id)
        self.snapshot.usage = usage
        self.state = RunState(self.blueprint.codec, self.snapshot, self.misfit)
        self.queue, self.events, self.writes, self._taken = queue[:], events[:], writes[:], taken[:]
        for event in paid:
            self.events.append(replace(event, seq=self.seq + 1))

    # Committing

    def change(self, **how: Any) -> Change:
        snapshot, now = self.snapshot, monotonic()
        snapshot.spent.seconds, self._clock = round(snapshot.spent.seconds + now - self._clock, 3), now
        snapshot.first_input = min((waiting.number for waiting in self.queue), default=self._seen + 1)
        writes = [*self.writes, inputs.take(self.lease.row.thread, self._taken)] if self._taken else self.writes
        return Change(snapshot.visit.phase, snapshot.dump(), self.events, self._seen, writes, **how)

    async def commit(self, *, only_if_quiet: bool = False) -> bool:
        """Commit in the middle of a step. If an unseen input keeps the commit out, the turn is rewound."""
        self.state.settle()
        self.snapshot.status = Status.RUNNING
        if not await self._commit(self.change(only_if_quiet=only_if_quiet)):
            self.rewind()
            return False
        self._committed_midway = True
        return True

    @property
    def staged_step(self) -> int | None:
        return None if self.staged is None else self.snapshot.step

    async def commit_step(self, checkpoint: dict[str, str | None]) -> None:
        """Called by the checkpointer, once LangGraph has the step's checkpoint."""
        change, self.staged = self.staged, None
        assert change is not None
        change.checkpoint = checkpoint if self.has_worked else None
        await self._commit(change)
        self._committed_midway, self.entered_as = False, Status.RUNNING

    async def _commit(self, change: Change) -> bool:
        if not await self.lease.commit(change):
            return False
        self._history = self.transcript[-journal.WINDOW :]
        events, self.events, self.writes, self._taken = self.events, [], [], []
        self.save(change.snapshot)
        for event in events:
            await self.services.on_event(event)
            if event.kind == "stopped":
                self._report_stop(event.data["status"])
        return True

    def _report_stop(self, status: str) -> None:
        row = self.lease.row
        telemetry.measure("phasegate.stops", 1, {"gen_ai.workflow.name": row.workflow, "phasegate.status": status})
        log.info("Run %s stopped as %s in %s.", row.id, status, row.phase, extra={"run_id": row.id})
