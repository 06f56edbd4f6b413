"""Payload types for Hypothesis to draw, each with a way to make its values.

A value is made from a list of numbers, one for each choice on the way. Changing one number gives a value that differs
in one place, such as a tag or a default, and those are the pairs that a digest is most likely to confuse.
"""

import dataclasses
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from typing import Annotated, Any, Literal
from uuid import UUID

from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, SecretStr, create_model


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Currency(StrEnum):
    EUR = "EUR"
    USD = "USD"


class Priority(IntEnum):
    LOW = 1
    HIGH = 2


@dataclasses.dataclass(frozen=True, repr=False)
class Kind:
    text: str
    annotation: Any
    make: Callable[[Callable], Any]  # takes `choose`, which picks one of a list

    def __repr__(self):
        return self.text


def leaf(text, annotation, *values):
    return Kind(text, annotation, lambda choose: choose(values))


NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
INT = leaf("int", int, 0, 1, -7, 2**70)
TEXT = leaf("str", str, "", "1", "abc", "ABC", "é\x00😀", "null")
DECIMAL = leaf("Decimal", Decimal, Decimal(1), Decimal("1.50"), Decimal("1E+3"), Decimal("0.1" + "0" * 30 + "1"))
DATE = leaf("date", date, date(2026, 3, 1), date(1, 1, 1))
ENUMS = [leaf(each.__name__, each, *each) for each in (Colour, Currency, Priority)]
KEYS = [TEXT, INT, DATE, *ENUMS]
SCALARS = [
    *KEYS,
    DECIMAL,
    leaf("bool", bool, False, True),
    leaf("float", float, 0.0, 0.1, 1.0, 1e300),
    leaf("datetime", datetime, NOON, NOON.replace(tzinfo=None), NOON.replace(tzinfo=timezone(timedelta(hours=2)))),
    leaf("timedelta", timedelta, timedelta(0), timedelta(days=-1, microseconds=1)),
    leaf("UUID", UUID, UUID(int=1), UUID(int=2)),
    leaf("Literal", Literal["a", "b"], "a", "b"),
    leaf("int | str", int | str, 1, "1"),
    leaf("bool | int | float", bool | int | float, True, 1, 1.0),
    leaf("lower-cased str", Annotated[str, AfterValidator(str.lower)], "abc", "abd"),
]
JSON_IN_ANY = leaf("Any holding JSON", Any, 1, 1.0, True, "1", [1], {"a": None}, {}, [])

# Storage changes at least one value of each of these.
RISKY_SCALARS = [
    leaf("SecretStr", SecretStr, SecretStr("one"), SecretStr("two")),
    leaf("str | Decimal", str | Decimal, "1.5", Decimal("1.5")),
    leaf("float | Decimal", float | Decimal, 1.5, Decimal("1.5")),
    leaf("str | date", str | date, "2026-03-01", date(2026, 3, 1)),
    leaf("date | datetime", date | datetime, date(2026, 3, 1), NOON.replace(hour=0, tzinfo=None)),
    leaf("str | Currency", str | Currency, "EUR", Currency.EUR),
    leaf("int | Priority", int | Priority, 1, Priority.LOW),
    leaf("int in cents", Annotated[int, AfterValidator(lambda euros: euros * 100)], 0, 5),
    leaf("str to lower-case", Annotated[str, AfterValidator(str.lower)], "abc", "ABC"),
    leaf("float stored rounded", Annotated[float, PlainSerializer(lambda value: round(value, 1))], 0.1, 0.14),
    leaf("unbounded float", float, 1.0, float("inf")),
    leaf("bytes", bytes, b"a", b"\xff"),
    leaf("Any holding a scalar", Any, "EUR", Currency.EUR, 1, Priority.LOW, Decimal(1), NOON, (1,)),
]


def some(kind, choose):
    return [kind.make(choose) for _ in range(choose([1, 2, 0]))]


def collection(container, kind):
    annotation = tuple[kind.annotation, ...] if container is tuple else container[kind.annotation]
    return Kind(f"{container.__name__}[{kind}]", annotation, lambda choose: container(some(kind, choose)))


def pair(one, other):
    annotation = tuple[one.annotation, other.annotation]
    return Kind(f"tuple[{one}, {other}]", annotation, lambda choose: (one.make(choose), other.make(choose)))


def mapping(keys, values):
    def make(choose):
        return {key: values.make(choose) for key in some(keys, choose)}

    return Kind(f"dict[{keys}, {values}]", dict[keys.annotation, values.annotation], make)


def union(one, other, *, discriminator=None):
    annotation = Annotated[one.annotation | other.annotation, Field(discriminator=discriminator)]
    return Kind(f"({one} | {other})", annotation, lambda choose: choose([one, other]).make(choose))


def optional(kind):
    return union(kind, leaf("None", type(None), None))


def in_any(kind):
    return Kind(f"Any holding {kind}", Any, kind.make)


