"""Works out a file's media type when whoever sent it did not say."""

from pathlib import PurePath

UNKNOWN = "application/octet-stream"

# The standard library's table is not used, because it differs between systems: Windows calls a CSV file Excel's.
_BY_SUFFIX = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".pdf": "application/pdf",
    ".txt": "text/plain",
    ".log": "text/plain",
    ".csv": "text/csv",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
}
_BY_START = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"%PDF-": "application/pdf"}


def media_type_of(name: str, data: bytes) -> str:
    """Go by the content first, since pictures are often saved under the wrong suffix, and then by the name."""
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "image/webp"
    by_content = next((kind for start, kind in _BY_START.items() if data.startswith(start)), None)
    return by_content or _BY_SUFFIX.get(PurePath(name).suffix.lower(), UNKNOWN)
