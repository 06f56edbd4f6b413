import asyncio
import traceback

import pytest

from phasegate import Declined, Receipt
from phasegate.errors import InvalidInput, SetupError
from phasegate.graphs.refunds.payments import PaymentError, StripePayments
from tests.support.stripe import FakeStripe

FIRST = "re_000001"


@pytest.fixture
def stripe():
    with FakeStripe() as fake:
        yield fake


@pytest.fixture
def payments(stripe):
    return StripePayments(stripe.key, stripe.url)


async def test_a_refund_carries_its_operation_id_and_no_telemetry(stripe, payments):
    assert await payments.refund("pi_1", 500, "op") == await payments.refund("pi_1", 500, "op") == Receipt(FIRST)
    assert stripe.paid() == 500
    assert stripe.posts[0].params == {"payment_intent": "pi_1", "amount": "500", "metadata[operation_id]": "op"}
    assert stripe.posts[0].headers["idempotency-key"] == "op"
    assert not any("telemetry" in str(request.headers) for request in stripe.requests)


@pytest.mark.parametrize("status", ["pending", "requires_action"])
async def test_an_unfinished_refund_is_pending_until_it_succeeds(stripe, payments, status):
    stripe.status = status
    assert await payments.refund("pi_1", 500, "op") == await payments.find("pi_1", "op") == Receipt(FIRST, pending=True)
    stripe.set_status(FIRST, "succeeded")
    assert await payments.find("pi_1", "op") == Receipt(FIRST)


@pytest.mark.parametrize("status", ["failed", "canceled"])
async def test_a_refund_that_failed_is_declined_although_its_key_replays_a_success(stripe, payments, status):
    await payments.refund("pi_1", 500, "op")
    stripe.set_status(FIRST, status)
    with pytest.raises(Declined, match=status):
        await payments.refund("pi_1", 500, "op")
    with pytest.raises(Declined, match=status):
        await payments.find("pi_1", "op")


@pytest.mark.parametrize(
    ("status", "code", "error"),
    [
        (400, "charge_disputed", Declined),
        (402, None, Declined),
        (400, "charge_already_refunded", Declined),
        (400, None, Declined),
        (404, "resource_missing", SetupError),
        (404, None, SetupError),
        *[(400, code, SetupError) for code in ("livemode_mismatch", "account_invalid", "balance_insufficient")],
        (400, "rate_limit", PaymentError),
        *[(status, None, PaymentError) for status in (401, 403, 409, 429, 500, 503)],
    ],
)
async def test_only_a_definite_refusal_is_declined_and_nothing_is_retried(stripe, payments, status, code, error):
    stripe.fail(status, code=code)
    with pytest.raises(error):
        await payments.refund("pi_1", 500, "op")
    assert len(stripe.requests) == 1


async def test_a_replayed_500_hides_a_payment_that_lookup_finds(stripe, payments):
    stripe.fail(500, paid=True)
    for _ in range(2):
        with pytest.raises(PaymentError, match="500"):
            await payments.refund("pi_1", 500, "op")
    assert await payments.find("pi_1", "op") == Receipt(FIRST)
    assert stripe.paid() == 500


async def test_a_lost_reply_is_no_verdict(stripe, payments):
    stripe.lose_reply()
    with pytest.raises(PaymentError):
        await payments.refund("pi_1", 500, "op")
    assert (len(stripe.posts), stripe.paid()) == (1, 500)


@pytest.mark.parametrize(("when", "paid"), [("before", 0), ("after", 500)])
async def test_a_request_in_flight_makes_its_repeat_wait(stripe, payments, when, paid):
    hold = stripe.hold(when)
    first = asyncio.create_task(payments.refund("pi_1", 500, "op"))
    await asyncio.to_thread(hold.wait)
    with pytest.raises(PaymentError, match="409"):
        await payments.refund("pi_1", 500, "op")
    assert stripe.paid() == paid
    hold.release()
    assert await first == Receipt(FIRST)


async def test_a_timeout_is_no_verdict(stripe):
    stripe.hold("after")
    with pytest.raises(PaymentError, match="no verdict"):
        await StripePayments(stripe.key, stripe.url, timeout=0.1).refund("pi_1", 500, "op")


