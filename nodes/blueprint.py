"""A workflow as the engine runs it: declared, checked, and no longer changing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from phasegate.core.jsontext import digest
from phasegate.core.limits import Limits
from phasegate.core.run import Progress
from phasegate.nodes.effect import Effect
from phasegate.nodes.phase import Function, Phase
from phasegate.nodes.state_codec import StateCodec


@dataclass(frozen=True, eq=False)
class Blueprint:
    name: str
    version: int
    state: type[BaseModel]
    limits: Limits
    output: Function | None
    phases: Mapping[str, Phase]
    upgrades: Mapping[int, Function]

    @property
    def start(self) -> Phase:
        return next(iter(self.phases.values()))

    @cached_property
    def effects(self) -> list[Effect]:
        return [phase for phase in self.phases.values() if isinstance(phase, Effect)]

    @cached_property
    def shape(self) -> str:
        """Changes whenever a phase, an edge or an effect's guards do."""
        edges = {name: [phase.kind, *map(vars, phase.edges)] for name, phase in self.phases.items()}
        return digest(edges, {effect.name: (effect.of, effect.guards, effect.after) for effect in self.effects})[:12]

    def guarded_by(self, guard: str) -> set[str]:
        """The fields whose payloads a guard vouches for."""
        return {effect.of for effect in self.effects if guard in effect.guards}

    def leads_back(self, source: str, guard: str, of: str) -> bool:
        """Whether a run can get from `source` to a guard without waiting, and with its passes for `of` intact."""
        seen, ahead = {source}, [source]
        while ahead:
            phase = self.phases[ahead.pop()]
            targets = {edge.target for edge in phase.edges if edge.keeps(of) and phase.kind != "wait"}
            ahead += targets - seen
            seen |= targets
        return guard in seen

    def progress(self, phase: Phase) -> Progress | None:
        labels = list(dict.fromkeys(each.label for each in self.phases.values() if each.label))
        if phase.label is None:
            return None
        return Progress(number=labels.index(phase.label) + 1, total=len(labels), label=phase.label)

    @cached_property
    def codec(self) -> StateCodec:
        payloads = {of for phase in self.phases.values() if (of := getattr(phase, "of", None))}
        return StateCodec(self.name, self.state, payloads)
