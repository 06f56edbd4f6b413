"""Opens a catalogue file as text, in the encoding that the store's settings name or that chardet detects."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import chardet

from phasegate.graphs.gifts.catalog.files.rows import Source

_CHUNK = 1 << 20
NOT_TEXT = "is not text. Export the catalogue as CSV, XLSX, XML or JSON. If it is text, set the store's `encoding`."
_REMEDY = "Set the store's `encoding`, for example to cp1252 or cp932, or export the file again as UTF-8."


@contextmanager
def open_text(source: Source) -> Iterator[TextIO]:
    """Open the file. A byte that cannot be decoded raises InvalidInput when the caller reads it."""
    encoding = (source.settings and source.settings.encoding) or _detect(source)
    try:
        with source.path.open(encoding=encoding) as text:
            yield text
    except UnicodeError:
        line = _first_undecodable_line(source.path, encoding)
        raise source.error(f"cannot be decoded as {encoding}. {_REMEDY}", line) from None


def _detect(source: Source) -> str:
    data = source.path.read_bytes()  # The first accented letter may be on the last line, so chardet gets every byte.
    encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=False, compat_names=False)["encoding"]
    if encoding is None:
        raise source.error(NOT_TEXT)
    if not encoding.startswith(("ascii", "utf-8", "utf-16", "utf-32")):
        source.hints.append(f"The file was read as {encoding}. If letters look wrong, set the store's `encoding`.")
    return encoding


def _first_undecodable_line(path: Path, encoding: str) -> int | None:
    line = 1
    # UTF-16 refuses a file that has no byte order mark, whatever `errors` says.
    with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as text:
        while chunk := text.read(_CHUNK):
            before, found, _ = chunk.partition("\ufffd")
            line += before.count("\n")
            if found:
                return line
    return None