async def test_a_key_with_other_parameters_is_not_declined(payments):
    await payments.refund("pi_1", 500, "op")
    with pytest.raises(PaymentError, match="Idempotency"):
        await payments.refund("pi_1", 501, "op")


async def test_a_failure_to_verify_a_paid_refund_is_not_declined(stripe, payments):
    stripe.read_error = 404
    with pytest.raises(PaymentError):
        await payments.refund("pi_1", 500, "op")
    assert stripe.paid() == 500


@pytest.mark.parametrize("change", [{"amount": 1}, {"payment_intent": "pi_2"}, {"status": "novel"}])
async def test_an_answer_that_does_not_match_is_not_a_success(stripe, payments, change):
    await payments.refund("pi_1", 500, "op")
    stripe.ledger[0].update(change)
    with pytest.raises(PaymentError, match="Check it in Stripe"):
        await payments.refund("pi_1", 500, "op")


async def test_a_resend_pays_again_once_the_key_is_gone(stripe, payments):
    await payments.refund("pi_1", 500, "op")
    stripe.forget_keys()
    await payments.refund("pi_1", 500, "op")
    stripe.idempotent = False
    await payments.refund("pi_1", 500, "op")
    assert stripe.paid() == 1500


async def test_lookup_reads_every_page_and_prefers_a_refund_that_paid(stripe, payments):
    stripe.page_size = 2
    stripe.add_refund("pi_1", 500, metadata={"operation_id": "op"})
    for _ in range(4):
        stripe.add_refund("pi_1", 1)
    stripe.add_refund("pi_1", 500, "failed", {"operation_id": "op"})
    assert await payments.find("pi_1", "op") == Receipt(FIRST)
    assert await payments.find("pi_1", "other") is None


async def test_an_unknown_payment_is_a_mistake_in_the_set_up_and_never_a_miss_or_a_refusal(stripe, payments):
    stripe.charges = {}
    for call in (payments.find("pi_1", "op"), payments.currency_of("pi_1"), payments.refund("pi_1", 500, "op")):
        with pytest.raises(SetupError, match=r"test or live.*resource_missing"):
            await call


@pytest.mark.parametrize("status", ["failed", "canceled"])
async def test_lookup_declines_a_refund_that_had_succeeded_and_gives_stripes_reason(stripe, payments, status):
    assert await payments.refund("pi_1", 500, "op") == await payments.find("pi_1", "op") == Receipt(FIRST)
    stripe.ledger[0].update(status=status, failure_reason="lost_or_stolen_card")
    stripe.forget_keys()
    stripe.page_size = 1
    await payments.refund("pi_1", 500, "the next try")
    with pytest.raises(Declined, match=f"{status}.*{FIRST}.*lost_or_stolen_card"):
        await payments.find("pi_1", "op")


async def test_every_request_names_the_connect_account(stripe):
    stripe.account, stripe.page_size = "acct_1Shop", 1
    payments = StripePayments(stripe.key, stripe.url, account="acct_1Shop")
    await payments.refund("pi_1", 500, "op")
    await payments.refund("pi_1", 100, "other")
    assert (await payments.find("pi_1", "op"), await payments.currency_of("pi_1")) == (Receipt(FIRST), "usd")
    assert {request.headers["stripe-account"] for request in stripe.requests} == {"acct_1Shop"}


def test_a_key_given_as_the_account_is_rejected_without_being_shown(stripe):
    with pytest.raises(InvalidInput, match="acct_") as caught:
        StripePayments(stripe.key, account="sk_test_hunter2")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("key", ["sk_test_hunter2", "sk_test\nhunter2"])
async def test_no_error_or_log_shows_the_key(stripe, key, caplog):
    caplog.set_level("DEBUG")
    with pytest.raises((PaymentError, InvalidInput), match="API key") as caught:
        await StripePayments(key, stripe.url).find("pi_1", "op")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text


async def test_the_key_and_the_server_come_from_the_environment(stripe, monkeypatch):
    with pytest.raises(InvalidInput, match="STRIPE_API_KEY"):
        StripePayments.from_environment()
    for name, value in stripe.env.items():
        monkeypatch.setenv(name, value)
    assert await StripePayments.from_environment().refund("pi_1", 500, "op") == Receipt(FIRST)
