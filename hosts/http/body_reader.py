"""Reads the body of a POST within its size limit, and hands it on to FastAPI as JSON."""

import base64
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect
from starlette.types import Message

from phasegate.core.files import MAX_FILE_BYTES, MAX_FILES, MAX_MESSAGE_BYTES
from phasegate.core.jsontext import dumps, parse
from phasegate.hosts.file_types import media_type_of

MAX_BODY_BYTES = 512 * 1024  # The longest message fits, even with every character escaped.
MAX_UPLOAD_BYTES = MAX_MESSAGE_BYTES * 3 // 2  # Base64 adds a third, and some encoders add line breaks or escapes.

_JSON, _MULTIPART = "application/json", "multipart/form-data"
_TOO_LARGE = f"The body is over {MAX_BODY_BYTES:,} bytes, not counting the content of any files. Send less."


class BadBody(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


async def with_json_body(request: Request, *, takes_files: bool, is_thread: bool) -> Request:
    """Return the request with its body checked and in JSON. Raises BadBody.

    An AG-UI request `is_thread`: it repeats every earlier message and file, so it has only the limit of an upload.
    """
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    # These two rules protect a host that signs people in with cookies. A form on another site can send neither the
    # JSON type nor a header of its own.
    if media_type != _JSON and not (media_type == _MULTIPART and takes_files):
        raise BadBody(415, "Send a JSON body, `{}` at least, with `Content-Type: application/json`.")
    if media_type == _MULTIPART and "idempotency-key" not in request.headers:
        raise BadBody(415, "A multipart body needs an `Idempotency-Key` header. Add one, or send JSON.")
    try:
        if is_thread:
            data = _parse_large(await _read(request, sign_of_files=b'"messages"'))
        elif media_type == _JSON:
            data = _from_json(await _read(request, sign_of_files=b'"files"' if takes_files else None))
        else:
            data = await _from_form(request, await _read(request, sign_of_files=b"filename"))
    except ClientDisconnect:
        raise BadBody(400, "The body was cut off. Send it again.") from None
    except ValueError as error:
        raise BadBody(400, f"The body is not usable JSON in UTF-8 ({error}). Correct it and send it again.") from None
    if media_type == _MULTIPART:
        others = [(name, value) for name, value in request.scope["headers"] if name != b"content-type"]
        request.scope["headers"] = [*others, (b"content-type", _JSON.encode())]
    return _with_body(request, dumps(data).encode())


async def _read(request: Request, sign_of_files: bytes | None) -> bytes:
    """A body may go past the usual limit only if it has begun to list files by then."""
    body, has_files = bytearray(), False
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES and not has_files:
            if sign_of_files is None or body.find(sign_of_files, 0, MAX_BODY_BYTES) < 0:
                raise BadBody(413, _TOO_LARGE)
            has_files = True
        if len(body) > MAX_UPLOAD_BYTES:
            raise BadBody(
                413,
                f"The body is over {MAX_UPLOAD_BYTES:,} bytes. A message may have {MAX_FILE_BYTES:,} bytes in one "
                f"file, and {MAX_MESSAGE_BYTES:,} in all. Send fewer or smaller files.",
            )
    return bytes(body)


def _from_json(body: bytes) -> Any:
    if len(body) <= MAX_BODY_BYTES:
        return parse(body.decode("utf-8-sig") or "{}")
    data = _parse_large(body)
    files = data.get("files") if isinstance(data, dict) else None
    contents = [each.get("data") for each in files if isinstance(each, dict)] if isinstance(files, list) else []
    if len(dumps(data)) - sum(len(dumps(each)) for each in contents if isinstance(each, str)) > MAX_BODY_BYTES:
        raise BadBody(413, _TOO_LARGE)
    return data


def _parse_large(body: bytes) -> Any:
    # Base64 has none of these characters. Millions of small values would take seconds and gigabytes to parse.
    if sum(map(body.count, (b",", b"[", b"{"))) > MAX_BODY_BYTES // 2:
        raise BadBody(413, _TOO_LARGE)
    return parse(body.decode("utf-8-sig"))


async def _from_form(request: Request, body: bytes) -> dict[str, Any]:
    if not body.rstrip().endswith(b"--"):  # The parser would leave out an unfinished file without a word.
        raise BadBody(400, "The multipart body lacks its closing boundary. Send it again.")
    try:
        # Up to 100 files are read, so that a few too many get the same answer as they do in JSON.
        async with _with_body(request, body).form(max_files=10 * MAX_FILES, max_fields=10) as form:
            parts = [(name, part if isinstance(part, str) else await _file(part)) for name, part in form.multi_items()]
    except (HTTPException, MultiPartException, ValueError, LookupError) as error:
        cause = str(getattr(error, "detail", error)).rstrip(".")
        raise BadBody(400, f"The multipart body cannot be read ({cause}). Correct it and send it again.") from None
    data: dict[str, Any] = {name: part for name, part in parts if name != "files"}
    if len(dumps(data)) > MAX_BODY_BYTES and all(isinstance(part, str) for part in data.values()):
        raise BadBody(413, _TOO_LARGE)
    if isinstance(data.get("input"), str):
        data["input"] = parse(data["input"])
    return data | {"files": [part for name, part in parts if name == "files" and part]}


async def _file(part: UploadFile) -> dict[str, Any] | None:
    content = await part.read()
    if not (content or part.filename):  # A browser sends this for a file input that was left empty.
        return None
    is_vague = part.content_type in (None, "", "application/octet-stream", "application/vnd.ms-excel")
    media_type = media_type_of(part.filename or "", content) if is_vague else part.content_type
    return {"data": base64.b64encode(content).decode(), "media_type": media_type, "name": part.filename or None}


def _with_body(request: Request, body: bytes) -> Request:
    unread = [body]

    async def receive() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

    return Request(request.scope, receive)
