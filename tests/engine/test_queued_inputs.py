"""No input keeps out another, and each is checked against the run as it is when its turn comes."""

from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel, model_validator

from phasegate import Caller, Context, Status, Workflow
from phasegate.errors import Conflict, NotAllowed
from phasegate.testing import Harness
from tests.support.flows import ANA, BOSS, OPS, Bank, Claim, Payout, journal, path, payouts

LIMIT = 50


class Booking(BaseModel):
    seats: int = 10
    guests: int = 0

    @model_validator(mode="after")
    def has_room(self):
        if self.guests > self.seats:
            raise ValueError("there are more guests than seats")
        return self


def bookings(*, first="seats"):
    """seats -> guests -> deposit -> done. Each waits for the signal of its name, so no message is ever read."""
    flow = Workflow("bookings", Context[Booking, None])
    flow.wait(first, signal=int, into="seats", then="guests")
    flow.wait("guests", signal=int, into="guests", then="deposit")
    flow.wait("deposit", signal=bool, then="done", timeout=timedelta(days=1), expired="lapsed")
    flow.end("done", Status.COMPLETED)
    flow.end("lapsed", Status.BLOCKED)
    return flow


@pytest.fixture
async def engine():
    async with Harness(bookings()) as engine:
        await engine.start("bookings", caller=ANA, id="r")
        yield engine


async def fill_with_messages(engine, run_id):
    for _ in range(LIMIT):
        await engine.send(run_id, "any news?", caller=ANA, background=True)
    with pytest.raises(Conflict, match=f"{LIMIT} inputs waiting"):
        await engine.send(run_id, "any news?", caller=ANA, background=True)


async def test_a_full_queue_of_messages_keeps_out_neither_a_signal_nor_back_nor_a_cancel(open_engine):
    engine = await open_engine(bookings())
    run = await engine.start("bookings", caller=ANA)
    await fill_with_messages(engine, run.id)
    assert (await engine.signal(run.id, "seats", 4, caller=ANA)).phase == "guests"
    assert (await engine.back(run.id, "seats", caller=ANA)).phase == "seats"
    assert (await engine.cancel(run.id, caller=ANA)).status == "cancelled"
    assert len(await journal(engine, run, "message")) == LIMIT


async def test_a_full_queue_of_messages_keeps_out_neither_a_decision_nor_a_resolution():
    bank = Bank(faults=["lost"])
    async with Harness(payouts(lookup=None, idempotent_for=None), deps=bank) as engine:
        runs = []
        for amount in ("500", "5"):
            run = await engine.start("payouts", amount, caller=ANA)
            runs.append(await engine.send(run.id, "yes", caller=ANA))
            await fill_with_messages(engine, run.id)
        asked, unknown = runs
        await engine.decide(asked.approval.id, approve=True, caller=BOSS, background=True)
        resolved = await engine.resolve(unknown.id, reference="ref-1", caller=OPS)
        await engine.tick()
    assert (resolved.operations[0].settled, bank.amounts) == (True, [5, 500])


async def test_one_senders_signals_do_not_keep_out_anothers(engine):
    for _ in range(LIMIT):
        await engine.signal("r", "deposit", True, caller=ANA, background=True)
    with pytest.raises(Conflict, match=f"{LIMIT} inputs waiting"):
        await engine.signal("r", "deposit", True, caller=ANA)
    assert (await engine.signal("r", "seats", 4, caller=OPS)).phase == "guests"


async def test_an_early_signal_that_no_longer_fits_the_state_is_set_aside_and_can_be_sent_again(engine):
    await engine.signal("r", "guests", 8, caller=OPS)
    run = await engine.signal("r", "seats", 4, caller=OPS)
    assert (run.status, run.phase, run.state) == ("waiting", "guests", {"seats": 4, "guests": 0})
    assert "did not fit" in run.notes[0]
    assert (await engine.signal("r", "guests", 3, caller=OPS)).state == {"seats": 4, "guests": 3}


async def test_a_signal_that_does_not_fit_does_not_hold_up_the_one_behind_it(engine):
    for guests in (8, 3):
        await engine.signal("r", "guests", guests, caller=OPS)
    run = await engine.signal("r", "seats", 4, caller=OPS)
    assert (run.phase, run.state["guests"]) == ("deposit", 3)


async def test_an_early_signal_that_will_fit_by_its_turn_is_kept(engine):
    await engine.signal("r", "guests", 15, caller=OPS)
    assert (await engine.signal("r", "seats", 20, caller=OPS)).state == {"seats": 20, "guests": 15}


async def test_a_second_back_cannot_jump_ahead_to_a_phase_that_the_first_has_undone(engine):
    await engine.signal("r", "seats", 4, caller=OPS)
    await engine.signal("r", "guests", 3, caller=OPS)
    for phase in ("seats", "deposit"):
        await engine.back("r", phase, caller=ANA, background=True)
    (run,) = await engine.tick()
    assert (run.phase, run.state) == ("seats", {"seats": 10, "guests": 0})
    assert "could no longer go back" in run.notes[0]


