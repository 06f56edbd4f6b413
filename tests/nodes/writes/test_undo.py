from datetime import timedelta

import pytest

from phasegate import Limits, Receipt
from phasegate.errors import Conflict, Incompatible, WorkflowError
from phasegate.testing import Harness, crash_sweep
from tests.support.travel import Desk, ana, booked, lines, ops, payables, statuses, travel

BRIEF = Limits(seconds=2)  # a run waits for a key for half of the time that its turn has left
UNDONE = ["flight 500", "hotel 500", "undo hotel 500", "undo flight 500"]


async def test_a_failing_path_undoes_its_writes_newest_first(on_both, desk):
    desk.refuses = {"charge 500"}
    run = await booked(await on_both(travel()))
    assert (run.status, run.reply, desk.made) == ("refused", "Not booked.", UNDONE)
    assert statuses(run) == [
        *[("flight", "undone"), ("hotel", "undone"), ("charge", "declined")],
        *[("undo:hotel", "done"), ("undo:flight", "done")],
    ]


async def test_a_declined_undo_stops_no_other_and_hands_off(harness, desk, notices):
    desk.refuses = {"charge 500", "undo hotel 500"}
    engine = await harness(travel())
    run = await booked(engine)
    assert (run.status, desk.made[-1], statuses(run)[1]) == ("handed_off", "undo flight 500", ("hotel", "done"))
    assert "still stands" in run.reply
    assert "could not be undone" in notices[-1].alerts[0]
    with pytest.raises(Conflict):
        await engine.send(run.id, "hello?", caller=ana)


async def test_the_status_waits_for_an_undo_whose_outcome_is_unknown(harness, desk):
    desk.refuses, desk.drops = {"charge 500"}, {"undo hotel 500"}
    engine = await harness(travel())
    run = await booked(engine)
    assert (run.status, run.phase_kind, statuses(run)[1]) == ("outcome_unknown", "undo", ("hotel", "done"))
    assert "Not booked" not in run.reply
    with pytest.raises(Conflict, match="undoing"):
        await engine.back(run.id, "dropped", caller=ops)
    assert run.id in (await engine.erase("ana", caller=ops)).left
    run = await engine.resolve(run.id, reference="by-phone", caller=ops)
    assert (run.status, desk.made[-1], statuses(run)[1]) == ("refused", "undo flight 500", ("hotel", "undone"))


async def test_a_write_without_an_undo_makes_earlier_writes_final(harness, desk):
    desk.refuses = {"charge 500"}
    run = await booked(await harness(travel(undos=["flight"])))
    assert (run.status, desk.made) == ("refused", UNDONE[:2])
    assert "still stands" in run.reply


async def test_a_write_that_has_since_failed_is_not_undone(harness, desk):
    desk.refuses, desk.failed = {"charge 500"}, {"hotel 500"}
    run = await booked(await harness(travel()))
    assert (run.status, desk.made[2:], statuses(run)[1]) == ("refused", ["undo flight 500"], ("hotel", "reversed"))
    assert "hotel" not in desk.books.values()


async def test_a_callers_cancel_undoes_an_unfinished_cover(harness, desk):
    engine = await harness(travel(between=lambda ctx: "visa"))
    run = await engine.cancel((await booked(engine)).id, caller=ana)
    assert (run.status, desk.made) == ("cancelled", ["flight 500", "undo flight 500"])


@pytest.mark.parametrize(("who", "undos"), [(ana, 0), (ops, 3)])
async def test_only_an_operators_cancel_undoes_a_finished_cover(harness, desk, who, undos):
    engine = await harness(travel(waits_at_last=True))
    run = await engine.cancel((await booked(engine)).id, caller=who)
    assert (run.status, len(desk.made), "already been done" in run.reply) == ("cancelled", 3 + undos, not undos)


async def test_a_pending_write_settles_before_it_is_undone(harness, desk):
    desk.pends = {"hotel 500"}
    engine = await harness(travel())
    run = await engine.cancel((await booked(engine)).id, caller=ana)
    assert (run.status, desk.made) == ("waiting", UNDONE[:2])
    desk.pends = set()
    [run] = await engine.advance(minutes=1)
    assert (run.status, desk.made) == ("cancelled", UNDONE)


