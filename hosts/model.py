"""The chat model that the settings name."""

from typing import TYPE_CHECKING

from phasegate.core.limits import Price
from phasegate.hosts.settings import ModelSettings, variable
from phasegate.nodes.chat import names

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


def chat_model(settings: ModelSettings) -> "BaseChatModel | None":
    """Build the model that the settings name, or return None. An API key alone never turns a model on.

    Raises:
        InvalidInput: If the model's package is not installed, or its key or a setting is missing or wrong.
    """
    if not settings.name:
        return None
    # A server's own names may hold a colon, as Ollama's do, so behind an address the whole name is the model's.
    provider, name = ("openai", settings.name) if variable("OPENAI_BASE_URL") else names.split(settings.name)
    return names.build(
        provider, name, temperature=settings.temperature, api=settings.api, effort=settings.reasoning_effort
    )


def prices(settings: ModelSettings) -> dict[str, Price]:
    if not settings.name or settings.price is None:
        return {}
    return {settings.name: Price(settings.price.input, settings.price.output)}
