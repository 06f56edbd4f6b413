"""A public name is a promise. To accept an addition: python -m tests.api.test_public > tests/api/public.txt"""

import dataclasses
import importlib
import inspect
import subprocess
import sys
from enum import Enum
from pathlib import Path

from pydantic import BaseModel

MODULES = [
    *("", ".errors", ".testing", ".http", ".mcp", ".worker"),
    *(".graphs.gifts", ".graphs.gifts.catalog", ".graphs.refunds", ".graphs.refunds.shop", ".graphs.refunds.payments"),
]
MADE_BY_THE_ENGINE = {"Context", "Results", "Tool"}


def signature(function):
    """Names, order, kinds and defaults: what a caller can depend on."""
    found = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values() if each.name != "self"]
    return found.replace(parameters=bare, return_annotation=found.empty)


def describe(name, thing):
    if not inspect.isclass(thing):
        yield f"{name}{signature(thing)}" if callable(thing) else name
        return
    yield f"{name}: {', '.join(base.__name__ for base in thing.__bases__)}" if issubclass(thing, Exception) else name
    if issubclass(thing, Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    elif issubclass(thing, BaseModel) and "__init__" not in vars(thing):
        yield from (f"{name}.{field}" for field in thing.model_fields)
    elif (
        thing.__name__ not in MADE_BY_THE_ENGINE
        and not getattr(thing, "_is_protocol", False)
        and inspect.isfunction(thing.__init__)
    ):
        yield (
            f"{name}{signature(thing.__init__)}" if not dataclasses.is_dataclass(thing) else f"{name}{signature(thing)}"
        )
    for member, value in vars(thing).items():
        if not member.startswith(("_", "model_")) and thing.__name__ != "Tool":
            if isinstance(value, property):
                yield f"{name}.{member}"
            elif inspect.isroutine(value):
                yield f"{name}.{member}{signature(getattr(thing, member))}"


def surface():
    modules = [importlib.import_module(f"phasegate{suffix}") for suffix in MODULES]
    names = [(f"{module.__name__}.{name}", getattr(module, name)) for module in modules for name in module.__all__]
    return [line for name, thing in names for line in describe(name, thing)]


def test_the_public_names_and_signatures_are_the_pinned_ones():
    assert surface() == Path(__file__).with_name("public.txt").read_text().splitlines()


def test_importing_phasegate_imports_no_library():
    check = "import sys, phasegate; assert not {'pydantic', 'sqlalchemy', 'langgraph'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_type_checkers_and_python_see_the_same_names():
    import phasegate

    declared = [
        line.split()[-1] for line in inspect.getsource(phasegate).splitlines() if " as " in line and "from" in line
    ]
    assert sorted(declared) == phasegate.__all__


if __name__ == "__main__":
    print(*surface(), sep="\n")
