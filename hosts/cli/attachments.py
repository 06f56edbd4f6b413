"""Reads the files that `--file` names."""

from collections.abc import Sequence
from pathlib import Path

from phasegate.core.errors import InvalidInput
from phasegate.core.files import MAX_FILE_BYTES, MAX_FILES, File, checked
from phasegate.hosts.file_types import media_type_of


def read_files(paths: Sequence[Path] | None) -> list[File]:
    """Read and check the files now, so that a bad one does not create a database."""
    if len(paths := paths or ()) > MAX_FILES:
        raise InvalidInput(f"--file is given {len(paths)} times, and the limit is {MAX_FILES}. Send fewer at a time.")
    return checked([_read(path) for path in paths])


def _read(path: Path) -> File:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidInput(f"The file {path} cannot be read ({cause}). Check the path after --file.") from None
    if not data:
        raise InvalidInput(f"The file {path} is empty. Check the path after --file.")
    if len(data) > MAX_FILE_BYTES:
        raise InvalidInput(f"The file {path} is over the limit of {MAX_FILE_BYTES:,} bytes. Send a smaller one.")
    return File(data, media_type_of(path.name, data), path.name)
