"""Opens a catalogue file as text, in the encoding that the store's settings name or that chardet detects."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import chardet

from phasegate.graphs.gifts.catalog.files.rows import Source

_CHUNK = 1 << 20
_LONG_ASCII_RUN = re.compile(rb"[\t-\r -~]{132,}")
# Shops do not export in these, but ASCII text can pass for the first two, and Windows-1252 for the others.
_UNLIKELY = ("utf-7", "hz", "mac-latin2", "mac-iceland", "mac-turkish")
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
    sample = _sample(source.path)
    encoding = chardet.detect(sample, prefer_superset=True, compat_names=False, exclude_encodings=_UNLIKELY)["encoding"]
    if encoding is None:
        raise source.error(NOT_TEXT)
    if not (sample.isascii() or encoding.startswith("utf")):
        source.hints.append(f"The file was read as {encoding}. If letters look wrong, set the store's `encoding`.")
    return encoding


def _sample(path: Path) -> bytes:
    """The bytes to show chardet: the file with its long runs of ASCII shortened.

    chardet judges by the start of what it is given, and a catalogue's first accented letter may be on its last line.
    """

    def shorten(run: re.Match[bytes]) -> bytes:
        return run[0][:64] + run[0][-64 - len(run[0]) % 4 :]  # Cutting in fours keeps UTF-16 and UTF-32 aligned.

    sample = b""
    with path.open("rb") as file:
        while len(sample) <= chardet.DEFAULT_MAX_BYTES and (chunk := file.read(_CHUNK)):
            sample = _LONG_ASCII_RUN.sub(shorten, sample + chunk)
    return sample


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
