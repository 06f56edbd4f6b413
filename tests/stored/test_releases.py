"""The databases that each release wrote must open, and their runs go on. Never edit one to make these pass."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path

import psycopg
import pytest

from tests.stored.grants import OPERATOR, Bank, finish, flow
from tests.support.flows import advance

WAITING = {
    "needs_input": ("needs_input", "confirm", []),
    "needs_approval": ("needs_approval", "approve", []),
    "decided": ("running", "approve", []),
    "timer": ("waiting", "cool_off", []),
    "signal": ("waiting", "transcript", []),
    "pending": ("waiting", "pay", ["pending"]),
    "key": ("waiting", "pay", []),
    "limit_reached": ("limit_reached", "check", []),
    "error": ("error", "pay", ["never_sent"]),
    "unrecorded": ("error", "pay", ["done"]),
    "outcome_unknown": ("outcome_unknown", "pay", ["unknown"]),
    "killed_before_the_bank_paid": ("running", "pay", ["unknown"]),
    "killed_after_the_bank_paid": ("running", "pay", ["unknown"]),
}


def load(url, sql):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(sql)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(sql)


@pytest.fixture(params=sorted(Path(__file__).parent.glob("release-*")), ids=lambda folder: folder.name)
async def restored(request, db_url, open_engine, tmp_path):
    """An engine on a release's database, with its clock set back to when that was made; its bank; and what is known."""
    stem = request.param / ("sqlite" if db_url.startswith("sqlite") else "postgres")
    known, bank = json.loads(stem.with_suffix(".json").read_text()), Bank(tmp_path / "ledger")
    load(db_url, stem.with_suffix(".sql").read_text(encoding="utf-8"))
    for payment in known["paid"]:
        bank.enter(payment)
    engine = await open_engine(flow, deps=bank)
    advance(engine, seconds=(datetime.fromisoformat(known["made_at"]) - datetime.now(UTC)).total_seconds())
    return engine, bank, known


def cut_to(now, then):
    """Leave out the fields that later releases have added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: cut_to(now[name], part) for name, part in then.items() if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(cut_to, now, then)]
    return now


async def test_every_stored_run_reads_as_its_release_showed_it(restored):
    engine, _, known = restored
    runs = [await engine.get(shown["id"], caller=OPERATOR) for shown in known["runs"]]
    assert {run.id: (run.status, run.phase, [each.status for each in run.operations]) for run in runs} == WAITING
    assert cut_to([run.model_dump(mode="json") for run in runs], known["runs"]) == known["runs"]
    assert await engine.stranded(caller=OPERATOR) == []


async def test_every_stored_run_is_paid_once_under_the_id_that_its_release_would_use(restored):
    engine, bank, known = restored
    await finish(engine)
    runs = await engine.list(caller=OPERATOR)
    assert {run.id: run.status for run in runs} == dict.fromkeys(WAITING, "completed")
    assert sorted(payment["run"] for payment in bank.ledger) == sorted(WAITING)
    assert sorted(bank.ledger, key=itemgetter("run")) == sorted(known["paid_in_the_end"], key=itemgetter("run"))
    assert {run.id: [(each.id, each.status, each.settled) for each in run.operations] for run in runs} == {
        payment["run"]: [(payment["id"], "done", True)] for payment in bank.ledger
    }


async def test_a_key_that_an_earlier_release_took_is_still_held(restored):
    engine, bank, known = restored
    run = await engine.resume("key", caller=OPERATOR)
    assert (run.status, run.operations, bank.ledger) == ("waiting", [], known["paid"])
