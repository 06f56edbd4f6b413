"""ChatOpenAI, without its unseen retries, and without its choice of /responses on servers that lack that."""

from typing import Any

from langchain_openai.chat_models.base import BaseChatOpenAI

from phasegate.nodes.model import direct
from phasegate.nodes.model.langchain_wire import LangChainWire
from phasegate.nodes.model.wire import Answer, Request

_HAVE_RESPONSES = (".openai.com", ".azure.com")


class OpenAIWire(LangChainWire):
    model: BaseChatOpenAI

    def __init__(self, model: BaseChatOpenAI) -> None:
        client = model.root_async_client.with_options(max_retries=0)
        changes: dict[str, Any] = {"root_async_client": client, "async_client": client.chat.completions}
        if not client.base_url.host.endswith(_HAVE_RESPONSES) and not _asks_for_responses(model):
            changes["use_responses_api"] = False
        super().__init__(model.model_copy(update=changes))
        self._chats = not self.model._use_responses_api(self.model.model_kwargs)
        self._direct = direct.Line.to(self.model)

    async def send(self, request: Request, max_tokens: int) -> Answer:
        if self._direct is None or direct.is_observed():
            return await super().send(request, max_tokens)
        return await self._direct.send(request, **self.changes(request, max_tokens))

    def changes(self, request: Request, max_tokens: int) -> dict[str, Any]:
        # As an extra, because the SDK would otherwise parse the answer itself, and raise if it was cut off.
        extra = dict(self.model.extra_body or {})
        if request.schema is not None and self._chats:
            named = {"name": "answer", "schema": request.schema}
            extra["response_format"] = {"type": "json_schema", "json_schema": named}
        return super().changes(request, max_tokens) | {"extra_body": extra}


def _asks_for_responses(model: BaseChatOpenAI) -> bool:
    """Whether the host chose /responses. ChatOpenAI also picks it by the model's name, on servers that lack it."""
    unset = model.model_copy(update={"use_responses_api": None})
    nameless = unset.model_copy(update={"model_name": ""})
    return nameless._use_responses_api({}) or (bool(model.use_responses_api) and not unset._use_responses_api({}))
