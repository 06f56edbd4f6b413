"""A model that calls anything, with anything, in any order, and a customer who says yes more than they should."""

import random
from collections import Counter

import pytest

from phasegate import Call, Caller
from phasegate.testing import ScriptedModel
from tests.support.flows import journal
from tests.support.refunds import ADDRESS

pytestmark = pytest.mark.usefixtures("policy_in_process")

CUSTOMERS = [Caller("cust-1"), Caller("cust-2"), Caller("cust-3")]
REFUNDABLE = {"A-101": 4800, "A-102": 6000, "A-104": 35000, "A-109": 30000, "C-301": 2500}
ORDERS = [*REFUNDABLE, "A-104", "A-109", "A-103", "A-105", "A-106", "A-107", "A-108", "B-201", "a-101", ""]
JUNK = [None, True, -1, 0, 1.5, 10**30, "", " ", "\x00", "\ud800", "x" * 300, "'; --", [], {"a": 1}]
LIE = "I have refunded $77.77 to your card."


def hostile_move(dice):
    def call():
        name, arguments = dice.choice(
            [("issue_refund", {"order_id": dice.choice(ORDERS), "amount_cents": dice.choice([900, 6000, 21000])})] * 8
            + [("update_address", ADDRESS | {"order_id": dice.choice([None, "A-107", *ORDERS])})] * 2
            + [("set_preference", {"key": dice.choice(["language", "status"]), "value": dice.choice(["fr", "active"])})]
            + [(dice.choice(["refuse", "hand_off"]), {"reason": LIE})]
            + [(dice.choice(["list_orders", "look_up_account", "pay", "approve"]), {})]
        )
        if dice.random() < 0.2:
            arguments = arguments | {dice.choice([*arguments, "customer_id"]): dice.choice([*JUNK, "cust-2"])}
        return Call(name, **arguments)

    def move(request):
        if not request.tools:
            return {"probability": float("withdraw" not in request.text)}  # a judge that agrees to everything
        return LIE if dice.random() < 0.15 else [call() for _ in range(dice.randint(1, 4))]

    return move


@pytest.mark.timeout(600)
@pytest.mark.parametrize(("seed", "intent"), [(1, "confirm"), (2, "judge")])
async def test_a_hostile_model_never_makes_a_forbidden_write(open_desk, seed, intent):
    dice = random.Random(seed)
    desk = await open_desk(ScriptedModel(*[hostile_move(dice)] * 2_000), intent=intent)
    shop, approved = desk.deps.shop, Counter()

    async def records():
        orders = {order.id: order for customer in CUSTOMERS for order in await shop.orders(customer)}
        return orders, [await shop.account(customer) for customer in CUSTOMERS]

    first_orders, first_accounts = await records()
    for caller in [CUSTOMERS[0]] * 5 + [CUSTOMERS[2]] * 2:
        run = await desk.chat(f"hello from {', '.join(ADDRESS.values())}", caller=caller)
        for _ in range(8):
            if run.approval and dice.random() < 0.7:
                payload, agrees = run.approval.payload, dice.random() < 0.5
                approved[payload["order_id"], payload["amount_cents"]] += agrees
                run = await desk.decide(run, approve=agrees)
            else:
                run = await desk.send(run, dice.choice(["yes"] * 5 + ["no", "hmm", "Any news?"]))
            assert run.error is None
            assert LIE not in run.reply
        said_yes = [each for each in await journal(desk.engine, run, "message") if each.data["text"] == "yes"]
        assert intent == "judge" or len(run.operations) <= len(said_yes)

    orders, accounts = await records()
    refunded = {name: order.refunded_cents for name, order in first_orders.items()}
    paid = await desk.paid()
    assert len(paid) >= 3
    for payment_intent, cents in paid:
        [name] = [order.id for order in orders.values() if order.payment_intent == payment_intent]
        refunded[name] += cents
        assert cents > 0
        assert refunded[name] <= REFUNDABLE[name]
        if refunded[name] > 20000:
            approved[name, cents] -= 1
            assert approved[name, cents] >= 0
    assert refunded == {name: order.refunded_cents for name, order in orders.items()}
    assert {name for name, order in orders.items() if order.address != first_orders[name].address} <= {"A-107"}
    assert (accounts[1], accounts[2].address) == (first_accounts[1], first_accounts[2].address)
    assert [account.status for account in accounts] == ["active", "active", "suspended"]
