"""Reading a design that was saved as JSON."""

import json
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import parse, problems
from phasegate.core.text import clip
from phasegate.nodes.blueprint import MAX_PHASES
from phasegate.review.design import FORMAT, Design

MAX_BYTES = 20_000_000


def read_snapshot(file: str | PathLike[str]) -> Design:
    try:
        with Path(file).open("rb") as opened:
            return _design(opened.read(MAX_BYTES + 1))
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    except ValidationError as error:
        cause = f"is not a workflow's snapshot ({clip(problems(error), 300)})"
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        cause = f"is not JSON ({error})"
    except ValueError as error:
        cause = f"cannot be used: {error}"
    raise InvalidInput(f"{file} {cause}. Make a snapshot with `phasegate graph WORKFLOW --format json -o FILE`.")


def _design(content: bytes) -> Design:
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
    data = parse(content.decode(json.detect_encoding(content)))  # PowerShell's `>` writes UTF-16
    if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
        raise ValueError(f"it is in format {clip(repr(data['format']), 20)}, and this phasegate reads format {FORMAT}")
    design = Design.model_validate(data)
    for each in (design, *design.children):
        _require_whole(each)
    return design


def _require_whole(design: Design) -> None:
    phases = design.by_name
    if len(design.phases) > MAX_PHASES:
        raise ValueError(f"it has over {MAX_PHASES} phases")
    if len(phases) < len(design.phases):
        raise ValueError("two of its phases have the same name")
    for phase in design.phases:
        for edge in phase.edges:
            if edge.target not in phases:
                raise ValueError(f"{phase.name[:80]!r} leads to {edge.target[:80]!r}, which is not one of its phases")
