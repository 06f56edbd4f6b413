import asyncio

import pytest

from phasegate import Limits
from phasegate.errors import Conflict, SetupError
from phasegate.nodes.items import MAX_ITEMS
from phasegate.testing import Harness, crash_sweep
from tests.support.travel import DAY, Desk, ana, lines, ops, payables, payouts


def outcomes(run):
    return [each.status for each in run.operations]


async def test_each_item_is_one_write_and_equal_items_are_separate(on_both, desk):
    run = await (await on_both(payables())).start("payables", state=lines(*"abaca"), caller=ana)
    assert (run.status, sorted(desk.made), len(desk.books)) == ("completed", [*"aaabc"], 5)
    assert [(each.item, each.payload["payee"]) for each in run.operations] == [*enumerate("abaca")]


async def test_an_empty_batch_is_done(harness):
    assert (await (await harness(payables())).start("payables", caller=ana)).status == "completed"


async def test_one_declined_item_stops_no_other(harness, desk):
    desk.refuses = {"b"}
    run = await (await harness(payables())).start("payables", state=lines(*"abc"), caller=ana)
    assert (run.status, outcomes(run)) == ("refused", ["done", "declined", "done"])


@pytest.mark.parametrize(("key", "most"), [(None, 4), (lambda line: line.payee < "e", 2)])
async def test_items_go_together_up_to_the_concurrency_and_in_order_within_a_key(on_both, desk, key, most):
    inside, seen = set(), []

    async def slowly(what):
        inside.add(what)
        await asyncio.sleep(0.02)
        seen.append(len(inside))
        inside.remove(what)

    desk.on_send = slowly
    await (await on_both(payables(key=key))).start("payables", state=lines(*"abcdefgh"), caller=ana)
    assert max(seen) == most
    assert key is None or [each for each in desk.made if each < "e"] == [*"abcd"]


async def test_an_unknown_item_holds_up_no_other_and_is_resolved_by_name(harness, desk):
    desk.drops = {"a", "c"}
    engine = await harness(payables(concurrency=1))
    run = await engine.start("payables", state=lines(*"abcd"), caller=ana)
    assert (run.status, outcomes(run)) == ("outcome_unknown", ["unknown", "done", "unknown", "done"])
    with pytest.raises(Conflict, match="Name one"):
        await engine.resolve(run.id, reference="r", caller=ops)
    run = await engine.resolve(run.id, reference="r1", operation=run.operations[2].id, caller=ops)
    assert outcomes(run) == ["unknown", "done", "done", "done"]
    assert (await engine.resolve(run.id, reference="r2", caller=ops)).status == "completed"


async def test_a_corrected_batch_skips_the_items_that_stand_counting_duplicates(harness, desk):
    desk.refuses = {"b"}
    engine = await harness(payables(declined="correct"))
    run = await engine.start("payables", state=lines(*"aab"), caller=ana)
    run = await engine.signal(run.id, "correct", lines(*"caaa")["lines"], caller=ana)
    assert (run.status, sorted(desk.made)) == ("completed", [*"aaac"])


@pytest.mark.parametrize("has_undo", [False, True])
async def test_a_cancel_stops_new_items_and_lets_those_sent_settle(harness, desk, has_undo):
    engine = await harness(payables(concurrency=2, has_undo=has_undo))

    async def cancel(what):
        if what == "a":
            await engine.cancel("r", caller=ana)

    desk.on_send = cancel
    run = await engine.start("payables", state=lines(*"abcde"), caller=ana, id="r")
    assert (run.status, sorted(desk.made)) == ("cancelled", ["a", "b", *["undo a", "undo b"] * has_undo])
    assert outcomes(run)[:5] == ["undone" if has_undo else "done"] * 2 + ["never_sent"] * 3


async def test_a_batch_that_outlasts_its_turn_goes_on_by_itself(harness, desk):
    desk.on_send = lambda _: asyncio.sleep(0.15)
    engine = await harness(payables(concurrency=1, limits=Limits(seconds=0.25)))
    run = await engine.start("payables", state=lines(*"abcd"), caller=ana)
    assert run.status == "waiting"
    while run.status == "waiting":
        [run] = await engine.tick()
    assert (run.status, desk.made) == ("completed", [*"abcd"])


async def test_a_batch_past_the_limit_writes_nothing(harness, desk):
    run = await (await harness(payables())).start("payables", state=lines(*"a" * (MAX_ITEMS + 1)), caller=ana)
    assert (run.status, run.operations, desk.made) == ("error", [], [])
    assert "10,000 items" in run.error


async def test_a_failing_record_is_tried_again_without_a_second_write(harness, desk):
    failures = ["b"]

    async def record(ctx, line, operation):
        if line.payee in failures:
            raise OSError("The books are closed.")
        desk.books[operation.id] = line.payee

    engine = await harness(payables(record=record))
    run = await engine.start("payables", state=lines(*"abc"), caller=ana)
    assert run.status == "error"
    failures.clear()
    run = await engine.resume(run.id, caller=ops)
    assert (run.status, sorted(desk.made), sorted(desk.books.values())) == ("completed", [*"abc"], [*"abc"])


async def test_no_crash_doubles_an_item_or_its_undo():
    async def scenario():
        desk = Desk()
        desk.refuses = {"c"}
        async with Harness(payables(concurrency=2, has_undo=True, idempotent_for=DAY), deps=desk) as engine:
            await engine.start("payables", state=lines(*"abc"), caller=ana)
        return desk.made

    assert len((await crash_sweep(scenario)).cuts) > 20


@pytest.mark.parametrize(("flow", "state", "made"), [(payables, lines(*"abc"), "abc"), (payouts, {"payee": "b"}, "b")])
async def test_a_write_that_a_set_up_mistake_kept_from_going_is_sent_after_resume(
    harness, desk, notices, flow, state, made
):
    async def wrong_key(what):
        if what == "b":
            raise SetupError("The key is read-only.")

    desk.on_send = wrong_key
    engine = await harness(flow := flow())
    run = await engine.start(flow, state=state, caller=ana)
    assert (run.status, "read-only" in notices[0].error) == ("error", True)
    desk.on_send = None
    assert ((await engine.resume(run.id, caller=ops)).status, sorted(desk.made)) == ("completed", [*made])
