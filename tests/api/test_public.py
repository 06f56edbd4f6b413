"""A public name is a promise, so public.txt only gains lines. To add the new ones: python -m tests.api.test_public"""

import ast
import dataclasses
import importlib
import inspect
import re
import subprocess
import sys
from enum import Enum
from pathlib import Path

import ag_ui.core
import pytest
from fastapi import FastAPI
from pydantic import BaseModel
from typer.main import get_command

from phasegate import Engine
from phasegate.checkpoints.pauses import Pause
from phasegate.checkpoints.retention import Erased, Pruned
from phasegate.core.caps import CapUse
from phasegate.core.run import OtherRun, Progress, Source, Usage, Vote
from phasegate.engine.reconcile import Finding, Reconciled
from phasegate.engine.sweep import Stranded
from phasegate.gating.calls import Result
from phasegate.graphs.refunds.payments.sandbox import Paid
from phasegate.hosts import cli, settings_keys
from phasegate.hosts.cases.format import Suite
from phasegate.hosts.settings import Settings
from phasegate.http import router
from phasegate.testing.scripted import Request
from phasegate.testing.sweep import Sweep

PINNED = Path(__file__).with_name("public.txt")
MODULES = [
    *("", ".errors", ".testing", ".http", ".mcp", ".worker", ".notices"),
    *(".graphs.gifts", ".graphs.gifts.catalog", ".graphs.refunds", ".graphs.refunds.shop", ".graphs.refunds.payments"),
]
# Nobody imports these, but public calls return them.
RETURNED = [Erased, OtherRun, Paid, Progress, Pruned, Request, Result, Stranded, Sweep, Usage]
RETURNED += [CapUse, Finding, Pause, Reconciled, Source, Vote]
MADE_BY_THE_ENGINE = {"Context", "Results", "Tool", *(kind.__name__ for kind in RETURNED)}


def signature(function):
    """Names, order, kinds and defaults: what a caller can depend on."""
    found = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values() if each.name != "self"]
    return found.replace(parameters=bare, return_annotation=found.empty)


def attributes(kind):
    if issubclass(kind, BaseModel):
        return [*kind.model_fields] if "__init__" not in vars(kind) else []
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if getattr(kind, "_is_protocol", False) or "__init__" not in vars(kind):
        return []
    targets = re.findall(r"^ *(self\.[\w., ]+)(?::.*)? = ", inspect.getsource(kind.__init__), re.MULTILINE)
    return re.findall(r"self\.([a-z]\w*)", " ".join(targets))


def describe(name, thing):
    if not inspect.isclass(thing):
        yield f"{name}{signature(thing)}"
        return
    yield f"{name}: {', '.join(base.__name__ for base in thing.__bases__)}" if issubclass(thing, Exception) else name
    if issubclass(thing, Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
        return
    if "__init__" in vars(thing) and thing.__name__ not in MADE_BY_THE_ENGINE and not vars(thing).get("_is_protocol"):
        yield f"{name}{signature(thing.__init__)}"
    yield from (f"{name}.{attribute}" for attribute in attributes(thing))
    for member, value in vars(thing).items():
        if not member.startswith(("_", "model_")):
            if isinstance(value, property):
                yield f"{name}.{member}"
            elif inspect.isroutine(value):
                yield f"{name}.{member}{signature(getattr(thing, member))}"


def commands(group, words):
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from commands(command, f"{words} {name}")
        else:
            yield " ".join([words, name, *("|".join([*each.opts, *each.secondary_opts]) for each in command.params)])


def routes():
    app = FastAPI()
    app.include_router(router(Engine("sqlite:///unopened.db", []), caller=lambda: None, agui=True))
    described = app.openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            yield " ".join([method.upper(), path, *(each["name"] for each in route.get("parameters", ()))])
    for name, schema in described["components"]["schemas"].items():
        if "properties" in schema and not hasattr(ag_ui.core, name):  # AG-UI's own models are not ours to pin
            yield f"body {name}: {' '.join(schema['properties'])}"


def surface():
    modules = [importlib.import_module(f"phasegate{suffix}") for suffix in MODULES]
    names = [(f"{module.__name__}.{name}", getattr(module, name)) for module in modules for name in module.__all__]
    names += [(f"returned {kind.__name__}", kind) for kind in RETURNED]
    return [
        *(line for name, thing in names for line in describe(name, thing)),
        *commands(get_command(cli.declared()), "phasegate"),
        *routes(),
        *(f"setting {path}" for path in settings_keys._paths(Settings)),
        *(f"case key {path}" for path in settings_keys._paths(Suite)),
    ]


def parameters(line):
    """A signature's positional parameters in order, and its keyword-only ones, each with its default."""
    found = ast.parse(f"def f{line[line.index('(') :]}: ...").body[0].args
    positional = [*found.posonlyargs, *found.args]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults
    pairs = zip([*positional, *found.kwonlyargs], [*defaults, *found.kw_defaults], strict=True)
    named = [(each.arg, default and ast.unparse(default)) for each, default in pairs]
    stars = {(star, "") for star in ("vararg", "kwarg") if getattr(found, star)}
    return named[: len(positional)], {*named[len(positional) :], *stars}


def extends(line, pinned):
    """Whether all that was written against the pinned line works with this one, which may add optional parts."""
    if "(" in pinned:
        if not line.startswith(pinned[: pinned.index("(") + 1]):
            return False
        (was, was_named), (now, now_named) = parameters(pinned), parameters(line)
        added = [*now[len(was) :], *(now_named - was_named)]
        return now[: len(was)] == was and was_named <= now_named and all(default is not None for _, default in added)
    has_parts = pinned.startswith(("phasegate ", "GET ", "POST ", "body "))
    return has_parts and line.split()[:2] == pinned.split()[:2] and set(pinned.split()) <= set(line.split())


def test_every_public_name_signature_flag_route_and_key_is_pinned():
    assert [line for line in surface() if line not in PINNED.read_text().splitlines()] == []


def test_all_that_was_ever_pinned_still_works():
    present = surface()
    gone = [line for line in PINNED.read_text().splitlines() if line not in present]
    assert [pinned for pinned in gone if not any(extends(line, pinned) for line in present)] == []


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [
        ("f(a, b=1, *, c, d=2, e=None)", True),
        ("f(a, b=1, e=None, *, c, d=2)", True),
        ("f(a, b=1, *, c, d=2, e)", False),
        ("f(a, b=2, *, c, d=2)", False),
        ("f(b, a=1, *, c, d=2)", False),
        ("f(a, b=1, *, c)", False),
    ],
)
def test_a_signature_may_gain_optional_arguments_and_nothing_else(line, is_kept):
    assert extends(line, "f(a, b=1, *, c, d=2)") is is_kept


def test_importing_phasegate_imports_no_library():
    check = "import sys, phasegate; assert not {'pydantic', 'sqlalchemy', 'langgraph'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


if __name__ == "__main__":
    pinned = PINNED.read_text().splitlines()
    PINNED.write_text("\n".join([*pinned, *(line for line in surface() if line not in pinned)]) + "\n")
