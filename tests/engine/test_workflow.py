import re
from datetime import timedelta
from typing import Literal

import pytest

from phasegate import Context, Limits, Receipt, Status, Workflow, tool
from phasegate.errors import InvalidInput, WorkflowError
from tests.support.flows import ANA, Claim, Notes, Payout, search


@pytest.fixture
def flow():
    return Workflow("refunds", Context[Claim, None])


def code(flow, name, *targets, **options):
    def function(ctx): ...

    function.__annotations__["return"] = Literal[targets]
    flow.code(name=name, **options)(function)


def pay(flow, payload=Payout, **options):
    def pay(ctx, payout: payload, operation_id):
        return Receipt("ref")

    flow.effect(**{"of": "payout", "guards": [], "then": "done", "declined": "done"} | options)(pay)


def approve(flow, **options):
    flow.approval("approve", **{"of": "payout", "role": "boss", "approved": "pay", "rejected": "done"} | options)


def refusal(flow):
    flow.end("done", Status.COMPLETED)
    with pytest.raises(WorkflowError) as caught:
        flow.check()
    return str(caught.value)


def test_code_that_routes_straight_to_the_write_does_not_build(flow):
    code(flow, "assist", "check")
    code(flow, "check", "approve", "pay")
    approve(flow)
    pay(flow, guards=["approve"])
    assert refusal(flow) == (
        "refunds: phase 'pay' can be reached without 'approve': assist -> check -> pay.\n"
        "Route 'check' to 'approve', or take 'approve' out of pay's `guards`."
    )


def test_a_model_phase_between_a_guard_and_the_write_clears_the_pass(flow):
    approve(flow, approved="chat")

    @flow.model(prompt="", tools=[search])
    def chat(ctx, results) -> Literal["pay"]: ...

    pay(flow, guards=["approve"])
    assert "Going from 'chat' to 'pay' clears the pass" in refusal(flow)


def test_one_approval_cannot_pay_twice(flow):
    approve(flow)
    pay(flow, guards=["approve"], then="again")
    code(flow, "again", "pay", "done")
    assert "approve -> pay -> again -> pay" in refusal(flow)


def test_a_reopen_is_a_path_too(flow):
    approve(flow, rejected="refused")
    pay(flow, guards=["approve"])
    flow.end("refused", Status.REFUSED, reopen="pay")
    assert "approve -> refused -> pay" in refusal(flow)


def test_after_needs_the_passing_edge_of_a_guard(flow):
    code(flow, "sign_in", "pay", "guest", passes="pay")
    code(flow, "guest", "pay")
    pay(flow, after=["sign_in"])
    assert "without 'sign_in': sign_in -> guest -> pay" in refusal(flow)


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda f: code(f, "a", "dome"), "names 'dome', which is not a phase. Did you mean 'done'?"),
        (lambda f: (code(f, "a", "done"), code(f, "b", "done")), "phase 'b' cannot be reached from 'a'"),
        (lambda f: (code(f, "a", "b", "done"), code(f, "b", "b")), "phase 'b' cannot reach an end"),
        (lambda f: code(f, "a", "done", passes="a"), "which its return type does not list"),
        (lambda f: pay(f, of="payot"), "which Claim lacks. Did you mean 'payout'?"),
        (lambda f: pay(f, payload=Notes), "takes a payload of another type"),
        (lambda f: pay(f, lookup=lambda ctx: None), "needs `lookup` to take (ctx, payload, operation_id)"),
        (lambda f: pay(f, idempotent_for=3600), "to be a timedelta"),
        (lambda f: (code(f, "a", "pay"), pay(f, guards=["a"])), "it is no guard"),
        (lambda f: approve(f, approved="done", expires=timedelta(days=1)), "both `expires` and `expired`"),
        (lambda f: f.wait("w", signal=Notes, into="payout", then="done"), "which has another type"),
        (lambda f: f.wait("w", signal=Notes, timeout=timedelta(days=1), then="done"), "with `expired`"),
        (lambda f: f.end("e", Status.WAITING, reopen="done"), "cannot end a run as"),
    ],
)
def test_a_wrong_declaration_is_refused_by_name(flow, declare, said):
    declare(flow)
    assert said in refusal(flow)


def untyped(ctx): ...
def untyped_argument(query): ...
def unserialisable(lock: type(re.compile("").match)): ...


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda f: f.code(untyped), "needs a return type"),
        (lambda f: tool(untyped_argument), "a named argument with a type"),
        (lambda f: tool(unserialisable), "JSON cannot carry"),
        (lambda f: (code(f, "a", "done"), code(f, "a", "done")), "two phases named 'a'"),
        (lambda f: code(f, "__end__", "done"), "cannot name a phase"),
        (lambda f: (f.end("e", Status.COMPLETED), f.check(), code(f, "a", "e")), "after the workflow was used"),
        (lambda f: Workflow("w", Claim), r"Context\[State, Deps\]"),
    ],
)
def test_some_mistakes_are_refused_as_they_are_made(flow, declare, said):
    with pytest.raises(WorkflowError, match=said):
        declare(flow)


@pytest.mark.parametrize(
    "limit", [{"steps": 0}, {"steps": 1.5}, {"seconds": float("inf")}, {"cost": "1"}, {"calls": None}]
)
def test_a_limit_must_be_a_positive_number(limit):
    with pytest.raises(InvalidInput, match=next(iter(limit))):
        Limits(**limit)


async def test_a_phase_may_share_a_name_with_anything_in_the_graph(quick_engine):
    flow = Workflow("odd", Context[Claim, None])
    code_names = ["phase", "state", "status", "end", 'a "<b>"']
    for name, following in zip(code_names, [*code_names[1:], "done"], strict=True):
        flow.wait(name, then=following)
    flow.end("done", Status.COMPLETED)
    engine = await quick_engine(flow)
    run = await engine.start(flow, caller=ANA)
    assert [(await engine.send(run.id, "next", caller=ANA)).phase for _ in code_names] == [*code_names[1:], "done"]
