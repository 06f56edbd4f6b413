import asyncio
from typing import Literal

import pytest

from phasegate import Caller, Context, Receipt, Status, Workflow
from phasegate.errors import Conflict, InvalidInput, NotAllowed, NotFound
from tests.support.flows import ANA, BOSS, OPS, Bank, Claim, Payout, advance, journal, path, payouts


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture
async def engine(open_engine, bank):
    return await open_engine(payouts(), deps=bank)


async def requested(engine, amount=350, caller=ANA):
    run = await engine.start("payouts", str(amount), caller=caller)
    run = await engine.send(run.id, "yes", caller=caller)
    assert run.status == "needs_approval"
    return run


async def test_a_decision_records_who_when_and_why_and_the_run_keeps_its_caller(engine, bank):
    run = await requested(engine)
    assert (run.approval.payload["amount"], run.approval.requested_by, bank.paid) == (350, "ana", [])
    assert await engine.approvals(caller=BOSS) == [run.approval]
    run = await engine.decide(run.approval.id, approve=True, caller=BOSS, reason="Checked the photos")
    assert (run.status, run.approval, run.caller_id, bank.amounts) == ("completed", None, "ana", [350])
    decided = (await journal(engine, run, "decision"))[0].data["approval"]
    assert (decided["decided_by"], decided["reason"], bool(decided["decided_at"])) == (
        "boss",
        "Checked the photos",
        True,
    )
    assert await engine.approvals(caller=BOSS) == []


@pytest.mark.parametrize(
    ("caller", "error"),
    [
        (Caller("intern", roles={"support"}), NotFound),
        (Caller("boss", roles={"supervisor"}, tenant="other"), NotFound),
        (Caller("ana", roles={"supervisor"}), NotAllowed),
        (OPS, NotAllowed),
    ],
    ids=["no role", "another tenant", "the requester", "an operator without the role"],
)
async def test_only_someone_else_with_the_role_and_tenant_may_decide(engine, caller, error):
    run = await requested(engine)
    with pytest.raises(error):
        await engine.decide(run.approval.id, approve=True, caller=caller)
    assert await engine.approvals(caller=caller) == []
    assert await engine.get(run.id, caller=ANA) == run


async def test_the_first_decision_wins(engine, bank):
    run = await requested(engine)
    deciders = [Caller(f"boss-{n}", roles={"supervisor"}) for n in range(6)]
    decisions = (engine.decide(run.approval.id, approve=n % 2 == 0, caller=who) for n, who in enumerate(deciders))
    results = await asyncio.gather(*decisions, return_exceptions=True)
    [won] = [result for result in results if not isinstance(result, Conflict)]
    assert (won.status, bank.amounts) in [("completed", [350]), ("refused", [])]


async def test_a_repeated_request_id_changes_nothing_and_is_each_callers_own(engine, bank):
    run = await requested(engine)
    await engine.send(run.id, "any news?", caller=ANA, request_id="d")
    for _ in range(2):
        assert (await engine.decide(run.approval.id, approve=True, caller=BOSS, request_id="d")).status == "completed"
    assert bank.amounts == [350]


async def test_nobody_deciding_in_time_is_expired_and_not_rejected(engine, bank):
    run = await requested(engine)
    assert await engine.tick() == []
    advance(engine, days=2, seconds=1)
    with pytest.raises(Conflict, match="expired"):
        await engine.decide(run.approval.id, approve=True, caller=BOSS)
    [run] = await engine.tick()
    assert (run.status, run.reply, bank.paid) == ("handed_off", "Nobody decided in time.", [])
    assert [event.data["status"] for event in await journal(engine, run, "approval")] == ["open", "expired"]


async def test_a_decision_made_in_time_stands_although_the_worker_is_late(engine):
    run = await requested(engine)
    await engine.decide(run.approval.id, approve=True, caller=BOSS, background=True)
    advance(engine, days=3)
    assert [each.status for each in await engine.tick()] == ["completed"]


async def test_a_rejected_payload_stays_rejected(engine, bank):
    run = await requested(engine)
    assert (await engine.decide(run.approval.id, approve=False, caller=BOSS)).status == "refused"
    bank.books["a credit"] = -500  # so that no approval would be needed now
    await engine.send(run.id, "350", caller=ANA)
    run = await engine.send(run.id, "yes", caller=ANA)
    assert (run.status, run.approval, bank.paid) == ("refused", None, [])


async def test_an_amended_payload_goes_through_the_guards_again_and_the_original_is_not_retried(engine, bank):
    run = await requested(engine)
    with pytest.raises(InvalidInput, match="amount"):
        await engine.decide(run.approval.id, approve=True, amend={"amount": "lots"}, caller=BOSS)
    run = await engine.decide(run.approval.id, approve=True, amend={"amount": 200}, caller=BOSS)
    assert (run.status, run.reply, (await path(engine, run))[-2:]) == ("needs_input", "Pay 200?", ["check", "confirm"])
    assert ((await engine.send(run.id, "yes", caller=ANA)).status, bank.amounts) == ("completed", [200])
    await engine.send(run.id, "350", caller=ANA)
    assert ((await engine.send(run.id, "yes", caller=ANA)).status, bank.amounts) == ("refused", [200])


