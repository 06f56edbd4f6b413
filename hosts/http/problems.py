"""The route class of the router. It limits the size of a body, and reports errors as problem+json (RFC 9457)."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import Message

from phasegate.core.errors import PhasegateError
from phasegate.core.jsontext import dumps, parse
from phasegate.core.text import MAX_NAME, clip
from phasegate.hosts.public_errors import public_error

MAX_BODY_BYTES = 512 * 1024  # the longest message fits, even with every character escaped
MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    title: str
    status: int
    detail: str
    code: str


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in (("4XX", "Refused, with nothing changed"), ("5XX", "The server failed"))
}


class AsciiJson(JSONResponse):
    """A JSON response that escapes non-ASCII characters, because a lone surrogate has no UTF-8 form."""

    def render(self, content: object) -> bytes:
        return dumps(content).encode()


class BadBody(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


class ProblemRoute(APIRoute):
    """Errors are turned into responses here, so that the host's own routes keep the host's own handlers."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def respond(request: Request) -> Response:
            try:
                response = await handle(await _with_json_body(request) if request.method == "POST" else request)
            except BadBody as error:
                response = _problem(error.status, "bad_body", error.detail)
            except RequestValidationError as error:
                response = _problem(422, "invalid_input", _faults(error))
            except PhasegateError as error:
                response = _problem(*public_error(error))
            response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
            return response

        return respond


async def _with_json_body(request: Request) -> Request:
    # No form can send this type to another site, which protects a host that signs people in with cookies.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise BadBody(415, "Send a JSON body, `{}` at least, with `Content-Type: application/json`.")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise BadBody(413, f"The body is over {MAX_BODY_BYTES:,} bytes. Send less.")
        unread = [dumps(parse(body.decode("utf-8-sig") or "{}")).encode()]
    except ClientDisconnect:
        raise BadBody(400, "The body was cut off. Send it again.") from None
    except ValueError as error:
        raise BadBody(400, f"The body is not usable JSON in UTF-8 ({error}). Correct it and send it again.") from None

    async def receive() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

    return Request(request.scope, receive)


def _faults(error: RequestValidationError) -> str:
    found = (f"{clip('.'.join(map(str, each['loc'])), MAX_NAME)}: {each['msg']}" for each in error.errors()[:10])
    return f"The request is not valid ({'; '.join(found)}). Correct it and send it again."


def _problem(status: int, code: str, detail: str) -> Response:
    problem = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail, "code": code}
    return AsciiJson(problem, status, media_type=MEDIA_TYPE)
