import asyncio
import sqlite3
from contextlib import contextmanager
from datetime import timedelta
from time import sleep

import pytest

from phasegate import Caller
from phasegate.errors import Conflict, NotAllowed
from tests.support.flows import ANA, BOSS, OPS, Bank, advance, journal, path, payouts


async def confirmed(engine, amount=50, caller=ANA, **options):
    run = await engine.start("payouts", str(amount), caller=caller, **options)
    return await engine.send(run.id, "yes", caller=caller)


def outcomes(run):
    return [operation.status for operation in run.operations]


async def test_a_confirmed_payout_is_paid_booked_and_reported(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    run = await confirmed(engine)
    assert (run.status, run.reply, bank.amounts, bank.booked) == ("completed", "Paid.", [50], 50)
    [operation] = run.operations
    assert (operation.status, operation.settled, operation.reference) == ("done", True, f"ref-{operation.id}")
    assert await engine.get(run.id, caller=ANA) == run


async def test_the_operation_is_committed_as_sent_before_the_call(open_engine):
    async def look():
        seen.append(await engine.get("r", caller=OPS))

    seen = []
    engine = await open_engine(payouts(), deps=Bank(faults=[look]))
    await confirmed(engine, id="r")
    assert (outcomes(seen[0]), seen[0].operations[0].payload["amount"]) == (["unknown"], 50)


async def test_two_equal_payouts_in_one_run_are_two_operations(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    run = await confirmed(engine)
    assert (await engine.send(run.id, "50", caller=ANA)).status == "needs_input"
    run = await engine.send(run.id, "yes", caller=ANA)
    assert (bank.amounts, outcomes(run)) == ([50, 50], ["done", "done"])


async def test_a_lost_reply_is_found_by_lookup_and_not_sent_again(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank(faults=["lost"], idempotent=False)))
    run = await confirmed(engine)
    assert (run.status, bank.calls, bank.booked) == ("completed", 1, 50)


async def test_a_lookup_miss_proves_nothing_so_the_same_id_is_sent_again(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank(faults=["lost"], visible=False)))
    run = await confirmed(engine)
    assert (run.status, bank.calls, bank.amounts) == ("completed", 2, [50])


async def test_a_decline_on_the_first_attempt_proves_that_nothing_happened(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank(faults=["declined"])))
    run = await confirmed(engine)
    assert (run.status, outcomes(run), run.operations[0].reason) == ("blocked", ["declined"], "The account is closed.")
    assert ((await confirmed(engine)).status, bank.booked) == ("completed", 50)  # the key is free


async def test_a_decline_on_a_later_attempt_proves_nothing(open_engine):
    bank = Bank(faults=["lost", "declined", "declined"], visible=False)
    engine = await open_engine(payouts(), deps=bank)
    run = await confirmed(engine)
    assert (run.status, outcomes(run)) == ("outcome_unknown", ["unknown"])
    bank.visible = True
    assert ((await engine.resume(run.id, caller=OPS)).status, bank.amounts) == ("completed", [50])


async def test_nothing_is_sent_again_once_the_provider_may_have_forgotten_the_key(open_engine):
    bank = Bank(faults=["lost", "down", "down"], visible=False)
    engine = await open_engine(payouts(), deps=bank)
    run = await confirmed(engine)
    advance(engine, hours=23, seconds=1)
    assert ((await engine.resume(run.id, caller=OPS)).status, bank.calls) == ("outcome_unknown", 3)


