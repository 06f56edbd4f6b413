"""A chat model from its name, such as "anthropic:claude-sonnet-5-5". A bare name is OpenAI's."""

import os
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from pydantic import SecretStr, ValidationError

from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import problems
from phasegate.core.text import MAX_NAME, did_you_mean, explain, is_name

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Api = Literal["chat", "responses"]

PACKAGES = {
    **{name: f"langchain-{name}" for name in ("anthropic", "baseten", "cohere", "deepseek", "fireworks", "groq")},
    **{name: f"langchain-{name}" for name in ("huggingface", "ibm", "litellm", "meta", "mistralai", "ollama")},
    **{name: f"langchain-{name}" for name in ("openai", "openrouter", "perplexity", "together", "upstage", "xai")},
    **dict.fromkeys(("bedrock", "bedrock_converse", "anthropic_bedrock"), "langchain-aws"),
    **dict.fromkeys(("bedrock_mantle_anthropic", "bedrock_mantle_openai"), "langchain-aws"),
    **dict.fromkeys(("google_vertexai", "google_anthropic_vertex"), "langchain-google-vertexai"),
    **dict.fromkeys(("azure_openai", "langsmith"), "langchain-openai"),
    "azure_ai": "langchain-azure-ai",
    "google_genai": "langchain-google-genai",
    "nvidia": "langchain-nvidia-ai-endpoints",
}
"""The providers that init_chat_model knows, and the package that each needs."""

_OPENAI = "https://api.openai.com/v1"
_built: WeakValueDictionary[int, object] = WeakValueDictionary()


def split(name: str) -> tuple[str, str]:
    """The provider and the model. Other colons are part of the name, as in "llama3:8b" or "ft:gpt-4o:acme"."""
    prefix, colon, rest = name.strip().partition(":")
    return (prefix, rest) if colon and prefix in PACKAGES else ("openai", name.strip())


def build(
    provider: str, name: str, *, temperature: float | None = None, api: Api | None = None, effort: str | None = None
) -> "BaseChatModel":
    """Build a model that takes its key and address from the environment.

    Raises:
        InvalidInput: If its package is not installed, or its key or a setting is missing or wrong.
    """
    if not is_name(name):
        raise InvalidInput(f"A model's name must be text of 1 to {MAX_NAME} printable characters, after any provider.")
    options: dict[str, Any] = {} if temperature is None else {"temperature": temperature}
    options |= _effort(provider, effort) if effort else {}
    if api is not None and provider not in ("openai", "azure_openai"):
        raise InvalidInput(f"`model.api` chooses between OpenAI's APIs, so it cannot apply to {provider}. Remove it.")
    options |= {} if api is None else {"use_responses_api": api == "responses"}
    if provider == "openai":
        return _openai(name, options)
    if provider == "azure_openai":
        options["azure_deployment"] = name
    try:
        from langchain.chat_models import init_chat_model

        model: BaseChatModel = init_chat_model(name, model_provider=provider, **options)
    except ImportError:
        raise InvalidInput(
            f"The model '{provider}:{name}' needs packages that are not installed. "
            f"Run: pip install langchain {PACKAGES[provider]}"
        ) from None
    except Exception as error:
        # Pydantic's own words would quote the arguments, and the key is among them.
        cause = problems(error) if isinstance(error, ValidationError) else explain(error)
        raise InvalidInput(
            f"The model '{provider}:{name}' could not be set up. {cause.rstrip('.')}. "
            f"Set the environment variables that {PACKAGES[provider]} reads, and check the model's settings."
        ) from None
    return model


def _effort(provider: str, effort: str) -> dict[str, Any]:
    if provider == "ollama":
        return {"reasoning": False if effort == "none" else effort}
    if provider == "openrouter":
        return {"reasoning": {"effort": effort}}
    return {"reasoning_effort": effort}


def _openai(name: str, options: dict[str, Any]) -> "BaseChatModel":
    key, address = (os.environ.get(each, "").strip() or None for each in ("OPENAI_API_KEY", "OPENAI_BASE_URL"))
    if key is None and address is None:
        hint = did_you_mean(name.partition(":")[0] + ":", [f"{each}:" for each in PACKAGES]) if ":" in name else ""
        raise InvalidInput(
            f"The model {name!r} needs a key. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that needs none. "
            f"For another provider, write the name as `provider:name`.{hint} "
            "To run with no model, unset PHASEGATE_MODEL and `model.name`."
        )
    if key is not None and not (key.isascii() and key.isprintable()):
        raise InvalidInput("OPENAI_API_KEY holds a character that no key has. Copy it again.")
    if address is not None and not _is_web_address(address):
        raise InvalidInput("OPENAI_BASE_URL must be an http or https address, such as http://localhost:11434/v1.")

    from langchain_openai import ChatOpenAI

    if address is not None and "codex" in name and not name.startswith(("gpt-", "codex-")):
        options.setdefault("use_responses_api", False)  # ChatOpenAI would take it for one of OpenAI's
    # OPENAI_API_BASE is LangChain's own name for the address, which init_chat_model would honour.
    address = address or os.environ.get("OPENAI_API_BASE", "").strip() or _OPENAI
    model = ChatOpenAI(model=name, api_key=SecretStr(key or "not-needed"), base_url=address, max_retries=0, **options)
    _built[id(model)] = model
    return model


def is_ours(model: object) -> bool:
    """Whether this very ChatOpenAI was built here, so that it has no settings but those that `build` takes."""
    return _built.get(id(model)) is model


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
