"""Generated histories of a caterer who makes many writes, in which every promise in invariants.py must hold.

They work like the insurer's histories, one folder up. Each promise also has a history in `SHARPEST`, with a fault
that is put into the engine, to show that the promise can fail.
"""

import asyncio
import sys
from collections import Counter
from datetime import timedelta
from functools import partial, wraps

import pytest
from hypothesis import seed
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from phasegate import Status
from phasegate.checkpoints import caps, pauses
from phasegate.checkpoints.work.guards import Guards
from phasegate.checkpoints.work.operations import Operations
from phasegate.engine import admission, reconcile
from phasegate.nodes.contract import Stop
from phasegate.nodes.kinds import children
from phasegate.nodes.kinds.effect.batch import Batch
from phasegate.nodes.writes import corrections, covers, sending, undoing
from phasegate.nodes.writes.protocol import Protocol
from tests.promises.invariants import ENDED
from tests.promises.many_writes.bank import SEND_FAULTS
from tests.promises.many_writes.firm import OWNER, Firm, is_waiting_for_a_person
from tests.promises.many_writes.flows import WORKFLOW_OF
from tests.promises.many_writes.invariants import PROMISES
from tests.promises.sizes import SEED, show, sized, time_limit
from tests.promises.world import ABE, ADA, DAN, LOOKUP_FAULTS, OPERATOR

MUST_REACH = [
    *("party completed", "wages completed", "tips completed", "hall undone", "pay undone", "writes over the cap"),
    *("runs seen on hold", "corrections", "resends", "calls interrupted", "inputs refused: decide"),
]


