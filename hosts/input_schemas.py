"""JSON Schemas of what a workflow takes, from which a front end can make forms."""

from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from phasegate.core.money import marking_money
from phasegate.engine.workflow import Workflow, blueprint_of

Schema = dict[str, Any]


def signal_schemas(workflow: Workflow[Any, Any]) -> dict[str, Schema]:
    phases = blueprint_of(workflow).phases.values()
    return {phase.name: schema_of(phase.traits.signal) for phase in phases if phase.traits.signal is not None}


def schema_of(kind: Any, *, by_alias: bool = True) -> Schema:
    """A type that JSON Schema cannot describe gets the schema that allows anything. The Engine still checks it."""
    try:
        with marking_money():
            return TypeAdapter(kind).json_schema(by_alias=by_alias)
    except PydanticUserError:
        return {}
