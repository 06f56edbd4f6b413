"""Reads CSV files, whether their cells are separated by commas, tabs, semicolons or bars."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TextIO

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog.files.rows import MAX_RECORD, Cells, Row, Source, best_header, header_score
from phasegate.graphs.gifts.catalog.layout import PRICES, Layout


def delimited_rows(source: Source, text: TextIO) -> Iterator[Row]:
    # HTML descriptions exceed the default limit. It applies to the whole process, so we never lower it.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    delimiter, header_line, layout = _find_header(source, text)
    source.adopt(layout, header_line)
    source.format, source.container = layout.format, "TSV" if delimiter == "\t" else "CSV"
    lines, ragged = _Lines(source, text), False
    for line, cells in _records(source, lines, delimiter):
        if line > header_line and cells != layout.header:
            fault = _misalignment(layout, cells, delimiter)
            short = len(cells) < len(layout.header)
            if short and not ragged and not lines.row[-1].endswith("\n"):  # A truncated file could turn 129.00 into 12.
                fault = "the file ends in the middle of this row; export it again, or end the row with a line break"
            ragged |= short
            yield Row(line, layout.fields(cells), fault)


def _find_header(source: Source, text: TextIO) -> tuple[str, int, Layout]:
    found = []
    for delimiter in ",;\t|":
        if header := best_header(source, _until_fault(_records(source, _Lines(source, text), delimiter))):
            found.append((delimiter, *header))
    if not found:
        next(_records(source, _Lines(source, text), ","), None)
        raise source.error("has only empty rows. Export the catalogue again.")
    return max(found, key=lambda candidate: header_score(candidate[2]))


def _until_fault(records: Iterator[Cells]) -> Iterator[Cells]:
    with suppress(InvalidInput):  # With the right delimiter, the error is raised again when the rows are read.
        yield from records


class _Lines:
    """Feeds a file's lines to `csv`, and keeps the lines of the current row so that they can be read again."""

    def __init__(self, source: Source, text: TextIO) -> None:
        text.seek(0)
        self._source, self._text = source, text
        self.again: deque[str] = deque()
        self.row: list[str] = []
        self.start = 1
        self._size = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else self._text.readline(MAX_RECORD + 1)
        if not line:
            raise StopIteration
        self._size += len(line)
        if self._size > MAX_RECORD:
            raise self._source.error("the row is over 16 MB. Look for a quote that is never closed.", self.start)
        line = line.replace("\ufeff", "").replace("\0", "").replace("\x1a", "")
        self.row.append(line)
        return line

    def next_row(self) -> None:
        self.start += len(self.row)
        self.row, self._size = [], 0


def _records(source: Source, lines: _Lines, delimiter: str) -> Iterator[Cells]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _recover_bad_quoting(source, lines, delimiter)
        if any(map(str.strip, cells)):
            yield lines.start, cells
        lines.next_row()


def _recover_bad_quoting(source: Source, lines: _Lines, delimiter: str) -> list[str]:
    """Recover a row with invalid quoting, but only when doing so cannot merge two rows."""
    first, *rest = lines.row
    if delimiter == "\t":  # Tab-separated feeds rarely use quoting, so a leading quote is part of the text.
        lines.again.extendleft(reversed(rest))
        del lines.row[1:]
        return first.rstrip("\n").split("\t")
    if not rest and first.count('"') % 2 == 0:
        return next(csv.reader([first], delimiter=delimiter, skipinitialspace=True))
    problem = 'a quote in this row is not closed, or the file is cut off. Inside quotes, write a quote as "".'
    raise source.error(problem, lines.start)


def _misalignment(layout: Layout, cells: Sequence[str], delimiter: str) -> str | None:
    """Describe the problem if a row has too many cells. An unquoted 12,50 makes two, and would be misread as 12."""
    width = len(layout.header)
    while width and not layout.header[width - 1].strip():
        width -= 1
    if len(cells) <= width:
        return None
    split_price = delimiter == "," and any(
        re.fullmatch(r"[^,]*\d,\d{1,3}(\.\d+)?\D*", ",".join(cells[at : at + 2])) and "." not in cells[at][-3:]
        for name in PRICES
        for at in layout.columns.get(name, [])
        if len(cells) > len(layout.header) or at == width - 1
    )
    if split_price or any(map(str.strip, cells[len(layout.header) :])):
        return f"{len(cells)} cells under {width} headings; put quotes around values that hold {delimiter!r}"
    return None
