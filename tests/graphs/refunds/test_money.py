"""Daily caps, pauses and reconciling, as the refund assistant uses them."""

import asyncio
import hmac
import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from phasegate import Caller, Engine
from phasegate.graphs.refunds import Deps, workflow
from phasegate.graphs.refunds.payments import Payments, StripePayments
from phasegate.graphs.refunds.shop import Refund, Shop
from phasegate.graphs.refunds.shop.file import SAMPLE
from tests.support.flows import advance
from tests.support.refunds import CUSTOMER, OPERATOR, Desk
from tests.test_docs import ROOT, examples

OTHER = Caller("cust-2")
NEW_ADDRESS = "change my address to 5 Elm St, Paris, 75001, France"


@pytest.fixture
def stripe(fake_stripe):
    return StripePayments(fake_stripe.key, fake_stripe.url)


async def test_over_the_customers_cap_the_run_hands_off_until_a_day_has_passed(open_desk):
    desk = await open_desk(customer_daily_cap_cents=6000)
    assert (await desk.chat("refund A-101", "yes")).status == "completed"
    run = await desk.chat("refund $12.01 on A-102", "yes")
    assert (run.status, await desk.refunded("A-102")) == ("handed_off", 0)
    assert "was not paid" in run.reply
    assert "'refunds per customer' was reached" in (await desk.engine.get(run.id, caller=OPERATOR)).alerts[0]
    assert (await desk.chat("refund $12 on A-102", "yes")).status == "completed"
    assert (await desk.chat("refund $60 on B-201", "yes", caller=OTHER)).status == "completed"
    advance(desk.engine, hours=24, minutes=1)
    assert (await desk.send(run, "refund $12.01 on A-102", "yes")).status == "completed"


async def test_the_shops_cap_holds_for_racing_customers_and_an_approval_does_not_lift_it(open_desk):
    desk = await open_desk(shop_daily_cap_cents=7000)
    orders = {"A-101": CUSTOMER, "A-102": CUSTOMER, "B-201": OTHER, "C-301": Caller("cust-3")}
    asked = [await desk.chat(f"refund $20 on {name}", caller=caller) for name, caller in orders.items()]
    runs = await asyncio.gather(*(desk.send(run, "yes") for run in asked))
    assert sorted(run.status for run in runs) == ["completed"] * 3 + ["handed_off"]
    assert (await desk.decide(await desk.chat("refund A-104", "yes"))).status == "handed_off"
    assert sum(cents for _, cents in await desk.paid()) == 6000


async def test_each_currency_is_counted_by_itself(quick_desk, tmp_path):
    shop = json.loads(SAMPLE.read_text())
    shop["orders"][1]["currency"] = "JPY"
    (path := tmp_path / "shop.json").write_text(json.dumps(shop))
    desk = await quick_desk(shop=path, customer_daily_cap_cents=6000, shop_daily_cap_cents=6000)
    assert (await desk.chat("refund A-101", "yes", "refund A-102", "yes")).status == "completed"
    used = {each.scope: each.used for each in await desk.engine.caps(caller=OPERATOR)}
    assert used == {"cust-1 USD": 4800, "cust-1 JPY": 6000, "USD": 4800, "JPY": 6000}


@pytest.mark.parametrize(("cap", "status"), [(None, "completed"), (35_000, "completed"), (34_999, "handed_off")])
async def test_an_approval_from_the_first_release_survives_with_caps_on_or_off(desk_on, tmp_path, cap, status):
    with closing(sqlite3.connect(file := tmp_path / "restored.db")) as connection:
        connection.executescript((ROOT / "tests/stored/files-1/shipped.sql").read_text(encoding="utf-8"))
    desk = await desk_on(f"sqlite:///{file}", customer_daily_cap_cents=cap, shop_daily_cap_cents=cap)
    waiting = await desk.engine.get("refunds-approving", caller=CUSTOMER)
    advance(desk.engine, seconds=(waiting.updated_at - datetime.now(UTC)).total_seconds())
    assert (await desk.send(waiting, "Any news?")).approval.id == waiting.approval.id
    assert (await desk.decide(waiting)).status == status
    assert await desk.refunded("A-104") == (35_000 if status == "completed" else 0)


@pytest.mark.parametrize("request_", ["refund A-101", "refund A-104", NEW_ADDRESS])
async def test_a_held_request_says_so_survives_a_question_and_goes_on_after_the_pause(quick_desk, request_):
    desk = await quick_desk()
    await desk.engine.pause("refunds", caller=OPERATOR, reason="Fraud ring")
    run = await desk.chat(request_, "yes")
    run = await desk.decide(run) if run.approval else run
    for held in (run, await desk.send(run, "Any news?")):
        assert (held.status, await desk.paid()) == ("waiting", [])
        assert "on hold" in held.reply
        assert not any(words in held.reply for words in ("has been", "Fraud", "no plain yes", "supervisor"))
    await desk.engine.unpause("refunds", caller=OPERATOR)
    [run] = await desk.engine.tick()
    assert (run.status, [each.status for each in run.operations].count("done")) == ("completed", 1)


@pytest.mark.parametrize("request_", ["refund A-101", NEW_ADDRESS])
@pytest.mark.parametrize("message", ["never mind", "Hmm, my partner disagrees"])
async def test_a_held_request_that_is_withdrawn_or_doubted_is_not_written(quick_desk, request_, message):
    desk = await quick_desk()
    await desk.engine.pause("refunds", caller=OPERATOR)
    run = await desk.chat(request_, "yes", message)
    await desk.engine.unpause("refunds", caller=OPERATOR)
    run = await desk.resume(run)
    assert (run.status, [each for each in run.operations if each.status == "done"]) == ("needs_input", [])


