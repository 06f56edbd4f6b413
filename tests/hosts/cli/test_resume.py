import sqlite3
from contextlib import closing
from pathlib import Path

from phasegate.hosts.cli import recovery
from tests.support.cli import phasegate


def statuses(outcome):
    return {run["id"]: run["status"] for run in outcome.json}


def test_all_takes_what_is_abandoned_or_failed_in_every_tenant(host, monkeypatch):
    monkeypatch.setattr(recovery, "MAX_PAGE", 2)
    host.broken = True
    phasegate("run", "filing", "--id", "failed")
    assert phasegate("signal", "failed", "papers").code == 1
    phasegate("run", "filing", "--id", "waits")
    phasegate("run", "payouts", "5", "--id", "asks")
    phasegate("run", "payouts", "5", "--id", "untaken", "--background", "--tenant", "acme")

    for _ in range(2):
        assert statuses(phasegate("resume", "--all", "--dry-run", "--json")) == {
            "failed": "error",
            "untaken": "running",
        }
    first = phasegate("resume", "--all", "--json")
    assert (first.code, statuses(first)) == (1, {"failed": "error", "untaken": "needs_input"})
    assert "[2/2] acme/untaken: running -> needs_input" in first.err
    host.broken = False
    second = phasegate("resume", "--all")
    assert second.code == 0
    assert "Of 1: 1 completed." in second.out


def test_all_carries_on_past_a_bad_workflow_and_a_bad_run():
    for run_id, workflow in (("gift", "gifts"), ("garbled", "refunds"), ("refund", "refunds")):
        phasegate("run", workflow, "refund A-101", "--id", run_id, "--background")
    Path("phasegate.yaml").write_text("gifts: {stores: [{name: a, file: absent.csv}]}")
    with closing(sqlite3.connect("phasegate.db")) as db, db:
        db.execute("UPDATE phasegate_runs SET snapshot = '{}' WHERE id = 'garbled'")
    resumed = phasegate("resume", "--all", "--json")
    assert (resumed.code, statuses(resumed)) == (1, {"gift": "running", "garbled": "running", "refund": "needs_input"})
    assert "absent.csv" in resumed.json[0]["not_resumed"]


def test_a_held_run_refuses_resume_and_back_and_queues_the_rest(host):
    phasegate("run", "payouts", "5", "--id", "r")
    with closing(sqlite3.connect("phasegate.db")) as db, db:
        db.execute(
            "UPDATE phasegate_runs SET status = 'running', holder = 'h:1', due_at = '2999-01-01 00:00:00.000000'"
        )
    assert (phasegate("resume", "r").code, phasegate("back", "r", "check").code) == (3, 3)
    queued = phasegate("send", "r", "yes")
    assert (queued.code, host.bank.amounts) == (0, [])
    assert "held by h:1" in queued.out
    assert phasegate("resume", "--all", "--json").json == []
