"""Generated histories of an insurer's office, in which every promise in invariants.py must hold after every rule.

To cover a new feature, add its phases to payouts.py, a method that uses it to office.py, a rule here, and its promise
to invariants.py. Add what it must reach to `MUST_REACH`, so that the rule cannot quietly stop getting there.
A new rule changes what a seed draws, so the cases that must never be left to chance are listed in `SHARPEST`.

A rule's arguments never depend on the engine's state, because the engine's timing varies and Hypothesis must be able
to draw the same history again. A rule draws a number, and `pick` turns that into a run for which the rule makes sense.
"""

import asyncio
import sys
from collections import Counter
from datetime import timedelta
from functools import wraps

import pytest
from hypothesis import seed
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.promises.invariants import ENDED
from tests.promises.office import Office
from tests.promises.payouts import CLOSED_ENDS, in_words
from tests.promises.sizes import SEED, show, sized, time_limit
from tests.promises.world import ABE, ADA, ANA, BEN, DAN, LOOKUP_FAULTS, OPERATOR, SEND_FAULTS, STRANGERS

MOST_RUNS = 6
MUST_REACH = [
    "payments paid",
    "payments with two approvals",
    "crashes before the bank's call",
    "crashes after the bank's call",
    "resends",
    "runs seen as outcome_unknown",
    "runs seen waiting for a key",
    "writes stopped by the key's check",
    "changed payouts stopped at the write",
    "decisions approved",
    "decisions amended",
    "inputs refused: decide",
    "inputs accepted: back",
    "inputs accepted: cancel",
]


def one_of(*values):
    return st.sampled_from(values)


numbers = one_of(*range(12))
sometimes = one_of(False, False, True)
payouts = st.fixed_dictionaries(
    {
        "kind": one_of("transfer", "voucher"),
        "policy": one_of("house", "house", "car"),
        "amount": one_of(300, 80, 600, 101, 100, 450, 501, 2_000),
    }
)
claims = st.tuples(one_of(BEN, ANA), payouts)
texts = one_of("swap", "yes", "no", "any news?", "check again", "yes, but only half") | payouts.map(
    lambda payout: f"claim {in_words(payout)}"
)
movers = one_of(*["owner"] * 6, OPERATOR, OPERATOR, ADA, *STRANGERS)
times = one_of(*(timedelta(minutes=minutes) for minutes in (20, 0, 1, 22 * 60, 25 * 60, 25 * 60, 8 * 24 * 60)))


def step(function):
    """Run an async rule on the history's event loop, and then check every promise."""

    @wraps(function)
    def run(self, **arguments):
        self.office.counts["rules"] += 1
        self.loop.run(function(self, **arguments))
        self.loop.run(self.office.look())

    return run


