"""A workflow as plain data. It is the JSON format and the snapshot, and all else in a review is made from it."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Computed(Part):
    """A value that a function gives while the run goes on."""

    function: str


class Edge(Part):
    target: str
    label: str
    passes: bool
    clears: bool


class Tool(Part):
    name: str
    description: str
    parameters: dict[str, Any] | None
    """None for a tool on an MCP server, which is never contacted for a review."""
    when: bool
    timeout_seconds: float
    retries: int


class _Phase(Part):
    """In each kind, a flag named for an option says that the option was given a function."""

    name: str
    kind: str
    label: str | None
    edges: list[Edge]

    @property
    def is_guard(self) -> bool:
        return any(edge.passes for edge in self.edges)


class Model(_Phase):
    kind: Literal["model"] = "model"
    prompt: str | Computed
    tools: list[Tool]
    talks: bool
    reply: bool
    fallback: bool
    tries: int
    mode: str | None
    own_model: bool


class Code(_Phase):
    kind: Literal["code"] = "code"


class Wait(_Phase):
    kind: Literal["wait"] = "wait"
    awaits: str
    into: str | None
    timeout_seconds: float | None


class Confirm(_Phase):
    kind: Literal["confirm"] = "confirm"
    of: str
    ask: str | Computed
    needed: bool


class Approval(_Phase):
    kind: Literal["approval"] = "approval"
    of: str
    role: str
    needed: bool
    expires_seconds: float | None
    distinct_from: list[str]


class Effect(_Phase):
    kind: Literal["effect"] = "effect"
    of: str
    guards: list[str]
    after: list[str]
    key: bool
    check: bool
    lookup: bool
    record: bool
    idempotent_for_seconds: float | Computed | None
    timeout_seconds: float


class End(_Phase):
    kind: Literal["end"] = "end"
    status: str


Phase = Model | Code | Wait | Confirm | Approval | Effect | End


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
    phases: Annotated[list[Annotated[Phase, Field(discriminator="kind")]], Field(min_length=1)]
    """The first is the start."""
    gaps: list[Gap]

    @property
    def start(self) -> str:
        return self.phases[0].name

    @property
    def by_name(self) -> dict[str, Phase]:
        return {phase.name: phase for phase in self.phases}

    @property
    def effects(self) -> list[Effect]:
        return [phase for phase in self.phases if isinstance(phase, Effect)]

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"
