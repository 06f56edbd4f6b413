"""Every release must open the shipped workflows' runs, the shop, recordings and designs that an earlier one stored."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from phasegate import Caller
from phasegate.engine.workflow import blueprint_of
from phasegate.review.snapshot import read_snapshot
from phasegate.testing import replay
from tests.stored.flow import World, flow
from tests.stored.make_files import CONVERSATIONS, CUSTOMER, shipped
from tests.support.flows import advance

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("files-*")), ids=lambda f: f.name)


async def test_stored_runs_of_the_shipped_workflows_go_on_with_their_shop(folder, tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "restored.db")) as connection:
        connection.executescript((folder / "shipped.sql").read_text(encoding="utf-8"))
    async with shipped(file) as (engine, desk):
        runs = {run.id: run for run in await engine.list(caller=CUSTOMER)}
        advance(engine, seconds=(max(run.updated_at for run in runs.values()) - datetime.now(UTC)).total_seconds())
        assert runs.keys() == CONVERSATIONS.keys()

        cheaper = await engine.send("gifts-done", "Up to $40, then.", caller=CUSTOMER)
        assert max(Decimal(gift["price"]) for gift in cheaper.output["gifts"]) <= 40
        answered = await engine.send("gifts-asking", "Up to $80.", caller=CUSTOMER)
        assert (answered.state["profile"]["interests"], answered.state["profile"]["budget_max"]) == (["chess"], "80")

        supervisor = Caller("staff-7", roles={"supervisor"})
        await engine.decide(runs["refunds-approving"].approval.id, approve=True, caller=supervisor)
        for _ in range(3):
            confirmed = await engine.send("refunds-confirming", "yes", caller=CUSTOMER)
        assert [operation.status for operation in confirmed.operations] == ["done"] * 3
        assert "$50.00 left" in (await engine.send("refunds-paid", "refund $60 on A-102", caller=CUSTOMER)).reply
        assert [paid.amount_cents for paid in await desk.payments.ledger()] == [1_000, 35_000, 4_800]


async def test_a_stored_recording_replays(folder):
    assert (await replay(flow, folder / "recording.json", deps=World())).status == "completed"


def test_a_stored_design_is_read(folder):
    assert [phase.name for phase in read_snapshot(folder / "design.json").phases] == [*blueprint_of(flow).phases]
