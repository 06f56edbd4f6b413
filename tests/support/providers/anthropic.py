"""Anthropic's /v1/messages, for a model with a thinking budget."""

import re
import uuid

from tests.support.providers.server import KEY, THOUGHT, Provider, Wire, arguments, pieces, require, sse

BUDGET = 2_000
_ERRORS = {401: "authentication_error", 429: "rate_limit_error", 503: "overloaded_error"}


class Anthropic(Provider):
    name = "claude-haiku-4-5"

    def model(self, **options):
        from langchain_anthropic import ChatAnthropic

        thinking = {"type": "enabled", "budget_tokens": BUDGET}
        given = {"model": self.name, "base_url": self.url, "api_key": KEY, "max_tokens": 16_000, "thinking": thinking}
        return ChatAnthropic(**given | options)

    def limit(self, body):
        return body["max_tokens"] - BUDGET

    def check(self, path, body):
        messages, budget = body["messages"], body.get("thinking", {}).get("budget_tokens", 0)
        require(body["max_tokens"] > budget, "`max_tokens` must be greater than `thinking.budget_tokens`.")
        require(messages[0]["role"] == messages[-1]["role"] == "user", "The user must speak first and last.")
        require(not budget or body.get("tool_choice", {}).get("type", "auto") == "auto", "tool_choice forces a tool.")
        blocks = [block for each in messages if isinstance(each["content"], list) for block in each["content"]]
        ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(ids == results and len(set(ids)) == len(ids), "Each tool_use needs one tool_result.")
        require(all(re.fullmatch(r"[\w-]+", id) for id in ids), "A tool_use id has the wrong pattern.")
        for block in blocks:
            require(block["type"] != "text" or block["text"].strip(), "Text blocks must be non-empty.")
            require(block["type"] != "thinking" or block["signature"] in self.signatures, "Invalid `signature`.")
            require("index" not in block and "partial_json" not in block, "Extra inputs are not permitted.")
        calling = [each["content"] for each in messages if "'tool_use'" in str(each["content"])]
        if budget and "tool_result" in str(messages[-1]):
            require(calling[0][0]["type"] == "thinking", "Expected `thinking`, but found `tool_use`.")

    def failure(self, step):
        error = {"type": _ERRORS.get(step.status, "invalid_request_error"), "message": step.message}
        return Wire({"type": "error", "error": error}, step.status)

    def success(self, says, path, body):
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": self.sign()}]
        content += [{"type": "text", "text": says.text}] * bool(says.text)
        uses = [{"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": call.tool} for call in says.calls]
        content += [use | {"input": call.arguments} for use, call in zip(uses, says.calls, strict=True)]
        why = {"length": "max_tokens", "filter": "refusal"}.get(says.ends, "tool_use" if uses else "end_turn")
        usage = {"input_tokens": 100, "output_tokens": 30}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.name, "usage": usage}
        if not body.get("stream"):
            return Wire(message | {"content": content, "stop_reason": why})
        events, calls = [{"type": "message_start", "message": message | {"content": []}}], iter(says.calls)
        for index, block in enumerate(content):
            if block["type"] == "thinking":
                start = {"thinking": "", "signature": ""}
                deltas = [{"type": f"{name}_delta", name: block[name]} for name in start]
            elif block["type"] == "text":
                start, deltas = {"text": ""}, [{"type": "text_delta", "text": each} for each in pieces(says.text)]
            else:
                parts = pieces(arguments(next(calls), says))
                start, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": each} for each in parts]
            events.append({"type": "content_block_start", "index": index, "content_block": block | start})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        if says.ends != "dropped":
            events += [
                {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage},
                {"type": "message_stop"},
            ]
        return sse(events, named=True)
