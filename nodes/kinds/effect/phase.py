"""The declaration of a write to the outside world. `single.py` and `batch.py` run it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from phasegate.core.caps import Cap
from phasegate.nodes import checks, signatures
from phasegate.nodes.calling import Function
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Traits, Write
from phasegate.nodes.description import SECOND_LOOK, Description, describe_time
from phasegate.nodes.items import ItemCodec
from phasegate.nodes.kinds.effect.batch import Batch
from phasegate.nodes.kinds.effect.description import EffectDescription, describe_cap, describe_undo
from phasegate.nodes.kinds.effect.single import Single
from phasegate.nodes.provider import Provider
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes import covers

MAX_CONCURRENCY = 100


@dataclass(eq=False, kw_only=True)
class Effect(Phase, Provider):
    kind = "effect"
    replaceable = ("send", "lookup", "record", "reverse")

    guards: Sequence[str]
    after: Sequence[str]
    each: Function | None
    then: str
    declined: str
    capped: str | None
    on_message: str | None
    skippable: Sequence[Phase] = ()
    """Those of its guards that have a `needed`."""
    write: Write | None = None

    @cached_property
    def edges(self) -> Sequence[Edge]:
        cover = self.write.cover if self.write else ()
        return [
            Edge(self.then, "done", spends=self.of, spender=self.name, completes=True),
            Edge(self.declined, "declined", spends=self.of, voids=cover),
            *([] if self.capped is None else [Edge(self.capped, "capped", spends=self.of, voids=cover)]),
            *([] if self.on_message is None else [Edge(self.on_message, "message")]),
            *(Edge(guard.name, SECOND_LOOK) for guard in self.skippable),
        ]

    @cached_property
    def traits(self) -> Traits:
        is_new = bool(self.each or self.undo or self.caps)
        return Traits(payload=self.of, write=self.write, provider=self, needs_format_2=is_new)

    def linked(self, phases: Phases, state: State) -> Self:
        skippable = [p for p in phases.values() if p.name in self.guards and p.traits.skippable]
        write, items = covers.linked(Write(self.name, self.of, self.guards, self.after), phases, self.then), None
        if self.each is not None and self.of in state.model_fields:
            items = ItemCodec(signatures.payload_type(self.send, self.name), state.model_fields[self.of].annotation)
        undo = self.undo and replace(self.undo, of=self.of, key=self.key, items=items, concurrency=self.concurrency)
        return replace(self, skippable=skippable, write=write, items=items, undo=undo)

    def with_stand_ins(self, stand_in: Callable[[str, str, Any], Any]) -> Self:
        undo, given = self.undo, {name: f for name in self.replaceable if (f := getattr(self.undo, name, None))}
        undo = undo and replace(undo, **{name: stand_in(undo.name, name, each) for name, each in given.items()})
        return replace(super().with_stand_ins(stand_in), undo=undo)

    async def run(self, step: StepContext) -> Outcome:
        assert self.write is not None
        about = (self, self, self.write, self.skippable, self.on_message is not None, step)
        return await (Single(*about) if self.each is None else Batch(*about, self.each)).run()

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.field(self.of, state)
        yield from checks.guards(self.name, self.of, self.guards, self.after, phases)
        yield from checks.functions("payload", key=self.key, describe=self.in_words, each=self.each)
        yield from checks.functions("ctx, payload", check=self.check)
        yield from checks.functions("ctx, payload, operation_id", lookup=self.lookup, function=self.send)
        yield from checks.functions("ctx, payload, operation", record=self.record, reverse=self.reverse)
        yield from checks.functions("deps, since", ledger=self.ledger)
        yield from self._payload_problems(state)
        yield from _timing_problems(self)
        yield from self._cap_problems()
        if type(self.concurrency) is not int or not 1 <= self.concurrency <= MAX_CONCURRENCY:
            yield f"needs `concurrency` to be a whole number from 1 to {MAX_CONCURRENCY}."
        if self.concurrency > 1 and self.each is None:
            yield "has `concurrency` but no `each`. Say what its items are."
        if self.undo is not None:
            yield from (f"has an undo that {problem}" for problem in _undo_problems(self.undo))

    def _payload_problems(self, state: State) -> Iterator[str]:
        functions = (
            self.send,
            self.check,
            self.lookup,
            self.record,
            self.reverse,
            self.undo.send if self.undo else None,
        )
        given = state.model_fields[self.of].annotation
        what = f"state.{self.of}" if self.each is None else f"the items of state.{self.of}"
        for function in filter(None, functions):
            held = given if self.each is None else signatures.payload_type(self.send, self.name)
            if not signatures.accepts(signatures.payload_type(function, self.name), held):
                own = getattr(function, "__name__", "a function")
                yield f"writes {what}, but `{own}` takes a payload of another type. Make the two agree."

    def _cap_problems(self) -> Iterator[str]:
        if not all(isinstance(cap, Cap) for cap in self.caps):
            yield "needs `caps` to be a list of Caps."
        if bool(self.caps) != (self.capped is not None):
            yield "needs both `caps` and `capped`, which names the phase for a write that does not fit, or neither."
        for cap in self.caps:
            yield from checks.functions("payload", amount=cap.amount)
            yield from checks.functions("ctx, payload", per=None if isinstance(cap.per, str) else cap.per)

    def describe(self) -> Description:
        given = ["key", "check", "lookup", "record", "each", "reverse", "ledger"]
        return EffectDescription(
            **self.described("of", "guards", "after", "concurrency", given=given),
            idempotent_for_seconds=describe_time(self.idempotent_for),
            timeout_seconds=self.timeout,
            caps=[*map(describe_cap, self.caps)],
            undo=describe_undo(self.undo) if self.undo else None,
        )


def _timing_problems(provider: Provider) -> Iterator[str]:
    if not signatures.takes(provider.idempotent_for, "ctx"):
        yield from checks.duration("idempotent_for", provider.idempotent_for)
    if not isinstance(provider.timeout, int | float) or not 0 < provider.timeout <= checks.LONGEST_WAIT.total_seconds():
        yield "needs a `timeout` in seconds, above zero."


def _undo_problems(undo: Provider) -> Iterator[str]:
    yield from checks.functions("ctx, payload, done, operation_id", function=undo.send)
    for option, last in (("lookup", "operation_id"), ("record", "operation"), ("reverse", "operation")):
        if option not in undo.takes_original:
            yield from checks.functions(f"ctx, payload, {last}", **{option: getattr(undo, option)})
    yield from _timing_problems(undo)
