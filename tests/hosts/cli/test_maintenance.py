import os
from pathlib import Path

import pytest

from phasegate import Caller, Context, Engine, Status, Workflow
from tests.support.cli import finish, phasegate, spawn
from tests.support.flows import ANA, OPS, Bank, Claim, advance, journal, payouts
from tests.support.workers import Desk, parcels, reaches, until

HERE = "tests.hosts.cli.test_maintenance"

rewritten = Workflow("payouts", Context[Claim, Bank], version=2)
rewritten.end("done", Status.COMPLETED, reply="Nothing is paid any more.")


def host():
    parcel, payout = parcels(), payouts()
    return Engine(os.environ["PHASEGATE_DB"], [parcel, payout], deps={parcel: Desk(Path.cwd()), payout: Bank()})


@pytest.fixture(autouse=True)
def _settings(sqlite_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PHASEGATE_DB", sqlite_url)


@pytest.mark.skipif(os.name != "posix", reason="It sends SIGTERM.")
async def test_the_worker_runs_a_hosts_workflow_until_sigterm(engine_on, postgres_url, tmp_path):
    engine, desk = await engine_on(postgres_url, parcels()), Desk(tmp_path)
    desk.hold("slow")
    for run_id in ("quick", "slow"):
        await engine.start("parcels", caller=ANA, id=run_id, background=True)
    with spawn("worker", "--json", env={"PHASEGATE_DB": postgres_url, "PHASEGATE_APP": f"{HERE}:host"}) as worker:
        try:
            await reaches(engine, "completed", "quick")
            await until(lambda: "slow" in desk.read("pack"))
            worker.terminate()
            assert any(line.startswith("Stopping") for line in worker.stderr)
        finally:
            desk.release("slow")
            worker.terminate()
            outcome = finish(worker)
    slow = await engine.get("slow", caller=OPS)
    assert (outcome.code, outcome.json, slow.phase, slow.holder) == (0, {"stopped": True}, "ship", None)


async def test_prune_deletes_by_age_and_has_a_dry_run(quick_engine):
    engine = await quick_engine(payouts(), deps=Bank())
    await engine.start("payouts", "5000", caller=ANA, id="new")
    advance(engine, days=-100)
    await engine.start("payouts", "5000", caller=ANA, id="old")
    assert phasegate("db", "prune", "--older-than", "90d", "--dry-run").out == "Would delete 1 run.\n"
    assert phasegate("db", "prune", "--older-than", "12h", "--tenant", "other").out == "Deleted 0 runs.\n"
    assert phasegate("db", "prune", "--older-than", "90d", "--json").json == {"runs": 1, "kept": 0, "dry_run": False}
    assert [run.id for run in await engine.list(caller=OPS)] == ["new"]


async def test_erase_journals_who_and_why_and_fails_if_a_run_is_left(quick_engine):
    engine = await quick_engine(payouts(idempotent_for=None), deps=Bank(faults=["lost"], visible=False))
    ana = Caller("ana", tenant="acme")
    chat = await engine.start("payouts", "hello", caller=ana, id="chat")
    await engine.start("payouts", "50", caller=ana, id="unknown")
    await engine.send("unknown", "yes", caller=ana)
    assert "name it with --tenant" in phasegate("db", "erase", "--caller", "ana").out
    erase = ("db", "erase", "--caller", "ana", "--tenant", "acme", "--as", "dpo", "--reason", "Ticket 12")
    assert phasegate(*erase, "--dry-run", "--json").json["runs"] == ["chat"]
    done = phasegate(*erase)
    assert (done.code, done.out.startswith("Erased 1 run of ana.\nLeft unknown. Its write op-")) == (1, True)
    assert [event.data for event in await journal(engine, chat)] == [{"by": "dpo", "reason": "Ticket 12"}]
    shown = phasegate("show", "chat", "--tenant", "acme")
    assert (shown.code, "Ticket 12" in shown.out) == (0, True)


async def test_check_lists_the_runs_that_new_code_would_strand(quick_engine, monkeypatch):
    engine = await quick_engine(payouts(), deps=Bank())
    await engine.start("payouts", "50", caller=ANA, id="live")
    await engine.start("payouts", "5000", caller=ANA, id="finished")
    monkeypatch.setenv("PHASEGATE_APP", f"{HERE}:host")
    fits = phasegate("check", "--runs", "--json")
    assert (fits.code, fits.json["stranded"]) == (0, [])
    strands = phasegate("check", f"{HERE}:rewritten", "--runs")
    assert strands.code == 1
    assert "strand 1 run.\n- Run live does not fit payouts as it is now: it is in phase 'confirm'" in strands.out


@pytest.mark.parametrize("command", ["db prune --older-than 1d", "db erase --caller ana", "check gifts --runs"])
def test_a_database_that_was_never_used_is_not_created(command, tmp_path):
    assert (phasegate(*command.split()).code, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize(
    "command", ["db prune", "db prune --older-than 90", "db erase", "worker --concurrency 0", "worker --tenant a"]
)
def test_bad_usage_exits_2(command):
    assert phasegate(*command.split()).code == 2
