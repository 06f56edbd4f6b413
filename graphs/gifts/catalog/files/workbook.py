"""Reads Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import IO, Any
from xml.parsers import expat

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog import currencies
from phasegate.graphs.gifts.catalog.files.rows import (
    MAX_FILE_BYTES,
    MAX_RECORD,
    Cells,
    Row,
    Source,
    best_header,
    number_cell,
)
from phasegate.graphs.gifts.catalog.text import quoted

_LAST_ROW = 1_048_576
_MAX_RATIO = 200
# Sheets are streamed, but the shared strings are held in memory, and the other parts are parsed whole.
_PART_LIMITS = {r"xl/worksheets/[^/]+|xl/media/.+": MAX_FILE_BYTES, r"xl/sharedstrings\.xml": 100_000_000}
_OTHER_PARTS = 20_000_000


def workbook_rows(source: Source) -> Iterator[Row]:
    from openpyxl import load_workbook

    source.container = "XLSX"
    with source.path.open("rb") as file:
        try:
            _check_archive(source, file)
            # The warnings are about styles and extensions, which we do not use.
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            yield from _first_product_sheet(source, [s for s in book.worksheets if s.sheet_state == "visible"])
        except InvalidInput:
            raise
        except Exception as error:  # openpyxl has no specific exception for a damaged file.
            raise source.error(f"is not a readable workbook ({quoted(str(error))}). Save it as XLSX or CSV.") from None


def _check_archive(source: Source, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()  # These sizes can be trusted, since zipfile never unpacks more than a part declares.
        if "[Content_Types].xml" not in archive.namelist():
            raise source.error("is an archive but not an XLSX workbook. Unpack it, or save it as XLSX or CSV.")
        if (
            sum(part.file_size for part in parts) > MAX_FILE_BYTES
            or len(parts) > 20_000
            or any(map(_is_zip_bomb, parts))
        ):
            raise source.error("unpacks to more than a workbook may. Save the sheet as CSV.")
        for part in parts:
            with archive.open(part) as content:
                if _has_doctype(content):
                    raise source.error("declares XML entities, which are never expanded. Save it again from Excel.")
                content.seek(0)
                if part.filename.lower().endswith(".xml") and _has_oversized_row(content):
                    raise source.error("has a row or a cell of over 16 MB. Shorten it, or save the sheet as CSV.")


def _is_zip_bomb(part: zipfile.ZipInfo) -> bool:
    limits = (limit for name, limit in _PART_LIMITS.items() if re.fullmatch(name, part.filename.lower()))
    return part.file_size > min(next(limits, _OTHER_PARTS), max(5_000_000, part.compress_size * _MAX_RATIO))


def _has_oversized_row(content: IO[bytes]) -> bool:
    """Detect an oversized row or shared string, which openpyxl would load into memory whole."""
    size = 0
    while size <= MAX_RECORD and (chunk := content.read(1 << 20)):
        size = 0 if b"row>" in chunk or b"si>" in chunk else size + len(chunk)
    return size > MAX_RECORD


def _has_doctype(content: IO[bytes]) -> bool:
    def stop(found: bool) -> None:
        raise StopIteration(found)

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = lambda *_: stop(True)
    parser.StartElementHandler = lambda *_: stop(False)
    try:
        parser.ParseFile(content)
    except StopIteration as end:
        return bool(end.value)
    except expat.ExpatError:
        pass  # This part is not XML. It may be a picture.
    return False


def _first_product_sheet(source: Source, sheets: list[Any]) -> Iterator[Row]:
    headed = [(sheet, *top) for sheet in sheets if (top := best_header(source, _cells(sheet)))]
    if not headed:
        return
    usable = [found for found in headed if not found[2].missing]
    sheet, header_line, layout = (usable or headed)[0]
    source.adopt(layout, header_line)
    source.format = layout.format
    if len(usable) > 1:
        source.hints.append(f"Only the sheet {quoted(sheet.title)} was read. Save each other sheet as its own store.")
    for line, cells in _cells(sheet):
        if line > header_line and cells != layout.header:
            yield Row(line, layout.fields(cells))


def _cells(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs declare a sheet size that would cut off rows.
    for line, row in enumerate(islice(sheet.iter_rows(), _LAST_ROW), 1):
        cells = [_text(cell) for cell in row]
        if any(map(str.strip, cells)):
            yield line, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).replace("_x000D_", "").removesuffix(" 00:00:00")
    # Excel shows 15 digits. Anything beyond them is floating-point noise.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    unit = _unit(cell.number_format)
    return f"{number_cell(number.scaleb(2) if unit == '%' else number)} {unit}".strip()  # 15% is stored as 0.15.


@lru_cache(maxsize=200)
def _unit(number_format: str) -> str:
    """The currency or percent sign that a cell's format shows beside its number."""
    shown = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", r"\1", number_format.partition(";")[0])
    sign = re.sub(r"[#0?,.\"\\\s()]", "", shown)
    return sign if sign == "%" or currencies.meanings(sign) else ""
