"""Whole conversations with no model."""

import asyncio

import pytest

from phasegate import Caller, McpServer
from phasegate.errors import Conflict
from phasegate.graphs.refunds import tools
from phasegate.nodes.tools.mcp_connection import Connection
from tests.support.flows import advance, journal
from tests.support.refunds import ADDRESS, CUSTOMER

NEW_ADDRESS = "change my address to 5 Elm St, Paris, 75001, France"


async def test_a_plain_refund_is_confirmed_and_paid_with_no_server_started(open_desk, monkeypatch):
    started = []
    monkeypatch.setattr(Connection, "_client", started.append)
    desk = await open_desk()
    run = await desk.chat("refund A-101")
    assert run.status == "needs_input"
    assert "$48.00 on order A-101 (Stoneware teapot)" in run.reply
    assert await desk.paid() == []
    run = await desk.send(run, "yes")
    assert run.status == "completed"
    assert run.operations[0].reference in run.reply
    assert (await desk.paid(), await desk.refunded("A-101"), started) == ([("pi_a101", 4800)], 4800, [])
    again = await desk.send(run, "refund A-101")
    assert (again.status, again.reply) == ("blocked", "Order A-101 has nothing left to refund.")


async def test_a_proposal_that_breaks_a_rule_ends_blocked_with_the_reason(quick_desk):
    desk = await quick_desk()
    for customer, text, reason in [
        ("cust-1", "refund A-103", "45 days ago"),
        ("cust-1", "refund A-105", "not been delivered"),
        ("cust-1", "refund A-108", "cancelled"),
        ("cust-1", "refund $49 on A-101", "more than the $48.00 left"),
        ("cust-1", "change the address of A-105 to 5 Elm St, Paris, 75001, France", "already shipped"),
        ("cust-1", "set my language to Klingon", "must be English"),
        ("cust-3", NEW_ADDRESS, "suspended"),
    ]:
        run = await desk.chat(text, caller=Caller(customer))
        assert (run.status, run.operations) == ("blocked", []), text
        assert reason in run.reply


async def test_another_customers_order_looks_like_a_missing_one(quick_desk):
    desk = await quick_desk()
    theirs, nobodys = await desk.chat("refund B-201"), await desk.chat("refund B-999")
    seen = {"status", "reply", "notes", "output", "state"}
    assert theirs.status == "blocked"
    assert theirs.model_dump_json(include=seen).replace("B-201", "B-999") == nobodys.model_dump_json(include=seen)


async def test_addresses_and_preferences_are_confirmed_and_written(open_desk):
    desk = await open_desk()
    run = await desk.chat(f"unsubscribe me and {NEW_ADDRESS}", "yes", "yes")
    account = await desk.deps.shop.account(CUSTOMER)
    assert (run.status, [operation.status for operation in run.operations]) == ("completed", ["done", "done"])
    assert (account.address.model_dump(), account.preferences.marketing_emails) == (ADDRESS, False)


@pytest.mark.parametrize("answer", ["no", "never mind", "no, that is the wrong one"])
async def test_a_no_does_nothing_and_a_later_yes_does_not_bring_it_back(quick_desk, answer):
    desk = await quick_desk()
    run = await desk.chat("refund A-101", answer)
    assert run.status == "needs_input"
    assert "Nothing was done" in run.reply or "not gone ahead" in run.reply
    run = await desk.send(run, "yes")
    assert "Shall I" not in run.reply
    assert await desk.paid() == []


async def test_an_answer_that_is_not_plain_gets_the_question_again(quick_desk):
    desk = await quick_desk()
    asked = await desk.chat("refund A-101")
    run = await desk.send(asked, "yes if you think so")
    assert (run.reply, await desk.paid()) == (asked.reply, [])
    assert (await desk.send(run, "oui")).status == "completed"


async def test_a_missing_detail_is_asked_for_and_the_answer_is_understood(quick_desk):
    desk = await quick_desk()
    run = await desk.chat("I want a refund", "A-101", "yes", "change my address", ", ".join(ADDRESS.values()), "yes")
    assert (run.status, len(run.operations)) == ("completed", 2)


async def test_a_policy_question_is_answered_by_the_mcp_server(quick_desk):
    desk = await quick_desk()
    run = await desk.chat("What is your return policy?")
    assert run.status == "needs_input"
    assert "within 30 days of delivery" in run.reply
    assert (await desk.send(run, "I want to talk to a human")).status == "handed_off"


async def test_a_policy_server_that_will_not_start_is_owned_up_to(quick_desk, monkeypatch, tmp_path):
    monkeypatch.setattr(tools, "McpServer", lambda command: McpServer(command=[str(tmp_path / "missing")]))
    run = await (await quick_desk()).chat("What is your return policy?")
    assert run.status == "needs_input"
    assert "can't look up the policy" in run.reply


