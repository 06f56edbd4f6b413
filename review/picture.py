"""The nodes and arrows of a diagram, before they are written as Mermaid or Graphviz."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from phasegate.nodes.description import Description
from phasegate.review.design import Design
from phasegate.review.endings import Fate, endings
from phasegate.review.escaping import one_line
from phasegate.review.routes import Keep, is_ordinary, links

Mark = Literal["added", "removed", "changed", "danger", "visited", "current", "faded"]
Pair = tuple[str, str]

COLOURS = {  # fill and outline
    "model": ("#e8e4ff", "#5b46c9"),
    "code": ("#f3f4f6", "#636b78"),
    "guard": ("#fff4cc", "#a37a00"),
    "confirm": ("#ffecd1", "#b86a00"),
    "approval": ("#ffdfc7", "#b84f0a"),
    "wait": ("#dcf0fb", "#1d76a8"),
    "effect": ("#ffdde3", "#b8234a"),
    "end": ("#e9ecef", "#454c56"),
    "completed": ("#daf5e1", "#22783f"),
}
MARKS: dict[Mark, tuple[str, str]] = {
    "added": ("#d3f5dc", "#1a7f37"),
    "removed": ("#f6f8fa", "#82071e"),
    "changed": ("#fff1b8", "#9a6700"),
    "danger": ("#ffd8d6", "#cf222e"),
    "visited": ("#dcecff", "#0b62d0"),
    "current": ("#a9d0ff", "#063a80"),
    "faded": ("#ffffff", "#b4bac2"),
}
INK, LINE, FAINT = "#1c2128", "#4a525e", "#8b939e"

MOST_RETURNS = 3
"""If more arrows than this go back to one phase, each becomes a line of text in the phase that it leaves."""
_WIDTH, _MOST_LINES, _MOST_NAMED = 36, 6, 8


@dataclass
class Node:
    id: str
    name: str
    shape: str
    fill: str
    outline: str
    caption: list[str]
    items: list[str]
    mark: Mark | None
    remarks: list[str]
    returns: list[str] = field(default_factory=list)


@dataclass
class Arrow:
    source: str
    target: str
    label: str
    passes: bool
    goes_back: bool
    mark: Mark | None
    notes: list[str]
    """Lines under the label, about the writes that are undone or left standing."""

    @property
    def colour(self) -> str:
        return MARKS[self.mark][1] if self.mark else FAINT if self.goes_back else LINE


@dataclass
class Picture:
    title: str
    nodes: list[Node]
    """The first is the start."""
    arrows: list[Arrow]


@dataclass
class Overlay:
    """Highlights a run, a change or a failed proof. If anything is marked, everything else is faded."""

    title: str = ""
    phases: dict[str, Mark] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    edges: dict[Pair, Mark] = field(default_factory=dict)
    labels: dict[Pair, str] = field(default_factory=dict)
    """Labels that replace the edges' own. A pair of phases listed here gets an arrow even if it has no edge."""
    fades: bool = True
    """Whether what is not marked is faded."""


def picture(design: Design, overlay: Overlay) -> Picture:
    unmarked: Mark | None = "faded" if overlay.fades and (overlay.phases or overlay.edges) else None
    nodes = {
        phase.name: _node(number, phase, overlay.phases.get(phase.name, unmarked), overlay.remarks.get(phase.name, []))
        for number, phase in enumerate(design.phases)
    }
    own = {pair: ", ".join(filter(None, dict.fromkeys(labels))) for pair, labels in labels_by_pair(design).items()}
    labels, place, arrows = own | overlay.labels, _order(design), []
    passing = _pairs(design, lambda phase, edge: edge.passes)
    ordinary = _pairs(design, is_ordinary)
    returns = Counter(target for source, target in ordinary if place[target] < place[source])
    present = [phase for phase in design.phases if overlay.phases.get(phase.name) != "removed"]
    notes = _notes(design.model_copy(update={"phases": present}))
    for (source, target), label in labels.items():
        pair, goes_back = (source, target), place[target] <= place[source]
        if goes_back and pair not in overlay.edges and (returns[target] > MOST_RETURNS or pair not in ordinary):
            nodes[source].returns += _wrap(f"↩ {target} ({label})" if label else f"↩ {target}") + notes.get(pair, [])
        else:
            ids, mark = (nodes[source].id, nodes[target].id), overlay.edges.get(pair, unmarked)
            arrows.append(Arrow(*ids, one_line(label), pair in passing, goes_back, mark, notes.get(pair, [])))
    title = f"{design.workflow}, version {design.version}" + (f": {overlay.title}" if overlay.title else "")
    return Picture(one_line(title), [*nodes.values()], arrows)


