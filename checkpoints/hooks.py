"""The points at which a test may step into storage. The defaults do nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from phasegate.core.run import Event


@dataclass(frozen=True)
class Commit:
    """A write to a run: its start, an input that is queued for it, or the work of a step in `phase`."""

    of: Literal["start", "input", "step"]
    phase: str = ""
    events: Sequence[Event] = ()


class StorageHooks:
    clock_ahead = timedelta(0)
    """It is added to the database's clock wherever that is read."""
    syncs_to_disk = True
    """Whether SQLite waits for the disk at each commit."""

    async def before_commit(self, commit: Commit) -> None:
        """Raise `Halt` here to keep the commit from happening."""

    def after_commit(self, commit: Commit, *, landed: bool = True) -> None:
        """`landed` is False if the run had changed meanwhile, so that nothing was written."""
