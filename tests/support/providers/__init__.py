"""Loopback fakes of the hosted models' APIs. Each speaks its provider's wire format and enforces its rules."""

from tests.support.providers.anthropic import Anthropic
from tests.support.providers.bedrock import Bedrock
from tests.support.providers.completions import (
    Azure,
    DeepSeek,
    GeminiCompatible,
    Mistral,
    OpenAIChat,
    OpenRouter,
    OpenRouterCompatible,
    VLLm,
)
from tests.support.providers.gemini import Gemini
from tests.support.providers.ollama import Ollama
from tests.support.providers.responses import OpenAIResponses

EVERY = [
    *(OpenAIChat, OpenAIResponses, Azure, Anthropic, Gemini, GeminiCompatible, Bedrock),
    *(DeepSeek, Mistral, OpenRouter, OpenRouterCompatible, Ollama, VLLm),
]
