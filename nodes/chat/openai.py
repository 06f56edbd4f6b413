"""ChatOpenAI, without its own retries, and without its choice of /responses on servers that lack that route."""

from typing import Any

from langchain_openai.chat_models.base import BaseChatOpenAI, ChatOpenAI
from pydantic import SecretStr

from phasegate.nodes.chat.langchain import LangChainTransport
from phasegate.nodes.chat.messages import Request

_HAVE_RESPONSES = (".openai.com", ".azure.com")
_RESPONSES_ONLY = ("context_management", "include", "reasoning", "truncation", "use_previous_response_id")


class OpenAITransport(LangChainTransport):
    model: BaseChatOpenAI

    def __init__(self, model: BaseChatOpenAI) -> None:
        client = model.root_async_client.with_options(max_retries=0)
        changes: dict[str, Any] = {"root_async_client": client, "async_client": client.chat.completions}
        if not client.base_url.host.endswith(_HAVE_RESPONSES) and not _asks_for_responses(model):
            changes["use_responses_api"] = False
        super().__init__(model.model_copy(update=changes))

    def changes(self, request: Request, max_tokens: int) -> dict[str, Any]:
        # The schema goes as an extra, because the SDK would otherwise parse the answer, and raise if it was cut off.
        extra = dict(self.model.extra_body or {})
        if request.schema is not None and not self.model.use_responses_api:
            named = {"name": "answer", "schema": request.schema}
            extra["response_format"] = {"type": "json_schema", "json_schema": named}
        return super().changes(request, max_tokens) | {"extra_body": extra}


def _asks_for_responses(model: BaseChatOpenAI) -> bool:
    """Whether the host chose /responses. ChatOpenAI also turns it on for some names, whatever the server."""
    if model.output_version == "responses/v1" or any(getattr(model, option) for option in _RESPONSES_ONLY):
        return True
    by_name = model.use_responses_api and ChatOpenAI(model=model.model_name, api_key=SecretStr("-")).use_responses_api
    return bool(model.use_responses_api) and not by_name
