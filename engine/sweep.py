"""Going through the stored runs: for those that are due, and for those that this code cannot continue."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator
from time import monotonic

from phasegate.checkpoints import runs
from phasegate.checkpoints.runs import Row
from phasegate.core.caller import Caller
from phasegate.core.errors import Incompatible
from phasegate.core.run import FINISHED, Frozen, Status
from phasegate.engine.fit import fit
from phasegate.engine.intake import Intake

PAGE = 100
RESCAN_SECONDS = 60

log = logging.getLogger("phasegate")


class Stranded(Frozen):
    """An unfinished run that this code cannot continue."""

    id: str
    tenant: str | None
    workflow: str
    version: int
    status: Status
    phase: str
    reason: str


class Sweep:
    def __init__(self, intake: Intake) -> None:
        self._intake, self._db = intake, intake.driver.leases.db
        self._reported: set[str] = set()
        self._floor: Row | None = None
        self._rescan_at = 0.0

    async def due(self) -> AsyncGenerator[Row, None]:
        """The due runs that this code can take, longest overdue first.

        Those that it cannot take stay due, for other code. So each sweep begins after the last of them, and they are
        read again only once in a while.
        """
        versions = {name: blueprint.version for name, blueprint in self._intake.blueprints.items()}
        if monotonic() >= self._rescan_at:
            self._floor, self._rescan_at = None, monotonic() + RESCAN_SECONDS
        last, news = self._floor, list[str]()
        try:
            while page := await runs.due(self._db, versions, after=last, limit=PAGE):
                for last in page:
                    if (reason := self._misfit(last)) is None:
                        yield last
                        continue
                    self._floor = last
                    if last.thread not in self._reported:
                        self._reported.add(last.thread)
                        news.append(reason)
                if len(page) < PAGE:
                    return
        finally:
            if news:
                log.warning("Due runs left for other code: %d. See `phasegate check --runs`. %s", len(news), news[0])

    def start_over(self) -> None:
        """Call this if a run that was handed out may not have been taken."""
        self._rescan_at = 0

    async def stranded(self, caller: Caller, workflow: str | None) -> AsyncIterator[Stranded]:
        live, before = [status for status in Status if status not in FINISHED], None
        while page := await runs.search(self._db, caller, statuses=live, workflow=workflow, before=before, limit=PAGE):
            for row in page:
                if (reason := self._misfit(row)) is not None:
                    yield Stranded.model_validate(vars(row) | {"reason": reason})
            before = (page[-1].created_at, page[-1].thread)

    def _misfit(self, row: Row) -> str | None:
        try:
            fit(self._intake.blueprint_of(row), row)
        except Incompatible as refusal:
            return str(refusal)
        return None