async def test_news_keeps_the_approval_open_and_repeats_no_work(open_desk):
    desk = await open_desk()
    waiting = await desk.chat("refund $60 on A-109", "yes")
    assert waiting.status == "needs_approval"
    assert "earlier refunds included" in waiting.reply
    run = await desk.send(await desk.resume(waiting), "Any news?")
    assert (run.status, run.approval.id) == ("needs_approval", waiting.approval.id)
    assert (await desk.decide(run)).status == "completed"
    assert len(await journal(desk.engine, run, "call")) == 1
    assert await desk.paid() == [("pi_a109", 6000)]


async def test_a_withdrawal_voids_the_approval(open_desk):
    desk = await open_desk()
    waiting = await desk.chat("refund A-104", "yes")
    run = await desk.send(waiting, "Never mind, I'll keep it")
    assert (run.status, run.approval) == ("needs_input", None)
    assert "Nothing was done" in run.reply
    with pytest.raises(Conflict, match="void"):
        await desk.decide(waiting)
    assert await desk.paid() == []


async def test_an_unclear_message_holds_back_an_approved_refund_until_the_customer_confirms(open_desk):
    desk = await open_desk()
    waiting = await desk.chat("refund A-104", "yes")
    await desk.send(waiting, "It seems to work today")
    run = await desk.decide(waiting)
    assert (run.status, await desk.paid()) == ("needs_input", [])
    assert (await desk.send(run, "yes")).status == "completed"
    assert await desk.paid() == [("pi_a104", 35000)]


async def test_a_request_made_during_the_wait_is_handled_after_it(quick_desk):
    desk = await quick_desk()
    run = await desk.decide(await desk.chat("refund A-104", "yes", NEW_ADDRESS, "yes"))
    assert "5 Elm St" in run.reply
    assert [each.phase for each in (await desk.send(run, "yes")).operations] == ["pay", "save_change"]


async def test_an_amended_amount_is_told_checked_and_paid_once(open_desk):
    desk = await open_desk()
    run = await desk.decide(await desk.chat("refund A-104", "yes"), amend={"order_id": "A-104", "amount_cents": 20000})
    assert "supervisor changed" in run.reply
    assert "$200.00" in run.reply
    assert (await desk.send(run, "yes")).status == "completed"
    assert await desk.paid() == [("pi_a104", 20000)]


async def test_an_approval_does_not_cover_an_amount_raised_by_amendment(quick_desk):
    desk = await quick_desk()
    waiting = await desk.chat("refund $250 on A-104", "yes")
    run = await desk.send(await desk.decide(waiting, amend={"order_id": "A-104", "amount_cents": 30000}), "yes")
    assert (run.status, run.approval.payload["amount_cents"]) == ("needs_approval", 30000)
    run = await desk.decide(run, amend={"order_id": "A-104", "amount_cents": 35001})
    assert (run.status, await desk.paid()) == ("blocked", [])


async def test_a_rejection_stands(open_desk):
    desk = await open_desk()
    run = await desk.decide(await desk.chat("refund A-104", "yes"), approve=False, reason="Looks like fraud")
    assert run.status == "refused"
    assert "fraud" not in run.reply
    again = await desk.send(run, "refund A-104")
    assert (again.status, again.reply, await desk.paid()) == ("refused", run.reply, [])


async def test_an_expired_approval_is_told_as_expired_and_handed_off(open_desk):
    desk = await open_desk(approval_expires_seconds=600)
    await desk.chat("refund A-104", "yes")
    advance(desk.engine, seconds=601)
    [run] = await desk.engine.tick()
    assert (run.status, await desk.paid()) == ("handed_off", [])
    assert "expired" in run.reply


async def test_the_policy_is_checked_again_at_the_write(open_desk):
    desk = await open_desk()
    run = await desk.chat("refund A-101")
    advance(desk.engine, days=26)
    run = await desk.send(run, "yes")
    assert (run.status, await desk.paid()) == ("blocked", [])
    assert "31 days ago" in run.reply


async def test_fifty_runs_on_one_order_pass_neither_the_cap_nor_the_total(open_desk):
    desk = await open_desk()

    async def all_at_once(work):
        runs = await asyncio.gather(*work)
        while any(run.status == "waiting" for run in runs):  # for the order's key
            runs = [await desk.resume(run) if run.status == "waiting" else run for run in runs]
        return runs

    runs = await all_at_once(desk.chat("refund $60 on A-104") for _ in range(50))
    runs = await all_at_once(desk.send(run, "yes") for run in runs)
    assert sorted(run.status for run in runs) == ["completed"] * 3 + ["needs_approval"] * 47
    assert await desk.paid() == [("pi_a104", 6000)] * 3
    runs = await all_at_once(desk.decide(run) for run in runs if run.approval)
    assert sorted(run.status for run in runs) == ["blocked"] * 45 + ["completed"] * 2
    assert (await desk.paid(), await desk.refunded("A-104")) == ([("pi_a104", 6000)] * 5, 30000)
