"""Declaring a workflow."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from datetime import datetime, timedelta
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar, get_args, get_origin, overload

from pydantic import BaseModel

from phasegate.checkpoints.work.codec import StateCodec
from phasegate.core.caps import Cap
from phasegate.core.context import Context
from phasegate.core.errors import WorkflowError
from phasegate.core.limits import Limits
from phasegate.core.paths import shortest_paths
from phasegate.core.receipt import Receipt
from phasegate.core.run import Event, Operation, Status
from phasegate.core.text import MAX_NAME, did_you_mean, is_name
from phasegate.engine.validate import prove, validate
from phasegate.gating.calls import Call, Results
from phasegate.gating.tools import RunnableTool, Tool
from phasegate.nodes.blueprint import MAX_PHASES, Blueprint
from phasegate.nodes.calling import Function
from phasegate.nodes.chat.models import Mode, ModelChoice
from phasegate.nodes.contract import Phase
from phasegate.nodes.kinds.approval import Approve
from phasegate.nodes.kinds.children import Children, ChildWorkflow
from phasegate.nodes.kinds.code import Code
from phasegate.nodes.kinds.confirm import Confirm
from phasegate.nodes.kinds.effect.phase import Effect
from phasegate.nodes.kinds.end import End
from phasegate.nodes.kinds.graph import Subgraph
from phasegate.nodes.kinds.model.phase import Model
from phasegate.nodes.kinds.wait import Wait
from phasegate.nodes.provider import Provider, undo_of
from phasegate.nodes.signatures import targets_of
from phasegate.nodes.tools.langchain import from_langchain

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

S = TypeVar("S", bound=BaseModel)
D = TypeVar("D")
R = TypeVar("R")

Later: TypeAlias = R | Awaitable[R]
Reads = Callable[[Context[S, D]], Later[R]]
Text = str | Reads[S, D, str]
CodeFunction = Reads[S, D, str]
ModelFunction = Callable[[Context[S, D], Results], Later[str | None]]
GraphFunction = Callable[[Context[S, D], Any], Later[str]]
EffectFunction = Callable[[Context[S, D], Any, str], Later[Receipt]]
UndoFunction = Callable[[Context[S, D], Any, Operation, str], Later[Receipt]]
Time = timedelta | datetime | Reads[S, D, timedelta | datetime]
Upgrade = Callable[[str, dict[str, Any]], Later[tuple[str, dict[str, Any]]]]
TextFormat = Literal["mermaid", "dot", "svg", "html", "json"]
Journal = Sequence[Event] | None
Snapshot = str | PathLike[str] | None


class Workflow(Generic[S, D]):
    """Named, versioned phases over one state. The first phase that you declare is the start.

    Every function that you pass may be sync or async, and every text may be a function of the context. Declarations
    are checked when the workflow is first used, or when you call `check`.

    Args:
        name: Runs store it, so keep it for as long as they matter.
        context: The type `Context[State, Deps]`, where State is a Pydantic model.
        version: Raise it when a change needs an `upgrade`.
        limits: What a turn and a run may use.
        output: Gives `run.output` from the context, each time that the run stops.
        index: Gives, from the context, the names and values by which `Engine.list` can find the run. It is called
            before each write, and each time that the run stops.
        child_only: Whether only a parent's `children` phase may start its runs.

    Raises:
        WorkflowError: If the name, the version or the context's type is not valid.
    """

    def __init__(
        self,
        name: str,
        context: type[Context[S, D]],
        *,
        version: int = 1,
        limits: Limits = Limits(),  # noqa: B008
        output: Reads[S, D, object] | None = None,
        index: Reads[S, D, Mapping[str, object] | None] | None = None,
        child_only: bool = False,
    ) -> None:
        state = get_args(context)[0] if get_origin(context) is Context else None
        if not (isinstance(state, type) and issubclass(state, BaseModel)):
            raise WorkflowError(
                f"{name}: give the context's type, Context[State, Deps], with a Pydantic model as State."
            )
        if not is_name(name) or type(version) is not int or not 0 < version < 2**31:
            raise WorkflowError(f"A workflow needs a name of 1 to {MAX_NAME} characters, and a version from 1 up.")
        self.name, self.version, self.limits = name, version, limits
        self.child_only = child_only
        self._state, self._output, self._index = state, output, index
        self._phases: dict[str, Phase] = {}
        self._undos: dict[str, Provider] = {}
        self._upgrades: dict[int, Function] = {}
        self._proved: Blueprint | None = None

    def model(
        self,
        *,
        prompt: Text[S, D],
        tools: Sequence["Tool[Context[S, D], object] | BaseTool"],
        facts: Sequence[Reads[S, D, object]] = (),
        talks: bool = True,
        reply: Callable[[Context[S, D], str], Later[str]] | None = None,
        fallback: Reads[S, D, Call | Sequence[Call] | str] | None = None,
        tries: int = 3,
        mode: Mode | None = None,
        model: "ModelChoice | None" = None,
        name: str | None = None,
        label: str | None = None,
    ) -> Callable[[ModelFunction[S, D]], ModelFunction[S, D]]:
        """Declare a phase in which the model sees `tools` and no others.

        The decorated function takes `(ctx, results)` after each step in which a tool ran. It returns the next phase,
        or None to stay, and its `Literal` return type lists the phases that it can go to.

        Args:
            prompt: The system prompt.
            tools: What the model may call here. They read or propose, so they are safe to repeat.
            facts: Functions of the context, which are called before the model's first request of a turn. The model
                is shown their results as data, each under its function's name and the first line of its docstring.
            talks: Whether the model's text is the reply to the caller. If so, the turn ends when the model writes
                text, or when the function calls `ctx.say` and stays.
            reply: Sees `(ctx, text)` before the caller does. It returns the text to show, or raises ToolError to
                withhold it.
            fallback: Stands in when there is no model, or the model is down, loops or spends its tries. It returns
                a `Call`, a list of them, or a reply.
            tries: How many unusable answers the model may give in one turn.
            mode: "schema" has the model answer with one JSON object, for servers with poor tool calling.
                "guided", for small models, has it pick a tool in one request and fill in the arguments in the next.
                The default is the Engine's.
            model: A model for this phase alone, in place of the Engine's.
            name: The phase's name, if it is not the function's. Runs store it, so keep it if you rename the function.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use,
                or the function's return type does not list phases.
        """
        options = locals() | {
            "tools": [_as_tool(each) for each in tools],
            "facts": [facts] if callable(facts) else facts,
        }

        def declare(function: ModelFunction[S, D]) -> ModelFunction[S, D]:
            own = name or function.__name__
            self._add(Model, options, name=own, function=function, targets=targets_of(function, own, may_stay=True))
            return function

        return declare

    @overload
    def code(self, function: CodeFunction[S, D], /) -> CodeFunction[S, D]: ...
    @overload
    def code(
        self,
        /,
        *,
        passes: str | None = None,
        covers: Sequence[str] = (),
        name: str | None = None,
        label: str | None = None,
    ) -> Callable[[CodeFunction[S, D]], CodeFunction[S, D]]: ...
    def code(
        self,
        function: CodeFunction[S, D] | None = None,
        /,
        *,
        passes: str | None = None,
        covers: Sequence[str] = (),
        name: str | None = None,
        label: str | None = None,
    ) -> Any:
        """Declare a phase that is a function of the context, which returns the next phase.

        Its `Literal` return type lists the phases that it can go to. It may be repeated after a crash, so it must
        not write to the outside world.

        Args:
            function: The decorated function.
            passes: Makes the phase a guard, which is passed when the function returns this phase.
            covers: The effects that may each write once on one pass. Without it, the first write spends the pass.
            name: The phase's name, if it is not the function's. Runs store it, so keep it if you rename the function.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use,
                or the function's return type does not list phases.
        """
        options = locals() | {"covers": _names(covers)}

        def declare(function: CodeFunction[S, D]) -> CodeFunction[S, D]:
            own = name or function.__name__
            self._add(Code, options, name=own, function=function, targets=targets_of(function, own, may_stay=False))
            return function

        return declare if function is None else declare(function)

    def graph(
        self, *, build: Reads[S, D, Any], input: Reads[S, D, object], name: str | None = None, label: str | None = None
    ) -> Callable[[GraphFunction[S, D]], GraphFunction[S, D]]:
        """Declare a phase that runs your own LangGraph graph or agent to its end.

        The decorated function takes `(ctx, output)` and returns the next phase. The whole graph is one step, which a
        crash repeats, so its tools must not write. Like a model phase, it clears the guards that the run has passed.

        Args:
            build: Returns the compiled graph, from the context. Build it on `ctx.model`, so that it is metered.
            input: Returns the graph's input, from the context.
            name: The phase's name, if it is not the function's. Runs store it, so keep it if you rename the function.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use,
                or the function's return type does not list phases.
        """
        options = locals()

        def declare(function: GraphFunction[S, D]) -> GraphFunction[S, D]:
            own = name or function.__name__
            self._add(Subgraph, options, name=own, function=function, targets=targets_of(function, own, may_stay=False))
            return function

        return declare

    def wait(
        self,
        name: str,
        *,
        then: str,
        reply: Text[S, D] = "",
        signal: type[Any] | None = None,
        into: str | None = None,
        timeout: Time[S, D] | None = None,
        expired: str | None = None,
        label: str | None = None,
    ) -> None:
        """Declare a wait for a message, a signal or a timer.

        Args:
            name: The phase's name, which is also the name of its signal.
            then: The phase to go to when the wait is over.
            reply: What to tell the caller when the wait begins.
            signal: The type of the signal's data. Without it, the phase waits for a message.
            into: The field of the state that takes the signal's data.
            timeout: How long to wait, or until when, or a function of the context that gives either. With neither
                `signal` nor `expired`, the phase is a plain timer.
            expired: The phase to go to if the timeout passes first.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use.
        """
        self._add(Wait, locals())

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
        reads: Callable[[Context[S, D], str], Later[bool | None]] | None = None,
        keeps_passes: bool = False,
        covers: Sequence[str] = (),
        label: str | None = None,
    ) -> None:
        """Declare a guard that the caller passes with a plain yes, which code reads.

        Args:
            name: The phase's name.
            of: The field of the state that holds what is being confirmed.
            ask: The question.
            yes: The phase to go to after a plain yes.
            no: The phase to go to after a plain no.
            other: The phase to go to after any other answer, such as "yes, but only half".
            needed: If this function of the context returns False, the question is skipped.
            reads: Reads the answer in place of the built-in rules. It takes `(ctx, text)`, and returns True for a yes,
                False for a no, or None for neither.
            keeps_passes: Whether going to `other` keeps what the run has passed, and any open approval, so that code
                there can come back and ask again. Such an answer never passes this guard.
            covers: The effects that may each write once on one pass. Without it, the first write spends the pass.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use.
        """
        self._add(Confirm, locals(), covers=_names(covers))

    def approval(
        self,
        name: str,
        *,
        of: str,
        role: Text[S, D],
        approved: str,
        rejected: str,
        needed: Reads[S, D, bool] | None = None,
        reply: Text[S, D] = "This is waiting for approval.",
        expires: Time[S, D] | None = None,
        expired: str | None = None,
        amended: str | None = None,
        on_message: str | None = None,
        distinct_from: Sequence[str] = (),
        approvals: int | Reads[S, D, int] = 1,
        rejections: int = 1,
        remind: timedelta | None = None,
        covers: Sequence[str] = (),
        label: str | None = None,
    ) -> None:
        """Declare a guard that another person passes, by deciding on a frozen payload.

        `role`, `approvals` and `expires` may be functions of the context, which are read once, when the run asks.

        Args:
            name: The phase's name.
            of: The field of the state that holds what is being approved.
            role: The role that the approver must have. The run's own caller can never decide.
            approved: The phase to go to once it is approved.
            rejected: The phase to go to once it is rejected.
            needed: If this function of the context returns False, nobody is asked. It is called again at the write.
            reply: What to tell the caller while the run waits.
            expires: How long the approver has to decide, or until when.
            expired: The phase to go to if nobody decides in that time.
            amended: Lets the approver change the payload, and names the phase that the new payload goes to.
            on_message: The phase to go to if the caller writes while the run waits.
            distinct_from: Other approvals. Whoever decided one of them may not decide this one, nor the reverse.
            approvals: How many different people must approve.
            rejections: How many different people must reject. A number above 1 needs `expires`.
            remind: How often to send the Engine's `notify` a reminder while nobody has decided.
            covers: The effects that may each write once on one pass. Without it, the first write spends the pass.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use.
        """
        if not (callable(role) or is_name(role)):
            raise WorkflowError(f"{self.name}: phase {name!r} needs a `role` of 1 to {MAX_NAME} characters.")
        self._add(Approve, locals(), distinct_from=_names(distinct_from), covers=_names(covers))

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
        each: Callable[[Any], Later[Iterable[object]]] | None = None,
        concurrency: int = 1,
        caps: Sequence[Cap] = (),
        capped: str | None = None,
        reverse: Callable[[Context[S, D], Any, Operation], object] | None = None,
        ledger: Callable[[D, datetime], Later[Iterable[Receipt]] | AsyncIterable[Receipt]] | None = None,
        name: str | None = None,
        label: str | None = None,
    ) -> Callable[[EffectFunction[S, D]], EffectFunction[S, D]]:
        """Declare a phase that writes to the outside world, at most once.

        The decorated function takes `(ctx, payload, operation_id)`. It returns a Receipt, or raises Declined if the
        write certainly did not happen. Pass the operation's id to the provider as its idempotency key.

        Args:
            of: The field of the state that holds what to write.
            guards: The phases that must pass this very payload first. Building the workflow proves that they do.
            then: The phase to go to once the write is done.
            declined: The phase to go to if the provider or `check` refuses it.
            after: Phases that the run must have been through once, such as signing in.
            key: Gives a lock name for a payload, such as its order id. Two writes with the same key never overlap.
            describe: Puts a payload in words for the caller, who otherwise sees only the effect's name.
            check: Is called with `(ctx, payload)` under the key, just before the write. It returns None to allow the
                write, or the reason not to.
            lookup: Asks the provider about `(ctx, payload, operation_id)`, and returns its Receipt or None.
            record: Books `(ctx, payload, operation)` in your own records. It may be repeated.
            idempotent_for: How long the provider treats a second send with the same id as the first. A lost attempt
                is sent again only within that time.
            timeout: The seconds that each of these functions may take.
            on_message: The phase to go to if the caller writes before the write has been sent.
            each: Splits the payload into items, and makes one write for each. The other functions then get an item
                in place of the payload. The run takes `then` if every item is done, and otherwise `declined`.
            concurrency: How many items to send at once.
            caps: The caps that each write counts against.
            capped: The phase to go to if the write, or the whole batch, would go over a cap.
            reverse: Takes back what `record` booked for `(ctx, payload, operation)`, if the provider later fails the
                write. It may be repeated. If it raises NotImplementedError, an operator is told to do that by hand.
            ledger: Lists, for `(deps, since)`, a Receipt for each write that the provider has made since that time,
                so that `Engine.reconcile` can report those that no run knows of.
            name: The phase's name, if it is not the function's. Runs store it, so keep it if you rename the function.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use.
        """
        options = locals() | {"guards": _names(guards), "after": _names(after), "in_words": describe}
        options["caps"] = (caps,) if isinstance(caps, Cap) else tuple(caps)

        def declare(function: EffectFunction[S, D]) -> EffectFunction[S, D]:
            self._add(Effect, options, name=name or function.__name__, send=function)
            return function

        return declare

    def undo(
        self,
        effect: str,
        *,
        lookup: Callable[..., Later[Receipt | None]] | None = None,
        record: Callable[..., object] | None = None,
        reverse: Callable[..., object] | None = None,
        idempotent_for: timedelta | Reads[S, D, timedelta | None] | None = None,
        timeout: float = 30,
    ) -> Callable[[UndoFunction[S, D]], UndoFunction[S, D]]:
        """Declare how to take back an effect's write. A cancel, or an end with `undo=True`, calls it at most once.

        The decorated function takes `(ctx, payload, done, operation_id)`, where `done` is the Operation to take back
        and the id is the undo's own. It returns a Receipt, or raises Declined. `lookup`, `record` and `reverse` are
        like an effect's, and may take `done` too, just after the payload.

        Args:
            effect: The name of the effect.
            lookup: Asks the provider about `(ctx, payload, operation_id)`, and returns the undo's Receipt or None.
            record: Books `(ctx, payload, operation)` in your own records. It may be repeated.
            reverse: Takes back what `record` booked, if the provider later fails the undo.
            idempotent_for: How long the provider treats a second send with the same id as the first.
            timeout: The seconds that each of these functions may take.

        Raises:
            WorkflowError: If the effect already has an undo, or the workflow is already in use.
        """
        options = {name: given for name, given in locals().items() if name not in ("self", "effect")}
        if not isinstance(effect, str):
            raise WorkflowError(f'{self.name}: give `undo` the name of an effect, as in @flow.undo("charge").')

        def declare(function: UndoFunction[S, D]) -> UndoFunction[S, D]:
            if self._proved is not None or effect in self._undos:
                raise WorkflowError(f"{self.name}: declare one undo for {effect!r}, before the workflow is used.")
            self._undos[effect] = undo_of(effect, send=function, **options)
            return function

        return declare

    def children(
        self,
        name: str,
        *,
        run: "Workflow[Any, Any]",
        each: Reads[S, D, Iterable[object]],
        then: str,
        failed: str,
        into: str | None = None,
        of: str | None = None,
        guards: Sequence[str] | None = None,
        after: Sequence[str] = (),
        label: str | None = None,
    ) -> None:
        """Declare a phase that starts a run of another workflow for each item, and waits until they have all ended.

        The children have this run's caller, and what they use counts against this run's limits. If their workflow
        can write, this phase counts as an effect, and needs `of` and `guards`.

        Args:
            name: The phase's name.
            run: The children's workflow.
            each: Gives, from the context, the state that each child starts from.
            then: The phase to go to if every child completes.
            failed: The phase to go to if any child ends in another way.
            into: The field of the state that takes the list of their outputs, in order.
            of: The field of the state from which the children's writes follow.
            guards: The phases that must pass that field first. It may be empty, if the children guard themselves.
            after: Phases that the run must have been through once.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use.
        """
        options = locals() | {"guards": None if guards is None else _names(guards), "after": _names(after)}
        if not isinstance(run, Workflow):
            raise WorkflowError(f"{self.name}: phase {name!r} needs `run` to be a Workflow.")
        build = partial(blueprint_of, run)
        child = ChildWorkflow(run, build, partial(_can_write, run), draft=partial(build, proved=False))
        self._add(Children, options, child=child)

    def end(
        self,
        name: str,
        status: Status,
        *,
        reply: Text[S, D] = "",
        reopen: str | None = None,
        undo: bool = False,
        label: str | None = None,
    ) -> None:
        """Declare an outcome.

        Args:
            name: The phase's name.
            status: One of COMPLETED, REFUSED, BLOCKED and HANDED_OFF.
            reply: What to tell the caller.
            reopen: The phase from which a later message continues the run. Without it, the run is over.
            undo: Take back the run's writes first, newest first. If one cannot be taken back, the run is handed off.
            label: Makes the phase one of the steps that `run.progress` counts, and names it for the caller.

        Raises:
            WorkflowError: If the name is taken or not valid, or the workflow is already in use.
        """
        self._add(End, locals())

    def upgrade(self, *, from_version: int) -> Callable[[Upgrade], Upgrade]:
        """Declare how a stored run moves to the next version. It clears the guards that the run has passed.

        The decorated function takes the run's phase and its state as JSON, and returns the new pair.

        Args:
            from_version: The version of the runs that it applies to.

        Raises:
            WorkflowError: If that is not an earlier version, or it already has an upgrade.
        """
        if not 0 < from_version < self.version or from_version in self._upgrades:
            raise WorkflowError(f"{self.name}: declare one upgrade from each version before {self.version}, at most.")

        def declare(function: Upgrade) -> Upgrade:
            self._upgrades[from_version] = function
            return function

        return declare

    def check(self) -> None:
        """Check the declarations, and prove that no effect can be reached around its guards. An Engine does this too.

        Raises:
            WorkflowError: With the first problem and its remedy.
        """
        for workflow in family_of(self):
            blueprint_of(workflow)

    @overload
    def draw(self, format: TextFormat = "mermaid", *, run: Journal = None, against: Snapshot = None) -> str: ...
    @overload
    def draw(self, format: Literal["png"], *, run: Journal = None, against: Snapshot = None) -> bytes: ...
    def draw(self, format: str = "mermaid", *, run: Journal = None, against: Snapshot = None) -> str | bytes:
        """The workflow as a diagram, a review page or a JSON snapshot. It needs no database, model or network.

        If the proof fails, the diagram marks the path on which it does.

        Args:
            format: "mermaid", "dot", "html" or "json". With the extra `draw`, it can also be "svg" or "png".
            run: All the events of one run, whose path is then marked.
            against: The file of an earlier JSON snapshot. What has changed since is then marked.

        Raises:
            InvalidInput: If the format is unknown, or the snapshot or the events cannot be read.
            WorkflowError: If a declaration is wrong.
        """
        from phasegate.review.formats import draw

        return draw(self._build(proved=False), format, run, against)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from phasegate.review.formats import for_notebook

        return for_notebook(self.draw)

    def _build(self, *, proved: bool = True) -> Blueprint:
        if self._proved is not None:
            return self._proved
        declared = self._with_undos()
        phases = {name: phase.linked(declared, self._state) for name, phase in declared.items()}
        payloads = {phase.traits.payload for phase in phases.values() if phase.traits.payload}
        codec = StateCodec(self.name, self._state, payloads)
        parts = (self._output, phases, self._upgrades, codec, self._index, self.child_only)
        validate(built := Blueprint(self.name, self.version, self.limits, *parts))
        if proved:
            prove(built)
            self._proved = built
        return built

    def _with_undos(self) -> dict[str, Phase]:
        effects = {name: phase for name, phase in self._phases.items() if isinstance(phase, Effect)}
        for name in self._undos.keys() - effects.keys():
            hint = did_you_mean(name, effects) or " Name one of the workflow's effects."
            raise WorkflowError(f"{self.name}: there is an undo for {name!r}, which is not an effect.{hint}")
        return self._phases | {name: replace(effects[name], undo=undo) for name, undo in self._undos.items()}

    def _add(self, kind: type[Phase], arguments: dict[str, Any], **others: Any) -> None:
        """Each argument of the declaring method becomes the phase's field of the same name."""
        phase = kind(**{each.name: arguments[each.name] for each in fields(kind) if each.name in arguments} | others)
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


def family_of(workflow: Workflow[Any, Any]) -> dict[Workflow[Any, Any], list[Workflow[Any, Any]]]:
    """The workflow and all that it can start, each with the line of parents that leads to it."""
    return shortest_paths(workflow, lambda each: [p.traits.starts for p in _declared(each) if p.traits.starts])


def _can_write(workflow: Workflow[Any, Any]) -> bool:
    return any(phase.traits.provider for each in family_of(workflow) for phase in _declared(each))


def _declared(workflow: Workflow[Any, Any]) -> Iterable[Phase]:
    return workflow._phases.values()  # noqa: SLF001 - see blueprint_of


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _as_tool(given: Any) -> RunnableTool:
    if isinstance(given, RunnableTool):
        return given
    if not hasattr(given, "tool_call_schema"):
        raise WorkflowError(f"{getattr(given, '__name__', given)!r} is not a tool. Decorate it with @tool.")
    return from_langchain(given)
