"""One run's trouble stays its own, and a run whose state no longer fits can still be wound up."""

import asyncio
import subprocess
import sys
from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel, model_validator

from phasegate import Caller, Context, Limits, Receipt, Status, Workflow
from phasegate.errors import Conflict, Incompatible
from phasegate.testing import Harness
from phasegate.worker import Worker
from tests.support.flows import ANA, BOSS, OPS, Bank, Payout, advance
from tests.support.workers import reaches, sql

BO = Caller("bo")


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError("no words")


class Odd(BaseException):
    pass


class Plans:
    """A host's subscriptions. A plan in `retired` no longer validates, and raises the error that is given for it."""

    def __init__(self):
        self.retired, self.bank = {}, Bank()
        retired = self.retired

        class Subscription(BaseModel):
            plan: str
            payout: Payout = Payout(amount=5)

            @model_validator(mode="after")
            def is_on_sale(self):
                if self.plan in retired:
                    raise retired[self.plan]
                return self

        self.context = Context[Subscription, Bank]

    def timer(self, work=None, **options):
        flow = Workflow("renewals", self.context, **options)
        flow.wait("sleep", timeout=timedelta(hours=1), then="renew")

        @flow.code
        def renew(ctx) -> Literal["done"]:
            if work:
                work(ctx)
            return "done"

        flow.end("done", Status.COMPLETED)
        return flow

    def credits(self, effect="pay", **options):
        """approve -> pay, under the account's key. A run soon stops waiting for a key."""
        flow = Workflow("credits", self.context, limits=Limits(seconds=0.8))
        flow.approval("approve", of="payout", role="supervisor", approved=effect, rejected="done")
        options = {"key": lambda payout: payout.account, "record": book, "name": effect} | options

        @flow.effect(of="payout", guards=["approve"], then="done", declined="done", **options)
        async def pay(ctx, payout, operation_id: str) -> Receipt:
            return await ctx.deps.pay(payout, operation_id)

        flow.end("done", Status.COMPLETED)
        return flow


async def book(ctx, payout, operation):
    await ctx.deps.book(payout, operation.id)


async def book_by_plan(ctx, payout, operation):
    ctx.deps.books[ctx.state.plan] = payout.amount


async def look_up(ctx, payout, operation_id):
    return await ctx.deps.find(operation_id)


@pytest.fixture
def plans():
    return Plans()


async def old_and_new(engine):
    return [await engine.start("renewals", caller=ANA, state={"plan": plan}, id=plan) for plan in ("old", "new")]


async def credit(engine, plan, caller=ANA):
    asked = await engine.start("credits", caller=caller, state={"plan": plan})
    return await engine.decide(asked.approval.id, approve=True, caller=BOSS)


TROUBLES = [KeyError("old"), Unprintable(), SystemExit(1), Odd(), asyncio.CancelledError()]
each_trouble = pytest.mark.parametrize("trouble", TROUBLES, ids=lambda trouble: type(trouble).__name__)


@each_trouble
async def test_a_validator_that_raises_stops_neither_tick_nor_stranded_nor_list(plans, trouble):
    async with Harness(plans.timer()) as engine:
        await old_and_new(engine)
        plans.retired["old"] = trouble
        try:
            moved = await engine.advance(hours=2)
        except (Odd, asyncio.CancelledError) as escaped:
            pytest.fail(f"`tick` raised {escaped!r}.")
        assert [(run.id, run.status) for run in moved] == [("new", "completed")]
        assert [run.id for run in await engine.stranded(caller=OPS)] == ["old"]
        assert len(await engine.list(caller=OPS)) == 2


@pytest.mark.parametrize("trouble", [*TROUBLES, StopIteration()], ids=lambda each: type(each).__name__)
async def test_whatever_a_phase_raises_is_an_error_of_its_own_run(plans, trouble):
    def work(ctx):
        if ctx.state.plan == "old":
            raise trouble

    async with Harness(plans.timer(work)) as engine:
        await old_and_new(engine)
        moved = await engine.advance(hours=2)
    assert {run.id: run.status for run in moved} == {"old": "error", "new": "completed"}


@pytest.mark.parametrize("trouble", [KeyError("old"), Odd()], ids=["KeyError", "Odd"])
async def test_an_upgrade_that_raises_strands_only_its_own_run(quick_engine, plans, trouble):
    await old_and_new(await quick_engine(plans.timer()))
    flow = plans.timer(version=2)

    @flow.upgrade(from_version=1)
    def upgrade(phase, state):
        if state["plan"] == "old":
            raise trouble
        return phase, state

    engine = await quick_engine(flow)
    advance(engine, hours=2)
    assert [run.id for run in await engine.tick()] == ["new"]
    assert [run.id for run in await engine.stranded(caller=OPS)] == ["old"]
    assert (await engine.cancel("old", caller=ANA)).status == "cancelled"


