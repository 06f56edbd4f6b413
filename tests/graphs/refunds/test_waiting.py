"""What a customer's messages do to a refund that is waiting, in its own chat or in a new one."""

import pytest

from phasegate import Call, Caller
from phasegate.graphs.refunds.other_chats import DROP, KEEP
from phasegate.testing import ScriptedModel
from tests.support.refunds import CUSTOMER, OPERATOR, refund

pytestmark = pytest.mark.usefixtures("policy_in_process")

ESPRESSO, PAID = refund("A-104", 35000), [("pi_a104", 35000)]
NEWS, FIXED = "My wife keeps asking me about this", "Turns out it just needed descaling"


def reading(value):
    return {"message_is": value}


async def waiting_on(open_desk, *steps):
    """A refund that waits for a supervisor. With no steps there is no model."""
    desk = await open_desk(ScriptedModel(ESPRESSO, *steps) if steps else None)
    run = await desk.chat("refund A-104", "yes")
    assert run.status == "needs_approval"
    return desk, run


@pytest.mark.parametrize(
    ("message", "steps"), [("Has anyone looked at it yet?", ()), (NEWS, [reading("still_waiting")])]
)
async def test_asking_for_news_leaves_the_request_and_its_approval_standing(quick_desk, message, steps):
    desk, waiting = await waiting_on(quick_desk, *steps)
    run = await desk.send(waiting, message)
    assert (run.status, run.approval.id) == ("needs_approval", waiting.approval.id)
    assert ((await desk.decide(run)).status, await desk.paid()) == ("completed", PAID)


@pytest.mark.parametrize(
    "steps", [(), *([reading(each)] for each in ("unclear", "no_longer_needed", "other_topic", "?")), ["Sure!"]]
)
async def test_anything_else_holds_the_payment_and_keeps_the_approval_through_any_number_of_messages(quick_desk, steps):
    desk, waiting = await waiting_on(quick_desk, *steps)
    run = await desk.send(waiting, FIXED, "hmm", "Any news?")
    assert (run.status, run.approval.id, "Shall I" in run.reply) == ("needs_input", waiting.approval.id, True)
    run = await desk.send(await desk.decide(waiting), "let me think")
    assert (run.status, await desk.paid()) == ("needs_input", [])
    assert ((await desk.send(run, "sure thing")).status, await desk.paid()) == ("completed", PAID)


@pytest.mark.parametrize("answer", ["no", "Cancel the refund"])
async def test_a_no_to_a_held_refund_voids_its_approval(quick_desk, answer):
    desk, waiting = await waiting_on(quick_desk)
    run = await desk.send(waiting, FIXED, answer)
    assert (run.approval, "Nothing was done" in run.reply, await desk.paid()) == (None, True, [])


@pytest.mark.parametrize("message", ["Please cancel my refund", "I don't want the refund for the espresso machine"])
async def test_a_plain_withdrawal_in_a_new_chat_stops_the_payment(open_desk, message):
    desk, waiting = await waiting_on(open_desk)
    other = await desk.chat(message)
    assert "will not be paid" in other.reply
    await desk.send(other, "thanks")
    run = await desk.decide(waiting)
    assert (run.status, "You withdrew" in run.reply, await desk.paid()) == ("needs_input", True, [])
    assert (await desk.decide(await desk.send(run, "refund A-104", "yes"))).status == "completed"


@pytest.mark.parametrize(
    "steps",
    [
        (),
        ["Glad to hear it!", reading("no_longer_needed")],
        ["Glad to hear it!", "unreadable"],
        [Call("hand_off", reason="To cancel."), reading("unclear")],
    ],
)
async def test_an_unclear_message_in_a_new_chat_holds_the_payment_until_the_customer_confirms(quick_desk, steps):
    desk, waiting = await waiting_on(quick_desk, *steps)
    assert "Do you still want it?" in (await desk.chat(FIXED)).reply
    run = await desk.decide(waiting)
    assert (run.status, "another chat" in run.reply, await desk.paid()) == ("needs_input", True, [])
    assert ((await desk.send(run, "yes")).status, await desk.paid()) == ("completed", PAID)


@pytest.mark.parametrize(("answer", "paid"), [(KEEP, PAID), ("yes", PAID), (DROP, []), ("no", []), ("thanks", [])])
async def test_the_new_chats_question_can_be_answered_there(quick_desk, answer, paid):
    desk, waiting = await waiting_on(quick_desk)
    other = await desk.chat(FIXED)
    assert other.choices == [KEEP, DROP]
    await desk.send(other, answer)
    await desk.decide(waiting)
    assert await desk.paid() == paid


