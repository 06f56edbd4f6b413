"""Finding out whether a value comes back from storage as it went in."""

import dataclasses
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Set
from datetime import datetime, time
from enum import Enum
from functools import lru_cache
from itertools import combinations
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, PlainSerializer, RootModel, Secret, SecretBytes, SecretStr, TypeAdapter, WrapSerializer

from phasegate.core.jsontext import dumps

_SECRETS = (Secret, SecretBytes, SecretStr)
_KEEP_SECRETS_OUT = "Keep the secret in `deps` and store an id for it, or make the field a plain str"
_ADD_A_TAG = "Give each class a `Literal` field that names it"


def first_change(before: Any, after: Any, path: str) -> str | None:
    """Say where two values first differ in type or content, and what to do about it. No value is quoted."""
    if before is after:
        return None
    if _class_of(before) is not _class_of(after):
        was, now = _class_of(before).__name__, _class_of(after).__name__
        return (
            f"{path} is of the type {was}, and comes back from storage as {now}. Declare the field as {was}, "
            "or as a union of models that each have a `Literal` field naming them"
        )
    parts, others = _parts(before), _parts(after)
    if parts is None or others is None:
        return None if _equal(before, after) else _altered(before, path)
    if parts.keys() != others.keys():
        return _altered(before, path)
    for name, part in parts.items():
        place = f"{path}.{name}" if isinstance(name, str) and name.isidentifier() else f"{path}[...]"
        change = first_change(part, others[name], place)
        if change and not (isinstance(before, BaseModel) and is_coercion(type(before), name, part, others[name])):
            return change
    return None


def is_coercion(model: type[BaseModel], name: str, before: object, after: object) -> bool:
    """Whether a field only took its declared type, as when code assigns 5 to a float or a dict to a model."""
    try:
        coerced = _bare_type(model, name).validate_python(before, strict=False)
        coerced = coerced.value if isinstance(coerced, Enum) and model.model_config.get("use_enum_values") else coerced
        return first_change(coerced, after, name) is None and _model_classes(before) <= _model_classes(after)
    except Exception:
        return False


def lossy_parts(model: type[BaseModel], name: str, path: str, seen: Set[type] = frozenset()) -> Iterator[str]:
    """Describe the parts of a field that, going by their types alone, cannot come back from storage unchanged."""
    field, decorators = model.model_fields[name], model.__pydantic_decorators__
    # A model's own validators and serializers may restore anything, so such a model is judged on its values.
    if decorators.model_serializers or decorators.model_validators or model.__pydantic_post_init__:
        return
    hooks: list[Any] = [*decorators.field_serializers.values(), *decorators.field_validators.values()]
    if field.exclude:
        yield f"{path} is excluded from serialization, so it is never stored. Remove `exclude=True`"
    elif not (model.model_config.get("json_encoders") or any({name, "*"} & {*hook.info.fields} for hook in hooks)):
        yield from _lossy_type(field.rebuild_annotation(), path, seen | {model})


def _lossy_type(hint: Any, path: str, seen: Set[type]) -> Iterator[str]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        if not any(isinstance(extra, PlainSerializer | WrapSerializer) for extra in arguments):
            yield from _lossy_type(arguments[0], path, seen)
    elif isinstance(origin, type) and issubclass(origin, _SECRETS):
        yield f"{path} is a secret, which would be stored as asterisks. {_KEEP_SECRETS_OUT}"
    elif _is_model(origin) and origin not in seen:
        for name in origin.model_fields:
            yield from lossy_parts(origin, name, f"{path}.{name}", seen)
    else:
        for one, other in combinations(filter(_is_model, arguments if origin in (Union, UnionType) else ()), 2):
            if _are_twins(one, other):
                names = f"{one.__name__} and {other.__name__}"
                yield f"{path} can hold {names}, which look the same once stored. {_ADD_A_TAG}"
        for argument in arguments:
            yield from _lossy_type(argument, path, seen)


def _are_twins(one: type[BaseModel], other: type[BaseModel]) -> bool:
    def shape(model: type[BaseModel]) -> object:
        return {name: (field.annotation, field.metadata) for name, field in model.model_fields.items()}

    def is_plain(model: type[BaseModel]) -> bool:
        decorators = model.__pydantic_decorators__
        return not (decorators.field_validators or decorators.model_validators or decorators.model_serializers)

    return shape(one) == shape(other) and is_plain(one) and is_plain(other)


def _is_model(hint: Any) -> bool:
    return isinstance(hint, type) and get_origin(hint) is None and issubclass(hint, BaseModel)


