"""The JSON bodies of requests. None of them names a caller, because identity comes from the host's authentication."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from phasegate.core.text import MAX_MESSAGE, MAX_REASON

# The Engine enforces these lengths. Pydantic constraints would also reject text that holds a lone surrogate.
Text = Annotated[str, Field(json_schema_extra={"minLength": 1, "maxLength": MAX_MESSAGE})]
Reason = Annotated[str, Field(json_schema_extra={"maxLength": MAX_REASON})]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class StartRun(Body):
    workflow: str
    text: Text | None = None
    """The first message."""
    input: dict[str, Any] | None = None
    """Typed input, for a workflow that takes it."""


class SendMessage(Body):
    text: Text


class SendSignal(Body):
    name: str
    data: Any = None


class MoveRun(Body):
    reason: Reason | None = None


class GoBack(MoveRun):
    phase: str


class Decide(Body):
    approve: StrictBool
    amend: Any = None
    """A whole payload to approve in place of the one requested."""
    reason: Reason | None = None
