"""The chat model that the settings name."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import SecretStr

from phasegate.core.errors import InvalidInput
from phasegate.core.limits import Price
from phasegate.hosts.settings import ModelSettings, variable

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

_OPENAI = "https://api.openai.com/v1"


def chat_model(settings: ModelSettings) -> "BaseChatModel | None":
    """Build the model that the settings name, or return None. An API key alone never turns a model on."""
    if not settings.name:
        return None
    key, address = variable("OPENAI_API_KEY"), variable("OPENAI_BASE_URL")
    if key is None and address is None:
        raise InvalidInput(
            f"The model {settings.name!r} needs a key. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that needs "
            "none. To run with no model, unset PHASEGATE_MODEL and `model.name`."
        )
    if key is not None and not (key.isascii() and key.isprintable()):
        raise InvalidInput("OPENAI_API_KEY holds a character that no key has. Copy it again.")
    if address is not None and not _is_web_address(address):
        raise InvalidInput("OPENAI_BASE_URL must be an http or https address, such as http://localhost:11434/v1.")

    from langchain_openai import ChatOpenAI

    return ChatOpenAI(
        model=settings.name,
        temperature=settings.temperature,
        api_key=SecretStr(key or "not-needed"),
        base_url=address or _OPENAI,
        max_retries=0,  # The engine does the retrying, so that it can count each attempt.
        use_responses_api=False if address else None,
    )


def prices(settings: ModelSettings) -> dict[str, Price]:
    if not settings.name or settings.price is None:
        return {}
    return {settings.name: Price(settings.price.input, settings.price.output)}


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
