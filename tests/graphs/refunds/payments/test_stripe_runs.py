"""What the customer and the operators each learn when Stripe will not pay, or is set up wrongly."""

from contextlib import asynccontextmanager

import pytest

from phasegate import Engine
from phasegate.graphs.refunds import RefundSettings, open_deps, workflow
from tests.support.refunds import OPERATOR, Desk


@pytest.fixture
def notices():
    return []


@pytest.fixture
def deploy(sqlite_url, fake_stripe, monkeypatch, notices):
    """`async with deploy(key, **settings) as desk` starts the assistant on the same database each time."""

    async def notify(run):
        notices.append(run.status)

    @asynccontextmanager
    async def deployed(key=fake_stripe.key, **settings):
        monkeypatch.setenv("STRIPE_API_KEY", key)
        monkeypatch.setenv("STRIPE_API_BASE", fake_stripe.url)
        async with (
            open_deps(sqlite_url, RefundSettings(payments="stripe", **settings)) as deps,
            Engine(sqlite_url, [workflow()], deps=deps, notify=notify, migrate=True) as engine,
        ):
            yield Desk(engine, deps)

    return deployed


@pytest.mark.parametrize(("key", "named"), [("sk_test_hunter2", "STRIPE_API_KEY"), (None, "No such payment_intent")])
async def test_a_wrong_set_up_is_an_error_with_a_notice_and_pays_once_corrected(
    deploy, fake_stripe, notices, key, named
):
    fake_stripe.account = "acct_1Shop"
    async with deploy(key or fake_stripe.key) as desk:
        run = await desk.decide(await desk.chat("refund A-104", "yes"))
        run = await desk.engine.get(run.id, caller=OPERATOR)
    assert (run.status, run.due_at, notices, fake_stripe.posts) == ("error", None, ["needs_approval", "error"], [])
    assert named in run.error
    assert "Stripe" not in run.reply
    assert "hunter2" not in run.model_dump_json()
    async with deploy(stripe_account="acct_1Shop") as desk:
        assert ((await desk.resume(run)).status, fake_stripe.paid()) == ("completed", 35000)


async def test_a_key_that_may_only_read_is_an_error_and_pays_once_corrected(deploy, fake_stripe, notices):
    fake_stripe.fail(403)
    async with deploy() as desk:
        run = await desk.decide(await desk.chat("refund A-104", "yes"))
        run = await desk.engine.get(run.id, caller=OPERATOR)
        assert (run.status, notices[1:], fake_stripe.paid()) == ("error", ["error"], 0)
        assert "may read and write refunds" in run.error
        assert ((await desk.resume(run)).status, fake_stripe.paid()) == ("completed", 35000)


@pytest.mark.parametrize("good_reads", [2, 3], ids=["reading the refund", "reading its currency"])
async def test_a_key_that_is_revoked_just_after_paying_does_not_pass_for_nothing_sent(
    deploy, fake_stripe, good_reads, monkeypatch
):
    monkeypatch.setattr("phasegate.graphs.refunds.payments.StripePayments.idempotent_for", None)
    fake_stripe.next_read_errors = [*[None] * good_reads, *[401] * 9]
    async with deploy() as desk:
        run = await desk.chat("refund A-101", "yes")
        assert (run.status, run.operations[0].attempts, fake_stripe.paid()) == ("outcome_unknown", 1, 4800)
        fake_stripe.next_read_errors.clear()
        assert ((await desk.resume(run)).status, len(fake_stripe.posts)) == ("completed", 1)


async def test_stripes_reason_is_kept_for_operators_and_not_told_to_the_customer(deploy, fake_stripe):
    fake_stripe.fail(400, message=f"Only $10.00 is left to refund. Keys: {fake_stripe.key}, rk_live_****9Zq1")
    async with deploy() as desk:
        run = await desk.chat("refund A-101", "yes")
    assert run.status == "blocked"
    assert run.operations[0].reason.endswith("Only $10.00 is left to refund. Keys: ***, ***")
    assert run.reply.endswith("was not made. The payment provider refused the refund.")
    assert "$10.00" not in str(run.output)


async def test_a_payment_in_another_currency_is_not_refunded(deploy, fake_stripe, notices):
    fake_stripe.currency = "jpy"
    async with deploy() as desk:
        run = await desk.chat("refund A-101", "yes")
    assert (run.status, notices, fake_stripe.posts) == ("error", ["error"], [])
    assert "Order A-101 is in USD, but its payment pi_a101 is in JPY" in run.error


@pytest.mark.parametrize(("currency", "status", "booked"), [("usd", "completed", 4800), ("jpy", "outcome_unknown", 0)])
async def test_a_key_for_refunds_alone_reports_only_a_refund_in_the_orders_currency(
    deploy, fake_stripe, currency, status, booked
):
    fake_stripe.currency, fake_stripe.reads_payments = currency, False
    async with deploy() as desk:
        run = await desk.chat("refund A-101", "yes")
        assert (run.status, await desk.refunded("A-101"), len(fake_stripe.ledger)) == (status, booked, 1)
    assert ("re_000001 was made in JPY" in (run.error or "")) == (currency == "jpy")
