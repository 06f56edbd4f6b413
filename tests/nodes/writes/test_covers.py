from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Cap, Context, Receipt, Status, Workflow
from phasegate.errors import WorkflowError
from tests.support.travel import Booking, Desk, ana, ben, booked, look, statuses, travel


def raise_the_price(then):
    def between(ctx):
        if ctx.state.visits > 1:
            return "hotel"
        ctx.state.trip.cents = 5_000
        return then

    return between


async def test_one_yes_lets_each_covered_effect_write_once(on_both, desk):
    run = await booked(await on_both(travel()), answer="Yes, book it")
    assert (run.status, desk.made) == ("completed", ["flight 500", "hotel 500", "charge 500"])


@pytest.mark.parametrize("answer", ["Yes, book Bergen", "Yes, cancel it", "yes, book it for 400"])
async def test_a_yes_that_changes_anything_books_nothing(harness, desk, answer):
    assert ((await booked(await harness(travel()), answer=answer)).status, desk.made) == ("refused", [])


async def test_a_cover_lasts_through_code_and_a_wait(harness, desk):
    engine = await harness(travel(between=lambda ctx: "visa"))
    run = await engine.signal((await booked(engine)).id, "visa", caller=ana)
    assert (run.status, len(desk.made)) == ("completed", 3)


async def test_a_payload_that_changes_under_a_cover_is_not_written(harness, desk):
    run = await booked(await harness(travel(between=raise_the_price("hotel"))))
    assert (run.status, desk.made) == ("error", ["flight 500"])


async def test_a_second_yes_to_the_same_payload_repeats_no_write(harness, desk):
    engine = await harness(travel(between=lambda ctx: "confirm" if ctx.state.visits == 1 else "hotel"))
    run = await engine.send((await booked(engine)).id, "yes", caller=ana)
    assert (run.status, desk.made) == ("completed", ["flight 500", "hotel 500", "charge 500"])


async def test_earlier_writes_are_undone_before_a_changed_payload_is_written(harness, desk):
    engine = await harness(travel(between=raise_the_price("confirm")))
    run = await engine.send((await booked(engine)).id, "yes", caller=ana)
    assert desk.made == ["flight 500", "undo flight 500", "flight 5000", "hotel 5000", "charge 5000"]
    assert run.status == "completed"


async def test_a_changed_payload_hands_off_if_earlier_writes_have_no_undo(harness, desk, notices):
    engine = await harness(travel(between=raise_the_price("confirm"), undos=()))
    run = await engine.send((await booked(engine)).id, "yes", caller=ana)
    assert (run.status, statuses(run), notices[-1].id) == ("handed_off", [("flight", "done")], run.id)


async def test_a_decline_spends_the_whole_cover(harness, desk):
    desk.refuses = {"hotel 500"}
    engine = await harness(travel(full="confirm"))
    run = await booked(engine)
    assert (run.status, run.phase) == ("needs_input", "confirm")
    desk.refuses = set()
    await engine.send(run.id, "yes", caller=ana)
    assert desk.made == ["flight 500", "hotel 500", "charge 500"]


def two_writes(covers, *, first_declined="no", second_then="done"):
    flow = Workflow("pair", Context[Booking, None])

    @flow.code(passes="one", covers=covers)
    def check(ctx) -> Literal["one", "no"]:
        return "one"

    for name, then, declined in (("one", "two", first_declined), ("two", second_then, "no")):
        flow.effect(name=name, of="trip", guards=["check"], then=then, declined=declined)(lambda *_: Receipt("r"))
    if second_then == "done":
        flow.end("done", Status.COMPLETED)
    flow.end("no", Status.REFUSED)
    return flow


@pytest.mark.parametrize(
    ("flow", "complaint"),
    [
        (two_writes([]), r"give 'check' covers=\['one', 'two'\]"),
        (two_writes(["one"]), "does not cover it"),
        (two_writes(["one", "two", "no"]), "not an effect"),
        (two_writes(["one", "two"], first_declined="two"), "'two' can be reached without 'check'"),
        (two_writes(["one", "two"], second_then="one"), "'one' can be reached without 'check'"),
    ],
)
def test_the_proof_holds_for_each_covered_effect(flow, complaint):
    with pytest.raises(WorkflowError, match=complaint):
        flow.check()