async def test_a_refund_that_fails_later_is_reversed_once_and_can_be_paid_again(open_desk, fake_stripe, stripe):
    desk = await open_desk(payments=stripe)
    run = await desk.chat("refund A-109", "yes")
    await desk.decide(run)
    fake_stripe.set_status("re_000001", "failed")
    [found] = (await desk.engine.reconcile(caller=OPERATOR)).differences
    assert (found.corrected, await desk.refunded("A-109")) == (True, 15000)
    await desk.deps.shop.reverse_refund(CUSTOMER, Refund(order_id="A-109", amount_cents=15000), found.operation)
    again = await desk.engine.reconcile(caller=OPERATOR)
    assert (again.differences, again.unchecked, await desk.refunded("A-109")) == ([], [], 15000)
    news = (await desk.send(run, "Any news?")).reply
    assert ("failed at the payment provider" in news, "has been paid" in news) == (True, False)
    run = await desk.decide(await desk.send(run, "refund A-109", "yes"))
    assert [each.status for each in run.operations] == ["reversed", "done"]
    assert (fake_stripe.paid(), await desk.refunded("A-109")) == (15000, 30000)


async def test_a_reversed_refund_that_turns_out_to_be_paid_is_booked_again(quick_desk, fake_stripe, stripe):
    desk = await quick_desk(payments=stripe)
    await desk.chat("refund A-101", "yes")
    for status, booked in [("failed", 0), ("succeeded", 4800), ("failed", 0)]:
        fake_stripe.set_status("re_000001", status)
        await desk.engine.reconcile(caller=OPERATOR)
        assert await desk.refunded("A-101") == booked


def only(protocol, whole):
    """An implementation with the protocol's own members, and none of the optional ones."""
    names = [name for name in vars(protocol) if not name.startswith("_")]
    return type("Released", (), {name: getattr(whole, name) for name in names})()


async def test_reconciling_says_what_a_shop_and_a_provider_without_the_additions_leave_undone(
    quick_desk, sqlite_url, fake_stripe, stripe
):
    deps = Deps(only(Shop, (await quick_desk()).deps.shop), only(Payments, stripe))
    async with Engine(sqlite_url, [workflow()], deps=deps) as engine:
        run = await Desk(engine, deps).chat("refund A-101", "yes")
        fake_stripe.set_status("re_000001", "failed")
        report = await engine.reconcile(caller=OPERATOR)
        assert (await engine.get(run.id, caller=OPERATOR)).operations[0].status == "reversed"
    assert "order A-101 is 4800 too high. Correct your own records by hand." in report.differences[0].detail
    assert ["no `refunds_since`" in each.detail for each in report.unchecked] == [True]


async def test_the_sandboxs_ledger_shows_a_refund_that_no_run_knows_of(open_desk):
    desk = await open_desk()
    await desk.chat("refund A-101", "yes")
    lost = await desk.deps.payments.refund("pi_a102", 500, "op-lost")
    report = await desk.engine.reconcile(caller=OPERATOR)
    assert (report.checked, [each.reference for each in report.differences]) == (1, [lost.reference])
    assert [each async for each in desk.deps.payments.refunds_since(datetime.now(UTC) + timedelta(seconds=1))] == []


async def test_stripes_ledger_is_paged_waits_out_a_rate_limit_and_lists_only_our_standing_refunds(
    quick_desk, fake_stripe, stripe, monkeypatch
):
    monkeypatch.setattr("phasegate.graphs.refunds.payments.stripe._RATE_LIMIT_PAUSES", (0,))
    desk, ours = await quick_desk(payments=stripe), {"operation_id": "op-lost"}
    fake_stripe.add_refund("pi_old", 100, metadata=ours)["created"] -= 40 * 86_400
    lost = fake_stripe.add_refund("pi_a102", 100, metadata=ours)
    fake_stripe.add_refund("pi_failed", 100, "failed", ours)
    fake_stripe.add_refund("pi_dashboard", 100)
    await desk.chat("refund A-101", "yes")
    fake_stripe.page_size, fake_stripe.next_read_errors = 2, [None, 429, None, 429]
    report = await desk.engine.reconcile(caller=OPERATOR)
    assert (report.checked, report.unchecked, [each.reference for each in report.differences]) == (1, [], [lost["id"]])


async def test_the_documented_webhook_corrects_one_refund(quick_desk, fake_stripe, stripe):
    [source] = [each for each in examples(ROOT / "docs/refunds.md") if "on_stripe_webhook" in each]
    exec(source, page := {"Engine": Engine, "Caller": Caller})
    desk = await quick_desk(payments=stripe)
    await desk.chat("refund A-101", "yes", "refund A-102", "yes")
    fake_stripe.add_refund("pi_dashboard", 100)
    for refund in fake_stripe.ledger:
        refund["status"] = "failed"

    async def deliver(refund):
        body = json.dumps({"object": "event", "type": "refund.failed", "data": {"object": refund}}).encode()
        signed = hmac.new(b"whsec_1", b"%d.%s" % (now := int(time.time()), body), "sha256").hexdigest()
        await page["on_stripe_webhook"](desk.engine, body, f"t={now},v1={signed}", "whsec_1")

    for place in (0, 0, 2):
        await deliver(fake_stripe.ledger[place])
    assert (await desk.refunded("A-101"), await desk.refunded("A-102")) == (0, 6000)
    fake_stripe.read_error = 500
    with pytest.raises(RuntimeError, match="not reconciled"):
        await deliver(fake_stripe.ledger[1])
