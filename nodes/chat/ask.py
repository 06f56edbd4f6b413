"""`ctx.ask`: one question, answered in a given form."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from phasegate.core.jsontext import dumps
from phasegate.core.text import encodable
from phasegate.gating.limits import LimitReached, reserved_seconds
from phasegate.gating.schemas import simplify
from phasegate.nodes.chat.client import Client, Meter
from phasegate.nodes.chat.failures import ModelUnavailable, Overflow
from phasegate.nodes.chat.messages import Request
from phasegate.nodes.chat.schema_mode import find_object

A = TypeVar("A", bound=BaseModel)


async def ask(
    client: Client, meter: Meter, form: type[A], text: str, label: str | None, timeout: float | None
) -> A | None:
    # The code that asked must have time left to go on without an answer.
    if (seconds := meter.limits.seconds - meter.work.seconds_spent - reserved_seconds(meter.limits)) <= 0:
        return None
    schema = simplify(form.model_json_schema())
    system = f"Answer with one JSON object and nothing else. Its schema: {dumps(schema)}"
    request = Request([{"role": "system", "content": system}, {"role": "user", "content": encodable(text)}], (), schema)
    try:
        answer = await client.request(meter, request, min(seconds, timeout or seconds), purpose="ask", label=label)
    except (ModelUnavailable, Overflow, LimitReached):
        return None
    try:
        return None if answer.fault else form.model_validate(find_object(answer.text))
    except ValidationError:
        return None
