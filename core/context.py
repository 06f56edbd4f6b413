from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from pydantic import BaseModel

from phasegate.core.caller import Caller
from phasegate.core.errors import WorkflowError
from phasegate.core.files import File
from phasegate.core.run import Approval, Message, Operation, OtherRun
from phasegate.core.text import encodable

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

S = TypeVar("S", bound=BaseModel)
D_co = TypeVar("D_co", covariant=True)
A = TypeVar("A", bound=BaseModel)

MAX_CHOICES = 50
MAX_CHOICE_CHARS = 200
MAX_OTHER_RUNS = 100


class Scene(Protocol):
    """What a Context reads from, and adds to, the step that is running."""

    @property
    def state(self) -> BaseModel: ...
    @property
    def run_id(self) -> str: ...
    @property
    def caller(self) -> Caller: ...
    @property
    def now(self) -> datetime: ...
    @property
    def conversation(self) -> Sequence[Message]: ...
    @property
    def operations(self) -> Sequence[Operation]: ...
    @property
    def approvals(self) -> Sequence[Approval]: ...
    @property
    def model(self) -> "BaseChatModel": ...
    async def files(self, latest: bool) -> list[File]: ...
    async def other_runs(self) -> list[OtherRun]: ...
    def say(self, text: str, choices: list[str] | None) -> None: ...
    def note(self, text: str, internal: bool) -> None: ...
    async def ask(self, schema: type[A], prompt: str, label: str | None, timeout: float | None) -> A | None: ...


class Context(Generic[S, D_co]):
    """What a workflow's functions are given. Name yours once: `Ctx = Context[State, Deps]`."""

    def __init__(self, deps: D_co, scene: Scene) -> None:
        self._deps, self._scene = deps, scene

    @property
    def state(self) -> S:
        """The run's state. Change its fields in place, and the step commits them.

        Tools and an effect's functions get a copy, so their changes are lost.
        """
        return cast("S", self._scene.state)

    @property
    def deps(self) -> D_co:
        """The `deps` that the Engine was given, such as clients and connections. They are never stored."""
        return self._deps

    @property
    def caller(self) -> Caller:
        """Who started the run, whoever is resuming or approving it now."""
        return self._scene.caller

    @property
    def run_id(self) -> str:
        """The run's id."""
        return self._scene.run_id

    @property
    def now(self) -> datetime:
        """The time on the database's clock, in UTC. Tests can move it forward."""
        return self._scene.now

    @property
    def message(self) -> str:
        """The caller's latest message, or "" if there has been none."""
        return next((message.text for message in reversed(self.conversation) if message.role == "user"), "")

    @property
    def conversation(self) -> Sequence[Message]:
        """The latest messages and replies, up to 200, oldest first. The journal has them all."""
        return self._scene.conversation

    @property
    def operations(self) -> Sequence[Operation]:
        """The run's writes, oldest first. After an effect, the last one has its `reference` or `reason`."""
        return self._scene.operations

    @property
    def approvals(self) -> Sequence[Approval]:
        """Every approval that the run has asked for, oldest first."""
        return self._scene.approvals

    @property
    def model(self) -> "BaseChatModel":
        """The run's model, as a LangChain chat model whose calls are journalled and count against the run's limits."""
        return self._scene.model

    async def files(self, *, latest: bool = False) -> list[File]:
        """Read the files that came with the messages in `conversation`, oldest first.

        Args:
            latest: Read only those of the caller's latest message.
        """
        return await self._scene.files(latest)

    async def other_runs(self) -> list[OtherRun]:
        """Read the caller's other runs of this workflow, newest first, up to 100. One that cannot be read is left out.

        Use it so that starting a new conversation does not wipe the slate, as after a rejection.
        """
        return await self._scene.other_runs()

    def say(self, text: str, *, choices: Iterable[str] | None = None) -> None:
        """Add a paragraph to this turn's reply.

        Args:
            text: What to tell the caller.
            choices: Up to 50 answers to offer, as buttons on a page or numbers in a terminal. Choosing one sends its
                text as an ordinary message.

        Raises:
            WorkflowError: If there are too many choices, or one is not a text of 1 to 200 characters.
        """
        self._scene.say(text, None if choices is None else _checked(text, choices))

    def note(self, text: str, *, internal: bool = False) -> None:
        """Add a line to this turn's notes.

        Args:
            text: A caveat about how the result was reached.
            internal: It is meant for developers and operators, so the caller is not shown it.
        """
        self._scene.note(text, internal)

    async def ask(
        self, schema: type[A], prompt: str, *, label: str | None = None, timeout: float | None = None
    ) -> A | None:
        """Put one question to the model, which sees nothing but the prompt. It counts against the run's limits.

        The answer is None if there is no model, or if it is unreachable, late, malformed or over a limit.

        Args:
            schema: The Pydantic model of the answer.
            prompt: The question, with all that the model needs to know.
            label: Names the question in the journal.
            timeout: The most seconds to wait.
        """
        return await self._scene.ask(schema, prompt, label, timeout)


def _checked(question: str, given: Iterable[str]) -> list[str]:
    choices = [*islice(given, MAX_CHOICES + 1)]
    are_texts = all(isinstance(each, str) and 0 < len(each.strip()) <= MAX_CHOICE_CHARS for each in choices)
    if isinstance(given, str) or len(choices) > MAX_CHOICES or not are_texts or (choices and not question.strip()):
        raise WorkflowError(
            f"`ctx.say` takes a question, and `choices` that are a list of at most {MAX_CHOICES} texts, each of 1 to "
            f"{MAX_CHOICE_CHARS} characters."
        )
    return [*dict.fromkeys(encodable(each.strip()) for each in choices)]
