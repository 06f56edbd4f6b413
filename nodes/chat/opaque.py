"""A provider's own data, such as signed reasoning, packed for the journal so that only that provider gets it back."""

import base64
import json
import zlib
from typing import Any

MAX_CHARS = 1_000_000

_BYTES = "__bytes__"


def pack(recipient: str, data: dict[str, Any]) -> str | None:
    """It is compressed, which also keeps reasoning out of sight wherever a journal is printed."""
    try:
        text = json.dumps(data, default=_bytes_as_json)
    except (TypeError, ValueError, RecursionError):
        return None
    packed = f"{recipient}:{base64.b64encode(zlib.compress(text.encode())).decode()}"
    return packed if len(packed) <= MAX_CHARS else None


def unpack(recipient: str, packed: str | None) -> dict[str, Any]:
    """The data, or nothing if it came from someone else."""
    sender, _, text = (packed or "").partition(":")
    if sender != recipient:
        return {}
    data: dict[str, Any] = json.loads(zlib.decompress(base64.b64decode(text)), object_hook=_bytes_from_json)
    return data


def _bytes_as_json(value: object) -> dict[str, str]:
    if not isinstance(value, bytes):
        raise TypeError
    return {_BYTES: base64.b64encode(value).decode()}


def _bytes_from_json(value: dict[str, Any]) -> object:
    return base64.b64decode(value[_BYTES]) if value.keys() == {_BYTES} else value