@pytest.mark.parametrize("damage", ["not JSON", "{}", "[" * 5_000], ids=["text", "empty", "deep"])
async def test_a_damaged_row_stops_neither_tick_nor_stranded_nor_list(quick_engine, sqlite_url, plans, damage):
    engine = await quick_engine(plans.timer())
    await old_and_new(engine)
    sql(sqlite_url, f"UPDATE phasegate_runs SET snapshot = '{damage}' WHERE id = 'old'")
    advance(engine, hours=2)
    assert [run.id for run in await engine.tick()] == ["new"]
    assert [run.id for run in await engine.stranded(caller=OPS)] == ["old"]
    assert {run.id: run.error is None for run in await engine.list(caller=OPS)} == {"old": False, "new": True}


async def test_a_worker_goes_on_past_a_run_whose_state_no_longer_validates(open_engine, plans):
    engine = await open_engine(plans.timer())
    await old_and_new(engine)
    plans.retired["old"] = KeyError("old")
    advance(engine, hours=2)
    async with Worker(engine):
        await reaches(engine, Status.COMPLETED, "new")
    assert (await engine.get("old", caller=ANA)).status == "waiting"


@pytest.mark.parametrize("background", [False, True], ids=["at once", "by tick"])
async def test_a_run_that_no_longer_validates_can_be_shown_cancelled_and_erased(plans, background):
    async with Harness(plans.credits(), deps=plans.bank) as engine:
        asked = await engine.start("credits", caller=ANA, state={"plan": "old"})
        plans.retired["old"] = KeyError("old")
        assert await engine.get(asked.id, caller=ANA) == asked
        with pytest.raises(Incompatible):
            await engine.decide(asked.approval.id, approve=True, caller=BOSS)
        await engine.cancel(asked.id, caller=ANA, background=background)
        await engine.tick()
        assert (await engine.get(asked.id, caller=ANA)).status == "cancelled"
        assert (await engine.approvals(caller=BOSS), await engine.stranded(caller=OPS)) == ([], [])
        assert (await engine.erase("ana", caller=OPS)).runs == [asked.id]


async def test_a_run_that_no_longer_validates_can_be_erased_without_being_cancelled(plans):
    async with Harness(plans.timer()) as engine:
        await old_and_new(engine)
        plans.retired["old"] = KeyError("old")
        assert (await engine.erase("ana", caller=OPS)).runs == ["old", "new"]
        assert (await engine.get("old", caller=ANA)).state == {}


@pytest.mark.parametrize(("fault", "reference", "books"), [("lost", "ref-1", [5, 5]), ("down", None, [5])])
async def test_resolving_a_run_that_no_longer_validates_frees_its_key(open_engine, plans, fault, reference, books):
    engine, plans.bank.faults = await open_engine(plans.credits(), deps=plans.bank), [fault]
    stuck = await credit(engine, "old")
    plans.retired["old"] = KeyError("old")
    behind = await credit(engine, "new", BO)
    assert (stuck.status, behind.status) == ("outcome_unknown", "waiting")
    advance(engine, minutes=1)
    assert (await engine.resolve(stuck.id, reference=reference, caller=OPS)).operations[0].settled
    assert [(run.id, run.status) for run in await engine.tick()] == [(behind.id, "completed")]
    assert (plans.bank.amounts, [*plans.bank.books.values()]) == (books, books)


async def test_a_resolved_run_goes_on_by_itself_once_its_state_validates_again(plans):
    plans.bank.faults = ["lost"]
    async with Harness(plans.credits(), deps=plans.bank) as engine:
        stuck = await credit(engine, "old")
        plans.retired["old"] = KeyError("old")
        await engine.resolve(stuck.id, reference="ref-1", caller=OPS)
        plans.retired.clear()
        assert [run.status for run in await engine.advance(minutes=2)] == ["completed"]
    assert (plans.bank.calls, plans.bank.booked) == (1, 5)


