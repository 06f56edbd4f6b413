"""An effect as a reviewer sees it."""

from collections.abc import Iterator
from functools import cached_property

from phasegate.core.caps import Cap
from phasegate.core.text import count, listed, span
from phasegate.nodes.calling import name_of
from phasegate.nodes.description import (
    SECOND_LOOK,
    Computed,
    Description,
    Facts,
    Part,
    WriteFacts,
    added,
    changed,
    describe_time,
    dropped,
    lowered,
    raised,
)
from phasegate.nodes.provider import Provider


def _resends_for_longer(old: float | Computed | None, new: float | Computed | None) -> bool:
    if isinstance(old, Computed) or isinstance(new, Computed):
        return new is not None and type(old) is not type(new)
    return (new or 0) > (old or 0)


class CapDescription(Part):
    # Another `per` starts every count again from zero, so even a wider scope can let more through.
    loosened_by = {"limit": raised, "window_seconds": lowered, "per": changed, "amount": changed}

    name: str
    limit: int | float
    amount: Computed | None
    per: str | Computed
    window_seconds: float

    def __str__(self) -> str:
        most = count(self.limit, "write") if self.amount is None else f"{self.limit:,}".removesuffix(".0")
        per = f"per value of {self.per}" if isinstance(self.per, Computed) else f"per {self.per}"
        return f"{self.name}: {most} {'overall' if self.per == 'all' else per} in {span(self.window_seconds)}"


class UndoDescription(Part):
    loosened_by = {"idempotent_for_seconds": _resends_for_longer, "timeout_seconds": raised}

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
    loosened_by |= {"idempotent_for_seconds": _resends_for_longer, "each": added, "undo": dropped}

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
        write = WriteFacts(
            self.of,
            self.guards,
            self.after,
            [*self._safeguards()],
            [*self._recovery()],
            [*self._afterwards()],
            caps=[*map(str, self.caps)],
            undo=self.undo.function if self.undo else None,
            partly_on=["declined", "message"] * self.each,
        )
        return Facts(
            look="effect",
            caption=[*self._caption()],
            risks=[*self._risks()],
            instant=[edge for edge in self.edges if edge.label in ("done", "declined", "capped")],
            second_looks=[edge for edge in self.edges if edge.label == SECOND_LOOK],
            write=write,
        )

    def _caption(self) -> Iterator[str]:
        yield f"effect: writes {self.of}"
        if self.each:
            yield f"each item, {self.concurrency} at a time"
        yield f"guards: {', '.join(self.guards)}" if self.guards else "no guard"
        if self.after:
            yield f"after: {', '.join(self.after)}"
        yield from (f"cap {cap}" for cap in self.caps)
        if self.undo:
            yield f"undo: {self.undo.function}"

    def _risks(self) -> Iterator[str]:
        if not self.guards:
            yield f"The effect {self.name} has no guard, so any payload that reaches it is written. Give it `guards`."
        if not self.lookup and self.idempotent_for_seconds is None:
            yield (
                f"The effect {self.name} has neither a lookup nor idempotency, so a lost reply leaves its outcome "
                "unknown until an operator resolves it. Give it `lookup` or `idempotent_for`."
            )
        if self.undo and not self.undo.lookup and self.undo.idempotent_for_seconds is None:
            yield (
                f"The undo of {self.name} has neither a lookup nor idempotency, so a lost reply holds up the undoing "
                "until an operator resolves it. Give it `lookup` or `idempotent_for`."
            )

    def _safeguards(self) -> Iterator[str]:
        yield f"Guards: {listed(self.guards)}."
        if self.after:
            yield f"Once in the run: {listed(self.after)}."
        if self.each:
            yield f"Each item is a write of its own, and they go {self.concurrency} at a time."
        yield from (f"It counts against the cap {cap}." for cap in self.caps)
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

    def _afterwards(self) -> Iterator[str]:
        if self.undo:
            yield f"A cancel, or an end with `undo`, can take it back with {self.undo.function}."
        else:
            yield "It has no undo, so it makes itself and the run's earlier writes final."
        yield "Reconciling checks it." if self.lookup else "Reconciling cannot check it."
        if self.reverse:
            yield "If the provider fails it later, its record is reversed."
        if self.ledger:
            yield "Reconciling also reports writes in the provider's ledger that no run knows of."
