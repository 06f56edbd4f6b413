"""The route class of the router. It limits the size of a body, and reports errors as problem+json (RFC 9457)."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel

from phasegate.core.errors import PhasegateError
from phasegate.core.jsontext import dumps
from phasegate.core.text import MAX_NAME, clip
from phasegate.hosts.http.body_reader import BadBody, with_json_body
from phasegate.hosts.public_errors import public_error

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


class ProblemRoute(APIRoute):
    """Errors are turned into responses here, so that the host's own routes keep the host's own handlers."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_files = self.name in ("start_run", "send_message")

        async def respond(request: Request) -> Response:
            try:
                if request.method == "POST":
                    request = await with_json_body(request, takes_files=takes_files, is_thread=self.name == "run_agent")
                response = await handle(request)
            except BadBody as error:
                response = _problem(error.status, "bad_body", error.detail)
            except RequestValidationError as error:
                response = _problem(422, "invalid_input", _faults(error))
            except PhasegateError as error:
                response = _problem(*public_error(error))
            response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
            return response

        return respond


def _faults(error: RequestValidationError) -> str:
    found = (f"{clip('.'.join(map(str, each['loc'])), MAX_NAME)}: {each['msg']}" for each in error.errors()[:10])
    return f"The request is not valid ({'; '.join(found)}). Correct it and send it again."


def _problem(status: int, code: str, detail: str) -> Response:
    problem = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail, "code": code}
    return AsciiJson(problem, status, media_type=MEDIA_TYPE)
