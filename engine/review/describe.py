"""From a blueprint to its design. Nothing is called or contacted, so the result is the same everywhere."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from phasegate.core.text import encodable
from phasegate.engine.review import design
from phasegate.engine.validate import remedy
from phasegate.gating.tools import Tool
from phasegate.nodes.approval import Approve
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.confirm import Confirm
from phasegate.nodes.effect import Effect
from phasegate.nodes.end import End
from phasegate.nodes.model.mcp import McpServer
from phasegate.nodes.model.phase import Model
from phasegate.nodes.phase import Function, Phase, Words
from phasegate.nodes.proof import gaps
from phasegate.nodes.wait import Wait


def describe(blueprint: Blueprint) -> design.Design:
    limits = asdict(blueprint.limits)
    return design.Design(
        format=design.FORMAT,
        workflow=blueprint.name,
        version=blueprint.version,
        limits={name: value if isinstance(value, int | None) else float(value) for name, value in limits.items()},
        phases=[_phase(phase) for phase in blueprint.phases.values()],
        gaps=[
            design.Gap(effect=gap.effect, missing=gap.missing, path=gap.path, remedy=remedy(blueprint, gap))
            for gap in gaps(blueprint, blueprint.start.name)
        ],
    )


def _phase(phase: Phase) -> design.Phase:
    edges = [design.Edge(target=e.target, label=e.label, passes=e.passes, clears=e.clears) for e in phase.edges]
    common: dict[str, Any] = {"name": phase.name, "label": phase.label and encodable(phase.label), "edges": edges}
    match phase:
        case Model():
            return design.Model(
                **common,
                **_given(phase, "reply", "fallback"),
                prompt=_words(phase.prompt),
                tools=[_tool(tool) for tool in phase.tools],
                talks=phase.talks,
                tries=phase.tries,
                mode=phase.mode,
                own_model=phase.model is not None,
            )
        case Wait():
            return design.Wait(**common, awaits=phase.awaits, into=phase.into, timeout_seconds=_seconds(phase.timeout))
        case Confirm():
            return design.Confirm(**common, **_given(phase, "needed"), of=phase.of, ask=_words(phase.ask))
        case Approve():
            return design.Approval(
                **common,
                **_given(phase, "needed"),
                of=phase.of,
                role=phase.role,
                expires_seconds=_seconds(phase.expires),
                distinct_from=[*phase.distinct_from],
            )
        case Effect():
            window = phase.idempotent_for
            return design.Effect(
                **common,
                **_given(phase, "key", "check", "lookup", "record"),
                of=phase.of,
                guards=[*phase.guards],
                after=[*phase.after],
                idempotent_for_seconds=_computed(window) if callable(window) else _seconds(window),
                timeout_seconds=phase.timeout,
            )
        case End():
            return design.End(**common, status=str(phase.status))
        case _:
            return design.Code(**common)


def _tool(tool: Tool[Any, Any]) -> design.Tool:
    # What a server said to a run in this process is left out too, or the snapshot would depend on it.
    is_remote = isinstance(getattr(tool, "server", None), McpServer)
    return design.Tool(
        name=tool.name,
        description="" if is_remote else encodable(tool.description),
        parameters=None if is_remote else tool.parameters,
        when=tool.when is not None,
        timeout_seconds=tool.timeout,
        retries=tool.retries,
    )


def _given(phase: Phase, *options: str) -> dict[str, Any]:
    return {option: getattr(phase, option) is not None for option in options}


def _words(words: Words) -> str | design.Computed:
    return encodable(words) if isinstance(words, str) else _computed(words)


def _computed(function: Function) -> design.Computed:
    return design.Computed(function=getattr(function, "__name__", type(function).__name__))


def _seconds(span: timedelta | None) -> float | None:
    return None if span is None else span.total_seconds()
