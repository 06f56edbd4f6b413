"""An operation in words. Without a `describe`, its description holds its payload, which is for operators alone."""

from collections.abc import Iterable

from phasegate.core.jsontext import dumps
from phasegate.core.run import Operation
from phasegate.core.text import clip

MAX_DESCRIPTION = 300


def default_description(effect: str, payload: object) -> str:
    return clip(f"{effect} {dumps(payload)}", MAX_DESCRIPTION)


def in_words(operation: Operation) -> str:
    """What a customer may be told of an operation: the workflow's own words for it, or else the effect's name."""
    is_default = operation.description == default_description(operation.phase, operation.payload)
    return operation.phase if is_default else operation.description


def without_payloads(text: str, operations: Iterable[Operation]) -> str:
    """Take default descriptions out of a reply. The first release put them there, and so may a workflow's code."""
    for operation in operations:
        text = text.replace(operation.description, in_words(operation))
    return text


def unknown_outcome(operation: Operation) -> str:
    return f"I can't tell yet whether this went through: {in_words(operation)}. It won't be done twice."
