"""Checking what a host hands to an Engine."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import AliasChoices, AliasPath, BaseModel

from phasegate.core.errors import InvalidInput
from phasegate.core.run import Status
from phasegate.core.text import MAX_NAME, did_you_mean, listed
from phasegate.engine.workflow import Workflow
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.chat.models import Models

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Flow = Workflow[Any, Any]


def check_options(mode: str, lease_seconds: float, pool_size: int, notify: object) -> None:
    if notify is not None and not callable(notify):
        raise InvalidInput("`notify` must be a function. For a URL, give phasegate.notices.Notifier(url, link=...).")
    if mode not in ("tools", "schema"):
        raise InvalidInput("`mode` must be 'tools' or 'schema'.")
    if not 0.1 <= lease_seconds <= 86_400:
        raise InvalidInput("`lease_seconds` must be from 0.1 to 86,400.")
    if not 1 <= pool_size <= 1_000:
        raise InvalidInput("`pool_size` must be from 1 to 1,000.")


def trace_config(config: "RunnableConfig | None") -> "RunnableConfig | None":
    if config is None:
        return None
    from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager

    if isinstance(config, Mapping):
        callbacks, tags = config.get("callbacks") or [], config.get("tags") or []
        are_handlers = isinstance(callbacks, list) and all(isinstance(each, BaseCallbackHandler) for each in callbacks)
        is_labelled = isinstance(tags, list) and isinstance(config.get("metadata") or {}, Mapping)
        if is_labelled and (are_handlers or isinstance(callbacks, BaseCallbackManager)):
            return config
    raise InvalidInput('`config` must be like {"callbacks": [handler], "tags": ["a"], "metadata": {"key": "value"}}.')


def by_name(workflows: Sequence[Flow]) -> Mapping[str, Flow]:
    if isinstance(workflows, Workflow) or len({flow.name for flow in workflows}) < len(workflows):
        raise InvalidInput("Give the Engine a list of workflows, each with a name of its own.")
    return {flow.name: flow for flow in workflows}


def deps_by_name(workflows: Sequence[Flow], deps: object) -> dict[str, object]:
    if isinstance(deps, Mapping) and any(isinstance(key, Workflow) for key in deps):
        return {flow.name: deps.get(flow) for flow in workflows}
    return {flow.name: deps for flow in workflows}


def check_models(blueprints: Iterable[Blueprint], models: Models) -> None:
    """This also does each model's slow first-time work, which must not happen under a lease."""
    for blueprint in blueprints:
        own = (phase.traits.model for phase in blueprint.phases.values())
        for endpoint in (each for model in [models.default, *own] for each in models.prepare(model)):
            if blueprint.limits.cost is not None and endpoint.tariff is None:
                raise InvalidInput(f"{blueprint.name} has a cost limit, but {endpoint.no_price}")


async def close_tools(blueprints: Iterable[Blueprint]) -> None:
    for blueprint in blueprints:
        for tool in blueprint.tools:
            await tool.close()


def find(workflows: Mapping[str, Flow], wanted: Flow | str) -> Flow:
    name = wanted if isinstance(wanted, str) else wanted.name
    if name not in workflows:
        hint = did_you_mean(name, workflows) or f" The workflows: {listed(workflows)}."
        raise InvalidInput(f"There is no workflow {name[:MAX_NAME]!r}.{hint}")
    if not isinstance(wanted, str) and wanted is not workflows[name]:
        raise InvalidInput(f"The Engine was given another workflow named {name!r}. Pass that one, or its name.")
    return workflows[name]


def first_state(blueprint: Blueprint, state: object) -> dict[str, Any]:
    model, codec = blueprint.codec.model, blueprint.codec
    wanted = model.__name__
    if not isinstance(state, model | Mapping | None) and not model.model_config.get("from_attributes"):
        raise InvalidInput(f"{blueprint.name} starts from a {wanted}, not a {type(state).__name__}.")
    if isinstance(state, Mapping) and (known := _keys_of(model)) is not None:
        for name in state.keys() - known:
            raise InvalidInput(f"{wanted} has no field {str(name)[:MAX_NAME]!r}.{did_you_mean(str(name), known)}")
    try:
        value = state if isinstance(state, model) else codec.read({} if state is None else state)
        return codec.store(value, codec.payloads)[1]
    except ValueError as error:
        raise InvalidInput(f"The state is not a valid {wanted} ({error}). Start the run with one that is.") from None


def _keys_of(model: type[BaseModel]) -> set[str] | None:
    """The keys that the model reads, so that a misspelt one is not silently dropped. None if it may take any."""
    validators = model.__pydantic_decorators__.model_validators.values()
    if model.model_config.get("extra") in ("allow", "ignore") or any(v.info.mode != "after" for v in validators):
        return None
    keys = set(model.model_fields)
    for field in model.model_fields.values():
        alias = field.validation_alias
        for choice in alias.choices if isinstance(alias, AliasChoices) else [alias] if alias else []:
            keys.add(str(choice.path[0]) if isinstance(choice, AliasPath) else choice)
    return keys


def statuses(given: str | Collection[str]) -> list[Status]:
    try:
        return [Status(each) for each in ([given] if isinstance(given, str) else given)]
    except ValueError:
        raise InvalidInput(f"A status is one of {listed(Status)}.") from None
