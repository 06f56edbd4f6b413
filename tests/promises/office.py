"""One history's engine and world, with each thing that a person can do. Whatever is accepted goes in the diary."""

from collections import Counter
from contextlib import asynccontextmanager
from datetime import timedelta

from phasegate.errors import NotFound, Refused
from phasegate.testing import Harness
from tests.promises.invariants import ENDED, PROMISES, require
from tests.promises.payouts import EXPIRES, flow, from_words, in_words, nosy_model
from tests.promises.world import ABE, DAN, OPERATOR, STRANGERS, World


class Office:
    def __init__(self, postgres=None):
        self.world = World()
        self.diary, self.bank = self.world.diary, self.world.bank
        self.engine = Harness(flow, postgres=postgres, model=nosy_model(self.world), deps=self._open_deps)
        self.owners = {}  # the caller of each run
        self.runs, self.journals = {}, {}  # as they were at the latest look
        self.earlier_runs, self.earlier_journals = {}, {}  # as they were at the look before that
        self.approvals = {}  # every approval that has been seen, by id
        self.queued = set()  # the runs that were given a background input since the last tick
        self.elapsed = timedelta(0)
        self.crash_ahead = None
        self.counts = Counter()
        self._asked_at = {}

    @asynccontextmanager
    async def _open_deps(self, caller):
        """A kill passes through here as an exception that is no `Exception`, which is how crashes are counted."""
        try:
            yield self.world
        except BaseException as error:
            if self.crash_ahead and not isinstance(error, Exception) and type(error).__module__.startswith("phasegate"):
                self.diary.add("crash", "", about=self.crash_ahead)
                self.crash_ahead = None
            raise

    @property
    def decisions(self):
        return self.diary.of("approved", "rejected", "amended")

    def was_slow(self, run):
        """Whether the run stopped because a busy machine used up the turn's time."""
        return run.limit == "seconds" or (run.status == "error" and "in time" in run.error)

    # Looking

    async def look(self):
        """Read every run, and check every promise."""
        self.earlier_runs, self.earlier_journals = self.runs, dict(self.journals)
        self.runs = {run.id: run for run in reversed(await self.engine.list(caller=OPERATOR))}
        require(self.runs.keys() == self.owners.keys(), f"The runs are {[*self.runs]}, not {[*self.owners]}.")
        for run in self.runs.values():
            if run != self.earlier_runs.get(run.id):
                await self._read(run)
        for holds in PROMISES:
            holds(self)

    async def _read(self, run):
        self.journals[run.id] = await self.engine.journal(run)
        self.counts[f"runs seen as {run.status}"] += 1
        self.counts["runs seen waiting for a key"] += (run.status, run.phase) == ("waiting", "pay") and all(
            each.settled for each in run.operations
        )
        self.counts["changed payouts stopped at the write"] += "has not passed" in (run.error or "")
        if run.approval is not None and run.approval.id not in self.approvals:
            self.approvals[run.approval.id], self._asked_at[run.approval.id] = run.approval, self.elapsed
            self.diary.add("asked", run.id, run.approval.payload, about=run.approval)
        for event in self.journals[run.id][len(self.earlier_journals.get(run.id, [])) :]:
            if event.kind == "note" and "cancel" in event.data["text"]:
                self.diary.add("told that a cancel came too late", run.id)

    async def snoop(self, run_id, stranger):
        async def read_events():
            return [event async for event in self.engine.events(run_id, caller=stranger)]

        found = [*await self.engine.list(caller=stranger), *await self.engine.approvals(caller=stranger)]
        for read in (lambda: self.engine.get(run_id, caller=stranger), read_events):
            try:
                found.append(await read())
            except NotFound:
                self.counts["reads refused"] += 1
        if found:
            self.diary.add("seen by a stranger", run_id, by=stranger)

    # Inputs

    async def give(self, facts, method, *arguments, caller, background=False, **options):
        """Make one call. Its facts are entered first, because it may pay, and are taken out again if it is refused."""
        run_id = facts[0].run_id
        try:
            run = await method(*arguments, caller=caller, background=background, **options)
        except Refused as refusal:
            self.diary[:] = [fact for fact in self.diary if fact not in facts]
            self.counts[f"inputs refused: {method.__name__}"] += 1
            if caller in STRANGERS and not isinstance(refusal, NotFound):
                self.diary.add("seen by a stranger", run_id, by=caller, about=refusal)
            return None
        self.counts[f"inputs accepted: {method.__name__}"] += 1
        if background:
            self.queued.add(run_id)
        elif self.was_slow(run):
            await self.engine.resume(run_id, caller=OPERATOR)
        return run

    async def start(self, owner, payout):
        run_id = f"run-{len(self.owners) + 1}"
        self.owners[run_id] = owner
        facts = [self.diary.add("start", run_id, payout, owner)]
        await self.give(facts, self.engine.start, flow, f"claim {in_words(payout)}", caller=owner, id=run_id)
        return run_id

    async def send(self, run, text, by, **how):
        facts = [self.diary.add("message", run.id, by=by, about=text)]
        if text == "yes" and run.phase == "confirm":
            replies = [event.data["text"] for event in self.journals[run.id] if event.kind == "reply"]
            if replies and replies[-1].startswith("Please confirm"):
                facts.append(self.diary.add("confirmed", run.id, from_words(replies[-1]), by))
        await self.give(facts, self.engine.send, run.id, text, caller=by, **how)

    async def decide(self, approval, by, *, approve=True, amend=None, **how):
        kind = "rejected" if not approve else "approved" if amend in (None, approval.payload) else "amended"
        facts = [self.diary.add(kind, approval.run_id, approval.payload, by, approval)]
        return await self.give(facts, self.engine.decide, approval.id, approve=approve, amend=amend, caller=by, **how)

    async def signal(self, run, by, **how):
        facts = [self.diary.add("signal", run.id, by=by)]
        await self.give(facts, self.engine.signal, run.id, "assessment", "The roof is gone.", caller=by, **how)

    async def back(self, run, phase, by, **how):
        facts = [self.diary.add("back", run.id, by=by, about=phase), *self._void(run)]
        await self.give(facts, self.engine.back, run.id, phase, caller=by, **how)

    async def cancel(self, run, by, **how):
        facts = [self.diary.add("cancel", run.id, by=by), *self._void(run)]
        await self.give(facts, self.engine.cancel, run.id, caller=by, **how)

    async def resume(self, run, by):
        await self.give([self.diary.add("resume", run.id, by=by)], self.engine.resume, run.id, caller=by)

    async def resolve(self, run, by, *, is_careless=False):
        """Say what the bank's ledger shows. A careless operator says "not done", where a lookup can correct it."""
        payment = self.bank.find(run.operations[-1].id) if run.operations else None
        status = payment and payment.status
        if status == "pending" and self.bank.lookup_fault:
            return
        is_done = status == "paid" and not (is_careless and self.bank.lookup_fault is None)
        reference = f"bank-{payment.operation_id}" if is_done else None
        facts = [self.diary.add("resolve", run.id, by=by, about=reference or "not done")]
        await self.give(facts, self.engine.resolve, run.id, reference=reference, caller=by)

    def _void(self, run):
        return [self.diary.add("void", run.id, about=each) for each in self.approvals.values() if each.run_id == run.id]

    # Time and crashes

    async def pass_time(self, time):
        self.elapsed += time
        self.diary.add("time passed", "", about=time)
        if time:
            self.bank.move("held", to="paid")
        for approval in self.approvals.values():
            if self.elapsed - time <= self._asked_at[approval.id] + EXPIRES < self.elapsed:
                self.diary.add("expired", approval.run_id, about=approval)
        await self.engine.advance(seconds=time.total_seconds())
        self.queued.clear()

    def crash(self, side):
        if self.crash_ahead is None:
            self.crash_ahead = side
            self.engine.crash(**{side: "pay"})

    # The ordinary way through

    async def carry_on(self, run):
        """Do what the run is waiting for, as the right person."""
        owner = self.owners[run.id]
        if run.status == "needs_approval":
            await self.decide(self.approvals[run.approval.id], ABE if run.phase == "approve" else DAN)
        elif run.status == "needs_input" and run.phase == "confirm":
            await self.send(run, "yes", owner)
        elif run.status == "needs_input":
            await self.send(run, "claim voucher boat 60", owner)
        elif (run.status, run.phase) == ("waiting", "assessment"):
            await self.signal(run, OPERATOR)
        elif "has not passed" in (run.error or ""):
            await self.cancel(run, OPERATOR)
        elif run.status not in ENDED:
            await self.resume(run, OPERATOR)

    async def finish(self):
        """Once every fault is over, each run must reach an end when people do what it asks of them."""
        self.bank.send_faults, self.bank.lookup_fault, self.world.books_are_down = [], None, False
        self.bank.move("pending", to="paid")
        await self.pass_time(timedelta(hours=2))
        await self.look()
        for _ in range(30):
            if not (unfinished := [run for run in self.runs.values() if run.status not in ENDED]):
                return
            for run in unfinished:
                if run.status == "outcome_unknown":
                    await self.pass_time(timedelta(minutes=20))
                    await self.resolve(run, OPERATOR)
                else:
                    await self.carry_on(run)
                await self.look()
        require(False, f"These runs never ended: {[(run.id, run.status, run.phase) for run in unfinished]}.")

    def reached(self):
        """Count what this history got to."""
        counts = self.counts + Counter(f"payments {each.status}" for each in self.bank.ledger)
        counts.update(f"crashes {fact.about} the bank's call" for fact in self.diary.of("crash"))
        counts.update(f"bank faults: {fact.about}" for fact in self.diary.of("fault"))
        counts.update(f"decisions {fact.kind}" for fact in self.decisions)
        counts["resends"] = len(self.diary.of("sent again"))
        operations = [each for run in self.runs.values() for each in run.operations]
        counts["writes stopped by the key's check"] = sum(each.reason == "The cover is used up." for each in operations)
        counts["payments with two approvals"] = sum(
            each.status == "paid" and each.payout["amount"] > 500 for each in self.bank.ledger
        )
        return counts
