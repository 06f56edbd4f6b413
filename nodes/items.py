"""The items of a batch, turned into JSON and back. They are stored when claimed, and never computed again."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from itertools import islice
from typing import Any, get_args, get_origin

from pydantic import BaseModel, TypeAdapter

from phasegate.checkpoints.work.codec import AS_STORED, BY_NAME, MAX_STATE_CHARS
from phasegate.core.fidelity import first_change, reads_the_same
from phasegate.core.jsontext import digest, dumps
from phasegate.nodes.signatures import alternatives

MAX_ITEMS = 10_000


class ItemCodec:
    """An item has the type that the effect's function declares, or else one that is found inside the payload's type."""

    def __init__(self, declared: Any, payload: Any) -> None:
        self._types = [declared] if declared is not Any else [*_elements(payload, set()), Any]

    @cached_property
    def _adapters(self) -> list[TypeAdapter[Any]]:
        adapters = []
        for kind in self._types:
            with suppress(Exception):  # a type that only its own model knows how to build
                adapters.append(TypeAdapter(kind))
        return adapters

    def store(self, given: object) -> list[tuple[Any, Any]]:
        """Each item as it will be read back, and its JSON. Raises ValueError, with a remedy."""
        if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping | BaseModel):
            raise ValueError(f"it returned {type(given).__name__}. Return a list")
        if len(items := [*islice(given, MAX_ITEMS + 1)]) > MAX_ITEMS:
            raise ValueError(f"it gave over {MAX_ITEMS:,} items, which is the limit. Split the batch")
        stored = [self._store(item, f"item {number}") for number, item in enumerate(items)]
        if len(dumps([data for _, data in stored])) > MAX_STATE_CHARS:
            raise ValueError(f"its items are over {MAX_STATE_CHARS:,} characters of JSON. Split the batch")
        return sorted(stored, key=lambda each: digest(each[1])) if isinstance(given, Set) else stored

    def _store(self, item: object, path: str) -> tuple[Any, Any]:
        change: str | None = f"{path} cannot be stored as JSON"
        for adapter in self._adapters:
            with suppress(Exception):
                dumps(data := adapter.dump_python(item, **AS_STORED))
                if (change := first_change(item, loaded := self.load(data), path)) is None:
                    return loaded, data
        raise ValueError(f"{change}. Annotate the effect's second argument with the type of one item")

    def load(self, data: object) -> Any:
        for adapter in self._adapters:
            with suppress(Exception):
                value = adapter.validate_python(deepcopy(data), strict=False, **BY_NAME)
                if reads_the_same(data, value, adapter.dump_python(value, **AS_STORED), ()):
                    return value
        raise ValueError("this code cannot read the item as it was stored")


def _elements(hint: Any, seen: set[type]) -> Iterator[Any]:
    """The types that the collections inside a type hold, the outermost first."""
    for option in alternatives(hint):
        parts = [each for each in get_args(option) if each is not Ellipsis]
        origin = get_origin(option)
        if isinstance(origin, type) and issubclass(origin, Iterable):
            yield from parts[1:] if issubclass(origin, Mapping) else parts
            yield from [tuple[parts[0], parts[1]]] if issubclass(origin, Mapping) and len(parts) == 2 else []  # type: ignore[valid-type]
        elif isinstance(option, type) and issubclass(option, BaseModel) and option not in seen:
            seen.add(option)
            parts = [field.annotation for field in option.model_fields.values()]
        else:
            parts = []
        for part in parts:
            yield from _elements(part, seen)