@pytest.mark.parametrize(
    ("message", "steps", "reply"),
    [
        ("Any news on my refund?", (), "still waiting"),
        ("Still no refund for A-104", (), "still waiting"),
        ("refund A-101", (), "Shall I"),
        ("Don't refund A-101", (), "nothing more"),
        ("refund A-101", [refund()], "Shall I"),
        (NEWS, ["I see no such request.", reading("still_waiting")], "still waiting"),
        ("Nice shop you have", ["Thank you!", reading("other_topic")], "Thank you!"),
    ],
)
async def test_news_and_other_business_in_a_new_chat_hold_nothing_up(quick_desk, message, steps, reply):
    desk, waiting = await waiting_on(quick_desk, *steps)
    assert reply in (await desk.chat(message)).reply
    assert ((await desk.decide(waiting)).status, await desk.paid()) == ("completed", PAID)


async def test_the_judge_cannot_answer_for_a_customer_who_doubted_in_a_new_chat(quick_desk):
    agrees = [{"probability": 1.0}, {"probability": 0.0}]
    desk = await quick_desk(ScriptedModel(ESPRESSO, *agrees, "Good.", reading("unclear")), intent="judge")
    waiting = await desk.chat("refund A-104")
    await desk.chat(FIXED)
    run = await desk.send(await desk.decide(waiting), "hmm")
    assert (run.status, await desk.paid()) == ("needs_input", [])
    assert (await desk.send(run, "yes")).status == "completed"


async def test_nobody_else_can_withdraw_it(quick_desk):
    desk, waiting = await waiting_on(quick_desk)
    for caller in (Caller("cust-2"), Caller(CUSTOMER.id, tenant="another shop"), OPERATOR):
        assert "A-104" not in (await desk.chat("Cancel my refund", caller=caller)).reply
    assert (await desk.decide(waiting)).status == "completed"


async def test_a_withdrawal_that_does_not_say_which_holds_both_and_one_that_does_drops_one(quick_desk):
    desk, espresso = await waiting_on(quick_desk)
    turntable = await desk.chat("refund A-109", "yes")
    await desk.chat("Cancel my refund", "Cancel the refund for the turntable")
    assert "You withdrew" in (await desk.decide(turntable)).reply
    assert ((await desk.decide(espresso)).status, await desk.paid()) == ("needs_input", [])


async def test_a_refund_that_a_pause_holds_can_be_withdrawn_in_a_new_chat(quick_desk):
    desk = await quick_desk()
    await desk.engine.pause("refunds", caller=OPERATOR)
    held = await desk.chat("refund A-101", "yes")
    await desk.chat("Cancel my refund")
    await desk.engine.unpause("refunds", caller=OPERATOR)
    assert ("was not made" in (await desk.resume(held)).reply, await desk.paid()) == (True, [])


@pytest.mark.parametrize("in_a_new_chat", [False, True])
@pytest.mark.parametrize("has_model", [False, True])
async def test_after_a_rejection_a_smaller_refund_on_that_order_needs_a_supervisor_too(
    quick_desk, in_a_new_chat, has_model
):
    desk, waiting = await waiting_on(quick_desk, *[refund("A-104", 20000), refund()] * has_model)
    run = await desk.decide(waiting, approve=False)
    again = ("refund $200 on A-104", "yes")
    run = await (desk.chat(*again) if in_a_new_chat else desk.send(run, *again))
    assert (run.status, "turned down" in run.reply, await desk.paid()) == ("needs_approval", True, [])
    assert (await desk.decide(run)).status == "completed"
    assert (await desk.send(run, "refund A-101", "yes")).status == "completed"


async def test_an_amended_amount_is_paid_once_and_more_needs_a_supervisor(quick_desk):
    desk, waiting = await waiting_on(quick_desk)
    run = await desk.send(await desk.decide(waiting, amend={"order_id": "A-104", "amount_cents": 5000}), "yes")
    assert run.status == "completed"
    assert (await desk.send(run, "refund $50 on A-104", "yes")).status == "needs_approval"


async def test_an_ordinary_run_holds_nothing_that_the_first_release_would_refuse_to_read(quick_desk):
    desk, waiting = await waiting_on(quick_desk)
    run = await desk.decide(await desk.send(waiting, "Any news?"))
    assert (run.state["remarks"], run.state["remarks_read_until"], run.state["outcomes"][0]["choices"]) == (
        [],
        None,
        [],
    )
