"""What the fakes share: a script of answers that names no provider, and the server that plays it."""

import base64
import contextlib
import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from phasegate import Call

KEY = "test-key-0123456789"
THOUGHT = "This member may be lying."


@dataclass
class Says:
    """One answer. Every fake adds reasoning to it, and reports 100 tokens in and 30 out, of which 20 are reasoning."""

    text: str = ""
    calls: list = field(default_factory=list)
    ends: str = "stop"
    """Or "length", "filter", or "dropped" for a stream that stops before its last event."""


@dataclass
class Fails:
    status: int
    message: str = "It failed."
    code: str | None = None


@dataclass
class Wire:
    """A response exactly as given."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Broken(Exception):
    """The request breaks one of the provider's rules."""


def require(condition, message):
    if not condition:
        raise Broken(message)


def pieces(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


def sse(events, named=False):
    lines = ((f"event: {each['type']}\n" if named else "") + f"data: {json.dumps(each)}\n\n" for each in events)
    return Wire("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


class Provider:
    """Answers with its steps in order. A step is text, a Call, a Says, a Fails, a Wire, or a function of the body."""

    signs = True
    """Whether it wants its reasoning back."""

    def __init__(self, *steps):
        self.steps, self.requests, self.paths, self.headers, self.broken = [*steps], [], [], [], []
        self.signatures = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def last(self):
        """The latest request, as text."""
        return json.dumps(self.requests[-1], ensure_ascii=False)

    def sign(self):
        self.signatures.append(base64.b64encode(uuid.uuid4().hex[:30].encode()).decode())
        return self.signatures[-1]

    def answer(self, path, body):
        try:
            self.check(path, body)
        except Broken as broken:
            self.broken.append(str(broken))
            return self.failure(Fails(400, str(broken)))
        step = self.steps.pop(0) if self.steps else Fails(400, "The script has run out.")
        step = step(body) if callable(step) else step
        step = Says(step) if isinstance(step, str) else Says(calls=[step]) if isinstance(step, Call) else step
        if isinstance(step, Says):
            return self.success(step, path, body)
        return self.failure(step) if isinstance(step, Fails) else step

    def failure(self, step):
        return Wire({"error": {"message": step.message, "code": step.code}}, step.status)


def arguments(call, says):
    """A call's arguments as text. If the answer is not whole, the end of the last number is missing."""
    text = json.dumps(call.arguments)
    return text[:-3] if says.ends in ("length", "dropped") else text


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # connections stay open, as they do at a real provider
    disable_nagle_algorithm = True

    def do_POST(self):
        fake, body = self.server.fake, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fake.requests.append(body)
        fake.paths.append(self.path)
        fake.headers.append({name.lower(): value for name, value in self.headers.items()})
        wire = fake.answer(self.path, body)
        data = wire.body if isinstance(wire.body, bytes) else json.dumps(wire.body).encode()
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(wire.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **wire.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
