import pytest

from tests.support.cli import phasegate

BOSS = ("--as", "boss", "--role", "supervisor")


def ask(run_id, amount):
    phasegate("run", "payouts", amount, "--id", run_id)
    return phasegate("send", run_id, "yes", "--json").json


def test_approve_shows_the_payload_and_decides_once(host):
    ask("r", 350)
    approved = phasegate("approve", "r", *BOSS, "--request-id", "d1")
    assert (approved.code, host.bank.amounts) == (0, [350])
    assert 'Approved: {"account": "acc-1", "amount": 350}' in approved.out
    assert "a payout of 350: done" in approved.out
    assert phasegate("approve", "r", *BOSS, "--request-id", "d1").code == 0
    again = phasegate("reject", "r", *BOSS)
    assert (again.code, host.bank.amounts) == (3, [350])
    assert "already approved by boss" in again.err


@pytest.mark.parametrize("who", [("--as", "boss", "--role", "clerk"), ("--as", "cust-1", "--role", "supervisor")])
def test_someone_who_may_not_decide_is_refused(host, who):
    ask("r", 350)
    refused = phasegate("approve", "r", *who)
    assert (refused.code, refused.out, host.bank.amounts) == (3, "", [])


def test_only_an_approval_of_that_run_can_be_decided(host):
    other = ask("other", 350)["approval"]["id"]
    phasegate("run", "payouts", 300, "--id", "r")
    assert phasegate("approve", "r", *BOSS).code == 3
    own = phasegate("send", "r", "yes", "--json").json["approval"]["id"]
    assert phasegate("approve", "r", *BOSS, "--approval", other).code == 3
    rejected = phasegate("reject", "r", *BOSS, "--approval", own, "--reason", "too much", "--json")
    assert (rejected.code, rejected.json["status"], host.bank.amounts) == (0, "refused", [])
    assert "rejected by boss: too much" in phasegate("show", "r").out


def test_an_amendment_replaces_the_payload(host):
    ask("r", 350)
    assert phasegate("approve", "r", *BOSS, "--amend", "null").code == 2
    assert 'amended to {"amount": 150}' in phasegate("approve", "r", *BOSS, "--amend", '{"amount": 150}').out
    phasegate("send", "r", "yes")
    assert host.bank.amounts == [150]


def test_an_unknown_outcome_exits_1_until_it_is_resolved(host):
    host.effect, host.bank.faults = {"lookup": None, "idempotent_for": None}, ["lost"]
    assert ask("r", 5)["status"] == "outcome_unknown"
    shown = phasegate("show", "r")
    assert shown.code == 1
    assert "phasegate resolve r --as YOUR_ID --done REFERENCE" in shown.out
    resolved = phasegate("resolve", "r", "--as", "ops", "--done", "re_1", "--json")
    assert (resolved.code, resolved.json["operations"][0]["reference"], host.bank.amounts) == (0, "re_1", [5])
    assert phasegate("resolve", "r", "--as", "ops", "--not-done").code == 3
