"""One history's engine and bank, with each thing that a person can do. Whatever is accepted goes in the diary."""

import asyncio
from collections import Counter
from datetime import timedelta

from phasegate import Caller
from phasegate.errors import Refused
from phasegate.testing import Harness
from tests.promises.invariants import ENDED, require
from tests.promises.many_writes.bank import Bank
from tests.promises.many_writes.flows import party, tips, wages
from tests.promises.world import ABE, ADA, BEN, OPERATOR
from tests.support.flows import advance

OWNER = BEN  # who has the approvers' role too
AMY = Caller("amy", ABE.roles, ABE.tenant)
WAITS = ("details", "correct", "again")


def is_waiting_for_a_person(run):
    return run.status in ("needs_input", "needs_approval") or (run.status == "waiting" and run.phase in WAITS)


class Firm:
    def __init__(self, promises, postgres=None):
        self.promises, self.bank = promises, Bank()
        self.diary = self.bank.diary
        self.engine = Harness(party, wages, tips, postgres=postgres, deps=self.bank)
        self.runs, self.cap_used = {}, 0  # as they were at the latest look
        self.counts = Counter()

    def family_of(self, run_id):
        return self.runs[run_id].parent or run_id

    async def look(self):
        """Read every run, and check every promise."""
        self.runs = {run.id: run for run in reversed(await self.engine.list(caller=OPERATOR))}
        [use] = await self.engine.caps(caller=Caller.operator("head office"))
        self.cap_used = use.used
        for run in self.runs.values():
            self.counts["runs seen on hold"] += "on hold" in run.reply
            self.counts["runs seen as outcome_unknown"] += run.status == "outcome_unknown"
        for holds in self.promises:
            holds(self)

    # Inputs

    async def give(self, fact, method, *arguments, caller, **options):
        """Make one call. Its fact is entered first, because it may pay, and is taken out again if it is refused."""
        try:
            return await method(*arguments, caller=caller, **options)
        except Refused:
            self.diary.remove(fact)
            self.counts[f"inputs refused: {method.__name__}"] += 1
            return None

    async def start(self, workflow, lines):
        run_id = f"{workflow}-{len(self.diary.of('start')) + 1}"
        self.diary.add("start", run_id, about=lines)
        state = {"line": lines[0]} if workflow == "party" else {"lines": lines}
        self.runs[run_id] = await self.engine.start(workflow, state=state, caller=OWNER, id=run_id)
        return self.runs[run_id]

    async def send(self, run, text):
        is_consent = text == "yes" and run.status == "needs_input"
        shown = run.state["lines"] or [run.state["line"]]
        fact = self.diary.add("confirmed" if is_consent else "message", run.id, by=OWNER, about=shown)
        await self.give(fact, self.engine.send, run.id, text, caller=OWNER)

    async def vote(self, approval, by, *, approve=True):
        fact = self.diary.add("for" if approve else "against", approval.run_id, by=by, about=approval)
        await self.give(fact, self.engine.decide, approval.id, approve=approve, caller=by)

    async def cancel(self, run, by):
        """The fact follows the call, since a write may rightly leave until the cancel has been stored."""
        if await self.give(self.diary.add("cancelling", run.id, by=by), self.engine.cancel, run.id, caller=by):
            self.diary.add("cancel", run.id, by=by)

    async def carry_on(self, run, news="fine"):
        """Do what the run is waiting for, as the right people."""
        if run.status == "needs_approval":
            for by in (ADA, ABE, *[AMY] * bool(run.approval.votes)):  # a third breaks a split vote
                await self.vote(run.approval, by)
        elif run.status == "needs_input":
            await self.send(run, "yes")
        elif is_waiting_for_a_person(run):
            more = [{"payee": "new", "cents": 10}] * (news == "dearer")
            data = [*more, *run.state["lines"]] if run.phase == "correct" else news
            fact = self.diary.add("signal", run.id, about=data)
            await self.give(fact, self.engine.signal, run.id, run.phase, data, caller=OWNER)

    async def while_at_the_bank(self, run, interruption):
        """Carry the run on, and keep its next calls at the bank waiting while the interruption begins."""
        self.bank.is_answering = asyncio.Event()
        self.bank.is_called.clear()
        going, called = asyncio.create_task(self.carry_on(run)), asyncio.create_task(self.bank.is_called.wait())
        await asyncio.wait([going, called], return_when=asyncio.FIRST_COMPLETED)
        self.counts["calls interrupted"] += not called.cancel()
        interrupting = asyncio.create_task(interruption(going))
        await asyncio.wait([interrupting], timeout=0.2)  # a pause waits for the calls, so it cannot be waited for
        self.bank.is_answering.set()
        self.bank.is_answering = None
        await asyncio.gather(going, interrupting)

    # Operators

    async def pause(self, workflow, effect=None, going=None):
        pausing = asyncio.create_task(self._pause(workflow, effect))
        while not (await asyncio.wait([pausing], timeout=0.1))[0]:
            if going is None or going.done():  # it is waiting for the deadline of an attempt that died
                advance(self.engine, minutes=1)
        await pausing

    async def _pause(self, workflow, effect):
        await self.engine.pause(workflow, effect=effect, caller=OPERATOR)
        self.diary.add("paused", "", about=(workflow, effect))

    async def unpause(self):
        self.diary.add("unpaused", "")
        for workflow in {pause.workflow for pause in await self.engine.pauses(caller=OPERATOR)}:
            await self.engine.unpause(workflow, caller=OPERATOR)

    async def reconcile(self):
        self.bank.lookup_fault = None
        self.diary.add("reconciling", "")
        report = await self.engine.reconcile(caller=OPERATOR, per_second=1e6)
        self.counts["corrections"] += sum(each.corrected for each in report.differences)
        self.diary.add("reconciled", "", about=[each.operation for each in report.differences if not each.corrected])

    async def resolve(self, run):
        """Say what the bank's ledger shows."""
        for operation in (each for each in run.operations if each.status == "unknown"):
            entry = self.bank.find(operation.id)
            word = {"operation": operation.id, "reference": f"bank-{entry.id}" if entry and entry.was_made else None}
            await self.give(self.diary.add("resolve", run.id), self.engine.resolve, run.id, caller=OPERATOR, **word)

    # Time and crashes

    async def pass_time(self, time):
        self.diary.add("time passed", "", about=time)
        await self.engine.advance(seconds=time.total_seconds())

    async def crash_in(self, work, side, effects):
        """Die at the first call of each of these effects that the work gets to."""
        for effect in effects:
            self.engine.crash(**{side: effect})
        await work
        self.counts[f"crashes {side} a call"] += len(effects) - len(unreached := self.engine._process.crashes)
        unreached.clear()

    async def finish(self):
        """Once every fault is over, each run must reach an end when people do what it asks of them."""
        self.bank.send_faults, self.bank.lookup_fault = [], None
        self.bank.settle_pending("made")
        await self.unpause()
        for _ in range(15):
            await self.pass_time(timedelta(hours=2))
            await self.look()
            if not (unfinished := [run for run in self.runs.values() if run.status not in ENDED]):
                return
            for run in unfinished:
                if run.status == "outcome_unknown":
                    await self.resolve(run)
                elif (run.status, run.phase) == ("waiting", "again") or "has not passed" in (run.error or ""):
                    await self.cancel(run, OPERATOR)
                else:
                    await self.carry_on(run)
        require(False, f"These runs never ended: {[(run.id, run.status, run.phase) for run in unfinished]}.")

    def reached(self):
        """Count what this history got to."""
        operations = [each for run in self.runs.values() for each in run.operations]
        counts = self.counts + Counter(f"{run.workflow} {run.status}" for run in self.runs.values())
        counts.update(f"{each.phase} {each.status}" for each in operations if each.status in ("undone", "reversed"))
        counts["writes over the cap"] = sum("over the cap" in (each.reason or "") for each in operations)
        counts["resends"] = len(self.diary.of("sent again"))
        return counts
