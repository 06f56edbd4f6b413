"""Writes docs/api.md from the docstrings. Run it as: python -m tests.api.reference"""

import ast
import dataclasses
import importlib
import inspect
import re
import textwrap
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from phasegate import BlockingEngine
from phasegate.core import events
from tests.api.test_public import MADE_BY_THE_ENGINE, RETURNED

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
COMMAND = "python -m tests.api.reference"
MODULES = ["phasegate", *(f"phasegate.{name}" for name in ("errors", "testing", "http", "mcp", "worker", "notices"))]
INTRO = f"""<!-- Generated from the docstrings by `{COMMAND}`. Edit those, and not this page. -->

# Python API

This page lists every public name, with its arguments, its fields and what it raises. For an overview, and for the
limits on inputs, see the [reference](reference.md). The shipped workflows' own names are on their pages."""
EVENTS = """## Events

Each [Event](#event) in a run's journal has one of these kinds, and the kind's fields in its `data`. A field marked `?`
is left out when it has no value. `by` is the id of whoever acted, and `reason` is the reason that they gave. Later
releases may add kinds and fields.

Two more kinds are never stored, and reach only those who ask for `deltas=True`. A `delta` has the next piece of a
streamed reply as its `text`. A `discard` says that the text streamed so far must be thrown away."""


@dataclass
class Docstring:
    """A docstring in Google's style."""

    text: str
    sections: dict[str, dict[str, str]]

    @classmethod
    def of(cls, thing):
        text, *rest = re.split(r"^(Args|Attributes|Raises):\n", inspect.cleandoc(own_doc(thing)), flags=re.MULTILINE)
        sections = {}
        for title, body in zip(rest[::2], rest[1::2], strict=True):
            body, _, afterword = body.partition("\n\n")
            entries = re.findall(r"^    \**(\w+): (.*(?:\n {5,}.*)*)", body, re.MULTILINE)
            sections[title], text = {name: one_line(words) for name, words in entries}, text + afterword
        return cls(text.strip(), sections)


def own_doc(thing):
    """A class's docstring comes from its source, since `dataclass` makes one up where there is none."""
    return (ast.get_docstring(source(thing)) if inspect.isclass(thing) else thing.__doc__) or ""