async def test_a_cancel_neither_frees_the_key_of_an_unknown_write_nor_sends_it_again(plans):
    plans.bank.faults = ["lost"]
    flow = plans.credits(idempotent_for=lambda ctx: timedelta(days=1) if plans.retired else None)
    async with Harness(flow, deps=plans.bank) as engine:
        stuck = await credit(engine, "old")
        plans.retired["old"] = KeyError("old")
        assert (await engine.cancel(stuck.id, caller=OPS)).status == "outcome_unknown"
        assert ((await credit(engine, "new", BO)).status, plans.bank.calls) == ("waiting", 1)
        assert (await engine.resolve(stuck.id, reference="ref-1", caller=OPS)).status == "cancelled"


async def test_the_providers_word_outranks_the_operators_in_a_run_that_no_longer_validates(plans):
    plans.bank.faults, plans.bank.visible = ["lost"], False
    async with Harness(plans.credits(lookup=look_up), deps=plans.bank) as engine:
        stuck = await credit(engine, "old")
        plans.retired["old"], plans.bank.visible = KeyError("old"), True
        await engine.advance(minutes=1)
        run = await engine.resolve(stuck.id, reference=None, caller=OPS)
    assert (run.operations[0].status, plans.bank.booked) == ("done", 5)


async def test_only_an_operator_can_free_the_key_of_a_write_that_cannot_be_recorded(plans, caplog):
    plans.bank.faults, plans.bank.visible = ["lost"], False
    async with Harness(plans.credits(lookup=look_up, record=book_by_plan), deps=plans.bank) as engine:
        stuck = await credit(engine, "old")
        plans.retired["old"], plans.bank.visible = KeyError("old"), True
        (held,) = (await engine.cancel(stuck.id, caller=ANA)).operations
        run = await engine.cancel(stuck.id, caller=OPS)
    assert (held.status, held.settled) == ("done", False)
    assert (run.status, run.operations[0].settled, plans.bank.books) == ("cancelled", True, {})
    assert ("by hand" in run.operations[0].reason, "by hand" in caplog.text) == (True, True)


async def test_a_blip_in_the_books_during_a_resolution_does_not_let_an_account_be_credited_twice(plans):
    blips = [ConnectionError("The books are restarting.")]

    async def record(ctx, payout, operation):
        if blips:
            raise blips.pop()
        await book(ctx, payout, operation)

    plans.bank.faults = ["lost"]
    flow = plans.credits(record=record, check=lambda ctx, payout: "Credited already." if ctx.deps.booked else None)
    async with Harness(flow, deps=plans.bank) as engine:
        stuck = await credit(engine, "old")
        plans.retired["old"] = KeyError("old")
        await engine.resolve(stuck.id, reference="ref-1", caller=OPS)
        await credit(engine, "new", BO)
    assert plans.bank.amounts == [5]


async def test_a_run_whose_effect_is_gone_can_be_resolved_and_its_key_freed(quick_engine, plans):
    plans.bank.faults = ["lost"]
    stuck = await credit(await quick_engine(plans.credits(), deps=plans.bank), "old")
    engine = await quick_engine(plans.credits(effect="send"), deps=plans.bank)
    with pytest.raises(Conflict, match="could still land"):
        await engine.resolve(stuck.id, reference=None, caller=OPS)
    run = await engine.resolve(stuck.id, reference="ref-1", caller=OPS)
    assert (run.status, run.operations[0].status) == ("cancelled", "done")
    assert (await credit(engine, "new", BO)).status == "completed"


HANGING = '''
import asyncio, threading
from typing import Literal
from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel
from phasegate import Call, Caller, Context, Limits, Results, Status, Workflow, tool
from phasegate.testing import Harness

class State(BaseModel): ...
entered = []

def hang() -> str:
    """Never answer."""
    entered.append(1)
    threading.Event().wait()

flow = Workflow("hanging", Context[State, None], limits=Limits(seconds=1))
tools = [tool(name="own", timeout=0.1)(hang), langchain_tool(hang)]

@flow.model(prompt="Hang.", tools=tools, fallback=lambda ctx: [Call("own"), Call("hang")])
def talk(ctx, results: Results) -> Literal["done"] | None:
    return "done"

flow.end("done", Status.COMPLETED)

async def main():
    async with Harness(flow) as engine:
        await engine.start(flow, "hello", caller=Caller("ana"))

asyncio.run(main())
print(len(entered), "hung")
'''


def test_sync_tools_that_hung_do_not_keep_the_process_from_exiting():
    child = subprocess.run([sys.executable, "-c", HANGING], capture_output=True, text=True, timeout=60, check=False)
    assert (child.returncode, child.stdout) == (0, "2 hung\n"), child.stderr
