"""Turns any catalogue file into a stream of rows. Its format is detected from its content, since names can mislead."""

import zipfile
from collections.abc import Iterator
from stat import S_ISREG

from phasegate.graphs.gifts.catalog.files.delimited import delimited_rows
from phasegate.graphs.gifts.catalog.files.encoding import NOT_TEXT, open_text
from phasegate.graphs.gifts.catalog.files.json_file import json_rows
from phasegate.graphs.gifts.catalog.files.rows import MAX_FILE_BYTES, Row, Source
from phasegate.graphs.gifts.catalog.files.workbook import workbook_rows
from phasegate.graphs.gifts.catalog.files.xml_feed import feed_rows

_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as XLSX or CSV, without a password",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"%PDF": "a PDF. Export the catalogue as CSV, XLSX, XML or JSON",
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
}


def rows_of(source: Source) -> Iterator[Row]:
    try:
        yield from _rows_by_kind(source)
    except OSError as error:
        raise source.error(f"cannot be read: {error.strerror or error}. Check the path.") from None
    except zipfile.BadZipFile as error:
        raise source.error(f"is damaged ({error}). Export it again.") from None


def _rows_by_kind(source: Source) -> Iterator[Row]:
    start = _first_bytes(source)
    if start.startswith(b"PK\x03\x04"):
        yield from workbook_rows(source)
        return
    for signature, what in _OTHER_KINDS.items():
        if start.startswith(signature):
            raise source.error(f"is {what}.")
    with open_text(source) as text:
        opening = text.read(65_536).lstrip("\ufeff \t\n\0")
        text.seek(0)
        if not opening:
            raise source.error("is empty. Export the catalogue again.")
        # Many control characters mean a binary file. A few are tolerated, since some exports are padded with NULs.
        if sum(c < "\t" for c in opening[:1_000]) * 50 > max(len(opening[:1_000]), 200):
            raise source.error(NOT_TEXT)
        if opening[0] == "<":
            yield from feed_rows(source, text)
        elif _is_json(opening) or source.path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
            yield from json_rows(source, text)
        else:
            yield from delimited_rows(source, text)


def _first_bytes(source: Source) -> bytes:
    status = source.path.stat()
    if not S_ISREG(status.st_mode):
        raise source.error("is not a file. Give the path of a catalogue file.")
    if status.st_size > MAX_FILE_BYTES:
        raise source.error(f"is {status.st_size:,} bytes, over the limit of 500 MB. Split it into several stores.")
    with source.path.open("rb") as file:
        return file.read(64)


def _is_json(opening: str) -> bool:
    return opening[0] == "{" or (opening[0] == "[" and opening[1:].lstrip()[:1] in "{[]")
