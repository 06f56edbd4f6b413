"""A tool as the model is shown it in one step, with the values that its grounded arguments may take."""

from dataclasses import dataclass, field
from typing import Any

from phasegate.gating.grounding import ONE_OF, QUOTED, Grounds, OneOf, Options, in_words
from phasegate.gating.schemas import Schema
from phasegate.gating.tools import RunnableTool

MOST_SHOWN = 200
_OWN_WORDS = "The user's own words, copied exactly."


@dataclass(frozen=True)
class Offer:
    tool: RunnableTool
    parameters: Schema
    options: dict[str, Options] = field(default_factory=dict)
    """The values of each argument that has a OneOf."""

    @property
    def function(self) -> Schema:
        about = {"name": self.tool.name, "description": self.tool.description, "parameters": self.parameters}
        return {"type": "function", "function": about}


def offer(tool: RunnableTool, grounds: Grounds) -> Offer | None:
    """None if a required argument has no value to take."""
    schema = tool.parameters or {}
    if not tool.markers:
        return Offer(tool, schema)
    options = {name: grounds.options[each.values] for name, each in tool.markers.items() if isinstance(each, OneOf)}
    if (filled := _filled(schema, options)) is None:
        return None
    rules = schema.get("properties", {})
    return Offer(tool, filled, {name: options[rule[ONE_OF]] for name, rule in rules.items() if ONE_OF in rule})


def _filled(node: Any, options: dict[str, Options]) -> Any:
    """The schema with each marker spelt out. None if no value can satisfy it."""
    if not isinstance(node, dict):
        return node
    node, notes = dict(node), []
    if node.pop(QUOTED, False):
        notes.append(_OWN_WORDS)
    if ONE_OF in node:
        if not (values := options[node.pop(ONE_OF)]):
            return None
        # Past that many, an enum would keep the model from the values that it is not shown.
        node = node if len(values) > MOST_SHOWN else _narrowed(node, [value for value, _ in values])
        if len(values) > MOST_SHOWN or any(label for _, label in values):
            notes.append(f"One of: {in_words(values[:MOST_SHOWN])}{', and more' * (len(values) > MOST_SHOWN)}.")
    if notes:
        node["description"] = " ".join(filter(None, [node.get("description"), *notes]))
    return _with_parts_filled(node, options)


def _with_parts_filled(node: Schema, options: dict[str, Options]) -> Schema | None:
    for key in node.keys() & {"properties", "$defs"}:
        parts = {name: _filled(part, options) for name, part in node[key].items()}
        if key == "properties" and any(parts.get(name, {}) is None for name in node.get("required", ())):
            return None
        node[key] = {name: part or {} for name, part in parts.items() if part is not None or key == "$defs"}
    for key in node.keys() & {"anyOf", "oneOf", "prefixItems"}:
        kept = [filled for part in node[key] if (filled := _filled(part, options)) is not None]
        if all(each == {"type": "null"} for each in kept) or (key == "prefixItems" and len(kept) < len(node[key])):
            return None
        node[key] = kept
    for key in node.keys() & {"items", "additionalProperties", "propertyNames"}:
        if (part := _filled(node[key], options)) is None:
            return None
        node[key] = part
    return node


def _narrowed(node: Schema, values: list[Any]) -> Schema:
    if "anyOf" in node:
        return node | {"anyOf": [_narrowed(part, values) for part in node["anyOf"]]}
    if node.get("type") == "array":
        return node | {"items": _narrowed(node.get("items") or {}, values)}
    return node if node.get("type") == "null" else node | {"enum": values}
