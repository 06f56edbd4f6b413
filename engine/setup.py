"""Checking what a host hands to an Engine."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, get_args

from phasegate.checkpoints import index
from phasegate.core.errors import InvalidInput, NotAllowed
from phasegate.core.run import Status
from phasegate.core.text import MAX_NAME, did_you_mean, listed
from phasegate.engine.reconcile_flow import RECONCILING
from phasegate.engine.schedule import Schedule
from phasegate.engine.workflow import Workflow, family_of
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.chat.models import Mode, Models

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

Flow = Workflow[Any, Any]


def check_options(mode: str, lease_seconds: float, pool_size: int, notify: object) -> None:
    if notify is not None and not callable(notify):
        raise InvalidInput("`notify` must be a function. For a URL, give phasegate.notices.Notifier(url, link=...).")
    if mode not in get_args(Mode):
        raise InvalidInput("`mode` must be 'tools', 'schema' or 'guided'.")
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


def with_children(given: Mapping[str, Flow]) -> Mapping[str, Flow]:
    found = dict(given)
    for child in (each for flow in given.values() for each in family_of(flow)):
        if found.setdefault(child.name, child) is not child:
            raise InvalidInput(f"Two workflows are named {child.name!r}, and one of them runs as a child. Rename one.")
    return found


def deps_by_name(workflows: Sequence[Flow], deps: object) -> dict[str, object]:
    """A child workflow that has no deps of its own gets those of its nearest parent."""
    lines = {flow: line for root in workflows for flow, line in family_of(root).items()}
    if not (isinstance(deps, Mapping) and any(isinstance(key, Workflow) for key in deps)):
        return {flow.name: deps for flow in lines}
    for root in workflows:
        lines |= {flow: line for flow, line in family_of(root).items() if len(line) > len(lines[flow])}
    return {flow.name: next((deps[each] for each in line[::-1] if each in deps), None) for flow, line in lines.items()}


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


def statuses(given: str | Collection[str]) -> list[Status]:
    try:
        return [Status(each) for each in ([given] if isinstance(given, str) else given)]
    except ValueError:
        raise InvalidInput(f"A status is one of {listed(Status)}.") from None


def where(given: Mapping[str, object] | None) -> list[tuple[str, str]]:
    try:
        return index.entries({} if given is None else given, is_query=True)
    except ValueError as error:
        raise InvalidInput(f"`where` is not valid: {error}.") from None


def offered(workflows: Mapping[str, Flow]) -> dict[str, Flow]:
    """Those that a caller can start."""
    return {name: flow for name, flow in workflows.items() if not flow.child_only}


def startable(workflows: Mapping[str, Flow], wanted: Flow | str) -> Flow:
    is_known = (wanted if isinstance(wanted, str) else wanted.name) in workflows
    if (flow := find(workflows if is_known else offered(workflows), wanted)).child_only:
        raise NotAllowed(f"Only a parent may start {flow.name}. Start the workflow that has it in a `children` phase.")
    return flow


def built_in(workflows: Mapping[str, Flow], schedules: Sequence[Schedule]) -> dict[str, Flow]:
    """Check the schedules, and return the workflows of those that reconcile."""
    if not isinstance(schedules, Sequence) or not all(isinstance(each, Schedule) for each in schedules):
        raise InvalidInput("`schedules` must be a list of Schedules.")
    found = {}
    for flow in (each.workflow for each in schedules):
        if isinstance(flow, Workflow) and flow.name.startswith(RECONCILING) and flow.child_only:
            found[flow.name] = flow
        else:
            startable(workflows, flow)
    return found


def effect(blueprint: Blueprint, name: str | None) -> str | None:
    if name is not None and name not in (effects := [write.phase for write in blueprint.writes]):
        hint = did_you_mean(str(name), effects) or f" Its effects: {listed(effects)}."
        raise InvalidInput(f"{blueprint.name} has no effect {str(name)[:MAX_NAME]!r}.{hint}")
    return name
