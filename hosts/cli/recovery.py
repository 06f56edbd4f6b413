"""Resumes one run, or every run that needs it."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from phasegate.checkpoints import runs
from phasegate.checkpoints.runs import Row
from phasegate.core.caller import Caller
from phasegate.core.errors import Busy, PhasegateError
from phasegate.core.run import FINISHED, Run, Status
from phasegate.core.text import explain
from phasegate.engine.engine import MAX_PAGE, Engine, runtime_of
from phasegate.hosts.app import open_existing
from phasegate.hosts.cli.display import FAILURES, full_id, show_table
from phasegate.hosts.cli.engines import open_for_workflow
from phasegate.hosts.cli.exit_codes import FAILED
from phasegate.hosts.cli.invocation import Invocation

AT_ONCE = 8
_RETRY_SECONDS = 0.25
_LIVE = [status for status in Status if status not in FINISHED]


@dataclass
class Recovery:
    cli: Invocation
    operator: Caller
    reason: str | None
    wait: bool
    background: bool
    _total: int = 0
    _results: list[dict[str, Any]] = field(default_factory=list)
    _tally: Counter[str] = field(default_factory=Counter)

    async def resume(self, engine: Engine, run: Run | Row) -> Run:
        who, told = replace(self.operator, tenant=run.tenant), False
        while True:
            try:
                return await engine.resume(run.id, caller=who, reason=self.reason, background=self.background)
            except Busy as busy:
                if not self.wait:
                    raise Busy(f"{busy} `resume --wait` does the waiting.") from None
            if not told:
                self.cli.err.line((f"Waiting for run {run.id} to be released, or for its lease to lapse.", "dim"))
                told = True
            await asyncio.sleep(_RETRY_SECONDS)

    async def preview(self) -> int:
        found = await self._find()
        self.cli.result = [_as_json(row) for row in found]
        show_table(self.cli.out, found)
        self.cli.out.line(f"{len(found):,} would be resumed.")
        return 0

    async def resume_all(self) -> int:
        by_workflow = defaultdict(list)
        for row in await self._find():
            by_workflow[row.workflow].append(row)
            self._total += 1
        for workflow, rows in by_workflow.items():
            pending = iter(rows)
            try:
                async with open_for_workflow(self.cli, workflow, background=self.background) as engine:
                    await asyncio.gather(*(self._work_through(engine, pending) for _ in range(AT_ONCE)))
            except PhasegateError as error:  # One workflow's bad settings must not hold up the runs of another.
                for row in pending:
                    self._skip(row, error)
        self.cli.result = self._results
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in self._tally.most_common())
        self.cli.out.line(f"Of {self._total:,}: {counts}." if counts else "No run needs resuming.")
        return FAILED if self._tally.keys() & {"not resumed", *FAILURES} else 0

    async def _find(self) -> list[Row]:
        """Find the runs to resume, oldest first.

        It reads rows, which use the database's clock and need no valid state.
        """
        found, held, before = list[Row](), 0, None
        async with open_existing(self.cli.settings) as engine:
            db = engine and runtime_of(engine).db
            while db and (page := await runs.search(db, self.operator, statuses=_LIVE, before=before, limit=MAX_PAGE)):
                found += [row for row in page if row.due or row.status in FAILURES or (row.busy and self.wait)]
                held += sum(row.busy for row in page)
                before = (page[-1].created_at, page[-1].thread)
        if held and not self.wait:
            self.cli.err.line((f"Left alone: {held:,} under a lease that has not lapsed. --wait includes them.", "dim"))
        return found[::-1]

    async def _work_through(self, engine: Engine, pending: Iterator[Row]) -> None:
        for row in pending:
            try:
                run = await self.resume(engine, row)
            except Exception as error:
                self._skip(row, error)
            else:
                self._record(row, run.model_dump(mode="json"), run.status.value, run.error)

    def _skip(self, row: Row, error: Exception) -> None:
        outcome = "busy" if isinstance(error, Busy) else "not resumed"
        self._record(row, _as_json(row) | {"not_resumed": explain(error)}, outcome, explain(error))

    def _record(self, row: Row, result: dict[str, Any], outcome: str, why: str | None) -> None:
        self._results.append(result)
        self._tally[outcome] += 1
        place = f"[{len(self._results)}/{self._total}] "
        self.cli.err.line((place, "dim"), f"{full_id(row)}: {row.status} -> {outcome}", f". {why}" if why else "")


def _as_json(row: Row) -> dict[str, Any]:
    try:
        return row.view().model_dump(mode="json")
    except PhasegateError:
        return {"id": row.id, "tenant": row.tenant, "workflow": row.workflow, "status": row.status.value}