def _notes(design: Design) -> dict[Pair, list[str]]:
    """What each arrow into an end does to earlier writes. Where the edges that share it differ, each is named."""
    found: dict[Pair, dict[str, list[str]]] = {}
    for ending in endings(design):
        told = [f"undoes {_named(ending.undone)}"] * bool(ending.undone)
        told += [f"leaves {_named(ending.standing)} standing"] * bool(ending.standing)
        if told:
            found.setdefault((ending.source, ending.end), {}).setdefault("; ".join(told), []).append(ending.label)
    shared = labels_by_pair(design)
    return {
        pair: [
            line
            for told, labels in notes.items()
            for line in _wrap(told if labels == shared[pair] else f"if {', '.join(labels)}: {told}")
        ]
        for pair, notes in found.items()
    }


def _named(fates: list[Fate]) -> str:
    more = [f"{len(fates) - _MOST_NAMED} more"] * (len(fates) > _MOST_NAMED)
    return ", ".join([*map(str, fates[:_MOST_NAMED]), *more])


def _node(number: int, phase: Description, mark: Mark | None, remarks: list[str]) -> Node:
    facts, label = phase.facts, [f"“{phase.label}”"] if phase.label else []
    covers = [f"one pass covers: {', '.join(phase.covers)}"] * bool(phase.covers)
    fill, outline = MARKS[mark] if mark else COLOURS[facts.look]
    return Node(
        # The prefix keeps a name such as `end` from being read as a keyword.
        id=f"p_{phase.name}" if re.fullmatch(r"\w+", phase.name, re.ASCII) else f"p{number}",
        name=phase.name,
        shape="end" if facts.look == "completed" else facts.look,
        fill=fill,
        outline=outline,
        caption=[line for text in (*label, *facts.caption, *covers) for line in _wrap(text)],
        items=[one_line(tool.name) + (" (at times)" if tool.when else "") for tool in facts.tools],
        mark=mark,
        remarks=[line for text in remarks for line in _wrap(text)],
    )


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), _WIDTH, max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False)


def _pairs(design: Design, keep: Keep) -> set[Pair]:
    return {(source, target) for source, targets in links(design, keep).items() for target in targets}


def labels_by_pair(design: Design) -> dict[Pair, list[str]]:
    """Edges between the same two phases share an arrow."""
    found: dict[Pair, list[str]] = {}
    for phase in design.phases:
        for edge in phase.edges:
            found.setdefault((phase.name, edge.target), []).append(edge.label)
    return found


def _order(design: Design) -> dict[str, int]:
    """Number the phases from top to bottom, following passing edges first. An edge to an earlier one "goes back"."""
    phases, seen, finished = design.by_name, set[str](), []

    def walk(phase: Description) -> None:
        seen.add(phase.name)
        for edge in sorted(phase.edges, key=lambda edge: not edge.passes):
            if edge.target not in seen and edge.label != "reopen" and is_ordinary(phase, edge):
                walk(phases[edge.target])
        finished.append(phase.name)

    order: list[str] = []
    for phase in design.phases:  # begin at the start, then add the phases that only `reopen` reaches
        if phase.name not in seen:
            walk(phase)
            order += reversed(finished[len(order) :])
    return {name: place for place, name in enumerate(order)}
