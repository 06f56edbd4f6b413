"""Turning a workflow's state into JSON and back, without changing a payload on the way."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from phasegate.core.errors import log
from phasegate.core.fidelity import first_change, is_coercion, lossy_parts, models_in_unions, reads_the_same
from phasegate.core.jsontext import dumps, problems
from phasegate.core.text import explain

MAX_STATE_CHARS = 1_000_000

Data = dict[str, Any]

BY_NAME: dict[str, Any] = {"by_name": True, "by_alias": False}
AS_STORED: dict[str, Any] = {"mode": "json", "by_alias": False, "round_trip": True, "warnings": False}
_EITHER: dict[str, Any] = {"by_name": True, "by_alias": True}


class StateCodec:
    """Stores and loads one workflow's state. Whatever the state's model raises leaves here as a ValueError.

    `payloads` are the fields that a guard passes or an effect writes. They must come back from storage unchanged.
    Any other field that does not is logged once.
    """

    def __init__(self, workflow: str, model: type[BaseModel], payloads: Collection[str]) -> None:
        self.model, self.payloads = model, payloads
        self._workflow = workflow
        self._warned: set[str] = set()

    def lossy_payloads(self) -> Iterator[str]:
        """Say what the types alone show cannot be stored: yield it for a payload, and log it for other fields."""
        for name in self.model.model_fields:
            for loss in lossy_parts(self.model, name, f"state.{name}"):
                if name in self.payloads:
                    yield loss
                else:
                    self._warn(name, loss)

    def dump(self, state: BaseModel) -> Data:
        with _as_value_error():
            data = state.model_dump(**AS_STORED)
            size = len(dumps(data))
        if size > MAX_STATE_CHARS:
            raise ValueError(f"it is {size:,} characters of JSON, and the limit is {MAX_STATE_CHARS:,}")
        return data

    def load(self, data: Mapping[str, Any]) -> BaseModel:
        return self._validate(data, **BY_NAME)

    def read(self, given: object, *, names_first: bool = False, extra: Literal["forbid"] | None = None) -> BaseModel:
        """Build a state from data that came from outside, whose keys may be the fields' names or their aliases."""
        # One field's alias can be another's name, so a reading that accounts for every key goes before a mixed one.
        for reading in (BY_NAME, {}) if names_first else ({}, BY_NAME):
            with suppress(ValueError):
                return self._validate(given, extra="forbid", **reading)
        return self._validate(given, extra=extra, **_EITHER)

    def store(self, state: BaseModel, exact: Collection[str], data: Data | None = None) -> tuple[BaseModel, Data]:
        """Return the state as it will be read back, and its JSON. The fields in `exact` must be unchanged by that.

        `data` is the state's dump, if the caller has made one already.
        """
        data = self.dump(state) if data is None else data
        loaded = self.load(data)
        stored = self.dump(loaded)
        for name in self.model.model_fields:
            if name in exact:
                change = self._change(name, state, loaded)
                if change is None and stored.get(name) != data.get(name):  # it was coerced, and must now stay put
                    change = self._change(name, loaded, self.load(stored))
                if change is None and name not in stored and getattr(state, name) is not None:
                    change = f"state.{name} is left out by the state's serializer. Store it under its own name"
                if change is not None:
                    raise ValueError(change)
            elif name not in self.payloads and name not in self._warned:
                self._warn(name, self._change(name, state, loaded))
        return loaded, stored

    def load_field(self, name: str, data: object, beside: Mapping[str, Any], *, unchanged: bool = False) -> Any:
        """Load one field from its JSON, as part of the stored state `beside` if it fits there.

        With `unchanged`, it is an error if today's code reads that JSON as another value.
        """
        try:
            value = getattr(state := self.load({**beside, name: data}), name)
            again = self.dump(state).get(name) if unchanged else data
        except ValueError:
            adapter: TypeAdapter[Any] = TypeAdapter(self.model.model_fields[name].rebuild_annotation())
            with _as_value_error():
                value = adapter.validate_python(_copy(data), strict=False, **BY_NAME)
                again = adapter.dump_python(value, **AS_STORED)
        if unchanged and not self.reads_the_same(name, data, value, again):
            raise ValueError(f"this code would read state.{name} as another value than the one that was stored")
        return value

    def reads_the_same(self, name: str, old: object, value: object, new: object) -> bool:
        alternatives = () if old == new else {*models_in_unions(self.model.model_fields[name].annotation)}
        return reads_the_same(old, value, new, alternatives)

    def require_fit(self, name: str, value: object, data: object, beside: Mapping[str, Any]) -> None:
        """Raise ValueError unless `value`, whose JSON is `data`, can be put in the field at some later time."""
        loaded = self.load_field(name, data, beside)
        if name not in self.payloads:
            return
        try:
            state = self.load({**beside, name: value})
        except ValueError:  # it may fit the rest of the state by then
            change = first_change(value, loaded, f"state.{name}")
        else:
            self.store(state, [name])
            change = first_change(getattr(state, name), loaded, f"state.{name}")
        if change is not None:
            raise ValueError(change)

    def _change(self, name: str, before: BaseModel, after: BaseModel) -> str | None:
        with _as_value_error():
            was, now = getattr(before, name), getattr(after, name)
            change = first_change(was, now, f"state.{name}")
        return None if change is None or is_coercion(self.model, name, was, now) else change

    def _validate(self, data: object, **options: Any) -> BaseModel:
        with _as_value_error():
            # A validator may change its input, and the caller's data is what gets stored.
            return self.model.model_validate(_copy(data), strict=False, **options)

    def _warn(self, name: str, loss: str | None) -> None:
        if loss is not None and name not in self._warned:
            self._warned.add(name)
            log.warning("%s: %s. Runs go on with the stored value.", self._workflow, loss)


def _copy(data: object) -> object:
    if type(data) is dict:
        return {key: _copy(value) for key, value in data.items()}
    return [_copy(value) for value in data] if type(data) is list else data


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValueError(problems(error)) from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise ValueError(explain(error)) from None
