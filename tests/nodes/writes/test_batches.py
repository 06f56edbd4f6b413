import asyncio

import pytest

from phasegate import Cap, Context, Limits, Status, Workflow
from phasegate.errors import Conflict, SetupError
from phasegate.nodes.items import MAX_ITEMS
from phasegate.testing import Harness, crash_sweep
from tests.support.travel import DAY, Desk, Invoices, Line, ana, lines, look, ops, payables, payouts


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


async def test_the_items_are_never_computed_again(harness, desk):
    flow, payees = Workflow("payables", Context[Invoices, Desk]), iter("abcdef")

    @flow.effect(
        of="lines", each=lambda _: [next(payees), next(payees)], guards=[], lookup=look, then="end", declined="end"
    )
    async def pay(ctx, payee: str, operation_id):
        return await ctx.deps.send(payee, operation_id)

    flow.end("end", Status.COMPLETED)
    (engine := await harness(flow)).crash(after="pay")
    assert ((await engine.start(flow, caller=ana)).status, desk.made) == ("completed", ["a", "b"])


async def test_a_resolve_that_arrives_while_the_batch_is_busy_is_not_thrown_away(harness, desk):
    words = []

    async def lookup(ctx, line, operation_id):
        if words and line.payee == "b":
            await engine.resolve("r", reference="by-phone", operation=words.pop(), caller=ops)
        return desk.find(operation_id)

    desk.drops = {"a", "b"}
    engine = await harness(payables(lookup=lookup))
    first, second = (await engine.start("payables", state=lines(*"ab"), caller=ana, id="r")).operations
    words.append(first.id)
    assert outcomes(await engine.resolve("r", reference="by-mail", operation=second.id, caller=ops)) == ["done"] * 2


async def test_a_check_sees_what_the_record_of_an_earlier_item_put_in_the_state(harness, desk):
    def record(ctx, line, operation):
        ctx.state.fixed = [*(ctx.state.fixed or ()), line]

    def check(ctx, line):
        return "Two are enough." if len(ctx.state.fixed or ()) >= 2 else None

    engine = await harness(payables(concurrency=1, record=record, check=check))
    await engine.start("payables", state=lines(*"abc"), caller=ana)
    assert desk.made == ["a", "b"]


@pytest.mark.parametrize(("side", "status", "made"), [("after", "completed", 6), ("before", "outcome_unknown", 0)])
async def test_deaths_stop_a_batch_only_if_it_gets_no_further_between_them(harness, desk, side, status, made):
    engine = await harness(payables(concurrency=1))
    for _ in range(5 if made else 3):
        engine.crash(**{side: "pay"})
    run = await engine.start("payables", state=lines(*"abcdef"), caller=ana)
    assert (run.status, len(desk.made)) == (status, made)


async def test_each_turn_sends_something_however_long_the_keys_take_to_find(harness, desk):
    async def key(line):
        await asyncio.sleep(0.3)

    engine = await harness(payables(key=key, limits=Limits(seconds=0.25)))
    await engine.start("payables", state=lines("a"), caller=ana)
    assert desk.made == ["a"]


async def test_an_item_that_is_claimed_again_keeps_the_new_items_before_it_undoable(harness, desk):
    flow, cap = Workflow("payables", Context[Invoices, Desk]), Cap("cents", 50, amount=lambda line: line.cents)
    edges = {"then": "end", "declined": "end", "caps": [cap], "capped": "correct"}

    @flow.effect(of="lines", each=lambda lines: lines, guards=[], lookup=look, **edges)
    async def pay(ctx, line: Line, operation_id):
        return await ctx.deps.send(line.payee, operation_id)

    flow.undo("pay")(lambda ctx, line, done, operation_id: ctx.deps.send(f"undo {line.payee}", operation_id))
    flow.wait("correct", signal=list[Line], into="lines", then="pay")
    flow.end("end", Status.REFUSED, reopen="correct")
    engine, desk.refuses, desk.pends = await harness(flow), {"b"}, {"c"}
    run = await engine.start(flow, state=lines(*"ab"), caller=ana)
    await engine.send(run.id, "Again", caller=ana)
    for payees in ("acdefg", "xc"):
        await engine.signal(run.id, "correct", lines(*payees)["lines"], caller=ana)
    await engine.cancel(run.id, caller=ops)
    desk.pends = set()
    await engine.advance(minutes=1)
    assert desk.made == ["a", "x", "c", "undo c", "undo x"]
