import shlex
from pathlib import Path

import pytest
from sqlalchemy import make_url

from tests.support.cli import phasegate

SISTER = "A gift for my sister, who loves coffee and hiking. Up to $60."


def test_first_use_of_an_empty_database_gives_cards(db_url, monkeypatch):
    monkeypatch.setenv("PHASEGATE_DB", db_url)
    done = phasegate("run", "gifts", SISTER, "--id", "g")
    assert done.code == 0
    assert "Step 2 of 4: searching" in done.err
    run = phasegate("show", "--json", "g").json
    assert (run["status"], run["caller_id"], run["state"]["profile"]["budget_max"]) == ("completed", "cust-1", "60")
    assert 3 <= len(run["output"]["gifts"]) <= 5
    for card in run["output"]["gifts"]:
        assert f"{card['title']}  {card['price']} USD" in done.out
        assert card["purchaseUrl"] in done.out


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        (2, ["run", "gifts", " "]),
        (2, ["run", "gifts", "x" * 32_001]),
        (2, ["run", "gift", "hello"]),
        (2, ["run", "refunds", "hello", "--id", "a/b"]),
        (2, ["run", "refunds", "hello", "--caller", ""]),
        (2, ["run", "gifts", "--state", "{"]),
        (2, ["run", "gifts", "--state", '{"nothing": 1}']),
        (2, ["run", "gifts", "hello", "--config", "absent.yaml"]),
        (2, ["run"]),
        (2, ["rn"]),
        (2, ["show", "r", "--jornal"]),
        (2, ["send", "r", ""]),
        (2, ["resume"]),
        (2, ["resume", "r", "--all"]),
        (2, ["resume", "r", "--dry-run"]),
        (2, ["approve", "r"]),
        (2, ["resolve", "r", "--as", "ops"]),
        (2, ["resolve", "r", "--as", "ops", "--done", "x", "--not-done"]),
        (2, ["list", "--status", "done"]),
        (2, ["list", "--older-than", "3"]),
        (2, ["catalog", "absent.csv"]),
        (3, ["show", "r"]),
        (3, ["send", "r", "hello"]),
        (3, ["resume", "r"]),
        (3, ["cancel", "r"]),
        (3, ["back", "r", "search"]),
        (3, ["signal", "r", "papers"]),
        (3, ["approve", "r", "--as", "boss", "--role", "supervisor"]),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_refused_command_gives_one_error_and_creates_nothing(code, arguments, tmp_path):
    refused = phasegate(*arguments, "--json")
    assert refused.code == code
    assert refused.err == f"Error: {refused.json['error']}\n"
    assert [*tmp_path.iterdir()] == []


@pytest.mark.parametrize("arguments", [["run", "gifts", SISTER], ["run", "refunds", "hi"], ["list"], ["db", "upgrade"]])
def test_a_database_that_fails_exits_1_without_its_password(arguments, postgres, monkeypatch):
    url = make_url(postgres.url("absent")).set(password="hunter2")
    monkeypatch.setenv("PHASEGATE_DB", url.render_as_string(hide_password=False))
    failed = phasegate(*arguments, "--json")
    assert failed.code == 1
    assert "The database at" in failed.json["error"]
    assert "hunter2" not in failed.out + failed.err


def test_a_command_opens_only_what_it_needs():
    Path("no-store.yaml").write_text("gifts: {stores: [{name: a, file: absent.csv}]}")
    Path("no-key.yaml").write_text("refunds: {payments: stripe}")
    Path("nothing.yaml").write_text("model: {name: m}\nrefunds: {payments: stripe}")
    assert phasegate("--config", "no-store.yaml", "run", "gifts", SISTER).code == 2
    assert phasegate("--config", "no-key.yaml", "run", "refunds", "refund A-101").code == 2
    assert not Path("phasegate.db").exists()
    assert phasegate("--config", "no-store.yaml", "run", "refunds", "refund A-101", "--id", "r").code == 0
    assert phasegate("run", "gifts", SISTER, "--config", "no-key.yaml").code == 0
    for arguments in (["show", "r"], ["list"], ["send", "r", "yes", "--background"]):
        assert phasegate(*arguments, "--config", "nothing.yaml").code == 0


def test_only_a_runs_own_caller_may_send(host):
    phasegate("run", "payouts", "5", "--id", "r", "--caller", "ana")
    assert phasegate("send", "r", "yes", "--caller", "eve").code == 3
    assert host.bank.amounts == []
    assert phasegate("send", "r", "yes", "--json").json["status"] == "completed"


def test_a_repeated_id_or_request_changes_nothing(host):
    for _ in range(2):
        phasegate("run", "payouts", "hello", "--id", "r")
        assert phasegate("send", "r", "5", "--request-id", "m1").code == 0
    journal = phasegate("show", "r", "--journal", "--json").json["journal"]
    assert [event["data"]["text"] for event in journal if event["kind"] == "message"] == ["hello", "5"]
    assert phasegate("run", "payouts", "hello", "--id", "r", "--caller", "eve").code == 3


def test_a_run_starts_from_a_state_and_takes_a_signal(host):
    assert "phasegate signal r papers JSON" in phasegate("run", "filing", "--id", "r", "--state", '{"name": "A"}').out
    assert phasegate("signal", "r", "papers", '{"pages": "many"}').code == 2
    done = phasegate("signal", "r", "--json", "papers", '{"pages": 3}')
    assert done.json["output"] == {"papers": {"pages": 3}, "name": "A"}
    assert "A host's own print." in done.err


def test_back_and_cancel_are_journalled_with_who_and_why(host):
    phasegate("run", "payouts", "5", "--id", "r")
    assert phasegate("back", "r", "pay").code == 3
    assert phasegate("back", "r", "check", "--as", "ops", "--reason", "a typo").code == 0
    assert phasegate("cancel", "r", "--as", "ops", "--reason", "asked", "--json").json["status"] == "cancelled"
    assert phasegate("cancel", "r").code == 3
    shown = phasegate("show", "r").out
    assert "by ops, check, a typo" in shown
    assert "by ops, asked" in shown


def test_the_next_command_can_be_pasted_in_a_tenant(host):
    asked = phasegate("run", "payouts", "5", "--id", "it's mine", "--tenant", "acme")
    assert phasegate("show", "it's mine").code == 3
    _, *arguments = shlex.split(asked.out.partition("Next")[2])
    assert phasegate(*arguments).code == 0
    assert host.bank.amounts == [5]