async def test_a_queued_back_to_a_phase_that_a_deploy_renamed_is_set_aside(quick_engine):
    old = await quick_engine(bookings())
    run = await old.start("bookings", caller=ANA)
    await old.signal(run.id, "seats", 4, caller=OPS)
    await old.back(run.id, "seats", caller=ANA, background=True)
    (run,) = await (await quick_engine(bookings(first="room"))).tick()
    assert (run.status, run.phase, "could no longer go back" in run.notes[0]) == ("waiting", "guests", True)


async def test_a_queued_back_does_not_bring_the_state_of_an_earlier_version_past_its_upgrade(quick_engine):
    old, flow = await quick_engine(payouts(), deps=Bank()), payouts(version=2)
    flow.upgrade(from_version=1)(lambda phase, state: ("check", {"payout": {"amount": 100}}))
    run = await old.start("payouts", "1", caller=ANA)
    await old.back(run.id, "check", caller=ANA, background=True)
    (run,) = await (await quick_engine(flow, deps=Bank())).tick()
    assert run.reply == "Pay 100?"


async def test_inputs_behind_a_cancel_are_journalled_and_change_nothing(engine):
    await engine.signal("r", "seats", 4, caller=OPS)
    await engine.cancel("r", caller=ANA, background=True)
    await engine.back("r", "seats", caller=OPS, background=True)
    await engine.signal("r", "guests", 3, caller=OPS, background=True)
    (run,) = await engine.tick()
    assert (run.status, run.state, await path(engine, run)) == ("cancelled", {"seats": 4, "guests": 0}, ["guests"])
    assert [event.kind for event in await journal(engine, run, "cancel", "back")] == ["cancel", "back"]


async def test_a_queued_approval_pays_nothing_once_a_cancel_has_arrived():
    bank = Bank()
    async with Harness(payouts(), deps=bank) as engine:
        run = await engine.start("payouts", "500", caller=ANA)
        asked = await engine.send(run.id, "yes", caller=ANA)
        await engine.decide(asked.approval.id, approve=True, caller=BOSS, background=True)
        assert ((await engine.cancel(run.id, caller=ANA)).status, bank.calls) == ("cancelled", 0)


async def test_a_decision_behind_a_queued_cancel_is_refused():
    async with Harness(payouts(), deps=Bank()) as engine:
        run = await engine.start("payouts", "500", caller=ANA)
        asked = await engine.send(run.id, "yes", caller=ANA)
        await engine.cancel(run.id, caller=ANA, background=True)
        with pytest.raises(Conflict, match="void"):
            await engine.decide(asked.approval.id, approve=True, caller=BOSS)


async def test_a_queued_amendment_that_a_deploy_no_longer_accepts_counts_as_a_rejection(quick_engine):
    def seating(model):
        flow = Workflow("seating", Context[model, None])
        flow.approval("approve", of="guests", role="supervisor", approved="done", rejected="refused", amended="approve")
        flow.end("done", Status.COMPLETED)
        flow.end("refused", Status.REFUSED)
        return flow

    class Lax(BaseModel):
        seats: int = 10
        guests: int = 0

    old = await quick_engine(seating(Lax))
    asked = await old.start("seating", caller=ANA)
    await old.decide(asked.approval.id, approve=True, amend=11, caller=BOSS, background=True)
    (run,) = await (await quick_engine(seating(Booking))).tick()
    assert (run.status, run.state["guests"], "no longer fits" in run.notes[0]) == ("refused", 0, True)


@pytest.mark.parametrize("background", [False, True], ids=["taken", "queued"])
async def test_one_person_cannot_decide_two_distinct_approvals_that_are_open_at_once(background):
    flow = Workflow("pairs", Context[Claim, None])
    terms = {"of": "payout", "role": "supervisor", "rejected": "done"}
    flow.approval("first", approved="second", on_message="switch", **terms)
    flow.approval("second", approved="done", on_message="switch", distinct_from=["first"], **terms)

    @flow.code
    async def switch(ctx) -> Literal["first", "second"]:
        return ctx.message

    flow.end("done", Status.COMPLETED)
    async with Harness(flow) as engine:
        run = await engine.start(flow, caller=ANA, state=Claim(payout=Payout(amount=5)))
        await engine.send(run.id, "second", caller=ANA)
        first, second = await engine.approvals(caller=BOSS)
        await engine.decide(first.id, approve=True, caller=BOSS, background=background)
        with pytest.raises(NotAllowed, match="someone else"):
            await engine.decide(second.id, approve=True, caller=BOSS)
        other = Caller("chief", roles={"supervisor"})
        assert (await engine.decide(second.id, approve=True, caller=other)).status == "completed"
