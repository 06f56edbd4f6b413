import inspect

import pytest

from phasegate.core import events
from tests.api import reference, test_public
from tests.api.reference import Docstring, arguments, constructor, fields, methods, own_doc, public

NAMES = [(f"phasegate{m}.{name}", thing) for m in test_public.MODULES for name, thing in public(f"phasegate{m}")]
PROTOCOLS = [thing for _, thing in NAMES if getattr(thing, "_is_protocol", False)]


def gaps(name, thing, function):
    doc = Docstring.of(thing)
    if not doc.text:
        yield f"{name} has no docstring."
    if function is not None:
        taken, told = arguments(function), doc.sections.get("Args", {})
        yield from (f"{name} does not explain `{each}` under Args." for each in taken if each not in told)
        yield from (f"{name} explains `{each}`, which it does not take." for each in told if each not in taken)


def explained_by(name, method):
    """A method that only implements a public protocol leaves its docstring to that."""
    declared = [getattr(each, name) for each in PROTOCOLS if inspect.isfunction(getattr(each, name, None))]
    return next((each for each in declared if not method.__doc__ and arguments(each) == arguments(method)), method)


def test_the_reference_is_up_to_date():
    is_current = reference.PAGE.read_text(encoding="utf-8") == reference.page()
    assert is_current, f"docs/api.md is out of date. Run `{reference.COMMAND}`, and commit the result."


@pytest.mark.parametrize(("name", "thing"), NAMES, ids=[name for name, _ in NAMES])
def test_a_public_name_explains_each_of_its_arguments(name, thing):
    found = [*gaps(name, thing, constructor(thing) if inspect.isclass(thing) else thing)]
    for each, method in methods(thing) if inspect.isclass(thing) else ():
        found += gaps(f"{name}.{each}", explained_by(each, method), method)
    assert found == []


def test_every_field_in_the_reference_is_explained():
    kinds = [(name, thing) for name, thing in NAMES if inspect.isclass(thing) and ".graphs." not in thing.__module__]
    assert [f"{name}.{each}" for name, kind in kinds for each, (*_, words) in fields(kind).items() if not words] == []


def test_every_kind_of_event_says_what_it_means():
    assert [kind for kind, declared in events.KINDS.items() if not own_doc(declared)] == []
