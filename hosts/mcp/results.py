"""The results of the MCP tools. A customer's model reads them, so they omit the state, journal and internal errors."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.alias_generators import to_camel

from phasegate.core.descriptions import without_payloads
from phasegate.core.errors import InvalidInput
from phasegate.core.run import Progress, Run, Status
from phasegate.core.text import encodable, listed


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, use_attribute_docstrings=True)


class Debug(Camel):
    phase: str
    progress: Progress | None
    steps: list[str]
    notes: list[str]
    """Caveats about how the result was reached."""
    caveats: list[str]
    """Those of the notes that are meant for the user."""
    limit: str | None
    model_calls: int
    tool_calls: int


class Result(Camel):
    status: Status
    reply: str
    """What to tell the user. With `needs_input`, a question for them."""
    choices: list[str] = Field(default=[], exclude_if=lambda choices: not choices)
    """Answers to offer the user. Send the text of the one that they pick as the next `userGoal`."""
    run_id: str
    debug: Debug


class WithOutput(Result):
    output: Any = None


class Polled(Camel):
    run: Result | None


def result_type(output: type[BaseModel] | None) -> type[Result]:
    """Build a tool's result type. It gets the fields of the `output` model, or else a single field named `output`."""
    if output is None:
        return WithOutput
    # The first release let an output have `choices` of its own, so those take the place of the run's.
    fields, reserved = output.model_fields, [name for name in Result.model_fields if name != "choices"]
    if unfit := [name for name, field in fields.items() if field.is_required() or name in reserved]:
        raise InvalidInput(
            f"Each field of `output` needs a default, for a run that stops early, and a name other than "
            f"{listed(reserved)}. Change {listed(unfit)}."
        )
    declared: dict[str, Any] = {name: (field.annotation, field) for name, field in fields.items()}
    return create_model(output.__name__, __base__=Result, **declared)


def result_of(kind: type[Result], run: Run, steps: Sequence[str]) -> Result:
    debug = run.model_dump(include={"phase", "progress", "limit"}) | {"steps": steps}
    for name, notes in (("notes", run.notes), ("caveats", run.caveats)):
        debug[name] = [without_payloads(note, run.operations) for note in notes]
    debug |= run.usage.model_dump(include={"model_calls", "tool_calls"})
    output = run.output if kind is not WithOutput and isinstance(run.output, dict) else {"output": run.output}
    has_own_choices = kind.model_fields["choices"].exclude_if is None
    data = output | ({} if has_own_choices else {"choices": run.choices})
    data |= {
        "status": run.status,
        "reply": without_payloads(run.reply, run.operations),
        "runId": run.id,
        "debug": debug,
    }
    return kind.model_validate_json(encodable(json.dumps(data, ensure_ascii=False)))
