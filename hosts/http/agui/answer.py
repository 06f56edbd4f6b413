"""Tells an AG-UI client what a run does. It reads only the router's own views, so it can show no more than they do."""

from collections.abc import AsyncIterator, Iterator

from ag_ui import core as ag

from phasegate.core.errors import PhasegateError
from phasegate.core.run import Run, Status
from phasegate.hosts.http.agui.thread import Thread
from phasegate.hosts.http.agui.transcript import Transcript
from phasegate.hosts.http.event_stream import follow
from phasegate.hosts.http.response_bodies import Conversation, RunView
from phasegate.hosts.public_errors import public_error


class Answer:
    """The events that answer one request."""

    def __init__(self, thread: Thread) -> None:
        self._thread, self._transcript = thread, Transcript(thread.request.messages)
        self._missed: list[ag.BaseEvent] = []
        self._run: Run | None = None
        self._after = 0
        self._step: str | None = None

    async def catch_up(self, run: Run) -> None:
        """Note the replies that the client lacks, such as one that followed an approval. Call it before any input."""
        thread = self._thread
        so_far = await Conversation.of(thread.engine.events(run.id, caller=thread.caller), run.operations)
        replies = [each.text for each in so_far.messages if each.role == "assistant"]
        # A client that sends a message with no history is keeping the history itself.
        keeps_its_own = len(thread.request.messages) == 1 and not thread.is_first_message_of(run)
        self._missed += self._transcript.begin(run.id, replies, is_known=keeps_its_own and thread.message is not None)
        self._run, self._after = run, so_far.last_event_id

    def follow(self, run: Run) -> None:
        """Name the run that took the input, which is a new one if the thread's last run has ended."""
        if self._run is None or self._run.id != run.id:
            self._missed += self._transcript.begin(run.id, [], is_known=False)
            self._after = 0
        self._run = run

    async def events(self) -> AsyncIterator[ag.BaseEvent]:
        request = self._thread.request
        yield ag.RunStartedEvent(
            thread_id=request.thread_id, run_id=request.run_id, protocol_version=ag.PROTOCOL_VERSION
        )
        for event in self._missed:
            yield event
        try:
            async for event in self._until_it_stops():
                yield event
        except PhasegateError as error:
            _, code, detail = public_error(error)
            yield ag.RunErrorEvent(message=detail, code=code)

    async def _until_it_stops(self) -> AsyncIterator[ag.BaseEvent]:
        engine, caller, run = self._thread.engine, self._thread.caller, self._run
        assert run is not None
        if run.status is Status.RUNNING and run.progress:
            for event in self._enter(run.progress.label):
                yield event
        async for _, name, data in follow(engine, run, caller, self._after, is_mid_reply=False):
            for event in self._enter(data["label"]) if name == "progress" else self._transcript.hear(name, data):
                yield event
        for event in (*self._transcript.hear("discard", {}), *self._enter(None)):
            yield event
        for event in self._finish(await engine.get(run.id, caller=caller)):
            yield event

    def _enter(self, step: str | None) -> Iterator[ag.BaseEvent]:
        if step != self._step:
            if self._step is not None:
                yield ag.StepFinishedEvent(step_name=self._step)
            if step is not None:
                yield ag.StepStartedEvent(step_name=step)
            self._step = step

    def _finish(self, run: Run) -> Iterator[ag.BaseEvent]:
        request, view = self._thread.request, RunView.of(run)
        yield ag.StateSnapshotEvent(snapshot=view.model_dump(mode="json"))
        if run.status is Status.ERROR:
            yield ag.RunErrorEvent(message=view.reply, code=run.status.value)
            return
        outcome: ag.RunFinishedOutcome = ag.RunFinishedSuccessOutcome()
        if interrupt := self._thread.interrupt(run):
            outcome = ag.RunFinishedInterruptOutcome(interrupts=[interrupt])
        elif run.status is Status.CANCELLED:
            outcome = ag.RunFinishedCancelledOutcome()
        result = view.output if isinstance(outcome, ag.RunFinishedSuccessOutcome) else None
        yield ag.RunFinishedEvent(thread_id=request.thread_id, run_id=request.run_id, outcome=outcome, result=result)