async def test_without_idempotency_the_outcome_is_unknown_and_keeps_the_key_until_resolved(open_engine, monkeypatch):
    monkeypatch.setattr("phasegate.nodes.writes.sending.KEY_WAIT_SECONDS", 0)
    bank = Bank(faults=["lost"], idempotent=False)
    engine = await open_engine(payouts(idempotent_for=None, lookup=None), deps=bank)
    run = await confirmed(engine)
    assert (run.status, run.due_at) == ("outcome_unknown", None)
    assert "a payout of 50" in run.reply
    assert ((await engine.resume(run.id, caller=OPS)).status, bank.calls) == ("outcome_unknown", 1)
    other = await confirmed(engine, 20)
    assert (other.status, other.operations) == ("waiting", [])

    with pytest.raises(NotAllowed, match="Only an operator"):
        await engine.resolve(run.id, reference="ref-7", caller=ANA)
    run = await engine.resolve(run.id, reference="ref-7", caller=OPS, reason="On the statement")
    assert (run.status, run.operations[0].reference, bank.booked) == ("completed", "ref-7", 50)
    assert (await journal(engine, run, "resolve"))[0].data["reason"] == "On the statement"
    advance(engine, seconds=2)
    assert [(each.id, each.status) for each in await engine.tick()] == [(other.id, "completed")]


async def test_not_done_is_refused_until_the_last_attempt_can_no_longer_land(open_engine):
    engine = await open_engine(payouts(idempotent_for=None), deps=(bank := Bank(faults=["down"])))
    run = await confirmed(engine)
    with pytest.raises(Conflict, match="could still land"):
        await engine.resolve(run.id, reference=None, caller=OPS)
    advance(engine, seconds=31)
    run = await engine.resolve(run.id, reference=None, caller=OPS)
    assert (run.status, outcomes(run), bank.paid) == ("blocked", ["declined"], [])
    with pytest.raises(Conflict, match="nothing to resolve"):
        await engine.resolve(run.id, reference="late", caller=OPS)


async def test_the_provider_outranks_an_operator_who_says_not_done(open_engine):
    engine = await open_engine(payouts(idempotent_for=None), deps=(bank := Bank(faults=["lost"], visible=False)))
    run = await confirmed(engine)
    advance(engine, seconds=31)
    bank.visible = True
    run = await engine.resolve(run.id, reference=None, caller=OPS)
    assert (run.status, bank.booked) == ("completed", 50)


@pytest.mark.parametrize(("ending", "status", "booked"), [("succeeds", "completed", 50), ("fails", "blocked", 0)])
async def test_a_pending_write_waits_until_the_provider_finishes_it(open_engine, ending, status, booked):
    engine = await open_engine(payouts(), deps=(bank := Bank(faults=["pending"])))
    run = await confirmed(engine)
    assert (run.status, outcomes(run), bank.booked) == ("waiting", ["pending"], 0)
    before = await journal(engine, run)
    advance(engine, seconds=3)
    assert [each.status for each in await engine.tick()] == ["waiting"]
    assert await journal(engine, run) == before
    bank.failed, bank.pending = bank.pending if ending == "fails" else set(), set()
    advance(engine, seconds=5)
    assert [each.status for each in await engine.tick()] == [status]
    assert (bank.calls, bank.booked) == (1, booked)


async def test_the_key_is_held_until_a_failed_record_has_been_repeated(open_engine, monkeypatch):
    async def broken(*_):
        raise OSError("the books are down")

    monkeypatch.setattr("phasegate.nodes.writes.sending.KEY_WAIT_SECONDS", 0)
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    bank.book = broken
    run = await confirmed(engine)
    assert (run.status, outcomes(run)) == ("error", ["done"])
    assert "This was done: a payout of 50" in run.reply
    assert (await confirmed(engine)).status == "waiting"
    del bank.book
    assert ((await engine.resume(run.id, caller=OPS)).status, bank.calls, bank.booked) == ("completed", 1, 50)


async def test_the_check_runs_again_on_fresh_records_at_the_write(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    run = await engine.start("payouts", "50", caller=ANA)
    bank.total = 40
    run = await engine.send(run.id, "yes", caller=ANA)
    assert (run.status, outcomes(run), bank.calls) == ("blocked", ["never_sent"], 0)
    assert run.operations[0].reason == "That is more than is left."


async def test_a_sent_operation_is_never_checked_again(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank(faults=["down"] * 3)))
    run = await confirmed(engine)
    bank.total = 0
    assert (await engine.resume(run.id, caller=OPS)).status == "completed"


