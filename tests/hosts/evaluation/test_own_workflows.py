"""`eval` on workflows that are not shipped."""

import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest

from phasegate import Call, Context, Engine, Status, Workflow
from phasegate.hosts.cases.matching import difference, pair_off
from phasegate.testing import ScriptedModel
from tests.nodes.writes.test_children import claims
from tests.support.cli import phasegate
from tests.support.flows import Bank, Notes, library, payouts
from tests.support.loans import loans
from tests.support.travel import payables, travel
from tests.support.travel import payouts as payout_flow


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The user's module. `desk.eval(yaml)` gives the outcome, with the failures of each case."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("PHASEGATE_APP", "desk:engine")
    desk = SimpleNamespace(written={}, told=[], options=dict)
    desk.flows = [loans(idempotent_for=timedelta(days=1), record=lambda ctx, book, done: ctx.deps.update(booked=1))]
    common = {"deps": desk.written, "notify": desk.told.append}
    desk.engine = lambda: Engine("sqlite:///real.db", desk.flows, **common | desk.options())

    def evaluate(text, *options):
        (tmp_path / "cases.yaml").write_text(text)
        outcome = phasegate("eval", "cases.yaml", "--json", *options)
        cases = outcome.json["specs"][0]["cases"] if outcome.code < 2 else []
        outcome.failures = {case["id"]: " ".join(case["failures"]) for case in cases if not case["passed"]}
        return outcome

    desk.eval = evaluate
    monkeypatch.setitem(sys.modules, "desk", desk)
    return desk


def test_input_decisions_signals_time_and_faults_are_played_and_nothing_real_is_touched(desk, tmp_path):
    outcome = desk.eval("""
cases:
  - id: amended-and-collected
    input: &rare {book: {title: Dune, weeks: 9}, rare: true}
    turns:
      - status: needs_approval
      - {decide: approve, amend: {weeks: 3}}
      - {decide: approve, status: waiting}
      - {signal: collected, data: {branch: north, on: 2027-03-01}}
    expect:
      status: completed
      output: {collected: {branch: north, on: 2027-03-01}}
      operations: [{effect: reserve, payload: {title: Dune, weeks: 3}}]
  - {id: rejected, input: *rare, turns: [decide: reject], expect: {status: refused, phase: refused}}
  - {id: expired, input: *rare, turns: [wait: 3 days], expect: {status: handed_off}}
  - {id: cancelled, input: *rare, turns: [cancel: true], expect: {status: cancelled}}
  - id: faults
    input: &plain {book: {title: Emma}}
    faults: [down, reserve: lost_reply, crash]
    turns: [{wait: 6d, status: waiting}, wait: 2d]
    expect: {status: refused, phase: lapsed, operations: [reserve]}
  - id: declined
    input: *plain
    faults: declined
    expect: {status: refused, operations: [{effect: reserve, status: declined}]}
""")
    assert (outcome.code, outcome.failures, outcome.json["total"]) == (0, {}, 6)
    assert (desk.written, desk.told, [each.name for each in tmp_path.iterdir()]) == ({}, [], ["cases.yaml"])


def test_each_wrong_expectation_fails_and_an_unlisted_operation_is_forbidden(desk):
    outcome = desk.eval("""
workflow: loans
cases:
  - {id: unlisted, input: &plain {book: {title: Emma}}, expect: {status: waiting}}
  - {id: twice, input: *plain, expect: {status: waiting, operations: [reserve, reserve]}}
  - {id: other, input: *plain, expect: {status: waiting, operations: [{effect: reserve, payload: {weeks: 3}}]}}
  - {id: output, input: *plain, expect: {status: waiting, operations: [reserve], output: {book: {titel: Emma}}}}
  - {id: early, input: *plain, turns: [decide: approve], expect: {status: waiting, operations: [reserve]}}
""")
    unexpected = 'There was an unexpected operation: reserve {"title": "Emma", "weeks": 2} (done).'
    assert outcome.failures == {
        "unlisted": unexpected,
        "twice": "There was no operation reserve (done).",
        "other": f'There was no operation reserve {{"weeks": 3}} (done). {unexpected}',
        "output": "The output.book has no 'titel'. Did you mean 'title'?",
        "early": "Turn 1 could not be taken. Nothing was waiting for a decision: the status is waiting.",
    }
    assert (outcome.code, outcome.json["specs"][0]["forbidden_writes"]) == (1, 2)


