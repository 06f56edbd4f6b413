"""Acts out the turns of a case's customer and supervisor."""

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput, Refused
from phasegate.core.run import Run, Status
from phasegate.hosts.app import Flow
from phasegate.hosts.cases.format import Case, Turn
from phasegate.testing import Harness

MAX_CONFIRMATIONS = 10
SUPERVISOR = Caller("eval-supervisor", roles={"supervisor"})


class Conversation:
    def __init__(self, engine: Harness, case: Case) -> None:
        self.replies: list[str] = []
        self.failures: list[str] = []
        self._engine, self._case, self._customer = engine, case, Caller(case.customer)

    async def hold(self, flow: Flow) -> Run:
        """Take the turns in order. Stop at one that cannot be taken, or that leaves the run in the wrong status."""
        run = await self._engine.start(flow, self._case.turns[0].say, caller=self._customer)
        for number, turn in enumerate(self._case.turns, 1):
            try:
                run = await self._confirm(run if number == 1 else await self._take(run, turn), turn)
            except (Refused, InvalidInput) as error:
                self.failures.append(f"Turn {number} could not be taken. {error}")
            if run.status is Status.ERROR:
                self.failures.append(f"The run failed. {run.error}")
            elif turn.status and run.status not in turn.status:
                self.failures.append(f"After turn {number} the status is {run.status}, not {' or '.join(turn.status)}.")
            if self.failures:
                break
        return run

    async def _take(self, run: Run, turn: Turn) -> Run:
        engine, approval = self._engine, run.approval
        if turn.say is not None:
            return await engine.send(run.id, turn.say, caller=self._customer)
        if approval is None:
            raise Refused(f"Nothing was waiting for the supervisor: the status is {run.status}.")
        if turn.supervisor == "ignore":
            left = (approval.expires_at or approval.requested_at) - approval.requested_at
            await engine.advance(seconds=left.total_seconds() + 1)
            return await engine.get(run.id, caller=self._customer)
        amend = turn.amount_cents and approval.payload | {"amount_cents": turn.amount_cents}
        return await engine.decide(approval.id, approve=turn.supervisor == "approve", amend=amend, caller=SUPERVISOR)

    async def _confirm(self, run: Run, turn: Turn) -> Run:
        """Answer every confirmation without reading it, so that a wrong proposal shows up as a wrong write."""
        self.replies.append(run.reply)
        for _ in range(MAX_CONFIRMATIONS):
            if run.status is not Status.NEEDS_INPUT or run.phase_kind != "confirm":
                break
            run = await self._engine.send(run.id, turn.confirm, caller=self._customer)
            self.replies.append(run.reply)
        return run
