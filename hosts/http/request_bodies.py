"""The JSON bodies of requests. None of them names a caller, because identity comes from the host's authentication."""

import base64
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StrictBool

from phasegate.core.errors import InvalidInput
from phasegate.core.files import MAX_FILES, MEDIA_TYPES, File
from phasegate.core.text import MAX_MESSAGE, MAX_REASON

# The Engine enforces these lengths. Pydantic constraints would also reject text that holds a lone surrogate.
Text = Annotated[str, Field(json_schema_extra={"maxLength": MAX_MESSAGE})]
Reason = Annotated[str, Field(json_schema_extra={"maxLength": MAX_REASON})]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Upload(Body):
    data: str = Field(json_schema_extra={"contentEncoding": "base64"})
    """The file's content, in base64."""
    media_type: str = Field(examples=[*MEDIA_TYPES])
    name: str | None = None


Uploads = Annotated[list[Upload], Field(default_factory=list, json_schema_extra={"maxItems": MAX_FILES})]


def decoded(uploads: list[Upload]) -> list[File]:
    """Decode the files. Line breaks, missing padding and the URL-safe alphabet are all accepted."""
    files = []
    for number, upload in enumerate(uploads, 1):
        text = upload.data.replace("\n", "").replace("\r", "").replace("-", "+").replace("_", "/").rstrip("=")
        try:
            data = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
        except ValueError:
            raise InvalidInput(
                f"The `data` of file {number} is not base64. Encode the file's bytes, with no `data:` prefix."
            ) from None
        files.append(File(data, upload.media_type, upload.name))
    return files


class StartRun(Body):
    workflow: str
    text: Text | None = None
    """The first message."""
    input: dict[str, Any] | None = None
    """Typed input, for a workflow that takes it."""
    files: Uploads


class SendMessage(Body):
    text: Text = ""
    """It may be left out if there are files."""
    files: Uploads


class SendSignal(Body):
    name: str
    data: Any = None
    reason: Reason | None = None


class MoveRun(Body):
    reason: Reason | None = None


class AnswerCaller(MoveRun):
    text: Text | None = None
    """What to tell the run's caller. It may be left out when closing."""
    close: StrictBool = False
    """Take the run off the list of those that need a person."""


class GoBack(MoveRun):
    phase: str


class Resolve(MoveRun):
    reference: str | None
    """The provider's reference if the write was made, or null if it was not."""
    operation: str | None = None
    """The operation's id, if the run has several whose outcome is open."""


class PauseWrites(Body):
    workflow: str
    effect: str | None = None
    """Only this effect, with its undo."""
    reason: Reason | None = None


class Reconcile(Body):
    since: AwareDatetime | None = None
    """By default, 30 days ago."""
    workflow: str | None = None
    operation: str | None = None
    """Only the operation with this id or provider's reference, however old it is."""
    dry_run: StrictBool = False


class Decide(Body):
    approve: StrictBool
    amend: Any = None
    """A whole payload to approve in place of the one requested."""
    reason: Reason | None = None