class Histories(RuleBasedStateMachine):
    def __init__(self, reached, postgres=None):
        super().__init__()
        self.reached, self.loop, self.office = reached, asyncio.Runner(), Office(postgres)
        self.loop.run(self.office.engine.__aenter__())

    def teardown(self):
        try:
            if sys.exception() is None:
                self.loop.run(self.office.finish())
                self.reached.update(self.office.reached(), histories=1)
        finally:
            if isinstance(failure := sys.exception(), Exception):
                failure.add_note("\n".join(["The diary:", *map(str, self.office.diary)]))
            # Closing on an exception keeps the Harness from objecting to a crash that no run got to.
            self.loop.run(self.office.engine.__aexit__(Exception))
            self.loop.close()

    def pick(self, number, fits=lambda run: run.status not in ENDED):
        """A run that fits, if there is one. Now and then it is any run, so that inputs also come at the wrong time."""
        runs = [*self.office.runs.values()]
        runs = (number < 10 and [*filter(fits, runs)]) or runs
        return runs[number % len(runs)]

    def person(self, who, run_id):
        return self.office.owners[run_id] if who == "owner" else who

    async def walk(self, run_id, until):
        """Take a run along the ordinary way, until it is where the rule needs it or can go no further by itself."""
        for _ in range(6):
            await self.office.look()
            run = self.office.runs[run_id]
            if until(run) or not is_waiting_for_a_person(run):
                break
            await self.office.carry_on(run)
        return self.office.runs[run_id]

    async def run_at(self, number, claim, until):
        """A run for which `until` holds. One is taken there, or started, if none is there yet."""
        if any(map(until, self.office.runs.values())):
            return self.pick(number, until)
        run = self.pick(number, is_waiting_for_a_person)
        if not is_waiting_for_a_person(run) and len(self.office.runs) < MOST_RUNS:
            return await self.walk(await self.office.start(*claim), until)
        return await self.walk(run.id, until)

    # Customers

    @initialize(first=claims, second=claims)
    @step
    async def two_claims_arrive(self, first, second):
        await self.office.start(*first)
        await self.office.start(*second)

    @rule(number=numbers, text=texts, who=movers, background=sometimes)
    @step
    async def someone_writes(self, number, text, who, background):
        run = self.pick(number, lambda run: run.status != "cancelled")
        await self.office.send(run, text, self.person(who, run.id), background=background)

    @rule(number=numbers, claim=claims, text=texts, decided=one_of("later", "before", "after"), approve=st.booleans())
    @step
    async def a_message_crosses_an_approval(self, number, claim, text, decided, approve):
        run = await self.run_at(number, claim, needs_approval)
        approval = run.approval and self.office.approvals[run.approval.id]
        if approval and decided == "before":
            await self.office.decide(approval, entitled(approval), approve=approve, background=True)
        await self.office.send(run, text, self.office.owners[run.id], background=decided == "after")
        if approval and decided == "after":
            await self.office.decide(approval, entitled(approval), approve=approve)

    @rule(number=numbers, who=movers, background=sometimes)
    @step
    async def a_report_arrives(self, number, who, background):
        run = self.pick(number, lambda run: run.state["report"] is None)
        await self.office.signal(run, self.person(who, run.id), background=background)

    @rule(
        number=numbers,
        phase=one_of("check", "intake", "check", "intake", "confirm", "pay"),
        who=movers,
        background=st.booleans(),
        is_closed=sometimes,
    )
    @step
    async def someone_goes_back(self, number, phase, who, background, is_closed):
        run = self.pick(number, lambda run: phase in run.visited and (run.phase in CLOSED_ENDS) == is_closed)
        await self.office.back(run, phase, self.person(who, run.id), background=background)
        await self.decide_from_an_old_screen(run)

    @rule(number=numbers, who=movers, background=st.booleans())
    @step
    async def someone_cancels(self, number, who, background):
        run = self.pick(number)
        await self.office.cancel(run, self.person(who, run.id), background=background)
        await self.decide_from_an_old_screen(run)

    async def decide_from_an_old_screen(self, run):
        if run.approval is not None:
            await self.office.decide(self.office.approvals[run.approval.id], entitled(run.approval))

    # Approvers

    @rule(
        number=numbers,
        claim=claims,
        people=st.lists(
            one_of("owner", ADA, "owner", ADA, BEN, ABE, DAN, OPERATOR, *STRANGERS), min_size=1, max_size=3
        ),
        approve=one_of(True, True, True, False),
        background=sometimes,
    )
    @step
    async def people_try_to_decide(self, number, claim, people, approve, background):
        run = await self.run_at(number, claim, needs_approval)
        for who in [*people, *people]:  # the second round meets the next approval, or one already decided
            if asked := [each for each in self.office.approvals.values() if each.run_id == run.id]:
                await self.office.decide(asked[-1], self.person(who, run.id), approve=approve, background=background)
                await self.office.look()

    @rule(number=numbers, claim=claims, amendment=st.none() | payouts, asks_again=st.booleans())
    @step
    async def an_approver_amends_or_rejects(self, number, claim, amendment, asks_again):
        run = await self.run_at(number, claim, needs_approval)
        if run.approval is not None:
            approval = self.office.approvals[run.approval.id]
            await self.office.decide(approval, entitled(approval), approve=amendment is not None, amend=amendment)
            await self.office.look()
            if asks_again:
                text = f"claim {in_words(approval.payload)}"
                await self.office.send(self.office.runs[run.id], text, self.office.owners[run.id])

    @rule(number=numbers, stranger=one_of(*STRANGERS))
    @step
    async def a_stranger_looks(self, number, stranger):
        await self.office.snoop(self.pick(number).id, stranger)

    # Payments

    @rule(number=numbers, claim=claims, side=one_of("after", "before"), lookups=one_of(None, None, "blind"))
    @step
    async def the_process_dies_in_a_payment(self, number, claim, side, lookups):
        self.office.crash(side)
        self.office.bank.lookup_fault = lookups
        await self.run_at(number, claim, never)

    @rule(
        number=numbers,
        claim=claims,
        faults=st.lists(one_of(*SEND_FAULTS), min_size=1, max_size=3),
        lookups=one_of("blind", None, *LOOKUP_FAULTS),
        then=one_of("nothing", "a day passes", "an operator resolves", "an operator resolves later", "another claim"),
    )
    @step
    async def the_bank_fails_in_a_payment(self, number, claim, faults, lookups, then):
        self.office.bank.send_faults, self.office.bank.lookup_fault = faults * 2, lookups
        run = await self.run_at(number, claim, never)
        if then == "a day passes":
            await self.office.pass_time(timedelta(hours=25))
        elif then == "an operator resolves":
            await self.office.resolve(run, OPERATOR)
        elif then == "an operator resolves later":
            await self.office.pass_time(timedelta(hours=25))
            await self.office.look()
            await self.office.resolve(self.office.runs[run.id], OPERATOR)
        elif then == "another claim":
            await self.run_at(number, claim, never)

    @rule(number=numbers, claim=claims, trouble=one_of("has_bug", "books_are_down"))
    @step
    async def the_insurers_own_code_fails_in_a_payment(self, number, claim, trouble):
        setattr(self.office.world, trouble, True)
        await self.run_at(number, claim, never)
        setattr(self.office.world, trouble, False)

    @rule(claim=claims)
    @step
    async def every_run_goes_on_at_once(self, claim):
        for _ in range(2):
            if len(self.office.owners) < MOST_RUNS:
                await self.office.start(*claim)
        for _ in range(3):
            await self.office.look()
            await asyncio.gather(*map(self.office.carry_on, filter(is_waiting_for_a_person, self.office.runs.values())))

    @rule(number=numbers, who=one_of(OPERATOR, OPERATOR, OPERATOR, "owner", STRANGERS[-1]), is_careless=st.booleans())
    @step
    async def someone_resolves(self, number, who, is_careless):
        run = self.pick(number, lambda run: any(not each.settled for each in run.operations))
        await self.office.resolve(run, self.person(who, run.id), is_careless=is_careless)

    @rule(time=times, bank_recovers=st.booleans(), pending=one_of("pending", "paid", "declined"))
    @step
    async def time_passes(self, time, bank_recovers, pending):
        if bank_recovers:
            self.office.bank.send_faults, self.office.bank.lookup_fault = [], None
        self.office.bank.move("pending", to=pending)
        await self.office.pass_time(time)


