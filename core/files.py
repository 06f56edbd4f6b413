"""The files that a message can carry, and their limits."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from phasegate.core.errors import InvalidInput
from phasegate.core.text import clip, listed, require_name

MEDIA_TYPES = (
    *("image/png", "image/jpeg", "image/gif", "image/webp"),
    *("application/pdf", "text/plain", "text/csv", "text/markdown"),
)
MAX_FILES = 10
MAX_FILE_BYTES = 10_000_000
MAX_MESSAGE_BYTES = 20_000_000
MAX_RUN_BYTES = 100_000_000


class TooLarge(InvalidInput):
    """There are too many files, or too many bytes. Over HTTP this has a status of its own."""


class UnsupportedType(InvalidInput):
    """A message cannot carry this type of file. Over HTTP this has a status of its own."""


@dataclass(frozen=True)
class File:
    """A file that goes with a message. It is checked against the limits when the message is given.

    Args:
        data: Its content, up to 10 MB.
        media_type: image/png, image/jpeg, image/gif, image/webp, application/pdf, text/plain, text/csv or
            text/markdown.
        name: What the caller calls it. It is only ever shown, and never used as a path.
    """

    data: bytes = field(repr=False)
    media_type: str
    name: str | None = None


def about(file: File) -> dict[str, Any]:
    """What the journal keeps of a file. Equal files get one id, so a run stores each once."""
    content = hashlib.sha256(f"{file.media_type}\n{file.name}\n".encode())
    content.update(file.data)
    return {"id": content.hexdigest()[:32], "media_type": file.media_type, "name": file.name, "size": len(file.data)}


def checked(files: Sequence[File]) -> list[File]:
    """The files of one message, with their media types in the standard spelling."""
    if not isinstance(files, list | tuple) or not all(isinstance(each, File) for each in files):
        raise InvalidInput('`files` must be a list of Files, such as [File(data, "image/png")].')
    if len(files) > MAX_FILES:
        raise TooLarge(f"The message has {len(files)} files, and the limit is {MAX_FILES}. Send fewer at a time.")
    found = [_checked(file, number) for number, file in enumerate(files, 1)]
    if (size := sum(len(file.data) for file in found)) > MAX_MESSAGE_BYTES:
        raise TooLarge(
            f"The message's files have {size:,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}. Send fewer at a time."
        )
    return found


def _checked(file: File, number: int) -> File:
    if file.name is not None:
        require_name("A file's name", file.name)
    which = f"File {file.name!r}" if file.name else f"File {number}"
    if not isinstance(file.data, bytes | bytearray | memoryview) or not (data := bytes(file.data)):
        raise InvalidInput(f"{which} has no content. Give its bytes, as from path.read_bytes().")
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"{which} has {len(data):,} bytes, and the limit is {MAX_FILE_BYTES:,}. Send a smaller one.")
    media_type = str(file.media_type).partition(";")[0].strip().lower().replace("image/jpg", "image/jpeg")
    if media_type not in MEDIA_TYPES:
        raise UnsupportedType(
            f"{which} has the type {clip(media_type, 80)!r}, which a message cannot carry. "
            f"Convert it to one of {listed(MEDIA_TYPES)}."
        )
    return replace(file, data=data, media_type=media_type)
