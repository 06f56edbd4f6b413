"""Maps an AG-UI thread to runs. A thread continues one run while that takes messages, and then starts another."""

from collections.abc import Mapping
from typing import Any

from ag_ui.core import DataSource, Interrupt, ResumeEntry, RunAgentInput, TextPart, UserMessage

from phasegate.checkpoints import runs
from phasegate.core.caller import Caller
from phasegate.core.errors import Conflict, InvalidInput
from phasegate.core.files import File
from phasegate.core.jsontext import digest
from phasegate.core.run import FINISHED, Run, Status
from phasegate.engine import setup
from phasegate.engine.engine import runtime_of
from phasegate.hosts.http.input_routes import InputHandler
from phasegate.hosts.http.request_bodies import Upload, decoded
from phasegate.hosts.http.response_bodies import RunView
from phasegate.hosts.input_schemas import signal_schemas

_YES_OR_NO = {"type": "object", "properties": {"approved": {"type": "boolean"}}, "required": ["approved"]}


class Thread:
    """One request on a thread. Only its latest message counts, since a client could have made the history up."""

    def __init__(self, handler: InputHandler, workflow: str, request: RunAgentInput, caller: Caller) -> None:
        self.engine, self.request, self.caller = handler.engine, request, caller
        self._handler, self._flow = handler, setup.find(handler.engine.workflows, workflow)
        # The caller is part of the prefix, so that knowing a thread's id gives nobody else a way in.
        self._prefix = f"agui-{digest(self._flow.name, caller.id, request.thread_id)[:16]}-"
        last = request.messages[-1] if request.messages else None
        self.message = last if isinstance(last, UserMessage) else None

    async def latest_run(self) -> Run | None:
        row = await runs.latest_with_prefix(runtime_of(self.engine).db, self.caller, self._prefix)
        return None if row is None else await self.engine.get(row.id, caller=self.caller)

    async def give(self, run: Run | None) -> Run:
        """Commit the request's answer and message. With neither, or with repeats, the run is left as it is."""
        if run is None:
            run = await self._start()
        else:
            if asked := self.interrupt(run):
                # An answer to any other interrupt is late. Dropping it keeps a yes from confirming something else.
                for entry in [each for each in self.request.resume or () if each.interrupt_id == asked.id][:1]:
                    run = await self._answer(run, entry)
            if self.message is not None and not self.is_first_message_of(run):
                run = await self._send(run, self.message)
        self._handler.carry_on(run)
        return run

    def is_first_message_of(self, run: Run) -> bool:
        return run.id == self._prefix + self._message_id

    def interrupt(self, run: Run) -> Interrupt | None:
        """What the run is asking of its caller, if that is a confirmation or a signal that they may send."""
        view, name = RunView.of(run), digest(run.id, run.phase, run.updated_at)
        if view.confirming:
            return Interrupt(id=name, reason="confirmation", message=view.reply, response_schema=_YES_OR_NO)
        if run.status is Status.WAITING and run.phase in self._handler.signals.get(run.workflow, ()):
            schema = signal_schemas(self._flow).get(run.phase)
            return Interrupt(id=name, reason="input_required", message=view.reply, response_schema=schema)
        return None

    @property
    def _message_id(self) -> str:
        return digest(self.message and self.message.id)[:16]

    async def _start(self) -> Run:
        text, files = (None, []) if self.message is None else _content(self.message)
        props = self.request.forwarded_props
        given = props.get("input") if isinstance(props, Mapping) else None
        if not isinstance(given, dict | None):
            raise InvalidInput("`forwardedProps.input` must be an object, with the workflow's typed input.")
        state, run_id = self._handler.first_state(self._flow.name, given), self._prefix + self._message_id
        return await self.engine.start(
            self._flow, text, caller=self.caller, state=state, files=files, id=run_id, background=True
        )

    async def _send(self, run: Run, message: UserMessage) -> Run:
        text, files = _content(message)
        try:
            return await self.engine.send(run.id, text, files=files, **self._options(self._message_id))
        except Conflict:
            if (await self.engine.get(run.id, caller=self.caller)).status not in FINISHED:
                raise
        return await self._start()

    async def _answer(self, run: Run, entry: ResumeEntry) -> Run:
        options, is_dismissed = self._options(entry.interrupt_id), entry.status == "cancelled"
        if run.status is Status.WAITING:
            return run if is_dismissed else await self.engine.signal(run.id, run.phase, entry.payload, **options)
        if is_dismissed and self.message is not None:  # They typed an answer in place of pressing a button.
            return run
        return await self.engine.send(run.id, "No" if is_dismissed else _in_words(entry.payload), **options)

    def _options(self, request_id: str) -> dict[str, Any]:
        return {"caller": self.caller, "request_id": request_id, "background": True}


def _in_words(payload: object) -> str:
    match payload:
        case bool(approved) | {"approved": bool(approved)}:
            return "Yes" if approved else "No"
        case str():
            return payload
    raise InvalidInput('Answer a confirmation with {"approved": true}, {"approved": false} or the person\'s own words.')


def _content(message: UserMessage) -> tuple[str, list[File]]:
    if isinstance(message.content, str):
        return message.content, []
    texts, uploads = [], []
    for part in message.content:
        if isinstance(part, TextPart):
            texts.append(part.text)
        elif isinstance(part.source, DataSource):
            name = part.metadata.get("filename") if isinstance(part.metadata, dict) else None
            name = name if isinstance(name, str) else None
            uploads.append(Upload(data=part.source.value, media_type=part.source.mime_type, name=name))
        else:
            raise InvalidInput("A file cannot be given as a link, because the server fetches nothing. Send its data.")
    return "\n".join(texts), decoded(uploads)
