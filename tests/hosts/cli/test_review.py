import json
import sys
from pathlib import Path

import pytest

from tests.support.cli import phasegate, phasegate_process
from tests.support.flows import ANA, Bank, payouts

HOST = """
from phasegate import Engine
from tests.support.flows import payouts

flow = payouts({options})
"""
ENGINE = "engine = Engine('sqlite:///host.db', [flow])"
BYPASS = "approval={'rejected': 'pay', 'amended': 'refused'}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    sys.modules.pop("reviewed", None)


def host(options="", more=""):
    sys.modules.pop("reviewed", None)
    Path("reviewed.py").write_text(HOST.format(options=options) + more)


def test_graph_writes_each_format_and_opens_no_database(folder):
    starts = {"mmd": b"flowchart", "dot": b"digraph", "svg": b"<svg", "png": b"\x89PNG", "html": b"<!doc", "json": b"{"}
    for suffix, start in starts.items():
        assert phasegate("graph", "gifts", "-o", f"out.{suffix}").code == 0
        assert Path(f"out.{suffix}").read_bytes().startswith(start)
    assert {file.stem for file in folder.iterdir()} == {"out"}
    assert phasegate("graph", "gifts").out == Path("out.mmd").read_text(encoding="utf-8")
    assert phasegate("graph", "gifts", "--json").json == json.loads(Path("out.json").read_text())
    assert phasegate("graph", "gifts", "--format", "dot", "--json").json["diagram"].startswith("digraph")


def test_a_snapshot_is_the_same_in_another_process():
    other = phasegate_process("graph", "refunds", "--format", "json", env={"PYTHONHASHSEED": "7"})
    assert other.out == phasegate("graph", "refunds", "--format", "json").out
    assert sys.prefix not in other.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("graph", "gifts or refunds"),
        ("graph refund", "Did you mean 'refunds'"),
        ("graph gifts --format pdf", "mermaid"),
        ("graph gifts -o nowhere/out.svg", "cannot be written"),
        ("graph gifts --format png", "-o FILE"),
        ("graph json:loads", "Name a Workflow"),
        ("check refund", "Did you mean 'refunds'"),
        ("check --format svg", "gifts or refunds"),
        ("check --against absent.json", "absent.json cannot be read"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(arguments, words):
    outcome = phasegate(*arguments.split(), "--json")
    assert outcome.code == 2
    assert words in outcome.json["error"]


def test_check_proves_every_workflow_and_passes_with_warnings():
    outcome = phasegate("check")
    assert outcome.code == 0
    assert "Every path to pay passes check, confirm and approve" in outcome.out
    assert "cannot see inside functions" in outcome.out
    assert [each["workflow"] for each in phasegate("check", "--json").json["workflows"]] == ["gifts", "refunds"]
    host("lookup=None, idempotent_for=None")
    risky = phasegate("check", "reviewed:flow", "--json")
    assert (risky.code, risky.json["passed"]) == (0, True)
    assert "neither a lookup nor idempotency" in risky.json["workflows"][0]["warnings"][0]


@pytest.mark.parametrize(("more", "name"), [("", "reviewed:flow"), (ENGINE, "reviewed:flow"), (ENGINE, "payouts")])
def test_a_failed_proof_exits_1_with_its_path_and_can_be_drawn(more, name, monkeypatch):
    monkeypatch.setenv("PHASEGATE_APP", "reviewed:engine")
    host(BYPASS, more)
    checked, drawn = phasegate("check", name), phasegate("graph", name)
    assert checked.code == drawn.code == 1
    assert "without 'approve': read -> check -> confirm -> approve -> pay" in checked.out
    assert "reached without approve" in drawn.out
    assert phasegate("check", name, "--json").json["workflows"][0]["gaps"][0]["path"][-1] == "pay"


def test_a_workflow_that_does_not_build_fails_the_check():
    host("approval={'rejected': 'nowhere'}")
    outcome = phasegate("check", "reviewed:flow")
    assert outcome.code == 1
    assert "'nowhere', which is not a phase" in outcome.err


def test_against_a_snapshot_only_a_gain_in_reach_fails():
    phasegate("graph", "gifts", "-o", "old.json")
    assert phasegate("check", "--against", "old.json").code == 0
    assert phasegate("check", "refunds", "--against", "old.json").code == 2
    Path("phasegate.yaml").write_text("gifts: {limits: {steps: 11}}")
    tighter = phasegate("check", "gifts", "--against", "old.json")
    assert (tighter.code, "limit `steps`: 12 -> 11" in tighter.out) == (0, True)
    Path("phasegate.yaml").write_text("gifts: {limits: {steps: 13}}")
    for format in ("text", "markdown", "json", "mermaid", "svg", "html"):
        looser = phasegate("check", "--against", "old.json", "--format", format)
        assert (looser.code, "steps" in looser.out) == (1, True)


def test_a_snapshot_cannot_name_a_module_to_import():
    host(more="open('imported', 'w').close()")
    Path("old.json").write_text(json.dumps(json.loads(payouts().draw("json")) | {"workflow": "reviewed:flow"}))
    assert phasegate("check", "--against", "old.json").code == 2
    assert not Path("imported").exists()


async def test_graph_draws_the_path_of_a_run(engine_on, monkeypatch):
    engine = await engine_on("sqlite:///host.db", flow := payouts(), deps=Bank())
    await engine.start(flow, "50", caller=ANA, id="r-1")
    host(more=ENGINE)
    monkeypatch.setenv("PHASEGATE_APP", "reviewed:engine")
    assert "now here: needs_input" in phasegate("graph", "--run", "r-1").out
    path = phasegate("graph", "payouts", "--run", "r-1", "--json").json["run"]["path"]
    assert [stay["phase"] for stay in path] == ["read", "check", "confirm"]
    assert phasegate("graph", "--run", "r-2").code == 3
