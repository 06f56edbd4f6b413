"""One workflow under review: alone, beside an earlier snapshot, or with the path of a run."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from phasegate.core.text import count
from phasegate.review import findings
from phasegate.review.design import Design
from phasegate.review.diff import Change, compare
from phasegate.review.escaping import markdown, one_line
from phasegate.review.overlays import change_overlay, gap_overlay
from phasegate.review.picture import Picture, picture
from phasegate.review.trail import Trail, run_overlay


@dataclass(frozen=True)
class Section:
    """Findings of one kind."""

    key: str
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class Review:
    design: Design
    against: Design | None = None
    trail: Trail | None = None

    @cached_property
    def changes(self) -> list[Change]:
        return [] if self.against is None else compare(self.against, self.design)

    @property
    def gains_reach(self) -> bool:
        return any(change.gains_reach for change in self.changes)

    @property
    def passed(self) -> bool:
        return self.design.is_proved and not self.gains_reach

    @property
    def verdict(self) -> str:
        proof = "the proof holds" if self.design.is_proved else "the proof fails"
        if self.against is None:
            return proof
        if self.gains_reach:
            return f"{proof}, and the model gains reach"
        return f"{proof}, with {count(len(self.changes), 'change')} and no gain in reach"

    @cached_property
    def sections(self) -> list[Section]:
        return [
            Section("failures", "Failed", self._in_family(findings.failures)),
            Section("gains", "Gains in reach", [str(change) for change in self.changes if change.gains_reach]),
            Section("changes", "Other changes", [str(change) for change in self.changes if not change.gains_reach]),
            Section("proofs", "Proved", self._in_family(findings.proofs)),
            Section("undone", "Undone on failure", self._in_family(findings.undoings)),
            Section("warnings", "Warnings", self._in_family(findings.warnings)),
        ]

    def _in_family(self, find: Callable[[Design], list[str]]) -> list[str]:
        children = self.design.children
        return find(self.design) + [
            f"In the child {child.workflow}: {line}" for child in children for line in find(child)
        ]

    @property
    def children(self) -> "list[Review]":
        earlier = self.against.family if self.against else {}
        return [Review(child, earlier.get(child.workflow)) for child in self.design.children]

    @cached_property
    def picture(self) -> Picture:
        if self.trail is not None:
            return picture(self.design, run_overlay(self.design, self.trail))
        if self.against is not None and self.design.is_proved:
            return picture(*change_overlay(self.against, self.design, self.changes))
        return picture(self.design, gap_overlay(self.design))

    @property
    def headline(self) -> str:
        return f"{self.design.workflow}, version {self.design.version}: {self.verdict}"

    def as_text(self) -> str:
        lines = [self.headline]
        for section in self.sections:
            if section.lines:
                lines += [f"  {section.heading}", *(f"    - {line}" for line in section.lines)]
        return "\n".join(map(one_line, lines)) + "\n"

    def as_markdown(self) -> str:
        blocks = [f"### {markdown(self.headline)}"]
        for section in self.sections:
            if section.lines:
                blocks += [f"**{section.heading}**", "\n".join(f"- {markdown(line)}" for line in section.lines)]
        return "\n\n".join(blocks) + "\n"

    def as_data(self) -> dict[str, Any]:
        verdict = {"workflow": self.design.workflow, "version": self.design.version, "passed": self.passed}
        gaps = [gap.model_dump() for gap in self.design.gaps]
        return verdict | {section.key: section.lines for section in self.sections} | {"gaps": gaps}

    def design_json(self) -> str:
        if self.trail is None:
            return self.design.to_json()
        return json.dumps(self.design.model_dump(mode="json") | {"run": self.trail.model_dump()}, indent=2) + "\n"