def test_a_cover_of_a_hundred_effects_is_proved():
    flow, names = Workflow("long", Context[Booking, None]), [f"e{n}" for n in range(100)]
    flow.confirm("ask", of="trip", ask="?", yes="e0", no="end", other="end", covers=names)
    for name, then in zip(names, [*names[1:], "end"], strict=True):
        flow.effect(name=name, of="trip", guards=["ask"], then=then, declined="end")(lambda *_: Receipt("r"))
    flow.end("end", Status.COMPLETED)
    assert flow.check() is None


async def test_an_approval_that_becomes_needed_halfway_is_asked_for_and_repeats_no_write(quick_engine, desk):
    def needed(ctx):
        return len(ctx.deps.made) == 2

    run = await booked(await quick_engine(travel(needed=needed), deps=desk))
    assert (run.status, desk.made) == ("needs_approval", ["flight 500", "hotel 500"])
    deployed = await quick_engine(travel(needed=needed, waits_at_last=True), deps=desk)
    run = await deployed.decide(run.approval.id, approve=True, caller=ben)
    assert (run.phase, desk.made) == ("travelling", ["flight 500", "hotel 500", "charge 500"])


async def test_one_decision_gives_no_second_set_of_passes(harness, desk):
    desk.refuses = {"hotel 500"}
    engine = await harness(travel(needed=lambda ctx: True, full="confirm"))
    first = (await booked(engine)).approval
    await engine.decide(first.id, approve=True, caller=ben)
    desk.refuses = set()
    run = await engine.send(first.run_id, "yes", caller=ana)
    assert (run.status, run.approval.id != first.id, desk.made) == ("needs_approval", True, ["flight 500"])


class Parts(BaseModel):
    seat: str = "seat"
    room: str = "room"


def two_fields(**first):
    """One check covers two effects, each of which writes a field of its own."""
    flow = Workflow("parts", Context[Parts, Desk])

    @flow.code(passes="seat", covers=["seat", "room"])
    def check(ctx) -> Literal["seat"]:
        return "seat"

    def send(ctx, what, operation_id):
        return ctx.deps.send(what, operation_id)

    for name, options in (("seat", {"then": "room"} | first), ("room", {"then": "end"})):
        flow.effect(name=name, of=name, guards=["check"], lookup=look, **{"declined": "end"} | options)(send)
        flow.undo(name)(lambda ctx, what, done, operation_id: ctx.deps.send(f"undo {what}", operation_id))
    flow.end("end", Status.COMPLETED)
    return flow


@pytest.mark.parametrize("edges", [{"declined": "room"}, {"caps": [Cap("seats", 1)], "capped": "room"}])
def test_a_refusal_spends_the_whole_cover_whatever_fields_it_writes(edges):
    with pytest.raises(WorkflowError, match="'room' can be reached without 'check'"):
        two_fields(**edges).check()


async def test_noting_a_reference_in_a_payload_that_is_written_undoes_nothing(harness, desk):
    def note(ctx, seat, operation):
        ctx.state.seat = f"{seat} {operation.reference}"

    run = await (await harness(two_fields(record=note))).start("parts", caller=ana)
    assert (run.status, desk.made) == ("completed", ["seat", "room"])


async def test_a_trip_that_was_booked_can_be_booked_again_on_a_new_yes(harness, desk):
    engine = await harness(travel(reopen="confirm"))
    run = await engine.send((await booked(engine)).id, "The same again", caller=ana)
    desk.refuses = {"charge 500"}
    run = await engine.send(run.id, "yes", caller=ana)
    # Stopping at an end made the first trip final, so only the second is undone.
    assert [status for _, status in statuses(run)[:6]] == [*["done"] * 3, "undone", "undone", "declined"]
