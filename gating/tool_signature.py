"""Reads a tool's arguments from its function's signature."""

import builtins
import inspect
import sys
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from types import FrameType, SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from phasegate.core.context import Context
from phasegate.core.errors import WorkflowError
from phasegate.gating.grounding import Markers, OneOf, Quoted, finding_markers, require_no_iterable
from phasegate.gating.schemas import Schema, simplify

_annotated: Any = Annotated  # It is subscripted with values, which a type checker would take for types.


class UndefinedType(WorkflowError):
    """An annotation names a type that does not exist yet. It may still be defined further down the module."""


@dataclass(frozen=True)
class Arguments:
    """The arguments that the model fills in."""

    model: type[BaseModel]
    names: dict[str, str]
    """The function's name for each field of `model`."""
    schema: Schema
    markers: Markers


class ToolSignature:
    """The signature of a function, a bound method, a partial or a callable object."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._source = name, inspect.unwrap(innermost(function))
        if not (inspect.isroutine(self._source) or inspect.isclass(self._source)):
            self._source = inspect.unwrap(self._source.__call__)
        self._frame = _defining_frame(self._source)
        try:
            self._signature = inspect.signature(function)
        except (TypeError, ValueError):
            raise WorkflowError(f"Tool {name!r} has no signature to read. Wrap it in a plain function.") from None
        # A partial's keywords are the programmer's choice, such as a tenant, so the model may not replace them.
        fixed = {keyword for layer in _partials(function) for keyword in layer.keywords}
        parameters = [self._typed(each) for each in self._signature.parameters.values() if each.name not in fixed]
        self.takes_context = bool(parameters) and self._is_context(parameters[0])
        for place, parameter in enumerate(parameters):
            self._check(parameter, is_first=place == 0)
        self._parameters = parameters[self.takes_context :]

    def arguments(self) -> Arguments:
        """Build the model that validates the arguments. Raises UndefinedType if it is too early for that."""
        try:
            hints = {each.name: self._resolve(each.annotation) for each in self._parameters}
            for name in (name for name, hint in hints.items() if any(n is Quoted or n is OneOf for n in _notes(hint))):
                raise WorkflowError(f"Tool {self._name!r}: write Quoted() or OneOf(function) for `{name}`.")
            # The fields have aliases, so that an argument may have a name that BaseModel uses, such as `json`.
            names = {f"argument_{number}": each.name for number, each in enumerate(self._parameters)}
            fields: dict[str, Any] = {
                key: (
                    _annotated[hints[each.name], Field(alias=each.name)],
                    ... if each.default is each.empty else each.default,
                )
                for key, each in zip(names, self._parameters, strict=True)
            }
            model = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
            model.model_rebuild(_types_namespace=self._namespace())
            with finding_markers() as markers:
                schema = model.model_json_schema()
        except NameError as error:
            raise UndefinedType(
                f"Tool {self._name!r} has an argument whose type cannot be found: {_first_line(error)}. Define or "
                "import the type before the workflow is built, and not only under TYPE_CHECKING."
            ) from None
        except (PydanticUserError, TypeError, SyntaxError, AttributeError) as error:
            raise WorkflowError(
                f"Tool {self._name!r} has an argument that JSON cannot carry: {_first_line(error)} "
                "Give it a type that Pydantic can read from JSON, or get the value from `ctx.deps`."
            ) from None
        if markers:
            require_no_iterable(self._name, model.__pydantic_core_schema__)
        for name, hint in hints.items():
            if name in schema["properties"] and (description := _description(hint)):
                schema["properties"][name].setdefault("description", description)
        return Arguments(model, names, simplify(schema), markers)

    def result_type(self) -> Any:
        """The declared type of the result, or Any. Raises NameError if the type cannot be found."""
        annotation = self._signature.return_annotation
        return Any if annotation is self._signature.empty else self._resolve(annotation)

    def _typed(self, parameter: inspect.Parameter) -> inspect.Parameter:
        """A function that is made at run time may have its names in `__signature__` and its types apart from it."""
        if parameter.annotation is not parameter.empty:
            return parameter
        hints = getattr(self._source, "__annotations__", {})
        return parameter.replace(annotation=hints.get(parameter.name, parameter.empty))

    def _check(self, parameter: inspect.Parameter, *, is_first: bool) -> None:
        tool, name = f"Tool {self._name!r}", parameter.name
        if is_first and name in ("self", "cls") and (parameter.annotation is parameter.empty or self._is_in_class()):
            raise WorkflowError(
                f"{tool} is a method, and @tool cannot know its `{name}`. Remove the decorator, and pass the "
                f"bound method of an instance: tool(instance.{self._source.__name__})."
            )
        if self._is_context(parameter) and (is_first or parameter.annotation is parameter.empty):
            if not is_first or parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
                raise WorkflowError(f"{tool}: make `{name}` the first positional argument, since it is the context.")
        elif parameter.annotation is parameter.empty or parameter.kind not in (
            parameter.POSITIONAL_OR_KEYWORD,
            parameter.KEYWORD_ONLY,
        ):
            raise WorkflowError(f"{tool}: make `{name}` a named argument with a type.")
        elif _is_context_type(self._resolve_loosely(parameter.annotation)):
            raise WorkflowError(f"{tool}: make `{name}` the first positional argument, since it is the context.")

    def _is_in_class(self) -> bool:
        owner = getattr(self._source, "__qualname__", "").rpartition(".")[0]
        return bool(owner) and not owner.endswith("<locals>")

    def _is_context(self, parameter: inspect.Parameter) -> bool:
        annotation = parameter.annotation
        if isinstance(annotation, str) and annotation.strip("'\"").startswith("Context["):
            return True
        hint = Any if annotation is parameter.empty else self._resolve_loosely(annotation)
        return _is_context_type(hint) or (parameter.name == "ctx" and hint is Any)

    def _resolve(self, annotation: Any) -> Any:
        """Resolve one annotation by itself, so that another which cannot be resolved does no harm."""
        holder = SimpleNamespace(__annotations__={"it": annotation})
        return get_type_hints(holder, {}, self._namespace(), include_extras=True)["it"]

    def _resolve_loosely(self, annotation: Any) -> Any:
        """Resolve only the outside of an annotation, such as `Context[State, "Db"]`. Unknown names count as Any."""
        names = ChainMap[str, Any](self._namespace(), vars(builtins), defaultdict(lambda: Any))
        try:
            for _ in range(2):  # `from __future__ import annotations` quotes a quoted annotation a second time.
                annotation = eval(annotation, {}, names) if isinstance(annotation, str) else annotation
        except Exception:
            return Any
        return annotation

    def _namespace(self) -> dict[str, Any]:
        module = sys.modules.get(getattr(self._source, "__module__", ""))
        names = getattr(self._source, "__globals__", None) or getattr(module, "__dict__", {})
        return {**names, **(self._frame.f_locals if self._frame else {})}


def innermost(function: Callable[..., Any]) -> Any:
    """The callable inside any partials."""
    return [function, *(layer.func for layer in _partials(function))][-1]


def _partials(function: Callable[..., Any]) -> Iterator[partial[Any]]:
    while isinstance(function, partial):
        yield function
        function = function.func


def _defining_frame(function: object) -> FrameType | None:
    """Find the running function that defined this one, since a quoted annotation may name one of its locals."""
    if not any(
        "'" in repr(hint) for hint in getattr(function, "__annotations__", {}).values() if type(hint) is not type
    ):
        return None
    code, frame = getattr(function, "__code__", None), inspect.currentframe()
    while frame and not any(constant is code for constant in frame.f_code.co_consts):
        frame = frame.f_back
    return frame if code else None


def _layers(hint: Any) -> Iterator[Any]:
    """A type, and each type that it stands for through aliases, `Annotated` and unions."""
    yield hint
    origin = get_origin(hint)
    if type(origin or hint).__name__ == "TypeAliasType":
        yield from _layers((origin or hint).__value__)
    elif origin in (Annotated, Union, UnionType):
        for part in get_args(hint)[: 1 if origin is Annotated else None]:
            yield from _layers(part)


def _is_context_type(hint: Any) -> bool:
    return any(isinstance(kind := get_origin(each) or each, type) and Context in kind.__mro__ for each in _layers(hint))


def _notes(hint: Any) -> Iterator[Any]:
    return (note for each in _layers(hint) if get_origin(each) is Annotated for note in reversed(get_args(each)[1:]))


def _description(hint: Any) -> str | None:
    return next((note for note in _notes(hint) if isinstance(note, str)), None)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
