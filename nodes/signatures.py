"""What a phase's function says about the workflow, in its annotations."""

import inspect
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from phasegate.core.errors import WorkflowError
from phasegate.nodes.calling import Function


def targets_of(function: Function, name: str, *, may_stay: bool) -> list[str]:
    """The names in a `Literal` return type."""
    options = alternatives(_hint(function, name, "return"))
    literals = [option for option in options if get_origin(option) is Literal]
    targets = [value for literal in literals for value in get_args(literal)]
    stays = may_stay and NoneType in options
    if not targets or len(literals) + stays != len(options) or not all(isinstance(each, str) for each in targets):
        example = 'Literal["next", "other"]' + " | None" * may_stay
        raise WorkflowError(f"Phase {name!r} needs a return type that lists where it can go, such as {example}.")
    return [*dict.fromkeys(targets)]


def payload_type(function: Function, name: str) -> Any:
    """The annotation of the argument after `ctx`; Any if there is none."""
    return next((_hint(function, name, key) for key in [*inspect.signature(function).parameters][1:2]), Any)


def takes(function: Any, arguments: str) -> bool:
    try:
        inspect.signature(function).bind(*arguments.split(", "))
    except TypeError:
        return False
    except ValueError:  # a builtin that publishes no signature
        pass
    return True


def alternatives(hint: Any) -> list[Any]:
    hint = getattr(hint, "__value__", hint)  # a `type` alias
    if get_origin(hint) is Annotated:
        return alternatives(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return [option for part in get_args(hint) for option in alternatives(part)]
    return [NoneType if hint is None else hint]


def accepts(wanted: Any, given: Any) -> bool:
    """Whether every value of the type `given`, None apart, is of the type `wanted`."""

    def fits(have: Any, want: Any) -> bool:
        have_class, want_class = get_origin(have) or have, get_origin(want) or want
        if Any in (have, want) or have == want:
            return True
        if have_class is Literal:
            return isinstance(want, type) and all(isinstance(value, want) for value in get_args(have))
        if not (isinstance(have_class, type) and isinstance(want_class, type) and issubclass(have_class, want_class)):
            return False
        return all(accepts(w, h) for w, h in zip(get_args(want), get_args(have), strict=False))

    haves = [have for have in alternatives(given) if have is not NoneType]
    return all(any(fits(have, want) for want in alternatives(wanted)) for have in haves)


def _hint(function: Function, name: str, key: str) -> Any:
    """One annotation alone, so that another which cannot be resolved does no harm."""
    source = inspect.unwrap(getattr(function, "func", function))

    def holder() -> None: ...

    holder.__annotations__ = {key: getattr(source, "__annotations__", {}).get(key, Any)}
    try:
        return get_type_hints(holder, getattr(source, "__globals__", {}))[key]
    except NameError as error:
        raise WorkflowError(f"Phase {name!r} has an annotation that cannot be read: {error}. Import it.") from None
