"""Many writes across a deploy, beside a process of the first release, and after a restore from backup."""

import json
import sqlite3
from contextlib import closing

import pytest

from phasegate import Cap, Context, Schedule, Status, Workflow
from phasegate.errors import Incompatible
from tests.nodes.writes.test_children import claims
from tests.support.flows import advance
from tests.support.travel import Desk, Invoices, Line, ana, lines, ops, payables, payouts, travel


@pytest.fixture
def stored_format(sqlite_url):
    """The format of the only run. The first release refuses any but 1, and drops the fields that it does not know."""

    def read():
        with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"))) as connection:
            [(text,)] = connection.execute("SELECT snapshot FROM phasegate_runs")
        return json.loads(text)["format"]

    return read


async def test_a_run_stays_in_the_first_format_until_its_workflow_gains_a_cap(quick_engine, desk, stored_format):
    desk.pends = {"ana"}
    before = await (await quick_engine(payouts(), deps=desk)).start("payouts", caller=ana)
    assert stored_format() == 1
    deployed = await quick_engine(payouts(caps=[Cap("daily", 1)], capped="capped"), deps=desk)
    await deployed.resume(before.id, caller=ops)
    assert (stored_format(), (await deployed.get(before.id, caller=ana)).operations) == (2, before.operations)


async def test_the_first_release_cannot_reopen_a_run_that_was_handed_off_at_its_write(
    quick_engine, desk, stored_format
):
    engine = await quick_engine(payouts(), deps=desk)
    await engine.pause("payouts", caller=ops)
    run = await engine.send((await engine.start("payouts", caller=ana)).id, "Don't!", caller=ana)
    assert (run.status, stored_format()) == ("handed_off", 2)


async def test_the_first_release_cannot_take_over_a_correction_that_holds_a_key(quick_engine, desk, stored_format):
    seen = []
    engine = await quick_engine(payouts(reverse=lambda *_: seen.append(stored_format())), deps=desk)
    await engine.start("payouts", caller=ana)
    desk.failed = {"ana"}
    await engine.reconcile(caller=ops)
    assert seen == [2]


async def test_a_partly_paid_batch_does_not_fit_code_that_would_forget_it(quick_engine, desk):
    desk.refuses = {"b"}
    engine = await quick_engine(payables(declined="correct"), deps=desk)
    run = await engine.start("payables", state=lines(*"ab"), caller=ana)
    renamed = Workflow("payables", Context[Invoices, Desk])

    @renamed.effect(of="lines", each=lambda lines: lines, guards=[], then="done", declined="correct")
    async def transfer(ctx, line: Line, operation_id):
        return await ctx.deps.send(line.payee, operation_id)

    renamed.wait("correct", signal=list[Line], into="lines", then="transfer")
    renamed.end("done", Status.COMPLETED)
    with pytest.raises(Incompatible, match="'pay' has written part"):
        await (await quick_engine(renamed, deps=desk)).signal(run.id, "correct", lines(*"ac")["lines"], caller=ana)


@pytest.mark.parametrize(
    ("flow", "state", "writes"),
    [(travel(), {}, 4), (payables(has_undo=True), lines(*"aac"), 4), (claims(payouts()), {}, 2)],
    ids=["cover", "batch", "children"],
)
async def test_a_restored_run_finds_the_writes_and_undos_that_it_has_forgotten(
    quick_engine, back_up, desk, flow, state, writes
):
    engine, desk.refuses = await quick_engine(flow, deps=desk), {"charge 500", "c"}
    run = await engine.start(flow, state=state, caller=ana, background=flow.name != "travel")
    await engine.send(run.id, "yes", caller=ana, background=True)
    restore = back_up()
    await engine.tick()
    restore()
    assert ([run.status for run in await engine.tick()], len(desk.made)) == (["refused"], writes)


@pytest.mark.parametrize(("flow", "state"), [(payouts, {}), (payables, lines("ana"))])
async def test_a_write_that_was_already_made_is_found_and_counted_though_its_cap_is_full(
    quick_engine, back_up, desk, flow, state
):
    engine = await quick_engine(flow := flow(caps=[Cap("daily", 1)], capped="capped"), deps=desk)
    run = await engine.start(flow, state=state, caller=ana, background=True)
    restore = back_up()
    await engine.tick()
    restore()
    await engine.start(flow, state=state, caller=ana)
    run = await engine.resume(run.id, caller=ops)
    assert (run.status, len(desk.made), (await engine.caps(caller=ops))[0].used) == ("completed", 2, 2)


async def test_a_time_that_fires_again_after_a_restore_finds_its_write(quick_engine, back_up, desk):
    engine = await quick_engine(
        payouts(), deps=desk, schedules=[Schedule("y", "payouts", cron="0 0 1 1 *", caller=ana)]
    )
    restore = back_up()
    advance(engine, days=366)
    [first] = await engine.tick()
    restore()
    [again] = await engine.tick()
    assert (again.id, again.status, desk.made) == (first.id, "completed", ["ana"])
