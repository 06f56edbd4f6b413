"""A whole workflow as plain data, called a design. Snapshots store it, and every diagram and finding reads it."""

import json
import pkgutil
from dataclasses import asdict
from importlib import import_module
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny

from phasegate.core.paths import shortest_paths
from phasegate.nodes import kinds
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.description import BY_KIND, Description, Part, WriteFacts
from phasegate.nodes.proof import gaps, remedy

FORMAT = 1


def _by_kind(phase: Any) -> Any:
    if isinstance(phase, Description):
        return phase
    for module in pkgutil.walk_packages(kinds.__path__, f"{kinds.__name__}."):  # importing a kind adds it to BY_KIND
        import_module(module.name)
    if not isinstance(phase, dict) or str(phase.get("kind")) not in BY_KIND:
        raise ValueError("it is of no known kind")
    return BY_KIND[phase["kind"]].model_validate(phase)


class Gap(Part):
    """A path on which the proof fails."""

    effect: str
    missing: str
    path: list[str]
    remedy: str


class Design(Part):
    format: int
    workflow: str
    version: int
    limits: dict[str, int | float | None]
    phases: Annotated[list[Annotated[SerializeAsAny[Description], BeforeValidator(_by_kind)]], Field(min_length=1)]
    """The phases in the order declared, so the first is the start."""
    gaps: list[Gap]
    index: bool = False
    child_only: bool = False
    children: "list[Design]" = []
    """Every other workflow that it can start, directly or not. Their own `children` are left empty."""

    @property
    def family(self) -> "dict[str, Design]":
        return {design.workflow: design for design in (self, *self.children)}

    @property
    def is_proved(self) -> bool:
        return not any(design.gaps for design in (self, *self.children))

    @property
    def start(self) -> str:
        return self.phases[0].name

    @property
    def by_name(self) -> dict[str, Description]:
        return {phase.name: phase for phase in self.phases}

    @property
    def writes(self) -> dict[str, WriteFacts]:
        return {phase.name: phase.facts.write for phase in self.phases if phase.facts.write}

    def phases_that_start(self, child: str) -> list[str]:
        """Its own phases that start that workflow, or that start one which does."""
        family = self.family

        def started_by(name: str) -> list[str]:
            phases = family[name].phases if name in family and name != self.workflow else ()
            return [phase.facts.starts for phase in phases if phase.facts.starts]

        return [p.name for p in self.phases if p.facts.starts and child in shortest_paths(p.facts.starts, started_by)]

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"


def describe(blueprint: Blueprint) -> Design:
    """Describe a workflow without calling its functions or any server, so that the result is the same everywhere."""
    family, ahead = {blueprint.name: blueprint}, [blueprint]
    while ahead:
        for phase in ahead.pop(0).phases.values():
            if phase.traits.child_draft and phase.traits.starts.name not in family:
                ahead.append(family.setdefault(phase.traits.starts.name, phase.traits.child_draft()))
    own, *children = map(_alone, family.values())
    return own.model_copy(update={"children": children})


def _alone(blueprint: Blueprint) -> Design:
    limits = asdict(blueprint.limits)
    return Design(
        format=FORMAT,
        workflow=blueprint.name,
        version=blueprint.version,
        limits={name: value if isinstance(value, int | None) else float(value) for name, value in limits.items()},
        phases=[phase.describe() for phase in blueprint.phases.values()],
        gaps=[
            Gap(effect=gap.effect, missing=gap.missing, path=gap.path, remedy=remedy(blueprint, gap))
            for gap in gaps(blueprint, blueprint.start.name)
        ],
        index=blueprint.index is not None,
        child_only=blueprint.child_only,
    )
