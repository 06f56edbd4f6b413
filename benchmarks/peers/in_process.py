"""The stub's answers with no HTTP, as each library's own kind of model."""

import json
import secrets
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from benchmarks.peers.work import MODEL
from benchmarks.stub import ARGUMENTS, ORDER


class ChatModel(BaseChatModel):
    model_name: str = MODEL

    @property
    def _llm_type(self) -> str:
        return "in-process"

    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self

    def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
        name = ORDER[sum(message.type == "tool" for message in messages)]
        call = {"name": name, "args": json.loads(ARGUMENTS), "id": f"call_{secrets.token_hex(12)}"}
        usage: Any = {"input_tokens": 300, "output_tokens": 30, "total_tokens": 330}
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=[call], usage_metadata=usage))])

    async def _agenerate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
        return self._generate(messages)


def function_model() -> Any:
    from pydantic_ai.messages import ModelResponse, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.usage import RequestUsage

    async def answer(messages: Any, _: Any) -> Any:
        name = ORDER[sum(message.kind == "response" for message in messages)]
        return ModelResponse([ToolCallPart(name, ARGUMENTS)], usage=RequestUsage(input_tokens=300, output_tokens=30))

    return FunctionModel(answer)
