"""The workflow's functions for one kind of write. `Workflow.effect` and `Workflow.undo` explain each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from phasegate.checkpoints.work.codec import Data, StateCodec
from phasegate.core.caps import Cap
from phasegate.nodes.calling import Function
from phasegate.nodes.items import ItemCodec
from phasegate.nodes.signatures import takes

UNDO = "undo:"  # no phase can have a colon in its name


@dataclass(eq=False, kw_only=True)
class Provider:
    name: str
    send: Function
    lookup: Function | None
    record: Function | None
    idempotent_for: timedelta | Function | None
    timeout: float
    of: str = ""
    key: Function | None = None
    in_words: Function | None = None
    check: Function | None = None
    reverse: Function | None = None
    ledger: Function | None = None
    caps: Sequence[Cap] = ()
    concurrency: int = 1
    items: ItemCodec | None = None
    undo: "Provider | None" = None
    takes_original: Collection[str] = ()
    """For an undo, those of its functions that are given the operation which it takes back."""

    def load(self, codec: StateCodec, payload: object, state: Data) -> Any:
        """A payload as it was claimed, whatever the state holds now. Raises ValueError if this code cannot read it."""
        if self.items is not None:
            return self.items.load(payload)
        if self.of not in codec.model.model_fields:
            raise ValueError(f"the state has no field {self.of!r}")
        return codec.load_field(self.of, payload, state, unchanged=True)


def undo_of(effect: str, **options: Any) -> Provider:
    """An undo's `lookup`, `record` and `reverse` may be written with or without the operation that it takes back."""
    given = {name: options[name] for name in ("lookup", "record", "reverse")}
    longer = [name for name, each in given.items() if takes(each, "a, b, c, d") and not takes(each, "a, b, c")]
    return Provider(name=UNDO + effect, takes_original=["send", *longer], **options)
