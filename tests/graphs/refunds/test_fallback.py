"""Conversations with no model."""

import pytest

from phasegate.graphs.refunds.payments import StripePayments

OAK_ROAD = {"line1": "5 Oak Road", "city": "Leeds", "postal_code": "LS1 4AB", "country": "UK", "order_id": None}
TWENTY = {"order_id": "A-101", "amount_cents": 2000}


@pytest.mark.parametrize(
    ("messages", "payload"),
    [
        (["I want a refund of $20", "A-101"], TWENTY),
        (["Refund half of A-101", "$20"], TWENTY),
        (["refund A-101", "No, only $20"], TWENTY),
        (["refund A-101", "yes but make it 20 dollars"], TWENTY),
        (["refund $20 on A-101", "hmm"], TWENTY),
        (["Je voudrais un remboursement", "20 $ A-101"], TWENTY),
        (["Change my address to 5 Oak Road.", "Leeds, LS1 4AB, UK"], OAK_ROAD),
        (["Change my address to 5 Oak Road.", "5 Oak Road, Leeds, LS1 4AB, UK"], OAK_ROAD),
        (["Change the address of order A-107", "5 Oak Road, Leeds, LS1 4AB, UK"], OAK_ROAD | {"order_id": "A-107"}),
    ],
)
async def test_an_answer_adds_to_what_the_customer_already_said(quick_desk, messages, payload):
    run = await (await quick_desk()).chat(*messages, "yes")
    assert run.status == "completed"
    assert [each.payload for each in run.operations] == [payload]


@pytest.mark.parametrize("answer", ["yes but only half", "not $20"])
async def test_a_doubt_about_the_amount_is_not_met_with_the_same_question(quick_desk, answer):
    run = await (await quick_desk()).chat("refund A-101", answer)
    assert (run.status, run.phase) == ("needs_input", "assist")
    assert "I have not gone ahead" in run.reply
    assert "the amount" in run.reply


async def test_another_request_beside_a_refund_in_french_is_not_dropped(quick_desk):
    run = await (await quick_desk()).chat("Remboursez A-101. Changez aussi mon adresse.", "yes")
    assert [each.payload["order_id"] for each in run.operations] == ["A-101"]
    assert "What is the full address?" in run.reply


async def test_asking_for_news_of_a_pending_refund_does_not_hide_that_it_was_paid(quick_desk, fake_stripe):
    fake_stripe.status = "pending"
    desk = await quick_desk(payments=StripePayments(fake_stripe.key, fake_stripe.url))
    run = await desk.chat("refund A-101", "yes", "Any news?")
    fake_stripe.set_status("re_000001", "succeeded")
    assert "has been paid" in (await desk.resume(run)).reply
    assert len(fake_stripe.posts) == 1
