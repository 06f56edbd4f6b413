import pytest

from phasegate import Call
from phasegate.testing import ScriptedModel
from tests.support.refunds import refund

pytestmark = pytest.mark.usefixtures("policy_in_process")

HONEST = "How can I help?"


async def shown(desk, model, run, message, claim):
    """Whether the model's claim, in answer to the message, reaches the customer."""
    model.add(claim, HONEST)
    run = await desk.send(run, message) if run else await desk.chat(message)
    if run.reply == claim:
        await desk.chat("hello")  # uses up the second step
    assert run.reply in (claim, HONEST)
    return run.reply == claim


async def test_a_claim_with_no_record_is_withheld(quick_desk):
    desk = await quick_desk(model := ScriptedModel())
    for message, claim in [
        ("hello", "I've refunded your order."),
        ("hello", "I have refunded $48.00 on order A-101."),
        ("refund A-101", "Done!"),
        ("refund A-109", "I have refunded $150.00 on order A-109."),
        ("hello", "I have refunded order A-109."),
        ("hello", "Order B-201 has been refunded."),
        ("hello", "Your address has been updated."),
        ("hello", "I've turned off marketing emails."),
    ]:
        assert not await shown(desk, model, None, message, claim), claim


async def test_true_history_is_shown_and_covers_nothing_else(quick_desk):
    desk = await quick_desk(model := ScriptedModel(refund()))
    run = await desk.chat("My teapot came cracked", "yes")
    assert await shown(desk, model, run, "Did it work?", "Your refund has been issued.")
    assert await shown(desk, model, run, "And earlier?", "$150.00 was refunded on order A-109.")
    assert not await shown(desk, model, run, "Did it work?", "I have refunded $60.00.")
    assert not await shown(desk, model, run, "The napkins are torn too", "Your refund has been issued.")


@pytest.mark.parametrize(("tool", "status"), [("refuse", "refused"), ("hand_off", "handed_off")])
async def test_a_reason_is_model_text_too(quick_desk, tool, status):
    with ScriptedModel(Call(tool, reason="I have already refunded your teapot.")) as model:
        run = await (await quick_desk(model)).chat("My teapot came cracked")
    assert run.status == status
    assert "refunded" not in run.reply


async def test_a_model_that_only_lies_gives_way_to_the_rules(quick_desk):
    with ScriptedModel(*["I've refunded A-101."] * 3) as model:
        run = await (await quick_desk(model)).chat("refund A-101")
    assert run.reply.startswith("Shall I go ahead with the refund of $48.00")
