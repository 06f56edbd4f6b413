"""/chat/completions, as OpenAI serves it and as each of its imitators does."""

import re
import uuid
from itertools import pairwise

from tests.support.providers.server import KEY, THOUGHT, Provider, Wire, arguments, pieces, require, sse


class Completions(Provider):
    name, signs, totals_in_each_chunk = "", False, False
    usage = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130}

    def model(self, **options):
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(**{"model": self.name, "base_url": f"{self.url}/v1", "api_key": KEY} | options)

    def limit(self, body):
        return body.get("max_tokens")

    def check(self, path, body):
        require("/chat/completions" in path, f"There is nothing at {path}.")
        messages = body["messages"]
        ids = [call["id"] for message in messages for call in message.get("tool_calls") or ()]
        results = [message["tool_call_id"] for message in messages if message["role"] == "tool"]
        require(ids == results and len(set(ids)) == len(ids), "Each tool call needs one result.")
        for part in (part for each in messages if isinstance(each.get("content"), list) for part in each["content"]):
            require(part["type"] in self.parts, f"messages: unknown variant `{part['type']}`, expected `text`")
        self.rules(body, [message for message in messages if message["role"] == "assistant"])

    parts = ("text", "image_url", "file")

    def rules(self, body, answers):
        pass

    def extras(self):
        """What it adds to a message, and to the first call."""
        return {}, {}

    def success(self, says, path, body):
        more, more_of_call = self.extras()
        calls = [
            {"index": n, "id": uuid.uuid4().hex[:9], "type": "function", **(more_of_call if n == 0 else {})}
            | {"function": {"name": call.tool, "arguments": arguments(call, says)}}
            for n, call in enumerate(says.calls)
        ]
        finish = {"stop": "tool_calls" if calls else "stop", "filter": "content_filter"}.get(says.ends, says.ends)
        about = {"id": "chat-1", "created": 1, "model": self.name, "system_fingerprint": "f"}
        if not body.get("stream"):
            message = {"role": "assistant", "content": says.text, **more, **({"tool_calls": calls} if calls else {})}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return Wire(about | {"object": "chat.completion", "choices": [choice], "usage": self.usage})
        deltas = [{"role": "assistant", "content": "", **more}, *({"content": each} for each in pieces(says.text))]
        for call in calls:
            deltas += self.streamed(call)
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}] * (says.ends != "dropped")
        for chunk in chunks if self.totals_in_each_chunk else chunks[-1:] if self.streams_usage(body) else ():
            chunk["usage"] = self.usage
        return sse(about | {"object": "chat.completion.chunk"} | chunk for chunk in chunks)

    def streamed(self, call):
        yield {"tool_calls": [call | {"function": call["function"] | {"arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": call["index"], "function": {"arguments": piece}}]}

    def streams_usage(self, body):
        return body.get("stream_options", {}).get("include_usage")


class OpenAIChat(Completions):
    name = "gpt-5.6-luna"

    def model(self, **options):
        return super().model(**{"reasoning_effort": "none"} | options)

    def limit(self, body):
        return body.get("max_completion_tokens")

    def rules(self, body, answers):
        require(
            "max_tokens" not in body,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
        require(
            not body.get("tools") or body.get("reasoning_effort") == "none",
            "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )


class Azure(OpenAIChat):
    def model(self, **options):
        from langchain_openai import AzureChatOpenAI

        place = {"azure_endpoint": self.url, "azure_deployment": "prod", "api_version": "2025-04-01-preview"}
        return AzureChatOpenAI(**place, api_key=KEY, reasoning_effort="none", **options)

    def check(self, path, body):
        require(path.startswith("/openai/deployments/prod/") and "api-version=" in path, "There is no such deployment.")
        super().check(path, body)


class GeminiCompatible(Completions):
    name, signs, totals_in_each_chunk = "gemini-3.8-flash", True, True
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 130}  # thinking is only in the total

    def limit(self, body):
        return body.get("max_completion_tokens") or body.get("max_tokens")

    def extras(self):
        return {}, {"extra_content": {"google": {"thought_signature": self.sign()}}}

    def rules(self, body, answers):
        require("store" not in body, 'Invalid JSON payload received. Unknown name "store": Cannot find field.')
        require({"max_tokens", "max_completion_tokens"} - body.keys(), "Only one limit on length may be set.")
        for first in (answer["tool_calls"][0] for answer in answers if answer.get("tool_calls")):
            given = first.get("extra_content", {}).get("google", {}).get("thought_signature")
            require(given, "Function call is missing a thought_signature in functionCall parts.")
            require(given in [*self.signatures, "skip_thought_signature_validator"], "Corrupted thought signature.")


class DeepSeek(Completions):
    name, signs, parts = "deepseek-flash", True, ("text",)

    def model(self, **options):
        from langchain_deepseek import ChatDeepSeek

        return ChatDeepSeek(model=self.name, base_url=f"{self.url}/v1", api_key=KEY, **options)

    def extras(self):
        return {"reasoning_content": f"{THOUGHT} {self.sign()}"}, {}

    def rules(self, body, answers):
        form = body.get("response_format", {}).get("type")
        require(form != "json_schema", "This response_format type is unavailable now")
        require(body.get("tool_choice", "auto") == "auto", "Thinking mode does not support this tool_choice")
        require(
            not body.get("tools") or all("reasoning_content" in answer for answer in answers),
            "The reasoning_content in the thinking mode must be passed back to the API.",
        )


class Mistral(Completions):
    name, parts = "mistral-small-latest", ("text", "image_url", "document_url")

    def model(self, **options):
        from langchain_mistralai import ChatMistralAI

        return ChatMistralAI(**{"model": self.name, "base_url": f"{self.url}/v1", "api_key": KEY} | options)

    def streamed(self, call):
        yield {"tool_calls": [call]}

    def streams_usage(self, body):
        return True

    def rules(self, body, answers):
        roles = [message["role"] for message in body["messages"]]
        require(("tool", "user") not in pairwise(roles), "Unexpected role 'user' after role 'tool'")
        require(roles[-1] in ("user", "tool"), "Expected last role User or Tool")
        for answer in answers:
            require(bool(answer.get("content")) != bool(answer.get("tool_calls")), "Give either content or tool_calls.")
            ids = (call["id"] for call in answer.get("tool_calls", ()))
            require(all(re.fullmatch("[A-Za-z0-9]{9}", id) for id in ids), "A call's id must have a length of 9.")


class OpenRouterCompatible(Completions):
    name, signs = "anthropic/claude-sonnet-4.6", True

    def extras(self):
        detail = {"type": "reasoning.text", "text": THOUGHT, "signature": self.sign(), "index": 0}
        return {"reasoning": THOUGHT, "reasoning_details": [detail | {"format": "anthropic-claude-v1"}]}, {}

    def streams_usage(self, body):
        return True

    def failure(self, step):
        return Wire({"error": {"message": step.message, "code": step.status}}, step.status)

    def rules(self, body, answers):
        for detail in (detail for answer in answers for detail in answer.get("reasoning_details", ())):
            require(detail["signature"] in self.signatures and detail["text"] == THOUGHT, "Invalid signature.")


class OpenRouter(OpenRouterCompatible):
    def model(self, **options):
        from langchain_openrouter import ChatOpenRouter

        return ChatOpenRouter(model=self.name, base_url=self.url, api_key=KEY, **options)


class VLLm(Completions):
    """With no reasoning parser, and a template that opens the reasoning itself unless the answer is streamed."""

    name, parts = "Qwen/Qwen3-8B", ("text", "image_url")

    def success(self, says, path, body):
        says.text = f"{'<think>' * bool(body.get('stream'))}{THOUGHT}\n</think>\n\n{says.text}"
        return super().success(says, path, body)
