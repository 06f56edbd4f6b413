"""Pausing, caps and reconciling from the command line, and how it shows batches, votes, undos and children."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from phasegate import Cap, Engine, Schedule
from phasegate.hosts.app import open_engine
from phasegate.hosts.settings import load_settings
from phasegate.hosts.worker import Worker
from tests.nodes.writes.test_children import claims
from tests.support.cli import phasegate
from tests.support.flows import advance
from tests.support.travel import Desk, ana, lines, payables, payouts, travel
from tests.support.workers import until


@pytest.fixture
def offer(host):
    """`offer(flow, ...)` makes those the app's workflows, and gives their provider."""

    def offering(*flows, **options):
        desk = Desk()
        host.engine = lambda: Engine(host.url, flows, deps=desk, **options)
        return desk

    return offering


def start(workflow, run_id, *more, **state):
    return phasegate("run", workflow, "--id", run_id, "--state", json.dumps(state), *more)


def test_a_pause_holds_a_run_until_unpause_and_both_are_on_record(offer):
    desk = offer(payouts())
    paused = phasegate("pause", "payouts", "--as", "sam", "--reason", "Incident \x1b[2J", "--json")
    assert (paused.json["paused_by"], "never held a run" in paused.err) == ("sam", True)
    held = start("payouts", "r").out
    assert (f"the end of {paused.json['id']}" in held, "phasegate pauses" in held, desk.made) == (True, True, [])
    assert f"pay, by {paused.json['id']}" in phasegate("show", "r").out
    assert "held by a pause" in phasegate("list").out
    assert r"by sam: Incident \x1b[2J" in phasegate("pauses").out

    theirs = phasegate("unpause", "payouts", "--tenant", "acme").out
    assert ("There was no pause" in theirs, "still in force" in theirs) == (True, True)
    assert "Unpaused" in phasegate("unpause", "payouts", "--as", "kim").out
    assert (phasegate("resume", "--all").code, desk.made, phasegate("pauses").out) == (0, ["ana"], "No pauses.\n")
    assert phasegate("pauses", "--ended", "--json").json[0]["unpaused_by"] == "kim"


def test_caps_shows_what_is_used_and_a_capped_run_shows_its_alert(offer):
    offer(payouts(caps=[Cap("daily", 50, amount=lambda cents: cents, per="caller")], capped="capped"))
    start("payouts", "a")
    assert "30 of 50 is used" in start("payouts", "b").out
    assert phasegate("caps").out.splitlines()[1].split() == ["daily", "-", "cust-1", "30", "50", "20", "1", "day"]
    assert phasegate("caps", "--scope", "bo", "--json").json == []
    assert "pay, by the cap daily" in phasegate("show", "b").out
    assert "The cap 'daily' was reached" in phasegate("list").out


def test_reconcile_exits_1_for_a_difference_and_for_nothing_else(offer, host):
    desk = offer(payouts(), payouts("blind", lookup=None))
    for workflow, payee in (("payouts", "a"), ("payouts", "b"), ("blind", "c")):
        start(workflow, payee, payee=payee)
    agreed = phasegate("reconcile", "--since", "1h")
    assert (agreed.code, "blind, pay: Its effect has no `lookup`" in agreed.out) == (0, True)
    assert "Checked 2 operations: 0 differences, 1 unchecked." in agreed.out

    desk.failed = {"a"}
    dry = phasegate("reconcile", "--dry-run", "--json", "--since", "2020-01-01")
    assert (dry.code, [(each["run_id"], each["corrected"]) for each in dry.json["differences"]]) == (1, [("a", False)])
    assert phasegate("reconcile", "--operation", "ref-2").code == 0
    real = phasegate("reconcile", "--operation", "ref-1", "--as", "sam")
    assert (real.code, real.out.startswith("Corrected"), phasegate("reconcile").code) == (1, True, 0)
    assert "done -> reversed, by sam" in phasegate("show", "a").out

    Path(host.url.removeprefix("sqlite:///")).write_bytes(b"not a database" * 1_000)
    assert phasegate("reconcile").code == 4


