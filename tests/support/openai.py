"""A loopback server for /chat/completions, which the real ChatOpenAI can talk to."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from phasegate import Call

KEY = "sk-test-0123456789abcdef"


@dataclass
class Raw:
    """A response exactly as given. With `hang`, none comes until the server closes."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    hang: bool = False


def failure(status, message="failed", **headers):
    return Raw({"error": {"message": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()})


def completion(content=None, calls=(), finish_reason="stop", call_id="call_0", usage=(100, 10)):
    """`calls` holds (name, arguments as text) pairs."""
    message = {"role": "assistant", "content": content}
    if calls:
        functions = [{"name": name, "arguments": arguments} for name, arguments in calls]
        message["tool_calls"] = [{"id": call_id, "type": "function", "function": each} for each in functions]
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "fake"}
    body["choices"] = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Raw(body)


def tools_in(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


class FakeOpenAI:
    """Answers with its steps in order, and then with `otherwise`.

    A step is text, one or more Calls, a Raw, or a function of the request's body that gives one of those.
    Like a real server, it refuses a history with broken JSON, a call with no result, or a trailing assistant message.
    """

    def __init__(self, *steps, otherwise=None):
        self.steps = list(steps)
        self.otherwise = otherwise or failure(400, "The script has run out.")
        self.requests, self.headers, self.paths = [], [], []
        self._closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def model(self, name="fake", **options):
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(model=name, base_url=self.url, api_key=KEY, **options)

    def environment(self, name="fake"):
        return {"PHASEGATE_MODEL": name, "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def answer(self, request):
        self.requests.append(request)
        if fault := _fault(request["messages"]):
            return failure(400, fault)
        step = self.steps.pop(0) if self.steps else self.otherwise
        step = step(request) if callable(step) else step
        if isinstance(step, str):
            return completion(step)
        if not isinstance(step, Raw):
            calls = [step] if isinstance(step, Call) else step
            return completion(calls=[(call.tool, json.dumps(call.arguments)) for call in calls])
        if step.hang:
            self._closing.wait()
        return step


def _fault(messages):
    calls = [call for message in messages for call in message.get("tool_calls", [])]
    ids = [call["id"] for call in calls]
    if len(set(ids)) < len(ids) or ids != [m["tool_call_id"] for m in messages if m["role"] == "tool"]:
        return "Each tool call needs one result."
    if messages[-1]["role"] == "assistant":
        return "The last message is the assistant's."
    try:
        for call in calls:
            json.loads(call["function"]["arguments"])
    except ValueError:
        return "A call's arguments are not JSON."
    return None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        fake.headers.append({name.lower(): value for name, value in self.headers.items()})
        fake.paths.append(self.path)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        raw = fake.answer(request) if self.path.endswith("/chat/completions") else failure(404, "Not found")
        body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(raw.status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **raw.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
