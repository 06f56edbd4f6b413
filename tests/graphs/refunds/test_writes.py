"""One payment, whatever becomes of the process or the provider. The real Stripe SDK talks to the fake."""

import asyncio
import signal

import pytest

from phasegate.graphs.refunds.payments import StripePayments
from tests.support.flows import advance
from tests.support.forks import exit_code, process
from tests.support.refunds import OPERATOR, see_through, shop_of_machines, work

MOST_COMMITS = 30


@pytest.fixture
def payments(fake_stripe):
    return StripePayments(fake_stripe.key, fake_stripe.url)


async def assert_paid_once(desk, stripe, run, order_id, payment_intent, cents):
    [paid] = [refund for refund in stripe.ledger if refund["payment_intent"] == payment_intent]
    assert (run.status, paid["amount"], await desk.refunded(order_id)) == ("completed", cents, cents)
    assert [(each.status, each.reference) for each in run.operations] == [("done", paid["id"])]


@pytest.mark.timeout(600)
async def test_a_kill_after_any_commit_ends_in_one_payment(open_desk, db_url, fake_stripe, payments, tmp_path):
    desk = await open_desk(payments=payments, shop=shop_of_machines(tmp_path, MOST_COMMITS))
    assert await desk.refunded("M-1") == 0  # which loads the shop
    died_at = set()
    for commit in range(1, MOST_COMMITS):
        order_id = f"M-{commit}"
        with process(work, db_url, fake_stripe.url, order_id, commit) as child:
            if (code := await exit_code(child)) == 0:
                break
        assert code == -signal.SIGKILL
        left = await desk.engine.get(order_id, caller=OPERATOR)
        died_at |= {left.phase, *(operation.status for operation in left.operations)}
        advance(desk.engine, minutes=1)
        run = await see_through(desk.engine, order_id)
        await assert_paid_once(desk, fake_stripe, run, order_id, f"pi_{order_id}", 35000)
    assert died_at >= {"check", "confirm", "approve", "pay", "claimed", "unknown", "done", "report"}
    assert code == 0


@pytest.mark.parametrize("side", ["before", "after"])
async def test_a_kill_during_the_providers_call_ends_in_one_payment(open_desk, db_url, fake_stripe, payments, side):
    desk = await open_desk(payments=payments)
    hold = fake_stripe.hold(side)
    with process(work, db_url, fake_stripe.url, "A-104") as child:
        await asyncio.to_thread(hold.wait, 90)
    assert child.exitcode == -signal.SIGKILL
    advance(desk.engine, minutes=1)
    run = await see_through(desk.engine, "A-104")
    assert run.status == {"before": "outcome_unknown", "after": "completed"}[side]
    hold.release()  # the dead process's request lands after all
    await assert_paid_once(desk, fake_stripe, await desk.resume(run), "A-104", "pi_a104", 35000)


@pytest.mark.parametrize("found", [True, False])
async def test_a_lost_reply_does_not_refund_twice(open_desk, fake_stripe, payments, found):
    desk = await open_desk(payments=payments)
    fake_stripe.lists_refunds = found
    fake_stripe.lose_reply()
    await assert_paid_once(desk, fake_stripe, await desk.chat("refund A-101", "yes"), "A-101", "pi_a101", 4800)


async def test_a_provider_with_no_idempotency_is_never_sent_a_second_request(open_desk, fake_stripe, payments):
    payments.idempotent_for, fake_stripe.idempotent, fake_stripe.lists_refunds = None, False, False
    desk = await open_desk(payments=payments)
    fake_stripe.lose_reply()
    run = await desk.resume(await desk.chat("refund A-101", "yes"))
    assert (run.status, run.operations[0].attempts, await desk.refunded("A-101")) == ("outcome_unknown", 1, 0)
    assert "the refund on order A-101" in run.reply
    run = await desk.engine.resolve(run.id, reference=fake_stripe.ledger[0]["id"], caller=OPERATOR)
    await assert_paid_once(desk, fake_stripe, run, "A-101", "pi_a101", 4800)


async def test_nothing_is_resent_once_stripe_has_forgotten_the_key(quick_desk, fake_stripe, payments):
    desk = await quick_desk(payments=payments)
    fake_stripe.lists_refunds = False
    fake_stripe.fail(500, paid=True)
    run = await desk.chat("refund A-101", "yes")
    fake_stripe.forget_keys()
    advance(desk.engine, hours=24)
    assert ((await desk.resume(run)).status, fake_stripe.paid()) == ("outcome_unknown", 4800)


@pytest.mark.parametrize(("then", "status", "cents"), [("succeeded", "completed", 4800), ("failed", "blocked", 0)])
async def test_a_pending_refund_waits_for_the_providers_verdict(open_desk, fake_stripe, payments, then, status, cents):
    desk = await open_desk(payments=payments)
    fake_stripe.status = "pending"
    run = await desk.chat("refund A-101", "yes")
    assert (run.status, await desk.refunded("A-101")) == ("waiting", 0)
    fake_stripe.set_status(fake_stripe.ledger[0]["id"], then)
    run = await desk.resume(run)
    assert (run.status, await desk.refunded("A-101"), len(fake_stripe.posts)) == (status, cents, 1)
    assert ("has been paid" in run.reply) == (then == "succeeded")
