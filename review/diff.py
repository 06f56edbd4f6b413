"""What changed between two designs, and whether each change lets the model do more, or "gains reach"."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from phasegate.core.text import clip, listed, span
from phasegate.nodes.description import Computed, Description, EdgeDescription, Part, ToolDescription, raised
from phasegate.review.design import Design
from phasegate.review.reach import new_paths
from phasegate.review.schemas import widenings


class Change(Part):
    phase: str | None
    what: str
    gains_reach: bool = False
    path: list[str] | None = None
    """The phases along the path, if the change is a new path to an effect."""

    def __str__(self) -> str:
        return self.what if self.phase is None else f"{self.phase}: {self.what}"


_FLAGS = {  # how to word each option being turned on, and being turned off
    "needed": ("can now be skipped, by `needed`", "can no longer be skipped"),
    "talks": ("the model now talks to the caller", "the model no longer talks to the caller"),
    "own_model": ("now has a model of its own", "no longer has a model of its own"),
}
_COMPARED_APART = {"name", "kind", "edges", "tools", "parameters"}


def compare(old: Design, new: Design) -> list[Change]:
    """List the changes, beginning with those that let the model do more."""
    before, after = old.by_name, new.by_name
    changes = [*_whole(old, new)]
    for phase in new.phases:
        changes += _changed(before[phase.name], phase) if phase.name in before else [_added(phase)]
    changes += [Change(phase=p.name, what=f"{p.kind} phase removed") for p in old.phases if p.name not in after]
    for path in dict.fromkeys(map(tuple, new_paths(old, new))):
        changes.append(Change(phase=path[-1], what=f"new path: {' -> '.join(path)}", gains_reach=True, path=[*path]))
    return sorted(changes, key=lambda change: not change.gains_reach)


def _whole(old: Design, new: Design) -> Iterator[Change]:
    for field in ("workflow", "version", "start"):
        if (was := getattr(old, field)) != (now := getattr(new, field)):
            yield Change(phase=None, what=f"{field}: {was} -> {now}")
    for name, now in new.limits.items():
        if (was := old.limits.get(name)) != now:
            what = f"limit `{name}`: {_shown(name, was)} -> {_shown(name, now)}"
            yield Change(phase=None, what=what, gains_reach=raised(was, now))


def _added(phase: Description) -> Change:
    what, tools, write = f"new {phase.kind} phase", phase.facts.tools, phase.facts.write
    if tools:
        what += f", with {listed(tool.name for tool in tools)}"
    if write:
        what += f", guarded by {listed(write.guards)}" if write.guards else ", with no guard"
    return Change(phase=phase.name, what=what, gains_reach=bool(tools or write or phase.facts.acts))


def _changed(old: Description, new: Description) -> Iterator[Change]:
    if old.kind != new.kind:
        # A guard that changes kind may be weaker, unless it becomes an approval that cannot be skipped.
        is_strongest = (consent := new.facts.consent) and not consent.is_from_caller and not consent.skippable
        gains = _added(new).gains_reach or (old.is_guard and not is_strongest)
        found = [(f"was {old.kind}, and is now {new.kind}", gains)]
    else:
        found = [*_options(old, new), *_tools(*({tool.name: tool for tool in p.facts.tools} for p in (old, new)))]
        found += [("is no longer a guard", True)] * (old.is_guard and not new.is_guard)
    was, now = [*map(_way, old.edges)], [*map(_way, new.edges)]
    found += [(f"new edge {way}", False) for way in now if way not in was]
    found += [(f"edge {way} removed", False) for way in was if way not in now]
    return (Change(phase=new.name, what=what, gains_reach=gains) for what, gains in found)


def _tools(old: Mapping[str, ToolDescription], new: Mapping[str, ToolDescription]) -> Iterator[tuple[str, bool]]:
    yield from ((f"tool {name} removed", False) for name in old if name not in new)
    for name, tool in new.items():
        if name not in old:
            yield f"new tool {name}", True
            continue
        yield from ((f"tool {name}: {what}", gains) for what, gains in _options(old[name], tool))
        was, now = old[name].parameters, tool.parameters
        if was == now:
            continue
        if was is None or now is None:
            yield f"tool {name}: {'now' if now is None else 'no longer'} on an MCP server", True
        elif wider := [*widenings(was, now)]:
            yield from ((f"tool {name}: {what}", True) for what in wider)
        else:
            yield f"tool {name}: arguments changed", False


def _options(old: Part, new: Part) -> Iterator[tuple[str, bool]]:
    for field, now in new:
        if field in _COMPARED_APART or (was := getattr(old, field)) == now:
            continue
        option, gains = field.removesuffix("_seconds"), field in new.loosened_by and new.loosened_by[field](was, now)
        if isinstance(now, list):
            yield from ((f"{name} removed from `{option}`", True) for name in was if name not in now)
            yield from ((f"{name} added to `{option}`", False) for name in now if name not in was)
        elif isinstance(now, bool):
            yield _FLAGS.get(field, (f"`{option}` added", f"`{option}` removed"))[not now], gains
        elif field in ("prompt", "description", "ask"):
            yield f"`{option}` changed", gains
        else:
            yield f"`{option}`: {_shown(field, was)} -> {_shown(field, now)}", gains


def _shown(field: str, value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, Computed):
        return f"the function {value.function}"
    return span(value) if field.endswith("_seconds") else clip(json.dumps(value, ensure_ascii=False), 200)


def _way(edge: EdgeDescription) -> str:
    return f"to {edge.target} ({edge.label})" if edge.label else f"to {edge.target}"
