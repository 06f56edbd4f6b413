"""What a workflow provides so that cases can run against it: its data, its faults and its own checks."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from phasegate.core.errors import InvalidInput
from phasegate.core.run import Run
from phasegate.core.text import did_you_mean, listed
from phasegate.hosts.cases.format import Case


@dataclass(frozen=True)
class Findings:
    """The result of the checks that are particular to a workflow. Each failure is a sentence for the report."""

    write_failures: Sequence[str] = ()
    output_failures: Sequence[str] = ()
    forbidden_writes: Sequence[str] = ()
    """The writes that the case does not expect. Each one also has a sentence in `write_failures`."""


@dataclass(frozen=True)
class Trial:
    """The surroundings of one attempt at one case."""

    deps: object
    inspect: Callable[[Run], Awaitable[Findings]] | None = None
    """Checks the run and the data once the last turn is over. A trial that has this writes to a sandbox of its own."""
    faulty_effect: str | None = None
    """The effect that a fault applies to if it names none. By default, it applies to any."""


class Fixture(Protocol):
    """The data that a suite's cases run against."""

    def check(self, case: Case) -> None:
        """Raise InvalidInput if the case names something that does not exist."""

    def trial(self, case: Case) -> AbstractAsyncContextManager[Trial]: ...


def require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    """Reject a misspelt name, which would make an expectation that always holds or never does."""
    hint = f" Use {listed(known)}." if known else " The workflow has none."
    for name in names:
        if name not in known:
            raise InvalidInput(f"there is no {what} {name!r}.{did_you_mean(name, known) or hint}")