def test_a_slow_reconcile_shows_progress(offer):
    offer(payables())
    start("payables", "r", **lines(*"ab"))
    assert "2 checked so far" in phasegate("reconcile", "--per-second", "0.95").err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("pause payout", "Did you mean 'payouts'"),
        ("pause payouts --effect pey", "Did you mean 'pay'"),
        ("reconcile --since yesterday", "--since takes an age"),
        ("reconcile --since 2999-01-01", "past moment"),
        ("reconcile --per-second 0", "above zero"),
        ("list --where city", "name=value"),
        ("list --where a=1 --where a=2", "each name once"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(offer, arguments, words):
    offer(payouts())
    refused = phasegate(*arguments.split())
    assert (refused.code, words in refused.err) == (2, True)


def test_the_shipped_workflows_can_be_paused_and_reconciled_and_reading_creates_no_database():
    assert [phasegate(name, "--json").json for name in ("caps", "pauses")] == [[], []]
    assert (phasegate("pause", "refund").code, [*Path().iterdir()]) == (2, [])
    assert phasegate("pause", "refunds", "--effect", "pay").code == 0
    assert phasegate("reconcile", "--json").json["differences"] == []


def test_a_large_batch_is_shown_in_a_few_lines_and_its_open_items_are_resolved_by_name(offer):
    desk = offer(payables(approval={"approvals": 2}, concurrency=50))
    desk.refuses, desk.drops = {f"p{n}" for n in range(20)}, {"p70", "p71"}
    asked = start("payables", "r", **lines(*(f"p{n}" for n in range(100)))).out
    assert ("and 90 more" in asked, "p99" in asked) == (True, False)
    voted = phasegate("approve", "r", "--as", "ben", "--role", "ap", "--reason", "Checked").out
    assert (voted.startswith("Voted to approve"), "ben approved" in voted) == (True, True)
    assert "1 of 2 approvals" in phasegate("list").out
    phasegate("approve", "r", "--as", "cy", "--role", "ap")

    shown = phasegate("show", "r").out
    assert "vote to approve by ben (1 of 2 approvals): Checked" in shown
    assert "pay, 100 items: 78 done, 20 declined, 2 unknown" in shown
    assert ("item 70" in shown, "and 12 more" in shown, len(shown.splitlines()) < 45) == (True, True, True)
    hint = next(line for line in shown.splitlines() if "--done" in line).split()[2:]
    run = phasegate(*hint, "--json").json
    assert [each["status"] for each in run["operations"][70:72]] == ["done", "unknown"]


def test_an_undone_trip_is_shown_and_found_by_its_index(offer):
    offer(travel()).refuses = {"hotel 500"}
    start("travel", "r")
    start("travel", "other", trip={"cents": 7})
    assert "Undo       undoing flight: done" in phasegate("send", "r", "yes").out
    [_, row] = phasegate("list", "--where", "cents=500", "--where", "reference=ref-1").out.splitlines()
    assert (row.split()[0], row.endswith("1 undone")) == ("r", True)


def test_children_are_listed_shown_and_drawn_but_not_started_directly(offer):
    child = payouts(flow={"child_only": True})
    offer(claims(child), child).pends = {"b"}
    shown = start("claims", "r", "--tenant", "acme").out
    assert ("its 3 children to end" in shown, "list --parent r --tenant acme" in shown) == (True, True)
    children = phasegate("list", "--parent", "acme/r", "--json").json
    assert [each["parent"] for each in children] == ["r"] * 3
    assert "Parent     r" in phasegate("show", children[0]["id"], "--tenant", "acme").out
    assert phasegate("run", "payouts").code == 3
    assert "payouts" not in phasegate("run", "nothing").err

    offer(claims(child))
    assert "p_pay" in phasegate("graph", "--run", children[0]["id"], "--tenant", "acme").out
    offer(claims(payouts(each=lambda cents: [cents])))
    assert "would strand 1 run" in phasegate("check", "claims", "--runs").out


async def test_an_apps_schedule_is_fired_by_a_worker_and_not_started_by_a_command_that_only_looks(offer, host):
    offer(payouts())
    start("payouts", "r")
    desk = offer(payouts(), schedules=[Schedule("nightly", "payouts", cron="0 2 * * *", caller=ana)])
    assert [phasegate(*words).code for words in (["list"], ["caps"], ["check", "--runs"])] == [0, 0, 0]
    with closing(sqlite3.connect(host.url.removeprefix("sqlite:///"))) as connection:
        assert connection.execute("SELECT * FROM phasegate_schedules").fetchall() == []
    async with open_engine(load_settings(None)) as engine, Worker(engine):
        advance(engine, days=1)
        await until(lambda: desk.made == ["ana"])