def needs_approval(run):
    return run.status == "needs_approval"


def never(run):
    return False


def is_waiting_for_a_person(run):
    return run.status in ("needs_input", "needs_approval") or (run.status, run.phase) == ("waiting", "assessment")


def entitled(approval):
    return ABE if approval.phase == "approve" else DAN


def play(histories, postgres=None):
    reached = Counter()
    machine = seed(SEED + (postgres is not None))(lambda: Histories(reached, postgres))
    run_state_machine_as_test(machine, settings=sized(histories, stateful_step_count=14))
    show(f"On {'Postgres' if postgres else 'SQLite'}, the histories reached:", reached)
    return reached


@time_limit
def test_every_promise_holds_through_any_history():
    reached = play(10)
    assert [name for name in MUST_REACH if not reached[name]] == []


@time_limit
def test_every_promise_holds_through_any_history_on_postgres(postgres_url):
    assert play(2, postgres_url)["payments paid"]


LARGE = (BEN, {"kind": "transfer", "policy": "house", "amount": 600})
SMALL = (BEN, {"kind": "voucher", "policy": "house", "amount": 300})
TOO_LARGE = (ANA, {"kind": "transfer", "policy": "car", "amount": 2_000})


def bank_fails(*faults, then):
    arguments = {"claim": LARGE, "faults": [*faults], "lookups": "blind", "then": then}
    return ("the_bank_fails_in_a_payment", arguments)


def goes_back(who, *, is_closed):
    return ("someone_goes_back", {"phase": "check", "who": who, "background": not is_closed, "is_closed": is_closed})


def tries_to_decide(*people, claim=LARGE):
    return ("people_try_to_decide", {"claim": claim, "people": people, "approve": True, "background": False})


def dies(side):
    return ("the_process_dies_in_a_payment", {"claim": SMALL, "side": side, "lookups": "blind"})


# Each has the first claim, the rules that follow, and something that they must reach.
SHARPEST = {
    "the wrong people decide": (LARGE, [tries_to_decide("owner", OPERATOR, *STRANGERS, ADA)], "inputs refused: decide"),
    "a decision follows back": (
        SMALL,
        [tries_to_decide("owner"), goes_back("owner", is_closed=False)],
        "inputs accepted: back",
    ),
    "a closed end is left": (
        TOO_LARGE,
        [goes_back("owner", is_closed=True), goes_back(OPERATOR, is_closed=True)],
        "inputs refused: back",
    ),
    "a rejected payout is claimed again": (
        SMALL,
        [("an_approver_amends_or_rejects", {"claim": SMALL, "amendment": None, "asks_again": True})],
        "decisions rejected",
    ),
    "code changes an approved payout": (
        SMALL,
        [("the_insurers_own_code_fails_in_a_payment", {"claim": SMALL, "trouble": "has_bug"})],
        "changed payouts stopped at the write",
    ),
    "the process dies twice": (SMALL, [dies("before"), dies("after")], "crashes after the bank's call"),
    "the bank forgets an id": (
        SMALL,
        [bank_fails("reply lost", "declined", then="a day passes")],
        "runs seen as outcome_unknown",
    ),
    "an operator is too quick": (
        SMALL,
        [bank_fails("lands late", then="an operator resolves")],
        "inputs refused: resolve",
    ),
    "two claims share a key": (LARGE, [bank_fails("pending", then="another claim")], "runs seen waiting for a key"),
}


@pytest.mark.parametrize(("claim", "rules", "goal"), SHARPEST.values(), ids=SHARPEST)
def test_every_promise_holds_in_its_sharpest_case(postgres_url, claim, rules, goal):
    history = Histories(reached := Counter(), postgres_url)
    try:
        history.two_claims_arrive(first=claim, second=TOO_LARGE)
        for name, arguments in rules:
            getattr(history, name)(number=0, **arguments)
    finally:
        history.teardown()
    assert reached[goal]