async def test_a_run_does_not_fit_code_that_has_lost_an_undo_it_may_need(quick_engine, desk):
    run = await booked(await quick_engine(travel(between=lambda ctx: "visa"), deps=desk))
    later = await quick_engine(travel(between=lambda ctx: "visa", undos=["hotel"]), deps=desk)
    with pytest.raises(Incompatible, match="no longer has an undo"):
        await later.signal(run.id, "visa", caller=ana)
    assert (await later.cancel(run.id, caller=ops)).status == "handed_off"


async def test_prune_and_erase_remove_a_run_that_was_undone(on_both, desk):
    desk.refuses = {"charge 500"}
    engine = await on_both(travel())
    run = await booked(engine)
    await engine.erase("ana", caller=ops)
    assert {each.payload for each in (await engine.get(run.id, caller=ops)).operations} == {None}
    assert await engine.list(caller=ops, where={"cents": 500}) == []
    assert (await engine.prune(older_than=timedelta(0), caller=ops)).runs == 1


def test_an_undo_must_name_an_effect():
    flow = travel()
    flow.undo("hotle")(lambda *_: Receipt("r"))
    with pytest.raises(WorkflowError, match="Did you mean 'hotel'"):
        flow.check()


async def test_no_crash_doubles_a_write_or_an_undo():
    async def scenario():
        desk = Desk()
        desk.refuses = {"charge 500"}
        async with Harness(travel(), deps=desk) as engine:
            run = await booked(engine)
        undone = [each.phase for each in run.operations if each.status == "undone"]
        assert all(f"undo {name} 500" in desk.made for name in undone)
        return desk.made

    assert "after the call of 'undo:hotel'" in (await crash_sweep(scenario)).cuts


@pytest.mark.parametrize(("flow", "state", "last"), [(travel, {}, "charge 500"), (payables, lines(*"abc"), "c")])
async def test_a_callers_cancel_that_came_before_the_last_write_settled_undoes_them_all(
    harness, desk, flow, state, last
):
    desk.pends = {last}
    engine = await harness(flow := travel() if flow is travel else payables(has_undo=True))
    run = await engine.start(flow, state=state, caller=ana)
    await engine.send(run.id, "yes", caller=ana)
    await engine.cancel(run.id, caller=ana)
    desk.pends = set()
    [run] = await engine.advance(minutes=1)
    assert (run.status, [each.status for each in run.operations[:3]]) == ("cancelled", ["undone"] * 3)


async def test_an_undo_waits_for_the_key_of_its_original_and_goes_once_that_is_free(harness, desk):
    engine = await harness(payables(has_undo=True, key=lambda line: line.payee[0], declined="correct", limits=BRIEF))
    desk.refuses, desk.pends = {"b"}, {"a2"}
    first = await engine.start("payables", state=lines("a1", "b"), caller=ana)
    second = await engine.start("payables", state=lines("a2"), caller=ana)
    assert ((await engine.cancel(first.id, caller=ana)).status, desk.made) == ("waiting", ["a1", "a2"])
    desk.pends = set()
    await engine.resume(second.id, caller=ops)
    assert ([run.status for run in await engine.tick()], desk.made[2:]) == (["cancelled"], ["undo a1"])


async def test_a_message_waits_until_the_undos_have_settled(harness, desk):
    desk.refuses, desk.pends = {"hotel 500"}, {"undo flight 500"}
    engine = await harness(travel(reopen="confirm"))
    run = await engine.send((await booked(engine)).id, "Try again", caller=ana)
    assert (run.status, run.phase_kind) == ("waiting", "undo")
    desk.pends = set()
    [run] = await engine.advance(minutes=1)
    assert (run.phase, run.reply.split("\n\n")) == ("confirm", ["Not booked.", "Shall I book it?"])


async def test_erase_leaves_a_run_that_may_still_need_to_undo(harness):
    engine = await harness(travel(between=lambda ctx: "visa"))
    run = await booked(engine)
    assert "undo" in (await engine.erase("ana", caller=ops)).left[run.id]