async def test_an_amendment_cannot_get_round_the_check(engine, bank):
    run = await requested(engine)
    run = await engine.decide(run.approval.id, approve=True, amend=Payout(amount=5_000), caller=BOSS)
    assert (run.status, bank.paid) == ("blocked", [])


async def test_an_approval_that_is_not_needed_is_journalled_as_such(engine):
    run = await engine.start("payouts", "50", caller=ANA)
    await engine.send(run.id, "yes", caller=ANA)
    passed = {event.data["guard"]: event.data["needed"] for event in await journal(engine, run, "passed")}
    assert passed == {"check": True, "confirm": True, "approve": False}


async def test_a_message_that_changes_nothing_finds_the_approval_still_open(engine):
    run = await requested(engine)
    again = await engine.send(run.id, "any news?", caller=ANA)
    assert (again.status, again.approval, again.reply) == ("needs_approval", run.approval, run.reply)


@pytest.mark.parametrize("leaving", ["withdraw", "cancel", "back"])
async def test_leaving_voids_the_approval(engine, bank, leaving):
    run = await requested(engine)
    left = await {
        "withdraw": lambda: engine.send(run.id, "never mind", caller=ANA),
        "cancel": lambda: engine.cancel(run.id, caller=ANA),
        "back": lambda: engine.back(run.id, "check", caller=OPS),
    }[leaving]()
    with pytest.raises(Conflict, match="already void"):
        await engine.decide(run.approval.id, approve=True, caller=BOSS)
    assert (left.approval, bank.paid) == (None, [])


async def test_after_an_unclear_message_an_approval_pays_nothing_until_the_caller_confirms_again(engine, bank):
    run = await requested(engine)
    assert (await engine.send(run.id, "hmm", caller=ANA)).status == "needs_input"
    decided = await engine.decide(run.approval.id, approve=True, caller=BOSS)
    assert (decided.status, decided.reply, bank.paid) == ("needs_input", "Pay 350?", [])
    assert ((await engine.send(run.id, "yes", caller=ANA)).status, bank.amounts) == ("completed", [350])


async def test_a_withdrawal_that_is_queued_behind_an_approval_still_stops_the_write(engine, bank):
    run = await requested(engine)
    await engine.decide(run.approval.id, approve=True, caller=BOSS, background=True)
    run = await engine.send(run.id, "never mind", caller=ANA)
    assert (run.status, bank.paid) == ("needs_input", [])


async def test_an_amount_that_changes_after_approval_is_not_paid(open_engine, bank):
    def raise_it(ctx):
        ctx.state.payout.amount = 900

    engine = await open_engine(payouts(on_reread=raise_it), deps=bank)
    run = await requested(engine)
    await engine.decide(run.approval.id, approve=True, caller=BOSS, background=True)
    second = await engine.send(run.id, "any news?", caller=ANA)
    assert (second.status, second.approval.payload["amount"]) == ("needs_approval", 900)
    run = await engine.decide(second.approval.id, approve=True, caller=BOSS)
    assert (run.status, bank.paid) == ("error", [])
    assert "'check' has not passed" in run.error


async def test_two_approvals_can_require_two_people(open_engine):
    flow = Workflow("twice", Context[Claim, None])
    flow.approval("first", of="payout", role="supervisor", approved="second", rejected="done")
    flow.approval("second", of="payout", role="supervisor", approved="pay", rejected="done", distinct_from=["first"])

    @flow.effect(of="payout", guards=["first", "second"], then="done", declined="done")
    def pay(ctx, payout, operation_id):
        return Receipt("ref")

    flow.end("done", Status.COMPLETED)
    engine = await open_engine(flow)
    run = await engine.start(flow, state=Claim(payout=Payout(amount=1)), caller=ANA)
    run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
    assert await engine.approvals(caller=BOSS) == []
    with pytest.raises(NotAllowed, match="decided an earlier approval"):
        await engine.decide(run.approval.id, approve=True, caller=BOSS)
    run = await engine.decide(run.approval.id, approve=True, caller=Caller("cfo", roles={"supervisor"}))
    assert [operation.status for operation in run.operations] == ["done"]


async def test_code_before_a_wait_runs_once(open_engine):
    flow, ran = Workflow("once", Context[Claim, None]), []

    @flow.code
    def prepare(ctx) -> Literal["approve"]:
        ran.append(ctx.caller.id)
        return "approve"

    flow.approval("approve", of="payout", role="supervisor", approved="done", rejected="done")
    flow.end("done", Status.COMPLETED, reply=lambda ctx: f"For {ctx.caller.id}, by {ctx.approvals[0].decided_by}.")
    engine = await open_engine(flow)
    run = await engine.start(flow, state={"payout": {"amount": 1}}, caller=ANA)
    await engine.resume(run.id, caller=OPS)
    assert (await engine.send(run.id, "hello?", caller=ANA)).status == "needs_approval"
    run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
    assert (ran, run.reply) == (["ana"], "For ana, by boss.")
