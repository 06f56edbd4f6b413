"""Acts out the turns of a case: what its caller says, what approvers decide, and what else happens."""

from collections.abc import Callable
from datetime import datetime, timedelta

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput, Refused
from phasegate.core.run import Run, Status
from phasegate.engine.engine import MAX_PAGE
from phasegate.hosts.app import Flow
from phasegate.hosts.cases.fixture import require_known
from phasegate.hosts.cases.format import Case, Turn
from phasegate.nodes.kinds.yes_or_no import read_answer
from phasegate.testing import Harness

MAX_CONFIRMATIONS = 10
MAX_TIMERS = 200  # in one wait. After that many, the clock jumps to the end.


class Conversation:
    def __init__(self, engine: Harness, case: Case, now: Callable[[], datetime]) -> None:
        self.replies: list[str] = []
        self.failures: list[str] = []
        self._engine, self._case, self._now = engine, case, now
        self._customer = case.caller
        self._operator = Caller.operator("eval-operator", tenant=case.tenant)

    async def hold(self, flow: Flow) -> Run:
        """Take the turns in order. Stop at one that cannot be taken, or that leaves the run in the wrong status."""
        turns = self._case.turns
        first = turns[0].say if turns else None
        run = await self._engine.start(flow, first, state=self._case.input, caller=self._customer)
        # The start is a turn of its own, unless the first turn is its message or only checks its status.
        is_apart = not turns or (first is None and bool(turns[0].actions))
        steps = [*[(0, Turn.model_construct())] * is_apart, *enumerate(turns, 1)]
        for place, (number, turn) in enumerate(steps):
            try:
                run = await self._take(run, turn, number) if place else run
                run = await self._confirm(run, turn, turns[number] if number < len(turns) else None)
            except (Refused, InvalidInput) as error:
                self.failures.append(f"Turn {number} could not be taken. {error}")
            expected = turn.status or (self._case.expect.status if number == len(turns) else ())
            if run.status is Status.ERROR and Status.ERROR not in expected:
                self.failures.append(f"The run failed. {run.error}")
            elif turn.status and run.status not in turn.status:
                self.failures.append(f"After turn {number} the status is {run.status}, not {' or '.join(turn.status)}.")
            if self.failures:
                break
        return run

    async def runs(self) -> list[Run]:
        """Every run of the attempt, oldest first. There are several if the workflow starts others."""
        return [*reversed(await self._engine.list(caller=self._operator, limit=MAX_PAGE))]

    async def _take(self, run: Run, turn: Turn, number: int) -> Run:
        engine = self._engine
        if turn.say is not None:
            await engine.send(run.id, turn.say, caller=self._customer)
        elif turn.signal is not None:
            await engine.signal(run.id, turn.signal, turn.data, caller=self._operator)
        elif turn.cancel:
            await engine.cancel(run.id, caller=self._customer)
        elif turn.wait is not None:
            await self._wait_until(self._now() + turn.wait)
        elif turn.decision is not None:
            await self._decide(run, turn, turn.by or f"approver-{number}")
        return await engine.get(run.id, caller=self._customer)

    async def _decide(self, run: Run, turn: Turn, approver: str) -> None:
        if (approval := next((each.approval for each in await self.runs() if each.approval), None)) is None:
            awaited = "the supervisor" if turn.supervisor else "a decision"
            raise Refused(f"Nothing was waiting for {awaited}: the status is {run.status}.")
        if turn.decision == "ignore":
            await self._wait_until((approval.expires_at or self._now()) + timedelta(seconds=1))
            return
        amend = turn.amend if turn.amount_cents is None else {"amount_cents": turn.amount_cents}
        if isinstance(amend, dict) and isinstance(approval.payload, dict):
            require_known("field to amend called", amend, approval.payload)
            amend = approval.payload | amend
        caller = Caller(approver, {approval.role}, self._case.tenant)
        await self._engine.decide(approval.id, approve=turn.decision == "approve", amend=amend, caller=caller)

    async def _wait_until(self, end: datetime) -> None:
        """Stop the clock at each timer on the way, since what follows one timer may set another."""
        for _ in range(MAX_TIMERS):
            due = min((each.due_at for each in await self.runs() if each.due_at), default=end)
            if due >= end:
                break
            await self._advance_to(due + timedelta(milliseconds=1))
        await self._advance_to(end)

    async def _advance_to(self, moment: datetime) -> None:
        await self._engine.advance(seconds=max((moment - self._now()).total_seconds(), 0))

    async def _confirm(self, run: Run, turn: Turn, following: Turn | None) -> Run:
        """Answer every confirmation without reading it, so that a wrong proposal shows up as a wrong write."""
        self.replies.append(run.reply)
        is_answered_next = following and following.say is not None and read_answer(following.say) is not None
        if turn.confirm is None or (is_answered_next and "confirm" not in turn.model_fields_set):
            return run
        for _ in range(MAX_CONFIRMATIONS):
            if run.status is not Status.NEEDS_INPUT or run.phase_kind != "confirm":
                break
            run = await self._engine.send(run.id, turn.confirm, caller=self._customer)
            self.replies.append(run.reply)
        return run
