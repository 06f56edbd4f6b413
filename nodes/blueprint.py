"""A workflow as the engine runs it: declared, checked, and no longer changing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from phasegate.checkpoints.work.codec import StateCodec
from phasegate.core.jsontext import digest
from phasegate.core.limits import Limits
from phasegate.core.paths import shortest_paths
from phasegate.core.run import Progress
from phasegate.gating.tools import RunnableTool
from phasegate.nodes.calling import Function
from phasegate.nodes.contract import Phase, Write
from phasegate.nodes.provider import Provider

MAX_PHASES = 500


@dataclass(frozen=True, eq=False)
class Blueprint:
    name: str
    version: int
    limits: Limits
    output: Function | None
    phases: Mapping[str, Phase]
    upgrades: Mapping[int, Function]
    codec: StateCodec
    index: Function | None = None
    child_only: bool = False

    @property
    def start(self) -> Phase:
        return next(iter(self.phases.values()))

    @cached_property
    def writes(self) -> list[Write]:
        return [phase.traits.write for phase in self.phases.values() if phase.traits.write]

    @cached_property
    def providers(self) -> dict[str, Provider]:
        """Each effect and each undo, by the name that its operations have."""
        effects = [phase.traits.provider for phase in self.phases.values() if phase.traits.provider]
        return {each.name: each for effect in effects for each in (effect, effect.undo) if each}

    @cached_property
    def needs_format_2(self) -> bool:
        return any(phase.traits.needs_format_2 or phase.covers for phase in self.phases.values())

    @property
    def tools(self) -> list[RunnableTool]:
        return [tool for phase in self.phases.values() for tool in phase.traits.tools]

    @cached_property
    def shape(self) -> str:
        """Changes whenever a phase, an edge or an effect's guards do."""
        # An edge's other fields follow from `covers`. Leaving them out keeps the shapes that the first release gave.
        first = ("target", "label", "passes", "clears", "spends", "completes")
        ways = {name: [{key: vars(edge)[key] for key in first} for edge in p.edges] for name, p in self.phases.items()}
        edges = {name: [phase.kind, *ways[name], *phase.covers] for name, phase in self.phases.items()}
        return digest(edges, {write.phase: (write.of, write.guards, write.after) for write in self.writes})[:12]

    def guarded_by(self, guard: str) -> dict[str, list[str | None]]:
        """The fields whose payloads this guard must pass, each with the effects that it covers, or else None."""
        uses: dict[str, list[str | None]] = {}
        for write in (each for each in self.writes if guard in each.guards):
            uses[write.of] = [*uses.get(write.of, ()), write.phase] if self.phases[guard].covers else [None]
        return uses

    def leads_back(self, source: str, guard: str, of: str) -> bool:
        """Whether a run can get from `source` to a guard without waiting, and with its passes for `of` intact."""

        def onward(name: str) -> list[str]:
            phase = self.phases[name]
            return [edge.target for edge in phase.edges if edge.keeps(of) and not phase.traits.waits]

        return guard in shortest_paths(source, onward)

    def with_stand_ins(self, stand_in: Callable[[str, str, Any], Any]) -> "Blueprint":
        """A copy for one Engine. The Workflow, which others may share, is untouched."""
        return replace(self, phases={name: phase.with_stand_ins(stand_in) for name, phase in self.phases.items()})

    def is_closed(self, phase: str) -> bool:
        """Whether this is an end that does not reopen."""
        return phase in self.phases and self.phases[phase].traits.ends and not self.phases[phase].edges

    def progress(self, phase: Phase) -> Progress | None:
        labels = list(dict.fromkeys(each.label for each in self.phases.values() if each.label))
        if phase.label is None:
            return None
        return Progress(number=labels.index(phase.label) + 1, total=len(labels), label=phase.label)
