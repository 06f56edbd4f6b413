from datetime import timedelta

import pytest

from phasegate import Cap, Declined, Receipt, Schedule
from phasegate.errors import NotAllowed, NotFound
from phasegate.testing import Harness, crash_sweep
from tests.support.travel import Desk, ana, booked, lines, ops, payables, payouts, statuses, travel


async def paid(engine, *payees):
    return [await engine.start("payouts", state={"payee": payee}, caller=ana) for payee in payees]


async def test_a_write_that_the_provider_failed_later_is_reversed_once(on_both, desk, notices):
    engine = await on_both(payouts())
    bounced, _ = await paid(engine, "a", "b")
    desk.failed = {"a"}
    dry = await engine.reconcile(caller=ops, dry_run=True)
    assert ([each.corrected for each in dry.differences], len(desk.books), notices) == ([False], 2, [])
    report = await engine.reconcile(caller=ops)
    run = await engine.get(bounced.id, caller=ana)
    assert (report.checked, [(each.run_id, each.corrected) for each in report.differences]) == (2, [(run.id, True)])
    assert (run.status, statuses(run), len(desk.books)) == ("completed", [("pay", "reversed")], 1)
    assert ((await engine.reconcile(caller=ops)).differences, len(notices), len(desk.made)) == ([], 1, 2)


async def test_a_miss_reverses_nothing_and_a_failed_lookup_is_no_match(harness, desk):
    async def lookup(ctx, cents, operation_id):
        if desk.is_blind and ctx.state.payee == "b":
            raise OSError("The bank is down.")
        return desk.find(operation_id)

    engine = await harness(payouts(lookup=lookup))
    missed, down = await paid(engine, "a", "b")
    desk.is_blind = True
    report = await engine.reconcile(caller=ops)
    assert [(each.run_id, each.corrected) for each in report.differences] == [(missed.id, False)]
    assert ([each.run_id for each in report.unchecked], report.checked, len(desk.books)) == ([down.id], 1, 2)


async def test_a_write_that_we_call_not_done_becomes_done_and_counts_against_its_cap(on_both, desk, notices):
    desk.refuses = {"a"}
    engine = await on_both(payouts(caps=[Cap("daily", 5)], capped="capped"))
    [run] = await paid(engine, "a")
    desk.receipts[run.operations[0].id] = ("a", "late")
    await engine.reconcile(caller=ops)
    [run] = await engine.list(caller=ops, where={"reference": "late"})
    assert (statuses(run), len(desk.books), len(notices)) == ([("pay", "done")], 1, 1)
    assert [each.used for each in await engine.caps(caller=ops)] == [1]


async def test_an_unknown_write_that_the_provider_holds_is_settled_without_sending(harness, desk):
    desk.loses, desk.is_blind = {"a"}, True
    engine = await harness(payouts())
    [run] = await paid(engine, "a")
    desk.is_blind = False
    assert [each.corrected for each in (await engine.reconcile(caller=ops)).differences] == [True]
    assert ((await engine.get(run.id, caller=ana)).status, desk.made) == ("completed", ["a"])


async def test_an_undo_that_failed_later_leaves_its_original_standing(harness, desk, notices):
    desk.refuses = {"hotel 500"}
    engine = await harness(travel())
    run = await booked(engine)
    desk.failed = {"undo flight 500"}
    await engine.reconcile(caller=ops)
    run = await engine.get(run.id, caller=ana)
    assert statuses(run) == [("flight", "done"), ("hotel", "declined"), ("undo:flight", "reversed")]
    assert "stands again" in notices[-1].alerts[0]


async def test_a_correction_leaves_a_waiting_run_waiting_with_its_timer(harness, desk):
    engine = await harness(travel(waits_at_last=True))
    before = await booked(engine)
    desk.failed = {"hotel 500"}
    await engine.reconcile(caller=ops)
    run = await engine.get(before.id, caller=ana)
    assert (run.status, run.due_at, statuses(run)[1]) == ("waiting", before.due_at, ("hotel", "reversed"))


async def test_a_webhook_can_reconcile_one_old_operation_by_its_reference(harness, desk):
    engine = await harness(payables())
    run = await engine.start("payables", state=lines(*"abc"), caller=ana)
    await engine.advance(days=40)
    desk.failed = {"a", "b"}
    assert (await engine.reconcile(caller=ops)).checked == 0
    report = await engine.reconcile(caller=ops, operation=run.operations[1].reference)
    assert (report.checked, [each.operation for each in report.differences]) == (1, [run.operations[1].id])
    with pytest.raises(NotFound):
        await engine.reconcile(caller=ops, operation="ref-99")
    with pytest.raises(NotAllowed):
        await engine.reconcile(caller=ana)


async def test_a_ledger_shows_the_writes_that_no_run_knows_of(harness, desk):
    async def ledger(deps, since):
        for _, reference in deps.receipts.values():
            yield Receipt(reference)

    engine = await harness(payouts(ledger=ledger))
    await paid(engine, "a")
    await desk.send("stray", "op-lost")
    found = (await engine.reconcile(caller=ops)).differences
    assert [(each.reference, each.run_id) for each in found] == [("ref-2", None)]


