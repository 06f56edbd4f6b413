"""Bedrock's Converse, for a Claude with a thinking budget."""

import base64
import json
import re
import struct
import uuid
import zlib

from tests.support.providers.anthropic import BUDGET
from tests.support.providers.server import KEY, THOUGHT, Provider, Wire, arguments, pieces, require

_ERRORS = {401: "UnrecognizedClientException", 429: "ThrottlingException", 503: "ServiceUnavailableException"}
_REDACTED = base64.b64encode(b"\x00\xff hidden").decode()


class Bedrock(Provider):
    name = "us.anthropic.claude-sonnet-4-6"

    def model(self, attempts=1, **options):
        from botocore.config import Config
        from langchain_aws import ChatBedrockConverse

        return ChatBedrockConverse(
            model=self.name,
            region_name="us-east-1",
            endpoint_url=self.url,
            aws_access_key_id="AKIATEST",
            aws_secret_access_key=KEY,
            config=Config(retries={"total_max_attempts": attempts}),
            additional_model_request_fields={"thinking": {"type": "enabled", "budget_tokens": BUDGET}},
            **options,
        )

    def limit(self, body):
        return body["inferenceConfig"]["maxTokens"] - BUDGET

    def check(self, path, body):
        roles = "".join(message["role"][0] for message in body["messages"])
        require(re.fullmatch("u(au)*", roles), "A conversation must alternate between user and assistant roles.")
        budget = body["additionalModelRequestFields"]["thinking"].get("budget_tokens", 0)
        require(body["inferenceConfig"]["maxTokens"] > budget, "`max_tokens` must be greater than the budget.")
        blocks = [block for message in body["messages"] for block in message["content"]]
        ids = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
        require(ids == [b["toolResult"]["toolUseId"] for b in blocks if "toolResult" in b], "Expected toolResult.")
        for block in blocks:
            require(block.get("text", "-").strip(), "The text field is blank.")
            require(re.fullmatch(r"[\w ()\[\]-]+", block.get("document", {}).get("name", "-")), "Bad document name.")
            if thought := block.get("reasoningContent"):
                is_whole = thought.get("reasoningText", {}).get("signature") in self.signatures
                require(is_whole or thought.get("redactedContent") == _REDACTED, "Invalid `signature`.")
        if budget and "toolResult" in body["messages"][-1]["content"][0]:
            first = next(each for each in body["messages"] if "toolUse" in each["content"][-1])
            require("reasoningContent" in first["content"][0], "Expected `thinking`, but found `tool_use`.")

    def failure(self, step):
        kind = _ERRORS.get(step.status, "ValidationException")
        return Wire({"message": step.message}, step.status, {"x-amzn-ErrorType": kind})

    def success(self, says, path, body):
        signature = self.sign()
        uses = [{"toolUseId": f"tooluse_{uuid.uuid4().hex}", "name": call.tool} for call in says.calls]
        why = {"length": "max_tokens", "filter": "content_filtered"}.get(says.ends, "tool_use" if uses else "end_turn")
        about = {"usage": {"inputTokens": 100, "outputTokens": 30, "totalTokens": 130}, "metrics": {"latencyMs": 1}}
        if not path.endswith("-stream"):
            content = [{"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": signature}}}]
            content += [{"reasoningContent": {"redactedContent": _REDACTED}}, *[{"text": says.text}] * bool(says.text)]
            content += [{"toolUse": use | {"input": c.arguments}} for use, c in zip(uses, says.calls, strict=True)]
            return Wire({"output": {"message": {"role": "assistant", "content": content}}, "stopReason": why, **about})
        deltas = [(0, {"reasoningContent": {"text": THOUGHT}}), (0, {"reasoningContent": {"signature": signature}})]
        deltas += [(1, {"text": piece}) for piece in pieces(says.text)]
        frames = [_frame("messageStart", role="assistant")]
        frames += [_frame("contentBlockDelta", contentBlockIndex=index, delta=delta) for index, delta in deltas]
        for index, (use, call) in enumerate(zip(uses, says.calls, strict=True), 2):
            frames.append(_frame("contentBlockStart", contentBlockIndex=index, start={"toolUse": use}))
            for piece in pieces(arguments(call, says)):
                frames.append(_frame("contentBlockDelta", contentBlockIndex=index, delta={"toolUse": {"input": piece}}))
        if says.ends != "dropped":
            frames += [_frame("messageStop", stopReason=why), _frame("metadata", **about)]
        return Wire(b"".join(frames), headers={"Content-Type": "application/vnd.amazon.eventstream"})


def _frame(kind, **payload):
    """One message of AWS's binary event stream."""
    pairs = {b":message-type": b"event", b":event-type": kind.encode()}.items()
    headers = b"".join(bytes([len(k)]) + k + b"\x07" + struct.pack(">H", len(v)) + v for k, v in pairs)
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(headers) + len(data) + 16, len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + data
    return frame + struct.pack(">I", zlib.crc32(frame))
