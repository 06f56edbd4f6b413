"""Finding the chat models inside LangChain's wrappers, so that limits and prices apply to each of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable
from pydantic import BaseModel

from phasegate.core.errors import InvalidInput

_TOOL_OPTIONS = ("tools", "tool_choice", "functions", "function_call", "toolConfig", "tool_config")


@dataclass(frozen=True)
class Bound:
    """A chat model, with what `bind` and `with_config` added to it."""

    model: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    config: RunnableConfig = field(default_factory=RunnableConfig)


def unwrap(given: Bound) -> list[Bound]:
    """The models to try, in order. The wrapper of `with_retry` is dropped, since the engine retries and counts."""
    model, options, config = given.model, given.options, given.config
    if isinstance(model, RunnableWithFallbacks):
        return [found for each in model.runnables for found in unwrap(Bound(each, options, config))]
    if isinstance(model, RunnableBindingBase):
        # Only a phase decides which tools a model is shown.
        inner = {name: value for name, value in model.kwargs.items() if name not in _TOOL_OPTIONS}
        return unwrap(Bound(model.bound, {**inner, **options}, merge_configs(model.config, config)))
    if isinstance(model, DynamicRunnable):
        return unwrap(Bound(model.prepare(config)[0], options, config))
    if isinstance(model, BaseModel):
        return [given]
    # A configurable model from init_chat_model passes each attribute on to the model that it stands for.
    if isinstance(model, Runnable) and (copy := getattr(model, "model_copy", None)) is not None:
        return unwrap(Bound(copy(), options, config))
    raise InvalidInput(
        f"A {type(model).__name__} is not a chat model. If it came from init_chat_model, give that a model's name."
    )
