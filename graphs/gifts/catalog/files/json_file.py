"""Reads JSON and JSON Lines one product at a time, so that a large file is never parsed whole.

A streaming library such as ijson would not do here. It gives no line numbers, which every skipped row needs, and it
rejects the NaN values, trailing commas and raw line breaks that shops' exports contain.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import TextIO

from phasegate.graphs.gifts.catalog.files.rows import MAX_RECORD, Row, Source, named_rows, number_cell
from phasegate.graphs.gifts.catalog.layout import layout_of

_WRAPPERS = ("products", "items", "data", "results", "listings", "catalog", "catalogue", "records", "entries", "rows")
_MAX_WEIGHT = 150_000_000
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=lambda _: None, strict=False)

Found = tuple[int, object]


def json_rows(source: Source, text: TextIO) -> Iterator[Row]:
    source.container = "JSON"
    return named_rows(source, ((line, _flat(value)) for line, value in _products(source, _Stream(source, text))))


class _Stream:
    def __init__(self, source: Source, text: TextIO) -> None:
        self._source, self._text = source, text
        self._buffer, self._at = "", 0
        self.line = 1
        self.weight = 0
        """An estimate of how many bytes of memory the last value takes."""

    def peek(self) -> str:
        """Skip whitespace and return the next character without consuming it. At the end of the file, return ""."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._advance(len(self._buffer))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def take(self, expected: str) -> None:
        if self.peek() != expected:
            raise self.malformed(f"Expecting {expected!r}", self.line)
        self._at += 1

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Yield once before each member of an array or object, which the caller then reads."""
        self.take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.take(",")
        self.take(closing)

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 12
                if cut_off and self._read_more():
                    continue
                raise self.malformed(error.msg, self.line + self._buffer.count("\n", self._at, error.pos)) from None
            except (RecursionError, ArithmeticError):
                raise self.malformed("nested too deeply, or a number is too large", self.line) from None
            if end < len(self._buffer) - 2 or not self._read_more():  # A number may continue in the next chunk.
                self.weight = self._weight_to(end)
                self._advance(end)
                return value

    def malformed(self, why: str, line: int) -> Exception:
        return self._source.error(f"the JSON is malformed ({why}). Correct it, or export it again.", line)

    def too_large(self) -> Exception:
        problem = f"a value is too large: over {MAX_RECORD // 10**6} MB, or a million parts."
        return self._source.error(f'{problem} Shorten it, or put the products in a list under "products".', self.line)

    def _weight_to(self, end: int) -> int:
        return end - self._at + 100 * sum(self._buffer.count(mark, self._at, end) for mark in ",[{")

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        if len(self._buffer) - self._at > MAX_RECORD or self._weight_to(len(self._buffer)) > _MAX_WEIGHT:
            raise self.too_large()
        if more := self._text.read(1 << 20):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def _products(source: Source, stream: _Stream) -> Iterator[Found]:
    yield from _within(source, stream, 0)
    while stream.peek():
        source.container = "JSON Lines"
        yield stream.line, stream.value()


def _within(source: Source, stream: _Stream, depth: int) -> Iterator[Found]:
    """Yield the products in the next value, which may be a list, an object that wraps a list, or one product."""
    if stream.peek() == "[":
        for _ in stream.members("[", "]"):
            stream.peek()
            yield stream.line, stream.value()
        return
    line, wrapper, weight = stream.line, False, 0
    others: dict[str, Found] = {}
    for _ in stream.members("{", "}"):
        name = str(stream.value())
        stream.take(":")
        opens = stream.peek() in ("[", "{")
        if opens and name.lower() in _WRAPPERS and depth < 4 and not _is_product(source, _values(others)):
            wrapper = True
            currency = {k: v for k, v in _values(others).items() if k.lower() == "currency"}
            for at, value in _within(source, stream, depth + 1):
                yield at, currency | value if isinstance(value, dict) else value
        else:
            others[name] = stream.line, stream.value()
            weight += stream.weight + len(name) + 300
            if weight > _MAX_WEIGHT:
                raise stream.too_large()
    if not wrapper:
        yield from _unwrapped(source, line, others)


def _unwrapped(source: Source, line: int, members: dict[str, Found]) -> list[Found]:
    """Find the products in an object. It may be one itself, hold a list of them, or map ids to them."""
    found: list[Found] = []
    if not _is_product(source, _values(members)):
        for name, (at, value) in members.items():
            if isinstance(value, list) and any(_is_product(source, item) for item in value[:20]):
                found += [(at, item) for item in value]
            elif isinstance(value, dict) and _is_product(source, value):
                found.append((at, {"id": name} | value))
    return found or [(line, _values(members))]


def _values(members: dict[str, Found]) -> dict[str, object]:
    return {name: value for name, (_, value) in members.items()}


def _is_product(source: Source, value: object) -> bool:
    return not layout_of(list(_flat(value)), source.settings).missing


def _flat(value: object) -> dict[str, str]:
    """Flatten an object into cells. Nested names are joined by ".", and the members of a list by "|"."""
    cells: dict[str, list[str]] = {}

    def add(name: str, value: object, depth: int) -> None:
        if isinstance(value, dict) and depth < 4:
            amount, divisor = value.get("amount"), value.get("divisor")
            if isinstance(amount, Decimal) and divisor in (10, 100, 1000):  # Etsy's API writes money in this way.
                value = value | {"amount": amount / divisor}
            for inner, member in value.items():
                add(f"{name}.{inner}" if name else inner, member, depth + 1)
        elif isinstance(value, list) and depth < 4:
            for member in value:
                add(name, member, depth + 1)
        elif isinstance(value, str | bool | Decimal):
            cells.setdefault(name, []).append(number_cell(value) if isinstance(value, Decimal) else str(value))

    add("", value, 0)
    return {name: "|".join(parts) for name, parts in cells.items()}