async def test_a_run_that_stops_before_sending_frees_its_key(open_engine):
    async def broken(_):
        raise ConnectionError("no route")

    engine = await open_engine(payouts(), deps=(bank := Bank()))
    bank.find = broken
    run = await confirmed(engine)
    assert (run.status, outcomes(run), bank.calls) == ("error", ["never_sent"], 0)
    del bank.find
    assert (await confirmed(engine)).status == "completed"
    assert outcomes(await engine.resume(run.id, caller=OPS)) == ["done"]


@pytest.mark.parametrize(("interruption", "status"), [("cancel", "cancelled"), ("never mind", "needs_input")])
async def test_an_input_that_arrives_just_before_the_mark_stops_the_write(open_engine, interruption, status):
    async def interrupt(ctx, payout):
        if interruption == "cancel":
            await engine.cancel(ctx.run_id, caller=ANA)
        else:
            await engine.send(ctx.run_id, interruption, caller=ANA)

    engine = await open_engine(payouts(check=interrupt), deps=(bank := Bank()))
    run = await confirmed(engine)
    assert (run.status, outcomes(run), bank.calls) == (status, ["never_sent"], 0)


async def test_a_cancel_waits_for_the_write_in_flight_and_says_that_it_was_made(open_engine):
    async def cancel():
        assert (await engine.cancel("r", caller=OPS)).status == "running"

    engine = await open_engine(payouts(), deps=(bank := Bank(faults=[cancel])))
    run = await confirmed(engine, id="r")
    assert (run.status, outcomes(run), bank.booked) == ("cancelled", ["done"], 50)
    assert run.reply == "This run was cancelled. This had already been done: a payout of 50."


async def test_a_cancel_does_not_hide_an_unknown_outcome(open_engine):
    engine = await open_engine(payouts(idempotent_for=None), deps=Bank(faults=["down"]))
    run = await confirmed(engine)
    assert (await engine.cancel(run.id, caller=OPS)).status == "outcome_unknown"
    assert (await engine.resolve(run.id, reference="ref", caller=OPS)).status == "cancelled"


async def test_an_attempt_whose_deadline_has_passed_is_not_made(open_engine):
    @contextmanager
    def deps(_):
        if freeze:
            sleep(freeze.pop())  # blocks the loop, as a frozen process would
        yield bank

    def arm(event):
        if event.kind == "operation" and event.data["status"] == "unknown" and "reason" not in event.data:
            freeze.append(0.6)

    bank, freeze = Bank(), []
    engine = await open_engine(payouts(idempotent_for=None, timeout=0.5, lookup=None), deps=deps)
    with engine.watch(arm):
        run = await confirmed(engine)
    assert (run.status, bank.calls) == ("outcome_unknown", 0)


async def test_a_call_that_hangs_is_cut_off_and_looked_up(open_engine):
    async def hang():
        await asyncio.sleep(60)

    engine = await open_engine(
        payouts(timeout=0.3, idempotent_for=timedelta(hours=1)), deps=(bank := Bank(faults=[hang]))
    )
    assert ((await confirmed(engine)).status, bank.amounts) == ("completed", [50])


async def test_an_approval_that_was_skipped_is_asked_for_if_it_is_needed_under_the_key(open_engine):
    async def someone_else_is_paid(ctx, payout):
        bank.books["earlier"] = 180

    engine = await open_engine(payouts(check=someone_else_is_paid), deps=(bank := Bank()))
    run = await confirmed(engine)
    assert (run.status, outcomes(run), bank.calls) == ("needs_approval", ["never_sent"], 0)
    assert (await path(engine, run))[-3:] == ["approve", "pay", "approve"]
    run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
    assert (run.status, outcomes(run)) == ("completed", ["done"])


