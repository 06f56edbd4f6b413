"""Checks that kinds of phase make of their own declarations. Each yields the problems that it finds."""

from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta

from pydantic import BaseModel

from phasegate.core.text import did_you_mean, listed
from phasegate.nodes.signatures import takes

LONGEST_WAIT = timedelta(days=36_500)


def phase_names(names: Iterable[str], phases: Collection[str]) -> Iterator[str]:
    for name in names:
        if name not in phases:
            yield f"names {name!r}, which is not a phase.{did_you_mean(str(name), phases) or ' Declare it.'}"


def field(name: str | None, state: type[BaseModel]) -> Iterator[str]:
    if name is not None and name not in (fields := state.model_fields):
        hint = did_you_mean(name, fields) or f" It has {listed(fields)}."
        yield f"names the field {name!r}, which {state.__name__} lacks.{hint}"


def functions(arguments: str, **options: object) -> Iterator[str]:
    """Each option that was given must be a function of these arguments."""
    for option, given in options.items():
        if given is not None and not takes(given, arguments):
            yield f"needs {'its function' if option == 'function' else f'`{option}`'} to take ({arguments})."


def words(**options: object) -> Iterator[str]:
    """Each option must be text, or a function of the context."""
    return functions("ctx", **{option: given for option, given in options.items() if not isinstance(given, str)})


def duration(option: str, given: object) -> Iterator[str]:
    if given is not None and not (isinstance(given, timedelta) and timedelta(0) < given <= LONGEST_WAIT):
        yield f"needs `{option}` to be a timedelta above zero, and within a century."
