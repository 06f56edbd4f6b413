"""OpenAI's /responses."""

import uuid

from tests.support.providers.completions import OpenAIChat
from tests.support.providers.server import THOUGHT, Wire, arguments, pieces, require, sse

_USAGE = {
    "input_tokens": 100,
    "output_tokens": 30,
    "total_tokens": 130,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 20},
}


class OpenAIResponses(OpenAIChat):
    """It serves /chat/completions too, where this model takes no tools while it reasons."""

    signs = True

    def model(self, **options):
        return super().model(**{"reasoning_effort": None} | options)

    def limit(self, body):
        return body.get("max_output_tokens")

    def check(self, path, body):
        if "/responses" not in path:
            return super().check(path, body)
        items = body["input"]
        made, answered = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(made == answered, "No tool output found for function call.")
        for item in (item for item in items if item.get("type") == "reasoning" and body.get("store") is False):
            require(item.get("encrypted_content") in self.signatures, "Items are not persisted when `store` is false.")
        for part in (part for item in items if isinstance(item.get("content"), list) for part in item["content"]):
            require(part["type"] != "input_file" or part.get("filename"), "Missing required parameter: 'filename'.")
        return None

    def success(self, says, path, body):
        if "/responses" not in path:
            return super().success(says, path, body)
        thought = {"type": "reasoning", "id": _id("rs"), "summary": [{"type": "summary_text", "text": THOUGHT}]}
        if "reasoning.encrypted_content" in body.get("include", ()):
            thought["encrypted_content"] = self.sign()
        text = {"type": "output_text", "text": says.text, "annotations": []}
        said = {"type": "message", "id": _id("msg"), "role": "assistant", "status": "completed", "content": [text]}
        output = [thought, *[said] * bool(says.text)]
        for call in says.calls:
            ids = {"type": "function_call", "id": _id("fc"), "call_id": _id("call")}
            output.append(ids | {"name": call.tool, "arguments": arguments(call, says)})
        why = {"length": "max_output_tokens", "filter": "content_filter"}.get(says.ends)
        response = {
            "id": _id("resp"),
            "object": "response",
            "created_at": 1,
            "model": self.name,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": _USAGE,
            "status": "incomplete" if why else "completed",
            "incomplete_details": why and {"reason": why},
        }
        if not body.get("stream"):
            return Wire(response)
        events = [{"type": "response.created", "response": response | {"status": "in_progress", "output": []}}]
        events += [event for place, item in enumerate(output) for event in _events(place, item)]
        events += [{"type": f"response.{response['status']}", "response": response}] * (says.ends != "dropped")
        return sse((event | {"sequence_number": n} for n, event in enumerate(events)), named=True)


def _events(place, item):
    empty = {"reasoning": {"summary": [], "encrypted_content": None}, "message": {"content": []}}
    at = {"output_index": place, "item_id": item["id"]}
    yield {"type": "response.output_item.added", **at, "item": item | empty.get(item["type"], {"arguments": ""})}
    if item["type"] == "message":
        for piece in pieces(item["content"][0]["text"]):
            yield {"type": "response.output_text.delta", **at, "content_index": 0, "delta": piece}
    for piece in pieces(item.get("arguments", "")):
        yield {"type": "response.function_call_arguments.delta", **at, "delta": piece}
    yield {"type": "response.output_item.done", **at, "item": item}


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"
