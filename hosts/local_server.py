"""Serves HTTP on the loopback interface only, to clients that hold a token issued at startup."""

import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput

HOST = "127.0.0.1"
GRACE_SECONDS = 3  # How long open requests get at shutdown. The Engine separately lets each run finish its step.


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Tokens:
    def __init__(self) -> None:
        self._callers: dict[str, Caller] = {}

    def issue(self, caller: Caller, token: str | None = None) -> str:
        token = token or new_token()
        self._callers[token] = caller
        return token

    def holder(self, token: str) -> Caller | None:
        given = token.encode(errors="replace")
        return next(
            (who for known, who in self._callers.items() if secrets.compare_digest(known.encode(), given)), None
        )


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InvalidInput(f"Port {port} cannot be used ({cause}). Choose another, or `--port 0` for any.") from None


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}"


class Server(uvicorn.Server):
    """A server that rejects other Host headers, so that a web page cannot reach it through DNS rebinding."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(
            uvicorn.Config(
                TrustedHostMiddleware(app, [HOST, "localhost"], www_redirect=False),
                log_config=None,
                access_log=False,
                proxy_headers=False,
                ws="none",
                timeout_graceful_shutdown=GRACE_SECONDS,
            )
        )

    @contextmanager
    def stopping_on_signals(self) -> Iterator[None]:
        """Stop on a signal. Uvicorn raises it again after stopping, which would otherwise skip closing the Engine."""
        before = {number: signal.signal(number, self._stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _stop(self, *_: object) -> None:
        self.should_exit = True