@pytest.fixture(autouse=True)
def _no_real_waiting(monkeypatch):
    monkeypatch.setattr(sending, "RESEND_PAUSES", (0, 0))
    monkeypatch.setattr(sending, "KEY_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(corrections, "KEY_WAIT_SECONDS", 0.05)


def one_of(*values):
    return st.sampled_from(values)


def order(workflow, *payees, cents=20):
    return workflow, [{"payee": payee, "cents": cents} for payee in payees]


PARTY, WAGES, TIPS = order("party", "al", cents=60), order("wages", "al", "bo", "al", "cy"), order("tips", "al", "zed")
LARGE = order("wages", "bo", "cy", cents=80)
orders = one_of(WAGES, PARTY, order("tips", "bo", "bo"), PARTY, LARGE, TIPS)
numbers = one_of(-1, 0, -2, 1, -3, 2)
faults = st.lists(one_of(None, *SEND_FAULTS, "declined"), max_size=4)
news = one_of("fine", "dearer", "ask again", "fine", "meddle")


def step(function):
    """Run an async rule on the history's event loop, and then check every promise."""

    @wraps(function)
    def run(self, **arguments):
        self.loop.run(function(self, **arguments))
        self.loop.run(self.firm.look())

    return run


class Histories(RuleBasedStateMachine):
    def __init__(self, reached, postgres=None, promises=PROMISES):
        super().__init__()
        self.reached, self.loop, self.firm = reached, asyncio.Runner(), Firm(promises, postgres)
        self.loop.run(self.firm.engine.__aenter__())

    def teardown(self):
        try:
            if sys.exception() is None:
                self.loop.run(self.firm.finish())
                self.reached.update(self.firm.reached(), histories=1)
        finally:
            if isinstance(failure := sys.exception(), Exception):
                failure.add_note("\n".join(["The diary:", *map(str, self.firm.diary)]))
            self.loop.run(self.firm.engine.__aexit__(Exception))
            self.loop.close()

    async def run_for(self, order):
        """The oldest run of the order's workflow that is waiting for a person, or else a new one."""
        waiting = [run for run in self.firm.runs.values() if run.workflow == order[0] and is_waiting_for_a_person(run)]
        return waiting[0] if waiting else await self.firm.start(*order)

    async def walk(self, order, steps, news="fine"):
        run = await self.run_for(order)
        for _ in range(steps):
            await self.firm.carry_on(run, news)
            await self.firm.look()
            run, news = self.firm.runs[run.id], "fine" if run.status == "waiting" else news
        return run

    def pick(self, number, among):
        return [among[number % len(among)]] if among else []

    @initialize(steps=st.tuples(one_of(1, 2), one_of(1, 0), one_of(0, 1)), faults=faults)
    @step
    async def the_day_begins(self, steps, faults):
        """Hypothesis leaves many rules out of each history, so this gives the rest something to act on."""
        self.firm.bank.send_faults = [*faults]
        for each, count in zip((PARTY, WAGES, order("tips", "bo")), steps, strict=True):
            await self.walk(each, count)

    # Work, and what goes wrong in it

    @rule(order=orders, steps=one_of(3, 1, 2), news=news, faults=faults, lookups=one_of(None, None, *LOOKUP_FAULTS))
    @step
    async def a_run_goes_on(self, order, steps, news="fine", faults=(), lookups=None):
        self.firm.bank.send_faults, self.firm.bank.lookup_fault = [*faults], lookups
        await self.walk(order, steps, news)

    @rule(order=orders, side=one_of("after", "before"), news=news, faults=faults)
    @step
    async def the_process_dies_at_each_kind_of_write(self, order, side, news, faults):
        self.firm.bank.send_faults = [*faults]
        effects = [*WORKFLOW_OF, *(f"undo:{name}" for name in WORKFLOW_OF if name != "tip")]
        await self.firm.crash_in(self.walk(order, 3, news), side, effects)

    @rule(first=orders, second=orders)
    @step
    async def runs_race(self, first, second):
        for order in (first, second):
            await self.firm.start(*order)
        await asyncio.gather(*map(self.firm.carry_on, [*self.firm.runs.values()]))

    @rule(votes=st.lists(st.tuples(one_of(ADA, OWNER, ADA, ABE, DAN), one_of(True, False)), min_size=2, max_size=4))
    @step
    async def people_vote(self, votes):
        run = await self.run_for(WAGES)
        for by, approve in votes if run.approval else ():
            await self.firm.vote(run.approval, by, approve=approve)

    # Stopping it

    @rule(order=orders, by=one_of(OWNER, OPERATOR), faults=faults)
    @step
    async def someone_cancels_during_a_write(self, order, by, faults=()):
        self.firm.bank.send_faults = [*faults]
        run = await self.run_for(order)
        await self.firm.while_at_the_bank(run, lambda going: self.firm.cancel(run, by))

    @rule(order=orders, is_narrow=one_of(False, False, True), then=one_of("unpause", "nothing", "message", "cancel"))
    @step
    async def an_operator_pauses_during_a_write(self, order, is_narrow=False, then="nothing"):
        run = await self.run_for(order)
        effect = next(name for name, of in WORKFLOW_OF.items() if of == run.workflow) if is_narrow else None
        await self.firm.while_at_the_bank(run, partial(self.firm.pause, run.workflow, effect))
        await self.firm.look()
        run = await self.walk(order, 1) if run.workflow == "party" else self.firm.runs[run.id]
        if then == "message":
            await self.firm.send(run, "Wait!")
        elif then == "cancel":
            await self.firm.cancel(run, OWNER)
        if then != "nothing":
            await self.firm.unpause()
            await self.firm.pass_time(timedelta(0))

    @rule(number=numbers, by=one_of(OWNER, OPERATOR), faults=faults)
    @step
    async def someone_cancels(self, number, by, faults):
        self.firm.bank.send_faults = [*faults]
        for run in self.pick(number, [run for run in self.firm.runs.values() if run.status not in ENDED]):
            await self.firm.cancel(run, by)

    # The bank, and time

    @rule(number=numbers, reconciles=one_of(True, True, False))
    @step
    async def the_bank_changes_its_mind(self, number, reconciles=True):
        runs = self.firm.runs.values()
        done = [each for run in runs for each in run.operations if each.status == "done" and each.settled]
        ended = [run for run in runs if self.firm.runs[self.firm.family_of(run.id)].status in ENDED]
        declined = [each for run in ended for each in run.operations if each.status == "declined"]
        for entry in self.pick(number, [*filter(None, (self.firm.bank.find(each.id) for each in done + declined))]):
            entry.is_stray |= entry.status == "refused"
            entry.status = "made" if entry.status == "refused" else "bounced"
            self.firm.diary.add(f"the bank now says {entry.status}", entry.run_id, about=entry)
        if reconciles:
            await self.firm.reconcile()

    @rule(hours=one_of(0.1, 25, 0, 22), pending=one_of("made", "pending", "refused"), recovers=one_of(True, False))
    @step
    async def time_passes(self, hours, pending, recovers):
        if recovers:
            self.firm.bank.send_faults, self.firm.bank.lookup_fault = [], None
            await self.firm.unpause()
        self.firm.bank.settle_pending(pending)
        await self.firm.pass_time(timedelta(hours=hours))


def play(histories, postgres=None):
    reached = Counter()
    machine = seed(SEED + (postgres is not None))(lambda: Histories(reached, postgres))
    run_state_machine_as_test(machine, settings=sized(histories, stateful_step_count=8))
    show(f"On {'Postgres' if postgres else 'SQLite'}, the histories reached:", reached)
    return reached


@time_limit
def test_every_promise_holds_through_any_history():
    reached = play(6)
    assert [name for name in MUST_REACH if not reached[name]] == []


@time_limit
def test_every_promise_holds_through_any_history_on_postgres(postgres_url):
    assert play(2, postgres_url)["histories"] >= 2


def goes_on(order, steps=1, **arguments):
    return "a_run_goes_on", {"order": order, "steps": steps, **arguments}


def does_nothing(*_, **__):
    return None


async def allows(*_):
    return None


def any_pass(guards, *_):
    return next(iter(guards.work.snapshot.passes), None)


def every_item(batch, items):
    return [(place, *item) for place, item in enumerate(items)]


def takes_as_done(write, reason):
    write.step.operations.update(write.id, status="done")


def never_releases(db, changes, connection, apply=caps.apply):
    return apply(db, [each for each in changes if isinstance(each, caps.Demand)], connection)


BANK_CHANGES = ("the_bank_changes_its_mind", {"number": 0})
TWICE = "nothing_stands_more_often_than_it_was_asked_for"

# Each has a promise, a fault in the engine that breaks it, and the rules that bring that out.
SHARPEST = {
    "a pass fits any payload": (
        "each_covered_write_has_a_yes_of_its_own_to_that_payload",
        (Guards, "held", any_pass),
        [goes_on(PARTY, 2, news="meddle")],
    ),
    "one person votes twice": (
        "each_item_was_released_by_two_other_people",
        (admission.Decide, "_require_say", does_nothing),
        [("people_vote", {"votes": [(ADA, True)] * 2})],
    ),
    "a cover forgets a write": (
        TWICE,
        (covers, "has_written", does_nothing),
        [goes_on(PARTY, 3, news="ask again")],
    ),
    "a batch forgets its items": (TWICE, (Batch, "_unpaid", every_item), [goes_on(WAGES, 3, faults=["declined"])]),
    "a parent forgets a child": (TWICE, (children, "written_by", does_nothing), [goes_on(TIPS, 3)]),
    "undos go oldest first": (
        "only_writes_that_were_made_are_undone_and_the_newest_first",
        (undoing, "reversed", list),
        [goes_on(PARTY, 2, faults=[None, None, "declined"])],
    ),
    "a lost undo counts as made": (
        "each_operation_is_reported_as_the_bank_has_it",
        (Protocol, "_note", takes_as_done),
        [goes_on(PARTY, 2, faults=[None, None, "declined", "down"])],
    ),
    "a declined undo is overlooked": (
        "an_end_tells_the_truth_about_what_stands",
        (undoing, "hand_off", lambda *_: Stop(Status.REFUSED)),
        [goes_on(PARTY, 2, faults=[None, None, "declined", "declined"])],
    ),
    "a batch ignores a cancel": (
        "after_a_cancel_only_undos_are_sent",
        (Batch, "_is_called_off", does_nothing),
        [("someone_cancels_during_a_write", {"order": WAGES, "by": OWNER})],
    ),
    "nothing is reserved": (
        "no_window_holds_more_than_the_cap",
        (Operations, "reserve", does_nothing),
        [("runs_race", {"first": LARGE, "second": WAGES})],
    ),
    "nothing is released": (
        "a_write_that_was_refused_or_never_sent_takes_no_room_in_the_cap",
        (caps, "apply", never_releases),
        [goes_on(LARGE, faults=["declined"])],
    ),
    "a mark ignores a pause": (
        "nothing_reaches_the_bank_once_a_pause_has_returned",
        (pauses, "require_none", allows),
        [("an_operator_pauses_during_a_write", {"order": PARTY})],
    ),
    "reconciling opens an ordinary turn": (
        "reconciling_sends_nothing",
        (admission.Recheck, "sends", True),
        [goes_on(PARTY, 2, faults=[None, *["reply lost"] * 3], lookups="blind"), BANK_CHANGES],
    ),
    "reconciling sees no difference": (
        "reconciling_corrects_or_reports_every_difference",
        (reconcile, "_difference", does_nothing),
        [goes_on(PARTY), BANK_CHANGES],
    ),
}


def follow(rules, promises):
    history = Histories(Counter(), promises=promises)
    try:
        for name, arguments in rules:
            getattr(history, name)(**arguments)
    finally:
        history.teardown()


@pytest.mark.parametrize(("name", "fault", "rules"), SHARPEST.values(), ids=SHARPEST)
def test_a_promise_holds_in_its_sharpest_case_and_fails_there_if_the_engine_has_a_fault(
    monkeypatch, name, fault, rules
):
    follow(rules, PROMISES)
    monkeypatch.setattr(*fault, raising=fault[1] != "reversed")  # that one stands in for the built-in
    with pytest.raises(AssertionError) as failure:
        follow(rules, [each for each in PROMISES if each.__name__ == name])
    assert name in [entry.name for entry in failure.traceback]


def test_every_promise_has_a_sharpest_case():
    assert {name for name, _, _ in SHARPEST.values()} == {each.__name__ for each in PROMISES}
