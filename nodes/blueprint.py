"""A workflow as the engine runs it: declared, checked, and no longer changing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from phasegate.core.jsontext import digest, dumps, problems
from phasegate.core.limits import Limits
from phasegate.core.run import Progress
from phasegate.nodes.effect import Effect
from phasegate.nodes.phase import Function, Phase

MAX_STATE_CHARS = 1_000_000


@dataclass(frozen=True, eq=False)
class Blueprint:
    name: str
    version: int
    state: type[BaseModel]
    limits: Limits
    output: Function | None
    phases: Mapping[str, Phase]
    upgrades: Mapping[int, Function]
    _adapters: dict[str, TypeAdapter[Any]] = field(default_factory=dict, init=False, repr=False)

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

    def dump_state(self, state: BaseModel) -> dict[str, Any]:
        """Raises ValueError if the state cannot be stored."""
        data = state.model_dump(mode="json", by_alias=False, round_trip=True, warnings=False)
        if (size := len(dumps(data))) > MAX_STATE_CHARS:
            raise ValueError(f"it is {size:,} characters of JSON, and the limit is {MAX_STATE_CHARS:,}")
        return data

    def load_state(self, data: Mapping[str, Any]) -> BaseModel:
        """Raises ValueError, naming the field, if the data does not fit."""
        try:
            return self.state.model_validate(data, strict=False, by_name=True, by_alias=False)
        except ValidationError as error:
            raise ValueError(problems(error)) from None

    def load_field(self, name: str, data: object) -> Any:
        """The value of one field of the state, from JSON or from itself. Raises ValueError if it does not fit."""
        try:
            return self._adapter(name).validate_python(data, strict=False, by_name=True)
        except ValidationError as error:
            raise ValueError(problems(error)) from None

    def dump_field(self, name: str, value: object) -> Any:
        return self._adapter(name).dump_python(value, mode="json", by_alias=False, round_trip=True, warnings=False)

    def _adapter(self, name: str) -> TypeAdapter[Any]:
        if name not in self._adapters:
            self._adapters[name] = TypeAdapter(self.state.model_fields[name].rebuild_annotation())
        return self._adapters[name]