async def test_a_lookup_that_is_rate_limited_is_tried_again(harness, desk):
    class Throttled(Exception):
        retry_after = 0.01

    refusals, seen = [], []

    async def lookup(ctx, cents, operation_id):
        if refusals:
            raise refusals.pop()
        return desk.find(operation_id)

    engine = await harness(payouts(lookup=lookup))
    await paid(engine, "a")
    refusals += [Throttled(), Throttled()]
    assert ((await engine.reconcile(caller=ops, progress=seen.append)).unchecked, seen) == ([], [1])


async def test_a_schedule_reconciles_and_hands_a_difference_to_a_person(harness, desk, notices):
    nightly = Schedule.reconcile("nightly", cron="0 3 * * *", caller=ops, since=timedelta(days=7))
    engine = await harness(payouts(), schedules=[nightly])
    await paid(engine, "a")
    assert [run.status for run in await engine.advance(days=1)] == ["completed"]
    desk.failed = {"a"}
    [run] = await engine.advance(days=1)
    assert (run.status, run.output["differences"][0]["corrected"], notices[-1].id) == ("handed_off", True, run.id)


async def test_a_reverse_that_is_not_implemented_leaves_the_records_to_an_operator(harness, desk):
    async def reverse(ctx, cents, operation):
        raise NotImplementedError("These books only grow.")

    engine = await harness(payouts(reverse=reverse))
    [run] = await paid(engine, "a")
    desk.failed = {"a"}
    [found] = (await engine.reconcile(caller=ops)).differences
    assert statuses(await engine.get(run.id, caller=ana)) == [("pay", "reversed")]
    assert "These books only grow. Correct your own records by hand." in found.detail


@pytest.mark.parametrize("is_batch", [False, True])
async def test_reconciling_sends_nothing_and_leaves_the_next_write_to_tick(harness, desk, is_batch):
    desk.loses, desk.is_blind = {"flight 500", "a"}, True
    engine = await harness(travel(), payables(key=lambda line: "one"))
    await (engine.start("payables", state=lines(*"abc"), caller=ana) if is_batch else booked(engine))
    desk.is_blind = False
    assert ([each.corrected for each in (await engine.reconcile(caller=ops)).differences], len(desk.made)) == (
        [True],
        1,
    )
    assert ([run.status for run in await engine.tick()], len(desk.made)) == (["completed"], 3)


async def test_a_correction_does_not_lose_a_message_that_was_waiting_for_a_worker(harness, desk):
    engine = await harness(travel(reopen="confirm"))
    run = await engine.send((await booked(engine)).id, "One more", caller=ana, background=True)
    desk.failed = {"hotel 500"}
    await engine.reconcile(caller=ops)
    await engine.tick()
    assert (await engine.get(run.id, caller=ana)).phase == "confirm"


async def test_a_covered_write_that_was_made_after_all_is_not_made_again_on_the_next_yes(harness, desk):
    engine, desk.refuses = await harness(travel(full="confirm")), {"hotel 500"}
    run = await booked(engine)
    desk.refuses = set()
    await desk.send("hotel 500", run.operations[1].id)
    await engine.reconcile(caller=ops)
    await engine.send(run.id, "yes", caller=ana)
    assert desk.made == ["flight 500", "hotel 500", "charge 500"]


async def test_a_late_write_that_has_no_undo_makes_no_later_write_final(harness, desk):
    engine = await harness(travel(undos=["flight"], between=lambda ctx: "visa", reopen="confirm"))
    run, desk.refuses = await booked(engine), {"hotel 500"}
    hotel = (await engine.signal(run.id, "visa", caller=ana)).operations[1]
    for text in ("Try again", "yes"):
        await engine.send(run.id, text, caller=ana)
    desk.receipts[hotel.id] = ("hotel 500", "late")
    await engine.reconcile(caller=ops)
    await engine.cancel(run.id, caller=ops)
    assert desk.made == ["flight 500", "undo flight 500"] * 2


async def test_no_crash_repeats_a_write_that_a_correction_found_to_have_been_made():
    async def scenario():
        desk = Desk()
        async with Harness(payouts(record=None), deps=desk) as engine:
            await engine.pause("payouts", caller=ops)
            [held] = (run := await engine.start("payouts", caller=ana)).operations
            await desk.send("ana", held.id)  # as by the run that a restore from backup has forgotten
            await engine.reconcile(caller=ops)
            await engine.unpause("payouts", caller=ops)
            run = await engine.resume(run.id, caller=ops)
        assert [(each.id, each.status) for each in run.operations] == [(held.id, "done")]
        return desk.made

    assert (await crash_sweep(scenario)).unknown == []


async def test_an_operation_that_changed_while_it_was_looked_up_is_not_corrected(harness, desk):
    async def lookup(ctx, trip, operation_id):
        if cancels:
            await engine.cancel(cancels.pop(), caller=ops)
            raise Declined("This answer is out of date.")
        return desk.find(operation_id)

    cancels = []
    engine = await harness(travel(waits_at_last=True, lookup=lookup))
    cancels.append((run := await booked(engine)).id)
    assert (await engine.reconcile(caller=ops)).differences == []
    assert statuses(await engine.get(run.id, caller=ana))[2] == ("charge", "undone")


async def test_of_an_undone_write_only_the_undo_is_checked(harness, desk):
    engine, desk.refuses = await harness(travel()), {"hotel 500"}
    await booked(engine)
    desk.failed = {"flight 500"}
    report = await engine.reconcile(caller=ops)
    assert (report.checked, report.differences) == (2, [])
