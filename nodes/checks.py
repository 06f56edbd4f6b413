"""Checks that kinds of phase make of their own declarations. Each yields the problems that it finds."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from phasegate.core.text import did_you_mean, listed
from phasegate.nodes.contract import Phase, Phases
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


def time(option: str, given: object) -> Iterator[str]:
    """A duration, a moment, or a function of the context that gives either."""
    if callable(given):
        yield from functions("ctx", **{option: given})
    elif not isinstance(given, datetime):
        yield from duration(option, given)
    elif given.utcoffset() is None:
        yield f"needs the moment in `{option}` to have a time zone."


def guards(name: str, of: str, listed: Sequence[str], after: Sequence[str], phases: Phases) -> Iterator[str]:
    """The `guards` and `after` of a phase that writes."""
    yield from phase_names([*listed, *after], phases)
    for guard in map(phases.__getitem__, listed):
        if not guard.is_guard:
            yield f"lists {guard.name!r} in `guards`, but it is no guard. Give it `passes=`, or list it in `after`."
        if (other := guard.traits.payload) not in (None, of):
            yield f"writes state.{of}, but its guard {guard.name!r} passes state.{other}. Make them agree."
        if guard.covers and name not in guard.covers:
            yield f"lists {guard.name!r} in `guards`, which does not cover it. Add {name!r} to that guard's `covers`."


def covers(guard: Phase, phases: Phases) -> Iterator[str]:
    yield from phase_names(guard.covers, phases)
    if guard.covers and not guard.is_guard:
        yield "has `covers`, but it is no guard. Give it `passes=`."
    for name in guard.covers:
        if (write := phases[name].traits.write) is None:
            yield f"lists {name!r} in `covers`, but it is not an effect."
        elif guard.name not in write.guards:
            yield f"covers {name!r}, which does not list it. Add {guard.name!r} to the `guards` of {name!r}."
        if guard.covers.count(name) > 1:
            yield f"lists {name!r} twice in `covers`. One pass lets each effect write once."