def model(fields, name="Model", *, base=BaseModel, tag=None):
    """`fields` is a list of (kind, style). A style is how the field is declared, such as with an alias."""
    declared, arguments = {}, []
    for number, (kind, style) in enumerate(fields):
        field = f"f{number}"
        options = {
            "plain": {},
            "default": {"default": kind.make(first)},
            "alias": {"alias": field.upper()},
            "two aliases": {"validation_alias": f"in{number}", "serialization_alias": f"out{number}"},
            "excluded": {"default": kind.make(first), "exclude": True},
            "excluded if false": {"default": kind.make(first), "exclude_if": lambda value: not value},
        }[style]
        declared[field] = (kind.annotation, Field(**options))
        arguments.append((options.get("alias") or options.get("validation_alias") or field, kind, "default" in options))
    if tag is not None:
        declared["tag"] = (Literal[tag], tag)
    made = create_model(name, __base__=base, **declared)

    def make(choose):
        given = [(key, kind) for key, kind, has_default in arguments if not has_default or choose([True, False])]
        return made(**{key: kind.make(choose) for key, kind in given})

    inside = ", ".join(f"{kind}" if style == "plain" else f"{kind} ({style})" for kind, style in fields)
    return Kind(f"{name}({inside})", made, make)


def dataclass(kind):
    made = dataclasses.make_dataclass("Record", [("value", kind.annotation)])
    return Kind(f"dataclass({kind})", made, lambda choose: made(kind.make(choose)))


def tagged_union(fields, discriminator):
    """Two classes that differ in nothing but their tags, which are defaults."""
    return union(
        model(fields, "Cash", tag="cash"), model(fields, "Voucher", tag="voucher"), discriminator=discriminator
    )


def distinct_union(kind):
    """Two untagged classes, each with a required field that the other lacks."""
    left, right = (create_model(name.title(), **{name: (kind.annotation, ...)}) for name in ("left", "right"))
    return union(
        Kind(f"Left({kind})", left, lambda choose: left(left=kind.make(choose))),
        Kind(f"Right({kind})", right, lambda choose: right(right=kind.make(choose))),
    )


def untagged_union(fields, extra):
    return union(model(fields, "Cash"), model([*fields, *extra], "Voucher"))


def subclass(fields, extra):
    """Declared as the parent, and sometimes holding the child."""
    parent = model(fields, "Parent")
    child = model([*fields, *extra], "Child", base=parent.annotation)
    return Kind(f"{parent} holding {child}", parent.annotation, lambda choose: choose([child, parent]).make(choose))


def first(values):
    return values[0]


def fields_of(kinds, *styles, at_least=1):
    return st.lists(st.tuples(kinds, st.sampled_from(styles)), min_size=at_least, max_size=at_least + 1)


def ordinary_around(kinds):
    fields = fields_of(kinds, "plain", "default", "alias", "two aliases")
    return st.one_of(
        st.builds(model, fields),
        st.builds(tagged_union, fields, st.sampled_from(["tag", None])),
        st.builds(distinct_union, kinds),
        st.builds(dataclass, kinds),
        st.builds(collection, st.sampled_from([list, tuple]), kinds),
        st.builds(collection, st.sampled_from([set, frozenset]), st.sampled_from(SCALARS)),
        st.builds(pair, kinds, kinds),
        st.builds(mapping, st.sampled_from(KEYS), kinds),
        st.builds(collection, st.just(list), st.builds(optional, kinds)),
    )


def risky_around(kinds):
    fields, extra = fields_of(kinds, "plain", "default"), fields_of(kinds, "default", "plain", at_least=0)
    return st.one_of(
        st.builds(untagged_union, fields, extra),
        st.builds(subclass, fields, extra),
        st.builds(model, fields_of(kinds, "excluded", "excluded if false", "plain")),
        st.builds(in_any, kinds),
        st.builds(union, kinds, kinds),
        st.builds(lambda kind: union(collection(list, kind), collection(tuple, kind)), kinds),
    )


def deeper(kinds):
    return st.booleans().flatmap(lambda nests: ordinary_around(kinds) if nests else kinds)


_plain = st.sampled_from([*SCALARS, JSON_IN_ANY])
_hashable = [kind for kind in RISKY_SCALARS if kind.annotation is not SecretStr]
_risky_keys = st.builds(mapping, st.sampled_from(_hashable), _plain)
_risky_sets = st.builds(collection, st.sampled_from([set, frozenset]), st.sampled_from(_hashable))

ORDINARY = deeper(deeper(ordinary_around(_plain) | _plain))
"""Types whose every value survives storage."""
RISKY = deeper(st.one_of(st.sampled_from(RISKY_SCALARS), risky_around(deeper(_plain)), _risky_keys, _risky_sets))
"""Types with a part that storage may change."""


def make(kind, numbers):
    """Return the value that these numbers choose, and how many of them it used."""
    used = []

    def choose(values):
        used.append(numbers[len(used) % len(numbers)])
        return values[used[-1] % len(values)]

    return kind.make(choose), len(used)


def exactly(value):
    """A form of the value that is equal to another's only if the two are equal and of one type, all the way down."""
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        content = tuple((name, exactly(part)) for name, part in vars(value).items())
    elif isinstance(value, dict):
        content = frozenset((exactly(key), exactly(part)) for key, part in value.items())
    elif isinstance(value, set | frozenset):
        content = frozenset(map(exactly, value))
    elif isinstance(value, list | tuple):
        content = tuple(map(exactly, value))
    elif isinstance(value, datetime):
        content = value.isoformat()
    else:
        content = value
    return type(value), content