async def test_fifty_runs_on_one_key_never_pass_the_cap_without_approval(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    runs = await asyncio.gather(*(confirmed(engine, 30) for _ in range(50)))
    while await engine.list(caller=OPS, status="waiting"):
        advance(engine, seconds=30)
        await engine.tick()
    statuses = [(await engine.get(run.id, caller=OPS)).status for run in runs]
    assert (statuses.count("completed"), statuses.count("needs_approval"), sum(bank.amounts)) == (6, 44, 180)


async def test_tenants_do_not_share_keys(open_engine):
    engine = await open_engine(payouts(idempotent_for=None), deps=Bank(faults=["down"]))
    assert (await confirmed(engine, caller=Caller("ana", tenant="a"))).status == "outcome_unknown"
    assert (await confirmed(engine, caller=Caller("ana", tenant="b"))).status == "completed"


async def test_back_never_crosses_an_operation(open_engine):
    engine = await open_engine(payouts(), deps=Bank())
    run = await confirmed(engine)
    with pytest.raises(Conflict, match="has sent a write"):
        await engine.back(run.id, "check", caller=OPS)


async def test_after_a_restore_from_backup_the_lookup_finds_the_lost_write(engine_on, tmp_path):
    live, backup = tmp_path / "live.db", tmp_path / "backup.db"
    engine = await engine_on(f"sqlite:///{live}", payouts(), deps=(bank := Bank(idempotent=False)))
    run = await engine.start("payouts", "50", caller=ANA)
    sqlite3.connect(live).backup(sqlite3.connect(backup))
    await engine.send(run.id, "yes", caller=ANA)
    restored = await engine_on(f"sqlite:///{backup}", payouts(), deps=bank)
    assert ((await restored.send(run.id, "yes", caller=ANA)).status, bank.calls) == ("completed", 1)


@pytest.mark.parametrize(("idempotent", "status"), [(True, "completed"), (False, "outcome_unknown")])
async def test_idempotency_can_depend_on_the_provider_in_the_deps(quick_engine, idempotent, status):
    flow = payouts(idempotent_for=lambda ctx: timedelta(hours=1) if ctx.deps.idempotent else None)
    engine = await quick_engine(flow, deps=(bank := Bank(faults=["lost"], visible=False, idempotent=idempotent)))
    assert ((await confirmed(engine)).status, bank.amounts) == (status, [50])


async def test_a_machine_that_slept_through_the_providers_memory_does_not_send_again(open_engine):
    async def fall_asleep():
        advance(engine, hours=25)  # the database's clock moves on, and this process's does not
        return "lost"

    engine = await open_engine(payouts(), deps=(bank := Bank(faults=[fall_asleep], visible=False)))
    assert ((await confirmed(engine)).status, bank.calls) == ("outcome_unknown", 1)


async def test_the_host_is_told_of_a_failure_that_keeps_a_key(quick_engine):
    async def broken(*_):
        raise OSError

    engine = await quick_engine(payouts(record=broken), deps=Bank(), notify=(told := []).append)
    await confirmed(engine)
    assert [(run.status, outcomes(run)) for run in told] == [("error", ["done"])]


async def test_an_operators_word_is_taken_although_the_providers_deps_are_down(quick_engine):
    def window(ctx):
        raise ConnectionError

    engine = await quick_engine(payouts(idempotent_for=window), deps=Bank(faults=["down"]))
    run = await confirmed(engine)
    assert (await engine.resolve(run.id, reference="ref", caller=OPS)).status == "completed"


async def test_a_message_queued_behind_a_write_does_not_hide_its_outcome(quick_engine):
    engine = await quick_engine(payouts(), deps=(bank := Bank(faults=["pending"])))
    run = await confirmed(engine)
    await engine.send(run.id, "hello?", caller=ANA)
    bank.pending.clear()
    assert (await engine.resume(run.id, caller=OPS)).reply == "Paid.\n\nHow much?"
    assert (await engine.send(run.id, "hello?", caller=ANA)).reply == "How much?"