@cache
def source(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def one_line(text):
    return " ".join(text.split())


def public(module):
    found = importlib.import_module(module)
    return [(name, getattr(found, name)) for name in sorted(found.__all__)]


def methods(kind):
    own = [name for name, value in vars(kind).items() if isinstance(value, classmethod) or inspect.isroutine(value)]
    return [(name, getattr(kind, name)) for name in own if not name.startswith(("_", "model_"))]


def constructor(kind):
    """The `__init__` that users call, if the class has a written one."""
    is_written = any(getattr(node, "name", "") == "__init__" for node in source(kind).body)
    return kind.__init__ if is_written and kind.__name__ not in MADE_BY_THE_ENGINE else None


def arguments(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def fields(kind):
    """The type, default and meaning of each field and property, by name, including those that it inherits."""
    declared = [*kind.model_fields] if issubclass(kind, BaseModel) else []
    declared += [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    declared += [*kind.__members__] if issubclass(kind, Enum) else []
    sections, found = Docstring.of(kind).sections, {}
    told = sections.get("Args", {}) | sections.get("Attributes", {})
    told |= {name: each.description for name, each in getattr(kind, "model_fields", {}).items() if each.description}
    for base in (each for each in reversed(kind.__mro__) if each.__module__.startswith("phasegate")):
        for node, following in pairwise([*source(base).body, None]):
            name = ast.unparse(node).partition(" ")[0].rstrip(":")
            if isinstance(node, ast.AnnAssign | ast.Assign) and name in declared and not constructor(kind):
                has_words = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
                words = following.value.value if has_words else told.get(name, "")
                found[name] = (code(getattr(node, "annotation", None)), default(node.value), one_line(words))
    for name, value in vars(kind).items():
        if isinstance(value, property) and not name.startswith("_"):
            found[name] = (code(source(value.fget).returns), "", one_line(value.__doc__ or ""))
    return found | {
        name: ("", "", words) for name, words in sections.get("Attributes", {}).items() if name not in found
    }


def default(node):
    return "" if node is not None and ast.unparse(node) == "field(repr=False)" else code(node)


def code(node):
    return "" if node is None else f"`{ast.unparse(node)}`".replace("'", '"')


def signature(name, function):
    """The call as the source declares it, without the arguments' types."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for each in ast.walk(node.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    given = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(node.args)).replace("'", '"')
    result = ast.unparse(node.returns).strip("'").replace("builtins.", "") if node.returns else "None"
    arrow = "" if result.startswith(("None", "Any", "Callable", "Iterator[None]")) else f" -> {result}"
    line = f"{'await ' * inspect.iscoroutinefunction(function)}{name}({given}){arrow}"
    return "```text\n" + textwrap.fill(line, 110, subsequent_indent="    ", break_on_hyphens=False) + "\n```"


def table(headings, rows):
    """A Markdown table, without the columns that are empty in every row."""
    kept = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in zip(*kept, strict=True)]
    return "\n".join([*lines[:1], "|---" * len(kept) + "|", *lines[1:]]) if lines else ""


def explanation(thing, function, name):
    doc = Docstring.of(thing)
    if function is not None:
        yield signature(name, function)
    yield doc.text
    if function is not None:
        yield table(("argument", "meaning"), [(f"`{n}`", words) for n, words in doc.sections.get("Args", {}).items()])
    if inspect.isclass(thing):
        rows = [(f"`{each}`", *about) for each, about in fields(thing).items()]
        is_enum = issubclass(thing, Enum)
        yield table(("member", "", "value", "meaning") if is_enum else ("field", "type", "default", "meaning"), rows)
    yield table(("raises", "when"), [(f"`{error}`", words) for error, words in doc.sections.get("Raises", {}).items()])


def entry(name, thing):
    yield f"### {name}"
    if not inspect.isclass(thing):
        yield from explanation(thing, thing, name)
        return
    yield from explanation(thing, constructor(thing), name)
    if issubclass(thing, Exception):
        yield f"It is a subclass of `{thing.__base__.__name__}`."
    copied = [each for each, method in methods(thing) if thing is BlockingEngine and hasattr(method, "__wrapped__")]
    if copied:
        names = ", ".join(f"`{each}`" for each in copied)
        yield textwrap.fill(f"These methods are the same as [Engine](#engine)'s, without `await`: {names}.", 120)
    for each, method in methods(thing):
        if each not in copied:
            yield f"#### {name}.{each}"
            yield from explanation(method, method, each)


def event_rows():
    for kind, declared in events.KINDS.items():
        names = [f"`{each.name.rstrip('_')}`{'?' * (each.default is None)}" for each in dataclasses.fields(declared)]
        yield f"`{kind}`", ", ".join(names), one_line(own_doc(declared))


def links(names):
    """Anchors ignore case, so of `Tool` and `tool`, the second gets a number."""
    anchors = [name.lower() + "-1" * (name.islower() and name.title() in names) for name in names]
    return ", ".join(f"[{name}](#{anchor})" for name, anchor in zip(names, anchors, strict=True))


def paragraphs():
    returned = [(each.__name__, each) for each in RETURNED if ".graphs." not in each.__module__]
    parts = [(module, importlib.import_module(module).__doc__.split("\n\n")[0], public(module)) for module in MODULES]
    parts.append(("Returned values", "Public calls return these. You never need to import or make one.", returned))
    yield INTRO
    index = [(title, links([name for name, _ in names])) for title, _, names in parts]
    yield table(("where", "names"), [*index, ("The journal", "[Events](#events)")])
    for title, about, names in parts:
        yield from (f"## {title}", about)
        for name, thing in names:
            yield from entry(name, thing)
    yield EVENTS
    yield table(("kind", "fields", "meaning"), [*event_rows()])


def page():
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