def _class_of(value: object) -> type:
    """The value's class, with `Box[int]` counted as `Box`."""
    generic = value.__pydantic_generic_metadata__["origin"] if isinstance(value, BaseModel) else None
    return generic or type(value)


def _parts(value: Any) -> Mapping[Any, Any] | None:
    """The members of a container or a model, by name or position. None for a single value."""
    if isinstance(value, BaseModel):
        private = {name: part for name, part in (value.__pydantic_private__ or {}).items() if _has_equality(part)}
        return {name: getattr(value, name) for name in type(value).model_fields} | (value.model_extra or {}) | private
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key if type(key) is str else (type(key), key): part for key, part in value.items()}
    if isinstance(value, Set):
        return {member: member for member in value}
    if isinstance(value, list | tuple | deque):
        return dict(enumerate(value))
    return None if _has_equality(value) else getattr(value, "__dict__", {})


def _has_equality(value: object) -> bool:
    return type(value).__eq__ is not object.__eq__ or isinstance(value, Enum)


def _equal(before: Any, after: Any) -> bool:
    if isinstance(before, datetime | time):  # `==` is always false in the hour when the clocks go back
        return bool(before.isoformat() == after.isoformat())
    return bool(before == after)


def _altered(value: object, path: str) -> str:
    if isinstance(value, _SECRETS):
        return f"{path} is a secret, which would be stored as asterisks. {_KEEP_SECRETS_OUT}"
    return (
        f"{path} comes back from storage with another value. It must be an ordinary field, neither private nor "
        "excluded, and its validators must leave it as it is: convert the value before you assign it"
    )


@lru_cache(maxsize=256)
def _bare_type(model: type[BaseModel], name: str) -> TypeAdapter[Any]:
    """The field's type without its validators, which `get_type_hints` strips along with every `Annotated`."""

    def holder() -> None: ...

    holder.__annotations__ = {name: model.model_fields[name].annotation}
    return TypeAdapter(get_type_hints(holder)[name])


def reads_the_same(old: Any, value: Any, new: Any, alternatives: Collection[type[BaseModel]]) -> bool:
    """Whether stored JSON still means what it did, now that today's code loads it as `value` and dumps that as `new`.

    Fields may have been added with defaults, and a set may come out in another order. `alternatives` are the models
    in unions: if one of them fits the old JSON exactly, the value has probably been read as the wrong class.
    """

    def same(old: Any, value: Any, new: Any) -> bool:
        return reads_the_same(old, value, new, alternatives)

    if dumps(old) == dumps(new):
        return True
    value = value.root if isinstance(value, RootModel) else value
    if isinstance(old, dict) and isinstance(new, dict):
        if isinstance(value, Mapping):
            parts = dict(zip(new, value.values(), strict=False))
            return old.keys() == new.keys() and all(same(old[key], parts.get(key), new[key]) for key in old)
        if (added := new.keys() - old.keys()) and not dataclasses.is_dataclass(value):
            is_default = isinstance(value, BaseModel) and not added & value.model_fields_set
            if not is_default or (type(value) in alternatives and any(_fits_exactly(old, m) for m in alternatives)):
                return False
        return all(same(old[key], getattr(value, key, None), new[key]) for key in old.keys() & new.keys())
    if not (isinstance(old, list) and isinstance(new, list) and len(old) == len(new)):
        return bool(old == new)
    members = value if isinstance(value, Collection) and len(value) == len(new) else new
    if isinstance(value, Set):
        unmatched = {*map(dumps, new)} - {*map(dumps, old)}
        pairs = (pair for pair in zip(members, new, strict=True) if dumps(pair[1]) in unmatched)
        return all(any(same(each, *pair) for each in old) for pair in pairs)
    return all(map(same, old, members, new))


def models_in_unions(hint: Any, seen: Set[type] = frozenset()) -> Iterator[type[BaseModel]]:
    if _is_model(hint) and hint not in seen:
        for field in hint.model_fields.values():
            yield from models_in_unions(field.annotation, seen | {hint})
    for argument in get_args(hint):
        if get_origin(hint) in (Union, UnionType) and _is_model(argument):
            yield argument
        yield from models_in_unions(argument, seen)


def _fits_exactly(data: dict[str, Any], model: type[BaseModel]) -> bool:
    try:
        return model.model_fields.keys() == data.keys() and bool(
            model.model_validate(data, by_name=True, by_alias=False)
        )
    except Exception:
        return False


def _model_classes(value: object) -> set[type]:
    own = {_class_of(value)} if isinstance(value, BaseModel) else set()
    return own.union(*map(_model_classes, (_parts(value) or {}).values()))
