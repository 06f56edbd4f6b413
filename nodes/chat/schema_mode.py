"""The schema-guided mode: the model answers with one JSON object, whose schema is a union of the phase's actions."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from phasegate.core.jsontext import parse
from phasegate.gating.calls import read_call
from phasegate.gating.schemas import Schema
from phasegate.nodes.chat.messages import Answer

SAY = "say_to_user"
_SAY: Schema = {
    "name": SAY,
    "description": "Reply to the user, and wait for their answer. Use it alone.",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}
_FENCED = re.compile(r"```(.*?)```", re.DOTALL)
_FORM = 'Answer with one JSON object and nothing else: {"actions": [{"tool": NAME, "arguments": {...}}]}.'


def guide(tools: Sequence[Schema], *, talks: bool, limit: int) -> tuple[str, Schema]:
    """The words to add to the prompt, and the schema for the server to enforce."""
    actions = [tool["function"] for tool in tools] + [_SAY] * talks
    lines = (f"- {a['name']}: {a['description']} Arguments: {_compact(a['parameters'])}" for a in actions)
    options = [_object(tool={"type": "string", "enum": [a["name"]]}, arguments=a["parameters"]) for a in actions]
    schema = _object(actions={"type": "array", "items": {"anyOf": options}, "minItems": 1, "maxItems": limit})
    return "\n".join([f"{_FORM} The tools:", *lines]), schema


def read(answer: Answer) -> Answer:
    """The answer with its JSON turned into calls, or a reply. Prose with no JSON in it is a reply too."""
    if answer.calls or answer.fault or "{" not in answer.text:
        return answer
    found = find_object(answer.text) or {}
    actions = found.get("actions", [found])
    if not (isinstance(actions, list) and actions and all(isinstance(a, dict) and _name(a) for a in actions)):
        return replace(answer, fault=f"Your answer could not be read. {_FORM}")
    calls = [read_call(_name(action), _arguments(action)) for action in actions]
    said = (call.arguments.get("text") for call in calls if call.tool == SAY)
    text = "\n\n".join(dict.fromkeys(text for text in said if isinstance(text, str)))
    return replace(answer, text=text, calls=[call for call in calls if call.tool != SAY])


def find_object(text: str) -> dict[str, Any] | None:
    """The JSON object in a text, which a server that enforces no schema may wrap in a fence or a sentence."""
    for candidate in (text, *reversed(_FENCED.findall(text))):
        with suppress(ValueError):
            if isinstance(found := parse(candidate[candidate.find("{") : candidate.rfind("}") + 1]), dict):
                return found
    return None


def _name(action: dict[str, Any]) -> object:
    return action.get("tool") or action.get("name")


def _arguments(action: dict[str, Any]) -> str:
    arguments = action.get("arguments")
    return arguments if isinstance(arguments, str) else _compact(arguments)


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
