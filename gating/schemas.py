"""Rewrites JSON Schemas in the plain form that every model server accepts, and that costs the fewest tokens."""

from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

MAX_PARTS = 10_000  # Definitions that refer to each other can grow exponentially when they are inlined.

_DEFINITIONS = ("$defs", "definitions")
_NAMED_PARTS = ("properties", "patternProperties", "dependentSchemas", "dependencies", *_DEFINITIONS)
_DATA = ("default", "enum", "const", "examples", "dependentRequired")
_COMBINATIONS = ("allOf", "anyOf", "oneOf")


class _NeedsDefinitions(Exception):
    """The schema is recursive, too large when inlined, or refers to something in a way that we do not follow."""


def simplify(schema: Schema) -> Schema:
    """Inline the definitions, drop titles and the `null` of optional arguments, and use the 2020-12 dialect."""
    try:
        simple: Schema = _Simplifier(schema).part({k: v for k, v in schema.items() if k not in _DEFINITIONS}, ())
    except (_NeedsDefinitions, RecursionError):
        return schema
    return simple


def as_one_object(schema: Schema) -> Schema:
    """Merge a schema's top-level `allOf`, `anyOf` and `oneOf` into one object, since providers accept nothing else.

    The result may allow more than the schema does, so it is for showing to a model and not for checking.
    """
    parts = [(key, part) for key in _COMBINATIONS for part in schema.get(key, ())]
    merged = {"type": "object"} | {key: value for key, value in schema.items() if key not in _COMBINATIONS}
    properties, required = dict(schema.get("properties", {})), [*schema.get("required", ())]
    for key, part in [*parts, ("allOf", referenced(schema, schema))]:
        if isinstance(part, dict) and part is not schema:
            inner = as_one_object(part if "$ref" not in part else referenced(part, schema) or {})
            for name, rule in inner["properties"].items():
                differs = key != "allOf" and properties.get(name, rule) != rule
                properties[name] = {"anyOf": [properties[name], rule]} if differs else properties.get(name, rule)
            required += inner.get("required", ()) if key == "allOf" else ()
    merged.pop("$ref", None)
    return merged | {"properties": properties} | ({"required": [*dict.fromkeys(required)]} if required else {})


def referenced(node: Schema, root: Schema) -> Any:
    """The part of `root` that a node's `$ref` points to, or None. Nothing outside `root` is ever fetched."""
    if not isinstance(pointer := node.get("$ref"), str) or not (pointer == "#" or pointer.startswith("#/")):
        return None
    found: Any = root
    try:
        for escaped in pointer.split("/")[1:]:
            step = unquote(escaped).replace("~1", "/").replace("~0", "~")
            found = found[int(step) if isinstance(found, list) else step]
    except (LookupError, TypeError, ValueError):
        return None
    return found


class _Simplifier:
    def __init__(self, root: Schema) -> None:
        self._root, self._parts = root, 0

    def part(self, node: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [self.part(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        self._parts += 1
        if self._parts > MAX_PARTS or "$dynamicRef" in node or "$recursiveRef" in node:
            raise _NeedsDefinitions
        if "$ref" in node:
            if node["$ref"] in inside or not isinstance(target := referenced(node, self._root), dict):
                raise _NeedsDefinitions
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return self.part(target | beside, (*inside, node["$ref"]))
        simple: Schema = {}
        for key, value in node.items():
            if key in _NAMED_PARTS and isinstance(value, dict):
                simple[key] = {name: self.part(part, inside) for name, part in value.items()}
            elif key not in ("title", "$schema"):
                simple[key] = value if key in _DATA else self.part(value, inside)
        return _narrow(_modernise(simple))


def _modernise(schema: Schema) -> Schema:
    """Respell the keywords whose meaning changed after drafts 4 and 7."""
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.pop("additionalItems", {})
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    return schema


def _narrow(schema: Schema) -> Schema:
    options = schema.pop("anyOf", [])
    if "default" in schema and schema["default"] is None:
        del schema["default"]
        options = [option for option in options if option != {"type": "null"}]
    if (
        len(options) == 1
        and isinstance(options[0], dict)
        and not ("properties" in options[0] and "properties" in schema)
    ):
        return {**options[0], **schema}
    return {"anyOf": options, **schema} if options else schema
