"""Declaring a workflow."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar, get_args, get_origin, overload

from pydantic import BaseModel

from phasegate.checkpoints.work.codec import StateCodec
from phasegate.core.context import Context
from phasegate.core.errors import WorkflowError
from phasegate.core.limits import Limits
from phasegate.core.receipt import Receipt
from phasegate.core.run import Event, Operation, Status
from phasegate.core.text import MAX_NAME, is_name
from phasegate.engine.validate import prove, validate
from phasegate.gating.calls import Call, Results
from phasegate.gating.tools import RunnableTool, Tool
from phasegate.nodes.blueprint import MAX_PHASES, Blueprint
from phasegate.nodes.calling import Function
from phasegate.nodes.chat.client import Mode
from phasegate.nodes.contract import Phase
from phasegate.nodes.kinds.approval import Approve
from phasegate.nodes.kinds.code import Code
from phasegate.nodes.kinds.confirm import Confirm
from phasegate.nodes.kinds.effect.phase import Effect
from phasegate.nodes.kinds.end import End
from phasegate.nodes.kinds.model.phase import Model
from phasegate.nodes.kinds.wait import Wait
from phasegate.nodes.signatures import targets_of
from phasegate.nodes.tools.foreign import from_langchain

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool

S = TypeVar("S", bound=BaseModel)
D = TypeVar("D")
R = TypeVar("R")

Later: TypeAlias = R | Awaitable[R]
Reads = Callable[[Context[S, D]], Later[R]]
Text = str | Reads[S, D, str]
CodeFunction = Reads[S, D, str]
ModelFunction = Callable[[Context[S, D], Results], Later[str | None]]
EffectFunction = Callable[[Context[S, D], Any, str], Later[Receipt]]
Upgrade = Callable[[str, dict[str, Any]], Later[tuple[str, dict[str, Any]]]]
TextFormat = Literal["mermaid", "dot", "svg", "html", "json"]
Journal = Sequence[Event] | None
Snapshot = str | PathLike[str] | None


class Workflow(Generic[S, D]):
    """Named, versioned phases over one state. The first phase declared is the start.

    A decorated phase takes its function's name, unless given `name`. Runs store that name, so keep it when you
    rename the function. Phases with a `label` are the steps that a run's progress counts.
    """

    def __init__(
        self,
        name: str,
        context: type[Context[S, D]],
        *,
        version: int = 1,
        limits: Limits = Limits(),  # noqa: B008
        output: Reads[S, D, object] | None = None,
    ) -> None:
        state = get_args(context)[0] if get_origin(context) is Context else None
        if not (isinstance(state, type) and issubclass(state, BaseModel)):
            raise WorkflowError(
                f"{name}: give the context's type, Context[State, Deps], with a Pydantic model as State."
            )
        if not is_name(name) or type(version) is not int or not 0 < version < 2**31:
            raise WorkflowError(f"A workflow needs a name of 1 to {MAX_NAME} characters, and a version from 1 up.")
        self.name, self.version, self.limits = name, version, limits
        self._state, self._output = state, output
        self._phases: dict[str, Phase] = {}
        self._upgrades: dict[int, Function] = {}
        self._proved: Blueprint | None = None

    def model(
        self,
        *,
        prompt: Text[S, D],
        tools: Sequence["Tool[Context[S, D], object] | BaseTool"],
        talks: bool = True,
        reply: Callable[[Context[S, D], str], Later[str]] | None = None,
        fallback: Reads[S, D, Call | Sequence[Call] | str] | None = None,
        tries: int = 3,
        mode: Mode | None = None,
        model: "BaseChatModel | None" = None,
        name: str | None = None,
        label: str | None = None,
    ) -> Callable[[ModelFunction[S, D]], ModelFunction[S, D]]:
        """A phase in which the model sees `tools` and no others.

        The function gets each step's results, and returns the next phase or None to stay. If the phase `talks`, text
        from the model is the reply, as is what the function says before it stays. `reply` may rewrite the model's
        text, or withhold it by raising ToolError. `fallback` stands in when there is no model, or it fails, loops,
        or spends its `tries`.
        """

        def declare(function: ModelFunction[S, D]) -> ModelFunction[S, D]:
            own = name or function.__name__
            self._add(
                Model(
                    name=own,
                    label=label,
                    function=function,
                    targets=targets_of(function, own, may_stay=True),
                    prompt=prompt,
                    tools=[_as_tool(each) for each in tools],
                    talks=talks,
                    reply=reply,
                    fallback=fallback,
                    tries=tries,
                    mode=mode,
                    model=model,
                )
            )
            return function

        return declare

    @overload
    def code(self, function: CodeFunction[S, D], /) -> CodeFunction[S, D]: ...
    @overload
    def code(
        self, /, *, passes: str | None = None, name: str | None = None, label: str | None = None
    ) -> Callable[[CodeFunction[S, D]], CodeFunction[S, D]]: ...
    def code(
        self,
        function: CodeFunction[S, D] | None = None,
        /,
        *,
        passes: str | None = None,
        name: str | None = None,
        label: str | None = None,
    ) -> Any:
        """A phase that is a function returning the next phase. It is a guard if `passes` names one of those."""

        def declare(function: CodeFunction[S, D]) -> CodeFunction[S, D]:
            own = name or function.__name__
            targets = targets_of(function, own, may_stay=False)
            self._add(Code(name=own, label=label, function=function, targets=targets, passes=passes))
            return function

        return declare if function is None else declare(function)

    def wait(
        self,
        name: str,
        *,
        then: str,
        reply: Text[S, D] = "",
        signal: type[Any] | None = None,
        into: str | None = None,
        timeout: timedelta | None = None,
        expired: str | None = None,
        label: str | None = None,
    ) -> None:
        """Wait for a message or, given a `signal` type, for the signal of this name, whose data goes `into` a field.

        After `timeout` the run goes to `expired`. A timeout with neither `signal` nor `expired` is a plain timer.
        """
        self._add(
            Wait(
                name=name,
                label=label,
                then=then,
                reply=reply,
                signal=signal,
                into=into,
                timeout=timeout,
                expired=expired,
            )
        )

    def confirm(
        self,
        name: str,
        *,
        of: str,
        ask: Text[S, D],
        yes: str,
        no: str,
        other: str,
        needed: Reads[S, D, bool] | None = None,
        label: str | None = None,
    ) -> None:
        """A guard on the field `of`, which the caller passes with a plain yes, or skips while it is not `needed`."""
        self._add(Confirm(name=name, label=label, of=of, ask=ask, yes=yes, no=no, other=other, needed=needed))

    def approval(
        self,
        name: str,
        *,
        of: str,
        role: str,
        approved: str,
        rejected: str,
        needed: Reads[S, D, bool] | None = None,
        reply: Text[S, D] = "This is waiting for approval.",
        expires: timedelta | None = None,
        expired: str | None = None,
        amended: str | None = None,
        on_message: str | None = None,
        distinct_from: Sequence[str] = (),
        label: str | None = None,
    ) -> None:
        """A guard on the field `of`, which someone else with the `role` passes.

        The approver may change the payload only if there is an `amended` phase. Whoever decided an approval in
        `distinct_from` may not decide this one.
        """
        if not is_name(role):
            raise WorkflowError(f"{self.name}: phase {name!r} needs a `role` of 1 to {MAX_NAME} characters.")
        self._add(
            Approve(
                name=name,
                label=label,
                of=of,
                role=role,
                approved=approved,
                rejected=rejected,
                needed=needed,
                reply=reply,
                expires=expires,
                expired=expired,
                amended=amended,
                on_message=on_message,
                distinct_from=_names(distinct_from),
            )
        )

    def effect(
        self,
        *,
        of: str,
        guards: Sequence[str],
        then: str,
        declined: str,
        after: Sequence[str] = (),
        key: Callable[[Any], object] | None = None,
        describe: Callable[[Any], Later[str]] | None = None,
        check: Callable[[Context[S, D], Any], Later[str | None]] | None = None,
        lookup: Callable[[Context[S, D], Any, str], Later[Receipt | None]] | None = None,
        record: Callable[[Context[S, D], Any, Operation], object] | None = None,
        idempotent_for: timedelta | Reads[S, D, timedelta | None] | None = None,
        timeout: float = 30,
        on_message: str | None = None,
        name: str | None = None,
        label: str | None = None,
    ) -> Callable[[EffectFunction[S, D]], EffectFunction[S, D]]:
        """A write of the field `of`, made at most once, by a function of (ctx, payload, operation_id).

        Every path here must pass all the `guards` with this payload, and each phase in `after` once in the run.
        One operation at a time holds a `key`; under it, `check` returns a reason not to write, or None. `lookup` finds
        an operation at the provider, and `record` books one that is done. A lost attempt is sent again only while
        the provider is `idempotent_for`. `describe` puts a payload in words for replies.
        """

        def declare(function: EffectFunction[S, D]) -> EffectFunction[S, D]:
            self._add(
                Effect(
                    name=name or function.__name__,
                    label=label,
                    send=function,
                    of=of,
                    guards=_names(guards),
                    then=then,
                    declined=declined,
                    after=_names(after),
                    key=key,
                    in_words=describe,
                    check=check,
                    lookup=lookup,
                    record=record,
                    idempotent_for=idempotent_for,
                    timeout=timeout,
                    on_message=on_message,
                )
            )
            return function

        return declare

    def end(
        self, name: str, status: Status, *, reply: Text[S, D] = "", reopen: str | None = None, label: str | None = None
    ) -> None:
        """An outcome. With `reopen`, a later message continues the run from that phase."""
        self._add(End(name=name, label=label, status=status, reply=reply, reopen=reopen))

    def upgrade(self, *, from_version: int) -> Callable[[Upgrade], Upgrade]:
        """Map the (phase, state) of a run at `from_version` to those of the next version."""
        if not 0 < from_version < self.version or from_version in self._upgrades:
            raise WorkflowError(f"{self.name}: declare one upgrade from each version before {self.version}, at most.")

        def declare(function: Upgrade) -> Upgrade:
            self._upgrades[from_version] = function
            return function

        return declare

    def check(self) -> None:
        """Raise WorkflowError unless the workflow is sound and its effects are proved guarded. An Engine does this."""
        self._build()

    @overload
    def draw(self, format: TextFormat = "mermaid", *, run: Journal = None, against: Snapshot = None) -> str: ...
    @overload
    def draw(self, format: Literal["png"], *, run: Journal = None, against: Snapshot = None) -> bytes: ...
    def draw(self, format: str = "mermaid", *, run: Journal = None, against: Snapshot = None) -> str | bytes:
        """The workflow as a diagram, a review page or a JSON snapshot. It needs no database, model or network.

        The diagram marks the path of a `run`, given as its events; or what changed `against` a snapshot's file; or
        the path on which the proof fails. SVG and PNG need the extra `draw`.
        """
        from phasegate.review.formats import draw

        return draw(self._build(proved=False), format, run, against)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from phasegate.review.formats import for_notebook

        return for_notebook(self.draw)

    def _build(self, *, proved: bool = True) -> Blueprint:
        if self._proved is not None:
            return self._proved
        phases = {name: phase.linked(self._phases) for name, phase in self._phases.items()}
        payloads = {phase.traits.payload for phase in phases.values() if phase.traits.payload}
        codec = StateCodec(self.name, self._state, payloads)
        validate(built := Blueprint(self.name, self.version, self.limits, self._output, phases, self._upgrades, codec))
        if proved:
            prove(built)
            self._proved = built
        return built

    def _add(self, phase: Phase) -> None:
        if self._proved is not None:
            raise WorkflowError(
                f"{self.name}: phase {phase.name!r} comes after the workflow was used. Declare it sooner."
            )
        if not is_name(phase.name) or phase.name.startswith("__") or {":", "|"} & set(phase.name):
            rule = f"1 to {MAX_NAME} printable characters, with no `:` or `|`, and no `__` at the start"
            raise WorkflowError(f"{self.name}: {phase.name!r} cannot name a phase. A name is {rule}.")
        if phase.name in self._phases:
            raise WorkflowError(f"{self.name}: there are two phases named {phase.name!r}. Rename one.")
        if len(self._phases) == MAX_PHASES:
            raise WorkflowError(f"{self.name}: a workflow has at most {MAX_PHASES} phases. Split it.")
        self._phases[phase.name] = phase


def blueprint_of(workflow: Workflow[Any, Any], *, proved: bool = True) -> Blueprint:
    """The workflow as the engine runs it. Unless it must be `proved`, it may be one whose proof fails."""
    return workflow._build(proved=proved)  # noqa: SLF001 - as a method it would be a public name, kept for good


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _as_tool(given: Any) -> RunnableTool:
    if isinstance(given, RunnableTool):
        return given
    if not hasattr(given, "tool_call_schema"):
        raise WorkflowError(f"{getattr(given, '__name__', given)!r} is not a tool. Decorate it with @tool.")
    return from_langchain(given)
