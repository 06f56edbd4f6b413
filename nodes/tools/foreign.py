"""Tools that were not declared with `@tool`. Their arguments are checked against their own JSON Schema."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from phasegate.core.errors import ToolError
from phasegate.core.text import encodable
from phasegate.gating.arguments import decode_json_strings, without_nulls
from phasegate.gating.schemas import Schema, as_one_object, simplify
from phasegate.gating.tools import RunnableTool

# A schema that has one of these may define arguments somewhere other than in its `properties`.
_COMPOSING = {"allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas", "dependencies", "unevaluatedProperties"}


@dataclass(eq=False, kw_only=True)
class ForeignTool(RunnableTool):
    invoke: Callable[[dict[str, Any]], Any]
    _schema: Schema = field(init=False, repr=False, default_factory=dict)
    _shown: Schema | None = field(init=False, repr=False, default=None)

    @property
    def parameters(self) -> Schema | None:
        return self._shown

    def set_schema(self, schema: Schema) -> None:
        """The model is shown a simplified schema, and its arguments are checked against the original."""
        self._schema, self._shown = schema, as_one_object(simplify(schema))

    def bind(self, arguments: dict[str, Any]) -> tuple[Callable[..., Any], bool]:
        if self._shown is None:
            return _unavailable, False
        return partial(self.invoke, self.checked(arguments)), False

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments to call the tool with. Raises ToolError if they are wrong."""
        shown = self._shown or {}
        given = without_nulls(decode_json_strings(arguments, shown), shown)
        if found := [*islice(_violations(given, self._schema), 10)]:
            raise ToolError("; ".join(found))
        return given


async def _unavailable() -> None:
    raise ToolError("The tool is not available now.")


def _violations(arguments: dict[str, Any], schema: Schema) -> Iterator[str]:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    dialect = _with_ecma_patterns(validator_for(schema, default=Draft202012Validator))
    rules = {key: value for key, value in schema.items() if key != "$schema"}
    if "properties" in schema and not _COMPOSING & schema.keys():
        rules.setdefault("additionalProperties", False)  # An argument that the model made up is a mistake.
    # The registry is empty, so that a `$ref` in someone else's schema fetches nothing. A rule that cannot be
    # applied here is left to the tool itself.
    with suppress(Unresolvable, re.error):
        for error in dialect(rules, registry=Registry()).iter_errors(arguments):
            yield f"{'.'.join(map(str, error.path)) or 'arguments'}: {error.message}"


@lru_cache
def _with_ecma_patterns(dialect: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(_validator: object, wanted: str, value: object, _schema: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not _matcher(wanted)(encodable(value)):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    extend: Any = validators.extend
    return extend(dialect, {"pattern": pattern})


@lru_cache(maxsize=1_000)
def _matcher(pattern: str) -> Callable[[str], object]:
    r"""JSON Schema's patterns are JavaScript's. Pydantic's engine knows `\p{L}`, and Python's knows lookarounds."""
    with suppress(SchemaError):
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    with suppress(re.error):
        return re.compile(pattern).search
    return lambda _: True
