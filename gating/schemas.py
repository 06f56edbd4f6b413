"""JSON Schemas in the plain form that every model server accepts, and that costs the fewest tokens."""

from typing import Any

Schema = dict[str, Any]

_NAMED_PARTS = ("properties", "patternProperties", "$defs")
_DATA = ("default", "enum", "const", "examples")


def simplify(schema: Schema) -> Schema:
    """Inline the definitions, and drop titles and the `null` of optional arguments."""
    definitions = schema.get("$defs", {})
    try:
        simple: Schema = _simplify({k: v for k, v in schema.items() if k != "$defs"}, definitions, ())
    except RecursionError:  # a recursive type needs its definitions
        return schema
    return simple


def _simplify(node: Any, definitions: Schema, inside: tuple[str, ...]) -> Any:
    if isinstance(node, list):
        return [_simplify(item, definitions, inside) for item in node]
    if not isinstance(node, dict):
        return node
    if (name := str(node.get("$ref", "")).removeprefix("#/$defs/")) in definitions:
        if name in inside:
            raise RecursionError
        beside = {key: value for key, value in node.items() if key != "$ref"}
        return _simplify(definitions[name] | beside, definitions, (*inside, name))
    simple: Schema = {}
    for key, value in node.items():
        if key in _NAMED_PARTS:
            simple[key] = {name: _simplify(part, definitions, inside) for name, part in value.items()}
        elif key != "title":
            simple[key] = value if key in _DATA else _simplify(value, definitions, inside)
    return _narrow(simple)


def _narrow(schema: Schema) -> Schema:
    options = schema.pop("anyOf", [])
    if "default" in schema and schema["default"] is None:
        del schema["default"]
        options = [option for option in options if option != {"type": "null"}]
    if len(options) == 1:
        return {**options[0], **schema}
    return {"anyOf": options, **schema} if options else schema
