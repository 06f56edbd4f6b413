import asyncio

import pytest

from phasegate import Caller, Limits
from phasegate.errors import InvalidInput, NotAllowed
from tests.nodes.writes.test_children import claims
from tests.support.travel import DAY, ana, booked, lines, ops, payables, payouts, travel


async def test_a_held_run_waits_says_so_and_is_checked_afresh_after_unpause(on_both, desk):
    checks = []
    engine = await on_both(payouts(key=lambda cents: "one", check=lambda ctx, cents: checks.append(1)))
    await engine.pause("payouts", caller=ops, reason="Incident")
    runs = [await engine.start("payouts", caller=ana) for _ in range(2)]
    await engine.advance(hours=3)
    assert ([(run.status, "on hold" in run.reply) for run in runs], desk.made) == ([("waiting", True)] * 2, [])
    checks.clear()
    assert await engine.unpause("payouts", caller=Caller.operator("kim"), reason="Over") == []
    assert ([run.status for run in await engine.tick()], len(checks)) == (["completed"] * 2, 2)
    [pause] = await engine.pauses(caller=ops, ended=True)
    assert (pause.paused_by, pause.reason, pause.unpaused_by, pause.unpause_reason) == (
        "ops",
        "Incident",
        "kim",
        "Over",
    )


async def test_no_write_leaves_after_pause_has_returned(on_both, desk):
    first = asyncio.Event()

    async def slowly(what):
        first.set()
        await asyncio.sleep(0.05)

    desk.on_send = slowly
    engine = await on_both(payables(concurrency=2))
    starts = asyncio.gather(*(engine.start("payables", state=lines(*"a" * 30), caller=ana) for _ in range(3)))
    await first.wait()
    await engine.pause("payables", caller=ops)
    made = len(desk.made)
    assert ({run.status for run in await starts}, len(desk.made)) == ({"waiting"}, made)
    desk.on_send = None
    await engine.unpause("payables", caller=ops)
    assert ({run.status for run in await engine.tick()}, len(desk.made)) == ({"completed"}, 90)


async def test_a_pause_holds_resends_and_lets_lookups_go_on(harness, desk):
    desk.drops = {"ana"}
    engine = await harness(payouts(idempotent_for=DAY))
    run = await engine.start("payouts", caller=ana)
    async with asyncio.timeout(20):  # each attempt was answered, so there is no deadline to wait for
        await engine.pause("payouts", caller=ops)
    desk.drops = set()
    await engine.advance(hours=1)
    assert desk.made == []
    desk.receipts[run.operations[0].id] = ("ana", "ref")
    assert [run.status for run in await engine.advance(hours=2)] == ["completed"]


async def test_a_pause_of_one_effect_lets_the_others_write_and_holds_its_undo(harness, desk):
    engine = await harness(travel(between=lambda ctx: "visa"))
    await engine.pause("travel", effect="hotel", caller=ops)
    run = await engine.signal((await booked(engine)).id, "visa", caller=ana)
    await engine.pause("travel", effect="flight", caller=ops)
    assert ((await engine.cancel(run.id, caller=ana)).status, desk.made) == ("waiting", ["flight 500"])
    await engine.unpause("travel", caller=ops)
    assert ([run.status for run in await engine.tick()], desk.made[1:]) == (["cancelled"], ["undo flight 500"])


async def test_a_pause_holds_the_writes_of_children(harness, desk):
    engine = await harness(claims(payouts()))
    await engine.pause("claims", caller=ops)
    run = await engine.start("claims", caller=ana)
    assert (run.status, desk.made) == ("waiting", [])
    await engine.unpause("claims", caller=ops)
    await engine.tick()
    assert (await engine.get(run.id, caller=ana)).status == "completed"


async def test_a_tenants_operator_pauses_and_unpauses_that_tenant_alone(harness):
    engine, theirs = await harness(payouts()), Caller.operator("kim", tenant="t")
    await engine.pause("payouts", caller=theirs)
    ends = [(await engine.start("payouts", caller=Caller("a", tenant=each))).status for each in ("t", "u", None)]
    assert ends == ["waiting", "completed", "completed"]
    await engine.pause("payouts", caller=ops)
    assert [pause.tenant for pause in await engine.unpause("payouts", caller=theirs)] == [None]


async def test_a_message_to_a_held_run_hands_it_off(harness, desk):
    engine = await harness(payouts())
    await engine.pause("payouts", caller=ops)
    run = await engine.send((await engine.start("payouts", caller=ana)).id, "Don't!", caller=ana)
    await engine.unpause("payouts", caller=ops)
    await engine.advance(days=1)
    assert (run.status, desk.made) == ("handed_off", [])


async def test_a_run_names_the_pause_for_as_long_as_that_holds_it(harness):
    engine = await harness(payouts())
    pause = await engine.pause("payouts", caller=ops)
    run = await engine.start("payouts", caller=ana)
    assert run.pause == (await engine.get(run.id, caller=ana)).pause == pause.id
    await engine.unpause("payouts", caller=ops)
    assert (await engine.get(run.id, caller=ana)).pause is None


async def test_only_an_operator_may_pause_and_only_what_exists(harness):
    engine = await harness(payouts())
    with pytest.raises(NotAllowed):
        await engine.pause("payouts", caller=ana)
    with pytest.raises(InvalidInput, match="Did you mean 'pay'"):
        await engine.pause("payouts", effect="pey", caller=ops)


async def test_a_held_batch_goes_on_looking_up_the_items_that_it_has_sent(harness, desk):
    desk.pends = {"a"}
    engine = await harness(payables(key=lambda line: line.payee == "c", concurrency=1, limits=Limits(seconds=0.3)))
    desk.on_send = lambda _: asyncio.sleep(0.3)
    run = await engine.start("payables", state=lines(*"ac"), caller=ana)
    await engine.pause("payables", caller=ops)
    desk.pends = set()
    [run] = await engine.tick()
    assert ([each.status for each in run.operations], len(desk.books)) == (["done", "claimed"], 1)


async def test_a_pause_waits_for_the_attempt_of_a_process_that_has_lost_the_run(harness, desk):
    is_slow, may_land = asyncio.Event(), asyncio.Event()

    async def slow_and_then_down(what):
        if is_slow.is_set():
            raise ConnectionError("The bank is down.")
        is_slow.set()
        await may_land.wait()

    desk.on_send = slow_and_then_down
    engine = await harness(payouts(idempotent_for=DAY, timeout=600, flow={"limits": Limits(seconds=1)}))
    first = asyncio.create_task(engine.start("payouts", caller=ana))
    await is_slow.wait()
    for _ in range(2):
        assert [run.status for run in await engine.advance(seconds=20)] == ["outcome_unknown"]
    pausing = asyncio.create_task(engine.pause("payouts", caller=ops))
    returned, _ = await asyncio.wait([pausing], timeout=0.3)
    may_land.set()
    await first
    await engine.advance(minutes=1)
    await pausing
    assert (returned, desk.made) == (set(), ["ana"])


async def test_a_message_to_a_held_run_follows_on_message(harness, desk):
    engine = await harness(payouts(on_message="no"))
    await engine.pause("payouts", caller=ops)
    run = await engine.send((await engine.start("payouts", caller=ana)).id, "Don't!", caller=ana)
    assert (run.status, desk.made) == ("refused", [])
