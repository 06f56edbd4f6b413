"""`ctx.ask`: one question, answered in a given form."""

from contextlib import suppress
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticSerializationError

from phasegate.core.jsontext import dumps, parse
from phasegate.core.text import encodable
from phasegate.gating.limits import LimitReached, reserved_seconds
from phasegate.gating.schemas import Schema, simplify
from phasegate.nodes.chat.failures import MessageRefused, ModelUnavailable, Overflow
from phasegate.nodes.chat.messages import Answer, Request
from phasegate.nodes.chat.meter import Meter
from phasegate.nodes.chat.schema_mode import find_object

A = TypeVar("A", bound=BaseModel)

_VALUE = "value"


class Asker(Protocol):
    async def request(self, meter: Meter, request: Request, seconds: float, **about: Any) -> Answer: ...


async def ask(
    client: Asker, meter: Meter, form: type[A], text: str, label: str | None, timeout: float | None
) -> A | None:
    # The code that asked must have time left to go on without an answer.
    if (seconds := meter.seconds_left - reserved_seconds(meter.limits)) <= 0:
        return None
    own = simplify(form.model_json_schema(schema_generator=_Lenient))
    schema = own if (is_object := not form.__pydantic_root_model__ or own.get("type") == "object") else _boxed(own)
    messages = [{"role": "system", "content": instruction(schema)}, {"role": "user", "content": encodable(text)}]
    try:
        answer = await client.request(
            meter, Request(messages, (), schema), min(seconds, timeout or seconds), purpose="ask", label=label
        )
    except (ModelUnavailable, MessageRefused, Overflow, LimitReached):
        return None
    if answer.fault:
        return None
    found = find_object(answer.text)
    if is_object:
        return None if found is None else _validated(form, found)
    with suppress(ValueError):
        return _validated(
            form, found[_VALUE] if found and answer.text[0] != "[" and _VALUE in found else parse(answer.text)
        )
    return None


def instruction(schema: Schema) -> str:
    return f"Answer with one JSON object and nothing else. Its schema: {dumps(schema)}"


def _boxed(schema: Schema) -> Schema:
    """Servers enforce only the schema of an object, so a list or a plain value is asked for inside one."""
    inner = {name: part for name, part in schema.items() if name != "$defs"}
    outer = {name: part for name, part in schema.items() if name == "$defs"}
    return {"type": "object", "properties": {_VALUE: inner}, "required": [_VALUE], **outer}


def _validated(form: type[A], value: object) -> A | None:
    # A strict model takes a date, a tuple or bytes from JSON text, but not from the values that parsing it gives.
    with suppress(ValidationError, NotImplementedError):
        return form.model_validate_json(dumps(value))
    with suppress(ValidationError):
        return form.model_validate(value)
    return None


class _Lenient(GenerateJsonSchema):
    """A field that JSON Schema cannot describe is left open, and the model's own validators decide."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}

    def encode_default(self, dft: Any) -> Any:
        try:
            return super().encode_default(dft)
        except ValueError as error:  # bytes that are not text
            raise PydanticSerializationError(str(error)) from None
