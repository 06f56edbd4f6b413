"""The types, limits and header detection that the readers of all file formats share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog.layout import Layout, layout_of
from phasegate.graphs.gifts.catalog.settings import StoreSettings
from phasegate.graphs.gifts.catalog.text import quoted

MAX_FILE_BYTES = 500_000_000
MAX_RECORD = 16_000_000
MAX_COLUMNS = 16_384
HEADER_ROWS = 50

Cells = tuple[int, Sequence[str]]
"""A line number, and the cells of the row that starts there."""


class Row(NamedTuple):
    line: int
    fields: dict[str, str]
    fault: str | None = None


@dataclass
class Source:
    """The file that is being read, and what has been found out about it so far."""

    path: Path
    settings: StoreSettings | None
    format: str = "generic"
    container: str = ""
    hints: list[str] = field(default_factory=list)

    def error(self, problem: str, line: int | None = None) -> InvalidInput:
        return InvalidInput(f"{self.path}, line {line}: {problem}" if line else f"{self.path} {problem}")

    def adopt(self, layout: Layout, line: int) -> None:
        """Accept a layout for this file, or raise InvalidInput if its columns cannot be used."""
        if layout.fault:
            raise self.error(layout.fault, line)
        if layout.missing:
            seen = ", ".join(quoted(name) for name in layout.header[:20] if name.strip()) or "unnamed values"
            example = ", ".join(f"{name}: HEADING" for name in layout.missing)
            problem = f"found no {' or '.join(layout.missing)} column among {seen}."
            raise self.error(f"{problem} Name it in the store's settings, as `columns: {{{example}}}`.", line)
        if layout.format == "generic" and (unread := layout.unread_prices):
            names = ", ".join(map(quoted, unread[:5]))
            self.hints.append(f"Not read as prices: {names}. To use one, name it in the store's `columns` setting.")


def best_header(source: Source, rows: Iterable[Cells]) -> tuple[int, Layout] | None:
    """Find the row that looks most like a header, and its line number. Titles and notes may come before it."""
    layouts = ((line, layout_of(cells[:MAX_COLUMNS], source.settings)) for line, cells in islice(rows, HEADER_ROWS))
    return max(layouts, key=lambda found: header_score(found[1]), default=None)


def header_score(layout: Layout) -> tuple[int, int, bool]:
    return -len(layout.missing), len(layout.columns), len(layout.header) > 1


def named_rows(source: Source, records: Iterable[tuple[int, Mapping[str, str]]]) -> Iterator[Row]:
    """Convert records that name their own fields, as in XML and JSON, into rows."""
    layouts: dict[tuple[str, ...], Layout] = {}
    names: dict[str, None] = {}
    first = 0
    for line, record in records:
        header = tuple(name[:200] for name in islice(record, MAX_COLUMNS))
        if header not in layouts:
            if len(layouts) > 100:
                layouts.clear()
            layouts[header] = layout_of(header, source.settings)
            names |= dict.fromkeys(header if len(names) < 1_000 else ())
        first = first or line
        yield Row(line, layouts[header].fields(list(record.values())))
    if first:
        source.adopt(layout_of(list(names), source.settings), first)


def number_cell(number: Decimal) -> str:
    """Write a number as text that cannot be mistaken for thousands, so 1.299 becomes "1.2990"."""
    if not number.is_finite() or abs(number.adjusted()) > 40:
        return str(number)
    text = f"{number:f}"
    return text + "0" if len(text.partition(".")[2]) == 3 else text