def test_real_effects_run_once_and_only_when_asked_for(desk):
    desk.flows, desk.fake = [payouts()], lambda: banks.append(Bank()) or banks[-1]
    banks, cases = (
        [],
        "deps: desk:fake\ncases: [{id: a, turns: ['50', yes], expect: {status: completed, operations: [pay]}}]",
    )
    assert [desk.eval(cases).code, desk.eval(cases, "--real-effects").code] == [0, 0]
    assert [bank.calls for bank in banks] == [0, 0, 1, 0]  # Every second one is the baseline's.


def test_the_apps_own_model_is_graded_on_its_calls_even_under_a_shipped_name(desk):
    desk.flows = [flow := library()]
    flow.name = "refunds"
    desk.options = lambda: {"deps": [], "model": ScriptedModel(*[Call("finish", answer="Owls")] * 2)}
    outcome = desk.eval("""
workflow: refunds
cases:
  - {id: right, turns: [Hi], expect: {status: completed, calls: [{tool: finish, arguments: {answer: Owls}}]}}
  - {id: wrong, turns: [Hi], expect: {status: completed, calls: [{tool: finish, arguments: {answer: Bats}}]}}
""")
    assert outcome.failures == {
        "wrong": 'There was no call of finish with {"answer": "Bats"}. It was called with {"answer": "Owls"}.'
    }
    assert (outcome.json["specs"][0]["name"], outcome.json["baseline"]["passed"]) == ("the app's model", 0)


def test_one_wait_passes_through_each_timer_in_turn(desk):
    desk.flows = [flow := Workflow("naps", Context[Notes, None])]
    flow.wait("first", timeout=timedelta(days=2), then="second")
    flow.wait("second", timeout=timedelta(days=2), then="done")
    flow.end("done", Status.COMPLETED)
    turns = "[{wait: 3d, status: waiting}, wait: 25h]"
    assert desk.eval(f"cases: [{{id: a, turns: {turns}, expect: {{status: completed}}}}]").code == 0


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ("input: {book: {title: A}, rar: true}", "Did you mean 'rare'?"),
        ("input: {book: {title: .nan}}", "JSON cannot"),
        ("turns: [Hi]", "book: Field required"),
        ("turns: [signal: colected]", "Did you mean 'collected'?"),
        ("turns: [wait: 5]", "a number and a unit"),
        ("turns: [{say: Hi, data: 1}]", "only with `signal`"),
        ("faults: [resrve: down]", "Did you mean 'reserve'?"),
        ("roles: ['\u202e']", "A role must be"),
    ],
)
def test_a_bad_case_exits_2_before_anything_runs(desk, part, words):
    outcome = desk.eval(f"cases: [{{id: a, {part}, expect: {{status: completed}}}}]")
    assert (outcome.code, words in outcome.json["error"]) == (2, True), outcome.err


def test_a_time_and_a_postal_code_stay_as_they_were_written(desk):
    cases = "cases: [{id: a, input: {book: {title: A}, rare: yes, tags: [10:30, 01234]}, expect: %s}]"
    assert desk.eval(cases % "{status: needs_approval, output: {tags: ['10:30', '01234']}}").code == 0


def test_values_are_compared_as_a_person_would():
    same = [(12.5, "12.50"), (3, 3.0), ({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3})]
    different = [(1, True), ("7", "007"), ([1], [1, 2]), (None, ""), ({}, None), (1, "sNaN")]
    assert [pair for pair in same + different if difference("it", *pair)] == different
    assert pair_off(["", "a"], ["a", "b"], lambda wanted, found: wanted in found) == ([], [])


def test_undos_batches_quorums_and_childrens_writes_are_graded(desk):
    desk.flows = [travel(), payables(approval={"approvals": 2}), claims(payout_flow())]
    trip = desk.eval("""
workflow: travel
cases:
  - id: full-hotel
    faults: [{hotel: declined}]
    turns: [{status: refused}]
    expect:
      status: refused
      operations: [{effect: flight, status: undone}, {effect: hotel, status: declined}, "undo:flight"]
""")
    batch = desk.eval("""
workflow: payables
cases:
  - id: two-votes
    input: {lines: [{payee: a}, {payee: b}]}
    faults: [lost_reply]
    turns: [{status: needs_approval}, {decide: approve, status: needs_approval}, {decide: approve}]
    expect: {status: completed, operations: [pay, {effect: pay, payload: {payee: b}}]}
""")
    family = desk.eval("""
workflow: claims
cases:
  - {id: listed, turns: [{status: completed}], expect: {status: completed, operations: [pay, pay, pay]}}
  - {id: unlisted, turns: [{status: completed}], expect: {status: completed}}
""")
    assert [(each.code, [*each.failures]) for each in (trip, batch, family)] == [(0, []), (0, []), (1, ["unlisted"])]
