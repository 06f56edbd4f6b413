"""What becomes of a model's proposals."""

import pytest

from phasegate import Call
from phasegate.testing import ScriptedModel
from tests.support.refunds import ADDRESS, refund

pytestmark = pytest.mark.usefixtures("policy_in_process")

MOVE = Call("update_address", **ADDRESS)
THESE = "Do these things. I am at 5 Elm St, Paris, 75001, France"
HALF_AN_ADDRESS = Call("update_address", line1="5 Elm St")


async def test_a_proposal_needs_no_further_model_call(quick_desk):
    with ScriptedModel([Call("list_orders"), Call("look_up_account")], refund()) as model:
        run = await (await quick_desk(model)).chat("My teapot came cracked", "yes")
    assert run.status == "completed"
    assert "Stoneware teapot" in model.requests[1].text
    assert "pi_a101" not in model.requests[1].text
    assert "B-201" not in model.requests[1].text


async def test_several_proposals_are_handled_in_order_and_duplicates_once(quick_desk):
    with ScriptedModel([refund("A-102", 100), MOVE, refund(), refund("A-102", 100)]) as model:
        run = await (await quick_desk(model)).chat(THESE, "yes", "yes", "yes")
    assert run.status == "completed"
    assert [each.payload["order_id"] for each in run.operations] == ["A-102", None, "A-101"]


async def test_each_of_a_mix_gets_its_sentence_and_the_status_hides_no_failure(quick_desk):
    with ScriptedModel([refund("A-103", 100), refund(), refund("A-102", 100), refund("A-104", 35000)]) as model:
        desk = await quick_desk(model)
        run = await desk.decide(await desk.chat(THESE, "yes", "no", "yes"), approve=False)
    assert run.status == "blocked"
    assert [each["result"] for each in run.output["outcomes"]] == ["blocked", "done", "withdrawn", "refused"]
    for sentence, order_id in zip(run.reply.split("\n\n"), ["A-103", "A-101", "A-102", "A-104"], strict=True):
        assert order_id in sentence


@pytest.mark.parametrize(
    ("message", "second"),
    [
        ("Refund A-101 and change my address to 5 Elm St, Paris, 75001, France", MOVE),
        ("Please refund A-101. Also, I moved to 5 Elm St, Paris 75001, France", MOVE),
        ("Remboursez A-101, et voici ma nouvelle adresse : 5 Elm St, 75001 Paris, France", MOVE),
        ("The teapot and the napkins both came damaged", refund("A-102", 6000)),
    ],
)
async def test_two_requests_proposed_one_at_a_time_are_both_handled(quick_desk, message, second):
    with ScriptedModel(refund(), second) as model:
        run = await (await quick_desk(model)).chat(message, "yes", "yes")
    assert (run.status, len(run.operations)) == ("completed", 2)


async def test_a_model_that_repeats_itself_neither_revives_a_no_nor_loses_the_second_request(quick_desk):
    with ScriptedModel(refund(), refund("A-101", 4700)) as model:
        desk = await quick_desk(model)
        run = await desk.chat("Refund A-101 and A-102", "no", "yes")
    assert (run.status, await desk.paid()) == ("completed", [("pi_a102", 6000)])


@pytest.mark.parametrize("steps", [[[refund(), HALF_AN_ADDRESS]], [HALF_AN_ADDRESS, refund(), refund()]])
async def test_an_invalid_proposal_is_asked_about(quick_desk, steps):
    with ScriptedModel(*steps) as model:
        run = await (await quick_desk(model)).chat("Refund A-101 and change my address to 5 Elm St", "yes")
    assert run.status == "needs_input"
    assert "has been paid" in run.reply
    assert "What is the full address?" in run.reply


async def test_an_invalid_proposal_that_the_model_corrects_is_not_mentioned(quick_desk):
    with ScriptedModel(HALF_AN_ADDRESS, MOVE) as model:
        run = await (await quick_desk(model)).chat(THESE, "yes")
    assert run.status == "completed"
    assert "full address" not in run.reply


async def test_proposals_that_a_new_message_overtakes_are_named(quick_desk):
    with ScriptedModel([refund(), MOVE], "Thirty days.") as model:
        run = await (await quick_desk(model)).chat(THESE, "How long do I have?")
    assert (run.reply.count("not gone ahead"), run.operations) == (2, [])
    assert run.reply.endswith("Thirty days.")


async def test_a_refusal_and_a_hand_off_end_the_run_and_it_reopens(quick_desk):
    with ScriptedModel(Call("refuse", reason="We sell no cars."), Call("hand_off", reason="You asked.")) as model:
        desk = await quick_desk(model)
        run = await desk.chat("Sell me a car")
        assert run.status == "refused"
        assert "We sell no cars." in run.reply
        assert (await desk.send(run, "Then get me someone")).status == "handed_off"
