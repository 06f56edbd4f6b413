"""A recorded gift run's prompt tokens, against those of the plain agent making the very same calls.

Nothing is generated. The plain agent's prompts are counted by llama.cpp's /apply-template and /tokenize.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

import openai
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from benchmarks.live import plain
from phasegate.errors import InvalidInput
from phasegate.hosts.cases.format import Suite
from phasegate.hosts.evaluation.case_file import select
from phasegate.hosts.settings import Settings, variable


@dataclass(frozen=True)
class Counts:
    case: str
    model_calls: int
    gated: int
    flat: int


class Repeater(BaseChatModel):
    """Makes the given calls, one a step, and reports each prompt's true size."""

    calls: list[dict[str, Any]]
    server: openai.OpenAI

    @property
    def _llm_type(self) -> str:
        return "repeater"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages: list[BaseMessage], *_: Any, tools: Any = (), **__: Any) -> ChatResult:
        prompt = self._post("/apply-template", messages=convert_to_openai_messages(messages), tools=tools)["prompt"]
        size, call = len(self._post("/tokenize", content=prompt)["tokens"]), self.calls.pop(0)
        message = AIMessage(
            "",
            tool_calls=[{"name": call["tool"], "args": call["arguments"], "id": f"call_{len(messages)}"}],
            usage_metadata={"input_tokens": size, "output_tokens": 0, "total_tokens": size},
        )
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _post(self, path: str, **body: object) -> Any:
        try:
            return self.server.post(path, body=body, cast_to=object)
        except openai.APIError:
            raise InvalidInput(f"The server gave no answer at {path}. Point OPENAI_BASE_URL at llama.cpp.") from None


async def compare(suite: Suite, settings: Settings, records: Sequence[dict[str, Any]]) -> AsyncIterator[Counts]:
    """Only runs in which each answer was one call can be repeated. The plain agent is spared its closing reply."""
    address = (variable("OPENAI_BASE_URL") or "").rstrip("/").removesuffix("/v1")
    server = openai.OpenAI(base_url=address, api_key=variable("OPENAI_API_KEY") or "not-needed")
    for record in records:
        calls = record.get("calls")
        if calls and not record["used_fallback"] and len(calls) == record["model_calls"]:
            model = Repeater(calls=[*calls], server=server)
            async for flat in plain.play(select(suite, [record["case"]]), settings, model, len(calls)):
                yield Counts(flat.case, flat.model_calls, record["prompt_tokens"], flat.prompt_tokens)


def totals(counts: Sequence[Counts]) -> dict[str, float]:
    if not counts:
        raise InvalidInput("No recorded run was made of the model's calls alone, so there is nothing to compare.")
    gated, flat = sum(each.gated for each in counts), sum(each.flat for each in counts)
    return {"runs": len(counts), "gated": gated, "flat": flat, "ratio": round(gated / flat, 3)}
