"""An effect as a reviewer sees it."""

from collections.abc import Iterator
from functools import cached_property

from phasegate.core.caps import Cap
from phasegate.core.text import listed, span
from phasegate.nodes.calling import name_of
from phasegate.nodes.description import (
    SECOND_LOOK,
    Computed,
    Description,
    Facts,
    Part,
    WriteFacts,
    changed,
    describe_time,
    dropped,
    raised,
)
from phasegate.nodes.provider import Provider


def _resends_for_longer(old: float | Computed | None, new: float | Computed | None) -> bool:
    if isinstance(old, Computed) or isinstance(new, Computed):
        return new is not None and type(old) is not type(new)
    return (new or 0) > (old or 0)


class CapDescription(Part):
    name: str
    limit: int | float
    amount: Computed | None
    per: str | Computed
    window_seconds: float

    def __str__(self) -> str:
        per = {"all": "in all"}.get(self.per, f"per {self.per}") if isinstance(self.per, str) else "per computed scope"
        return f"{self.name}: {self.limit:,}{' writes' * (self.amount is None)} {per} in {span(self.window_seconds)}"


class UndoDescription(Part):
    function: str
    lookup: bool
    record: bool
    idempotent_for_seconds: float | Computed | None
    timeout_seconds: float


def describe_cap(cap: Cap) -> CapDescription:
    return CapDescription(
        name=cap.name,
        limit=cap.limit if isinstance(cap.limit, int) else float(cap.limit),
        amount=cap.amount and Computed(function=name_of(cap.amount)),
        per=cap.per if isinstance(cap.per, str) else Computed(function=name_of(cap.per)),
        window_seconds=cap.window.total_seconds(),
    )


def describe_undo(undo: Provider) -> UndoDescription:
    return UndoDescription(
        function=name_of(undo.send),
        lookup=undo.lookup is not None,
        record=undo.record is not None,
        idempotent_for_seconds=describe_time(undo.idempotent_for),
        timeout_seconds=undo.timeout,
    )


class EffectDescription(Description, kind="effect"):
    loosened_by = {"of": changed, "key": dropped, "check": dropped, "timeout_seconds": raised}
    loosened_by["idempotent_for_seconds"] = _resends_for_longer

    of: str
    guards: list[str]
    after: list[str]
    key: bool
    check: bool
    lookup: bool
    record: bool
    idempotent_for_seconds: float | Computed | None
    timeout_seconds: float
    each: bool = False
    concurrency: int = 1
    reverse: bool = False
    ledger: bool = False
    caps: list[CapDescription] = []
    undo: UndoDescription | None = None

    @cached_property
    def facts(self) -> Facts:
        guards = f"guards: {', '.join(self.guards)}" if self.guards else "no guard"
        return Facts(
            look="effect",
            caption=[f"effect: writes {self.of}", guards, *[f"after: {', '.join(self.after)}"] * bool(self.after)],
            risks=[*self._risks()],
            instant=[edge for edge in self.edges if edge.label in ("done", "declined", "capped")],
            second_looks=[edge for edge in self.edges if edge.label == SECOND_LOOK],
            write=WriteFacts(self.of, self.guards, self.after, [*self._safeguards()], [*self._recovery()]),
        )

    def _risks(self) -> Iterator[str]:
        if not self.guards:
            yield f"The effect {self.name} has no guard, so any payload that reaches it is written. Give it `guards`."
        if not self.lookup and self.idempotent_for_seconds is None:
            yield (
                f"The effect {self.name} has neither a lookup nor idempotency, so a lost reply leaves its outcome "
                "unknown until an operator resolves it. Give it `lookup` or `idempotent_for`."
            )

    def _safeguards(self) -> Iterator[str]:
        yield f"Guards: {listed(self.guards)}."
        if self.after:
            yield f"Once in the run: {listed(self.after)}."
        yield "One write at a time holds its key." if self.key else "It has no key, so runs can write at the same time."
        yield "Its check runs just before sending." if self.check else "It has no last check."

    def _recovery(self) -> Iterator[str]:
        yield f"An attempt is waited for up to {span(self.timeout_seconds)}."
        yield "It is looked up at the provider." if self.lookup else "It cannot be looked up."
        if isinstance(window := self.idempotent_for_seconds, Computed):
            yield f"It is sent again, with the same id, for as long as the function {window.function} allows."
        else:
            yield f"It is sent again, with the same id, for {span(window)}." if window else "It is never sent again."
        yield "Failing that, the run is outcome_unknown until it is settled."
        if self.record:
            yield "Once done, it is recorded."
