"""Playing a recorded run against today's code."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from phasegate.checkpoints.hooks import Commit
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput, Refused
from phasegate.core.files import MAX_FILE_BYTES, File, about, checked
from phasegate.core.run import Event, Run
from phasegate.engine.workflow import Workflow, blueprint_of
from phasegate.nodes.chat.models import Mode, Models
from phasegate.testing.comparing import first_difference, lasting
from phasegate.testing.harness import HarnessOn
from phasegate.testing.process import Process
from phasegate.testing.recording import INPUTS, Act, Recording, acts
from phasegate.testing.standins import StandIns

_SLACK = timedelta(minutes=1)  # a replay's timers are set a little later than the recording's were


async def replay(
    workflow: Workflow[Any, Any],
    journal: Sequence[Event] | str | Path,
    *,
    deps: object = None,
    caller: Caller | None = None,
    mode: Mode = "tools",
    files: Sequence[File] = (),
) -> Run:
    """Play a recorded run against today's code, and check that it does the same things.

    The workflow gets the recorded inputs, model answers, tool results and receipts, at their recorded times. No model,
    effect, `lookup` or `record` is called. The workflow's other functions do run.

    Args:
        workflow: The workflow as it is today.
        journal: All of the run's events, or a file from `Harness.save` or `phasegate show RUN --journal --json`.
        deps: What the workflow's functions get as `ctx.deps`.
        caller: The run's caller. Pass it if the code reads their roles, which the journal does not keep.
        mode: The Engine's `mode` when the run was recorded.
        files: The files that the run was sent. Pass them if the code reads their content, which the journal does
            not keep. Any other file has its recorded name, type and size, and is filled with zeros.

    Raises:
        AssertionError: At the first thing that the run does differently.
        InvalidInput: If the recording cannot be read, or lacks some of its events, or if one of `files` is not valid.
    """
    recording = Recording(journal)
    caller = caller or Caller(recording.started["by"], tenant=recording.saved.tenant)
    # They may come from many messages, so the limits of one message apply to each file and not to the list.
    given = [checked([file])[0] for file in files] if isinstance(files, list | tuple) else checked(files)
    player = _Replay(workflow, StandIns(recording, mode), caller, deps, given)
    async with player.engine:
        return await player.play(workflow)


class _Replay(Process):
    def __init__(
        self, workflow: Workflow[Any, Any], stand_ins: StandIns, caller: Caller, deps: object, files: Sequence[File]
    ) -> None:
        super().__init__()
        self.files = {about(file)["id"]: file for file in files}
        self.stand_ins, self.caller = stand_ins, caller
        self.recording, self.id = stand_ins.recording, stand_ins.recording.saved.id
        self.inputs = [
            place for place, act in enumerate(self.recording.acts) if isinstance(events.typed(act.event), INPUTS)
        ]
        self.engine = HarnessOn(self, workflow, deps=deps, lease_seconds=3_600)

    def stand_in(self, phase: str, option: str, given: Any) -> Any:
        return self.stand_ins.option(option, given)

    def models(self, configured: Models) -> Any:
        return self.stand_ins

    def turn_opened(self, work: UnitOfWork) -> None:
        self.stand_ins.work = work

    async def before_commit(self, commit: Commit) -> None:
        """If an input reached the recorded run while it was busy, give it to this run at the same point."""
        done = acts(commit.events, self.stand_ins.done)
        while commit.of == "step" and self.inputs and self._has_arrived(self.inputs[0], done):
            await self._give(self.recording.acts[self.inputs.pop(0)].event)

    def after_commit(self, commit: Commit, *, landed: bool = True) -> None:
        self.stand_ins.done = acts(commit.events if landed else (), self.stand_ins.done)

    async def play(self, workflow: Workflow[Any, Any]) -> Run:
        wanted, run = self.recording.acts, await self._start(workflow)
        while (place := self._keeps_in_step(run)) < len(wanted):
            if place in self.inputs[:1]:
                self._set_clock(_arrival(wanted[place].event))
                run = await self._give(wanted[self.inputs.pop(0)].event)
            else:
                at = wanted[place].event.at
                self._set_clock(run.due_at if run.due_at and at < run.due_at < at + _SLACK else at)
                run = await self.engine.resume(self.id, caller=self.caller)
            if len(self.stand_ins.done) == place:
                raise self._differs(place, f"stayed in {run.phase!r} as {run.status.value!r}")
        saved = self.recording.saved
        if saved.state is not None and not self.recording.ends_in_mishap:
            state = {name: run.state.get(name) for name in saved.state}  # a new field is no change of behaviour
            for name, found, was in (("state", state, saved.state), ("output", run.output, saved.output)):
                if difference := first_difference(name, lasting(found), lasting(was)):
                    raise AssertionError(f"The run took the same steps, but at its end {difference} as recorded.")
        return run

    async def _start(self, workflow: Workflow[Any, Any]) -> Run:
        first = [event for event in self.recording.saved.journal if event.step == 0]
        self.stand_ins.done = acts(first)
        del self.inputs[: len(self.stand_ins.done)]
        message = events.Message.of(first[1].data) if first[1:] else None
        text, files = (message.text, self._files_of(message)) if message else (None, [])
        self.engine.graph(workflow)  # compiling is slow the first time, so do it before setting the clock
        self._set_clock(first[0].at)
        try:
            state = self.recording.started["state"]
            with suppress(ValueError):  # it was recorded under the fields' names, whatever their aliases
                if state.keys() <= (codec := blueprint_of(workflow).codec).model.model_fields.keys():
                    state = codec.load(state)
            return await self.engine.start(workflow, text, caller=self.caller, state=state, id=self.id, files=files)
        except InvalidInput as error:
            raise AssertionError(f"The run can no longer start as it did. {error}") from None

    def _files_of(self, message: events.Message) -> list[File]:
        return [
            self.files.get(each["id"])
            or File(bytes(min(each["size"], MAX_FILE_BYTES)), each["media_type"], each["name"])
            for each in message.files or ()
        ]

    def _has_arrived(self, place: int, done: list[Act]) -> bool:
        """Whether the input at `place` had arrived before the commit that brings the replay's acts up to `done`."""
        wanted, so_far = self.recording.acts, self.stand_ins.done
        if "at" in (event := wanted[place].event).data:
            return so_far == wanted[:place][: len(so_far)] and _arrival(event) < wanted[len(so_far)].event.at
        return done == wanted[:place] and wanted[place - 1].event.kind != "stopped"

    async def _give(self, event: Event) -> Run:
        try:
            return await self._input(events.typed(event))
        except (Refused, InvalidInput) as error:
            raise AssertionError(f"The {event.kind} of event {event.seq} is now refused. {error}") from None

    async def _input(self, entry: events.Entry) -> Run:
        engine, tenant = self.engine, self.caller.tenant
        operator = Caller.operator(getattr(entry, "by", "replay"), tenant=tenant)
        match entry:
            case events.Message():
                return await engine.send(self.id, entry.text, caller=self.caller, files=self._files_of(entry))
            case events.Signal():
                return await engine.signal(self.id, entry.name, entry.data, caller=operator)
            case events.Cancel():
                return await engine.cancel(self.id, caller=operator, reason=entry.reason)
            case events.StaffAnswer():
                return await engine.answer(self.id, entry.text, close=entry.close, caller=operator)
            case events.Back():
                return await engine.back(self.id, entry.phase, caller=operator, reason=entry.reason)
            case events.Resolve():
                return await engine.resolve(
                    self.id, reference=entry.reference, operation=self._own_id(entry.operation), caller=operator
                )
        decided, asked = entry.stored()["approval"], (await engine.get(self.id, caller=operator)).approval
        vote = _last_vote(decided)
        return await engine.decide(
            asked.id if asked else decided["id"],
            approve=vote["approve"],
            caller=Caller(vote["by"], {decided["role"]}, tenant),
            amend=decided["amendment"],
            reason=vote["reason"],
        )

    def _own_id(self, recorded: str) -> str | None:
        """The replay's id for an operation of the recording. They are matched by the order of their claims."""
        both = (self.recording.acts, self.stand_ins.done)
        theirs, ours = ([a.event.data["id"] for a in each if a.event.kind == "operation"] for each in both)
        return dict(zip(theirs, ours, strict=False)).get(recorded)

    def _keeps_in_step(self, run: Run) -> int:
        """Return how many recorded acts the replay has repeated. Raise AssertionError if one differs."""
        wanted, done = self.recording.acts, self.stand_ins.done
        for place, act in enumerate(done):
            if place == len(wanted) and self.recording.ends_in_mishap:  # it may get further than a run that failed
                break
            if place == len(wanted) or act != wanted[place]:
                raise self._differs(place, self._in_words(place, act))
        return len(done)

    def _in_words(self, place: int, act: Act) -> str:
        if place in self.stand_ins.unanswered:
            return "asked the model for a move"
        return act.words + (f" ({act.event.data['error']})" if "error" in act.event.data else "")

    def _differs(self, place: int, now: str) -> AssertionError:
        wanted = self.recording.acts
        where = f"at event {wanted[place].event.seq}" if place < len(wanted) else "after its last event"
        after = f", after it {wanted[place - 1].words}" if place else ""
        was = wanted[place].words if place < len(wanted) else "did nothing more"
        return AssertionError(f"The run first differs {where}{after}.\n  recorded: it {was}\n  now:      it {now}")

    def _set_clock(self, to: datetime) -> None:
        self.clock_ahead = to - datetime.now(UTC)


def _last_vote(approval: dict[str, Any]) -> dict[str, Any]:
    alone = {"by": approval["decided_by"], "at": approval["decided_at"], "reason": approval["reason"]}
    return [alone | {"approve": approval["status"] != "rejected"}, *approval.get("votes", ())][-1]


def _arrival(event: Event) -> datetime:
    at = _last_vote(event.data["approval"])["at"] if event.kind == "decision" else event.data.get("at")
    return event.at if at is None else datetime.fromisoformat(at)
