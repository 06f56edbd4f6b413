"""The unit of work, which collects a step's changes and commits them together."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from phasegate.checkpoints import allowances, caps, files, inputs, journal, notices, operations, pieces
from phasegate.checkpoints.commit import Change, KeptOut, Statement
from phasegate.checkpoints.inputs import Input
from phasegate.checkpoints.lease import Lease
from phasegate.checkpoints.snapshot import ModelAttempts, Snapshot, Summary, TurnUsage
from phasegate.checkpoints.work.codec import StateCodec
from phasegate.checkpoints.work.state import RunState
from phasegate.core import events
from phasegate.core.files import File
from phasegate.core.run import FINISHED, INTERRUPTED, Event, Source, Status, Usage
from phasegate.core.text import MAX_MESSAGE, MAX_REASON, clip

E = TypeVar("E", bound=events.Entry)
Listener = Callable[[Event], Awaitable[None]]

Pending = Statement | operations.Changed | caps.Demand | caps.Settled

MAX_NOTES = 50
MAX_SOURCES = 50
MOST_OPERATIONS_IN_FORMAT_1 = 20


class UnitOfWork:
    """A run while this process holds its lease, with the changes that are not committed yet.

    Phases read `snapshot`, and change the run through the methods here and in `Guards` and `Operations`. One commit
    writes all those changes, or none of them if the lease has been lost.

    Args:
        history: The latest conversation, as the journal has it.
        on_event: Is told of each event once it is committed.
        misfit: Why the run does not fit the workflow's code, if it does not.
    """

    def __init__(
        self, lease: Lease, codec: StateCodec, history: list[Event], on_event: Listener, misfit: str | None
    ) -> None:
        self.lease, self.row, self.codec, self.misfit = lease, lease.row, codec, misfit
        self.state = RunState(codec, self.snapshot, misfit)
        self.events: list[Event] = []
        self.entered_as = self.snapshot.status
        """The status that the run had before this step."""
        self._history, self._on_event = history, on_event
        self._queue: list[Input[Any]] = []
        self._statements: list[Pending] = []
        self._staged: Change | None = None
        self._taken: list[int] = []
        self._seen = self.snapshot.first_input - 1
        self._committed_midway = False
        self._outline: object = None
        self._usage = self.snapshot.usage
        self.needs_format_2 = False
        self._state_before = self.snapshot.state
        self.checkpoint_before: int | None = None
        """The step of the checkpoint before the staged one. None if the staged step needs no checkpoint."""
        self.flagged_at = self.row.flagged_at
        # An interrupted turn goes on with its reply. After any other stop, the reply stands until there is a new one.
        self._reply_is_old = self.entered_as not in (Status.RUNNING, *INTERRUPTED)
        self._clock = monotonic()
        if self.entered_as is not Status.RUNNING:
            self._renew_limits()
        self.save()

    @property
    def snapshot(self) -> Snapshot:
        return self.row.snapshot

    @property
    def seq(self) -> int:
        """The number of the latest event."""
        return self.row.seq + len(self.events)

    @property
    def has_worked(self) -> bool:
        """Whether this step has done anything. One that only finds that it must go on waiting leaves no trace."""
        return bool(self.events) or self._committed_midway

    @property
    def has_changes(self) -> bool:
        return bool(self.events or self._statements)

    @property
    def seconds_spent(self) -> float:
        return self.snapshot.spent.seconds + monotonic() - self._clock

    @property
    def transcript(self) -> list[Event]:
        """The latest conversation, with the tool calls that were made since the run entered this phase."""
        since = self.snapshot.visit.since
        recent = [*self._history, *self.events]
        return [e for e in recent if e.kind in journal.SPOKEN or (e.kind in journal.WORKING and e.step > since)]

    async def read_files(self, ids: Sequence[str]) -> list[File]:
        return await files.read(self.lease.db, self.row.thread, ids)

    # The journal and the reply

    def record(self, entry: events.Entry, *statements: Pending) -> None:
        """Add an event to the journal, with any changes to other tables that belong in the same commit."""
        self.events.append(Event(self.seq + 1, self.snapshot.step + 1, self.lease.now, entry.kind, entry.stored()))
        self._statements += statements

    def also(self, *statements: Pending) -> None:
        """Add changes to other tables to the next commit, with no event."""
        self._statements += statements

    def flag(self, is_open: bool = True) -> None:
        """Put the run on the list of those that need a person, or take it off."""
        self.flagged_at = (self.flagged_at or self.lease.now) if is_open else None

    def alert(self, text: str, *, flags: bool = True) -> None:
        """Have the host told something when the run next stops."""
        if flags:
            self.flag()
        snapshot, text = self.snapshot, clip(text, MAX_REASON)
        snapshot.alerts, snapshot.owes_notice = [*snapshot.alerts * snapshot.owes_notice, text][-MAX_NOTES:], True
        self.record(events.Alert(text=text))

    def recorded(self, kind: type[E]) -> list[E]:
        """The events of one kind that are not committed yet."""
        return [kind.of(event.data) for event in self.events if event.kind == kind.kind]

    def say(
        self, text: str, *, refused: list[int] | None = None, choices: list[str] | None = None, by: str | None = None
    ) -> None:
        if text := clip(text.strip(), MAX_MESSAGE):
            self.drop_old_reply()
            self.snapshot.said.append(text)
            self.snapshot.choices = self.snapshot.choices if choices is None else choices
            self.record(events.Reply(text=text, refused=refused, choices=choices or None, by=by))

    def announce(self, text: str = "", *, until: datetime | None = None) -> None:
        """Say what the phase is waiting for, and remember that it has been said and when the wait ends."""
        self.say(text)
        self.snapshot.visit.asked, self.snapshot.visit.until = self.seq, until

    def withdraw_choices(self) -> None:
        self.snapshot.choices = []

    def forget_announcement(self) -> None:
        self.snapshot.visit.asked = None

    def note(self, text: str, *, keep_reply: bool = False, internal: bool = False) -> None:
        if not keep_reply:
            self.drop_old_reply()
        text = clip(text, MAX_REASON)
        if text not in self.snapshot.notes and len(self.snapshot.notes) < MAX_NOTES:
            self.snapshot.internal_notes += [len(self.snapshot.notes)] if internal else []
            self.snapshot.notes.append(text)
            self.record(events.Note(text=text))

    def drop_old_reply(self) -> None:
        if self._reply_is_old:
            self.snapshot.forget_reply()
            self._reply_is_old = False

    def set_output(self, output: object) -> None:
        self.snapshot.output = output

    # Queued inputs

    async def catch_up(self) -> None:
        """Read the inputs that the last commit showed to have arrived."""
        if self.row.inputs > self._seen:
            self._queue += await inputs.queued(self.lease.db, self.row.thread, first=self._seen + 1)
            self._seen = max([self.row.inputs, *(waiting.number for waiting in self._queue)])
            self.save()

    def waiting(self, kind: type[E]) -> list[Input[E]]:
        return [waiting for waiting in self._queue if isinstance(waiting.entry, kind)]

    def is_from_operator(self, order: events.Back | events.Cancel | events.Resolve) -> bool:
        return order.by != self.row.caller_id or bool(order.operator)

    def take(self, waiting: Input[Any]) -> None:
        """Move an input from the queue to the journal."""
        self._queue.remove(waiting)
        self._taken.append(waiting.number)
        self.record(waiting.entry)

    def discard(self, waiting: Input[Any], note: str | None = None) -> None:
        """Journal an input that nothing will ever act on, and mention that in the notes."""
        self.take(waiting)
        self.note(note or f"A {waiting.entry.kind} came too late to change anything.", keep_reply=True)

    def hear(self, *, news_at: int = 0) -> Input[events.Message] | None:
        """Take the oldest message, which starts a new turn. One sent before event `news_at` keeps the reply."""
        message = next(iter(self.waiting(events.Message)), None)
        if message is not None:
            self._reply_is_old = message.after_seq >= news_at
            self.drop_old_reply()
            self._renew_limits()
            self.snapshot.heard, self.snapshot.choices = self.snapshot.heard + 1, []
            self.take(message)
        return message

    def _renew_limits(self) -> None:
        self.snapshot.spent, self.snapshot.effort, self._clock = TurnUsage(), ModelAttempts(), monotonic()

    # What the model has used and tried

    def add_usage(self, cost: Decimal | None = Decimal(0), **counts: int) -> None:
        usage = self.snapshot.usage
        total = None if cost is None or usage.cost is None else usage.cost + cost
        self.snapshot.usage = Usage(cost=total, **{n: v + counts.get(n, 0) for n, v in usage if n != "cost"})

    def count_children(self, total: Usage) -> None:
        """Make `total` the part of the run's usage that its present children account for."""
        counted, self.snapshot.children_usage = self.snapshot.children_usage, total
        cost = None if total.cost is None or counted.cost is None else total.cost - counted.cost
        self.add_usage(cost, **{name: now - getattr(counted, name) for name, now in total if name != "cost"})

    def update_attempts(self, **changes: Any) -> None:
        self.snapshot.effort = self.snapshot.effort.model_copy(update=changes)

    def keep_sources(self, tools: Collection[str], sources: Sequence[Source]) -> None:
        """Replace the sources of these tools' earlier calls. An approver is shown those that are kept."""
        kept = [each for each in self.snapshot.sources if each.tool not in tools]
        self.snapshot.sources = [*kept, *sources][-MAX_SOURCES:]

    def lose_model(self) -> None:
        """Use fallbacks for the rest of this turn."""
        self.snapshot.spent.model_lost = True

    def summarise(self, summary: Summary) -> None:
        self.snapshot.summary = summary
        self.record(events.Summarised(until=summary.until))

    # Undoing

    def save(self, text: str | None = None) -> None:
        """Mark the point that `rewind` returns to."""
        lists = (self._queue[:], self.events[:], self._statements[:], self._taken[:], self.snapshot.operations[:])
        self._saved = (text or self.snapshot.dump(), self._reply_is_old, self.flagged_at, lists)

    def rewind(self) -> None:
        """Undo all since the last `save` or commit, except that the model's calls were made and are paid for."""
        text, self._reply_is_old, self.flagged_at, (queue, saved, statements, taken, written) = self._saved
        paid = [event for event in self.events[len(saved) :] if event.kind == events.ModelCalled.kind]
        kept = {"usage": self.snapshot.usage, "children_usage": self.snapshot.children_usage, "operations": written[:]}
        self.row.snapshot = Snapshot.load(text, self.row.id).model_copy(update=kept)
        self.state = RunState(self.codec, self.snapshot, self.misfit)
        self._queue, self.events, self._statements, self._taken = queue[:], saved[:], statements[:], taken[:]
        for event in paid:
            self.events.append(replace(event, seq=self.seq + 1))

    # Committing

    async def commit(
        self, *, only_if_quiet: bool = False, marks: bool = False, brief: bool = False, advances: bool = False
    ) -> bool:
        """Commit in the middle of a step. If the commit is kept out, the work is rewound.

        Args:
            only_if_quiet: Return False, and commit nothing, if an input has arrived that this process has not seen.
            marks: The commit marks a write as sent.
            brief: Little but operations can have changed, so a large snapshot need not be written again.
            advances: It finishes part of a long step, so earlier deaths of a process no longer count against the run.

        Raises:
            KeptOut: If a key is held, the write is paused, or a cap is full.
        """
        is_brief = brief and self._committed_midway and self.snapshot.format == 2 and not self._taken
        if self.state.is_exposed or not is_brief:
            self.state.settle()
        if self.snapshot.status not in FINISHED or not brief:  # a correction does not revive a run
            self.snapshot.status = Status.RUNNING
        outline = self.snapshot.outline() if brief else None
        keeps_snapshot = is_brief and outline == self._outline
        change = self._change(keeps_snapshot, only_if_quiet=only_if_quiet, marks=marks, advances=advances)
        try:
            landed = await self._commit(change)
        except KeptOut:
            self.rewind()
            raise
        if landed:
            self._committed_midway, self._outline = True, outline
        else:
            self.rewind()
        return landed

    def stage(
        self,
        notice: notices.Notice | None = None,
        *,
        park: Status | None = None,
        due_at: datetime | None = None,
        waits_for: str | None = None,
    ) -> None:
        """End the step. The checkpointer commits it, and with `park` gives up the lease too."""
        snapshot = self.snapshot
        snapshot.step += self.has_worked
        snapshot.spent.steps += 1
        # A step that only stays in its phase, with the same state, would store the last checkpoint again.
        is_same = (
            snapshot.status is Status.RUNNING
            and snapshot.visit.since < snapshot.step
            and snapshot.state == self._state_before
        )
        self.checkpoint_before = None if is_same or not self.has_worked else snapshot.step - 1 - snapshot.unsaved_steps
        snapshot.unsaved_steps = snapshot.unsaved_steps + self.has_worked if self.checkpoint_before is None else 0
        self._statements += [notices.add(self.lease.db, notice)] if notice else []
        self._staged = self._change(False, advances=True, park=park, due_at=due_at, waits_for=waits_for)

    @property
    def staged_step(self) -> int | None:
        return None if self._staged is None else self.snapshot.step

    @property
    def staged_pieces(self) -> str | None:
        """The id under which the step's state is stored, if it is too large to copy into the checkpoint."""
        return self._staged.bulk[1].id if self._staged and self._staged.bulk else None

    async def commit_step(self, checkpoint: dict[str, str | None] | None) -> None:
        """Called by the checkpointer, once LangGraph has the step's checkpoint."""
        change, self._staged = self._staged, None
        assert change is not None
        change.checkpoint = checkpoint
        await self._commit(change)
        self._committed_midway, self.entered_as, self._state_before = False, Status.RUNNING, self.snapshot.state

    def _change(self, keeps_snapshot: bool, **how: Any) -> Change:
        snapshot = self.snapshot
        snapshot.spent.seconds, self._clock = round(self.seconds_spent, 3), monotonic()
        snapshot.first_input = min((waiting.number for waiting in self._queue), default=self._seen + 1)
        head, bulk = ("", "") if keeps_snapshot else snapshot.dump_in_two()
        is_large = len(head) + len(bulk) > pieces.LARGE
        is_outgrown = is_large or len(snapshot.operations) > MOST_OPERATIONS_IN_FORMAT_1
        if snapshot.format == 1 and (self.needs_format_2 or is_outgrown):
            snapshot.format, count = 2, len(snapshot.operations)
            self._statements[:0] = [operations.Changed(each, n - count) for n, each in enumerate(snapshot.operations)]
            head, bulk = snapshot.dump_in_two()
        change = Change(
            snapshot.visit.phase, head + bulk or None, self.events, self._seen, self._as_statements(), **how
        )
        change.flagged_at = self.flagged_at
        if is_large:
            stored = self.row.bulk or pieces.Pieces()
            change.bulk = (head, cut := stored.changed_to(bulk))
            if new := {id: data for id, data in cut.by_id.items() if id not in stored.by_id}:
                change.writes.append(partial(pieces.store, self.lease.db, self.row.thread, new))
        return change

    def _as_statements(self) -> list[Statement]:
        """Every commit takes its locks in this order: keys, other runs, caps, and last its parent's allowance."""
        db, row, pending = self.lease.db, self.row, self._statements
        written = [each for each in pending if isinstance(each, operations.Changed)]
        counted = [each for each in pending if isinstance(each, caps.Demand | caps.Settled)]
        return [
            *([partial(operations.store, db, row.thread, written, self.snapshot.format == 2)] if written else []),
            *(each for each in pending if not isinstance(each, operations.Changed | caps.Demand | caps.Settled)),
            *([inputs.take(row.thread, self._taken)] if self._taken else []),
            *([partial(caps.apply, db, counted)] if counted else []),
            *(allowances.spend(row.parent, self._usage, self.snapshot.usage) if row.parent else []),
        ]

    async def _commit(self, change: Change) -> bool:
        if not await self.lease.commit(change):
            return False
        self._history = self.transcript[-journal.WINDOW :]
        committed, self.events, self._statements, self._taken = self.events, [], [], []
        self._usage = self.snapshot.usage
        self.save(self.row.text)
        for event in committed:
            await self._on_event(event)
        return True
