"""What changed between two designs, and whether each change lets the model do more, or "gains reach"."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from phasegate.core.text import clip, listed, span
from phasegate.nodes.description import Computed, Description, EdgeDescription, Part, ToolDescription, dropped, raised
from phasegate.review.design import Design
from phasegate.review.endings import endings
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
    changes = _own_changes(old, new)
    for child in new.children:  # one that is new has come with a new or changed phase, which is a gain already
        if (earlier := old.family.get(child.workflow)) is not None:
            phase = next(iter(new.phases_that_start(child.workflow)), None)
            changes += [
                Change(phase=phase, what=f"in {child.workflow}, {change}", gains_reach=change.gains_reach)
                for change in _own_changes(earlier, child)
            ]
    return sorted(changes, key=lambda change: not change.gains_reach)


def _own_changes(old: Design, new: Design) -> list[Change]:
    before, after = old.by_name, new.by_name
    changes = [*_whole(old, new)]
    for phase in new.phases:
        changes += _changed(before[phase.name], phase) if phase.name in before else [_added(phase)]
    changes += [Change(phase=p.name, what=f"{p.kind} phase removed") for p in old.phases if p.name not in after]
    for path in dict.fromkeys(map(tuple, new_paths(old, new))):
        changes.append(Change(phase=path[-1], what=f"new path: {' -> '.join(path)}", gains_reach=True, path=[*path]))
    return [*changes, *_newly_standing(old, new)]


def _newly_standing(old: Design, new: Design) -> Iterator[Change]:
    """Routing around an end that undoes is as good as removing the undo. A removal itself is reported elsewhere."""
    had_undo = {name for name, write in old.writes.items() if write.undo}
    if not (undoable := {name for name, write in new.writes.items() if write.undo and name in had_undo}):
        return
    fates = [(ending, fate) for ending in endings(old) for fate in ending.fates]
    by_edge: dict[tuple[str, str, str], bool] = {}  # whether the write was always undone there
    for ending, fate in sorted(fates, key=lambda each: not each[1].is_undone):
        if ending.label or ending.fails:  # a code phase's edges have no label, so its success would pass for one
            by_edge[fate.effect, ending.source, ending.label] = fate.is_undone
    stood_at = {(fate.effect, ending.end) for ending, fate in fates if not fate.is_undone}
    for ending in endings(new):
        left = []
        for fate in (each for each in ending.fates if each.effect in undoable and not each.is_undone):
            was_undone = (
                by_edge.get((fate.effect, ending.source, ending.label)) if ending.label or ending.fails else None
            )
            is_new_way = was_undone is None and ending.fails and (fate.effect, ending.end) not in stood_at
            left += [str(fate)] if was_undone or is_new_way else []
        if left:
            way = f"{ending.end} ({ending.label})" if ending.label else ending.end
            yield Change(
                phase=ending.source, what=f"going to {way} now leaves {listed(left)} standing", gains_reach=True
            )


def _whole(old: Design, new: Design) -> Iterator[Change]:
    for field in ("workflow", "version", "start"):
        if (was := getattr(old, field)) != (now := getattr(new, field)):
            yield Change(phase=None, what=f"{field}: {was} -> {now}")
    for field in ("index", "child_only"):
        if (was := getattr(old, field)) != getattr(new, field):
            what = f"`{field}` {'removed' if was else 'added'}"
            yield Change(phase=None, what=what, gains_reach=was and field == "child_only")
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
        found = [(f"was {old.kind}, and is now {new.kind}", gains), *_entries("covers", old, new)]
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
    for field in type(new).model_fields:  # iterating over the model itself would also give its cached `facts`
        if field in _COMPARED_APART or (was := getattr(old, field)) == (now := getattr(new, field)):
            continue
        option, gains = field.removesuffix("_seconds"), field in new.loosened_by and new.loosened_by[field](was, now)
        if isinstance(now, list):
            yield from _entries(field, old, new)
        elif _has_options(was) and _has_options(now):
            yield from ((f"{option}: {what}", inner) for what, inner in _options(was, now))
        elif isinstance(now, bool) or _has_options(was or now):
            yield _FLAGS.get(field, (f"`{option}` added", f"`{option}` removed"))[not now], gains
        elif field in ("prompt", "description", "ask"):
            yield f"`{option}` changed", gains
        else:
            yield f"`{option}`: {_shown(field, was)} -> {_shown(field, now)}", gains


def _entries(field: str, old: Part, new: Part) -> Iterator[tuple[str, bool]]:
    """Compare two lists of names, or of parts that have names."""
    was, now = ({getattr(each, "name", each): each for each in getattr(part, field)} for part in (old, new))
    loosens = new.loosened_by.get(field, dropped)
    yield from ((f"{name} removed from `{field}`", loosens(was[name], None)) for name in was if name not in now)
    for name, entry in now.items():
        if name not in was:
            yield f"{name} added to `{field}`", loosens(None, entry)
        elif _has_options(entry):
            yield from ((f"{name} in `{field}`: {what}", gains) for what, gains in _options(was[name], entry))


def _has_options(value: object) -> bool:
    return isinstance(value, Part) and not isinstance(value, Computed)


def _shown(field: str, value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, Computed):
        return str(value)
    return span(value) if field.endswith("_seconds") else clip(json.dumps(value, ensure_ascii=False), 200)


def _way(edge: EdgeDescription) -> str:
    return f"to {edge.target} ({edge.label})" if edge.label else f"to {edge.target}"
