"""`ctx.ask`: one question, answered in a given form."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from phasegate.core.jsontext import dumps
from phasegate.core.text import encodable
from phasegate.gating.limits import LimitReached, reserved_seconds
from phasegate.gating.schemas import simplify
from phasegate.nodes.model.failures import ModelUnavailable, Overflow
from phasegate.nodes.model.schema_mode import find_object
from phasegate.nodes.model.wire import Request
from phasegate.nodes.turn import Turn

A = TypeVar("A", bound=BaseModel)


async def ask(turn: Turn, form: type[A], prompt: str, label: str | None, timeout: float | None) -> A | None:
    client = turn.services.models.client()
    seconds = turn.seconds_left - reserved_seconds(turn.blueprint.limits)  # the code must have time to go on without it
    if client is None or seconds <= 0:
        return None
    schema = simplify(form.model_json_schema())
    system = f"Answer with one JSON object and nothing else. Its schema: {dumps(schema)}"
    request = Request(
        [{"role": "system", "content": system}, {"role": "user", "content": encodable(prompt)}], (), schema
    )
    try:
        answer = await client.request(turn, request, min(seconds, timeout or seconds), purpose="ask", label=label)
    except (ModelUnavailable, Overflow, LimitReached):
        return None
    try:
        return None if answer.fault else form.model_validate(find_object(answer.text))
    except ValidationError:
        return None
