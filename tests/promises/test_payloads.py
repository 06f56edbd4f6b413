"""Whatever a payload's type, it is refused loudly or it is one value from the code that sets it to the write."""

import asyncio
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal

import pytest
from hypothesis import assume, given, note, seed
from hypothesis import strategies as st
from pydantic import TypeAdapter, create_model

from phasegate import Caller, Context, Receipt, Status, Workflow
from phasegate.errors import Conflict, WorkflowError
from phasegate.testing import Harness
from tests.promises.payload_types import ORDINARY, RISKY, exactly, make
from tests.promises.sizes import SEED, show, sized, time_limit

ANA, BOSS = Caller("ana"), Caller("boss", roles={"manager"})


@dataclass
class Witness:
    """Gives the workflow's code its values, and keeps those that the guard and the effect were given."""

    first: Any
    second: Any
    guarded: list = field(default_factory=list)
    written: list = field(default_factory=list)


def workflow_for(kind):
    state = create_model("State", payload=(kind.annotation | None, None))
    flow = Workflow("payloads", Context[state, Witness])

    @flow.code
    async def propose(ctx) -> Literal["check"]:
        ctx.state.payload = deepcopy(ctx.deps.second if ctx.message == "change it" else ctx.deps.first)
        return "check"

    @flow.code(passes="approve")
    async def check(ctx) -> Literal["approve"]:
        ctx.deps.guarded.append(deepcopy(ctx.state.payload))
        return "approve"

    flow.approval("approve", of="payload", role="manager", approved="prepare", rejected="no", on_message="propose")

    @flow.code
    async def prepare(ctx) -> Literal["write"]:
        if ctx.message == "change it after the approval":
            ctx.state.payload = deepcopy(ctx.deps.second)
        return "write"

    @flow.effect(of="payload", guards=["check", "approve"], then="done", declined="no")
    async def write(ctx, payload, operation_id) -> Receipt:
        ctx.deps.written.append(payload)
        return Receipt(operation_id)

    flow.end("done", Status.COMPLETED, reply="Written.")
    flow.end("no", Status.REFUSED, reply="Not written.")
    flow.check()
    return flow


def assert_same(found, wanted):
    assert exactly(found) == exactly(wanted), f"{wanted!r} became {found!r}."


def assert_asks_about(value, run, kind, witness):
    assert run.status == "needs_approval", run.error
    assert_same(witness.guarded[-1], value)
    shown = TypeAdapter(kind.annotation).validate_python(run.approval.payload, by_name=True, by_alias=False)
    assert_same(shown, value)


async def follow(kind, first, second):
    """Take two values of a type through the workflow, and say how far they got."""
    try:
        flow = workflow_for(kind)
    except WorkflowError as error:
        assert "state.payload" in str(error)  # noqa: PT017 - a refusal is one of the right outcomes
        return "refused when built"

    witness, differ = Witness(first, second), exactly(first) != exactly(second)
    async with Harness(flow, deps=witness) as engine:
        run = await engine.start(flow, "change it after the approval", caller=ANA)
        if run.status == "error":
            assert (await engine.journal(run, "passed", "approval"), witness.written) == ([], [])
            return "stopped before any guard passed"
        assert_asks_about(first, run, kind, witness)
        run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
        assert (run.status, len(witness.written)) == (("error", 0) if differ else ("completed", 1)), run.error
        if not differ:
            assert_same(witness.written[0], first)
            return "written, with no second value"

        asked = await engine.start(flow, "write it", caller=ANA)
        passed = await engine.journal(asked, "passed")
        run = await engine.send(asked.id, "change it", caller=ANA)
        if run.status == "error":
            with suppress(Conflict):
                await engine.decide(asked.approval.id, approve=True, caller=BOSS)
            assert (await engine.journal(run, "passed"), witness.written) == (passed, [])
            return "the second value stopped before any guard passed"
        assert_asks_about(second, run, kind, witness)
        assert run.approval.id != asked.approval.id, f"{first!r} and {second!r} share an approval."
        with pytest.raises(Conflict):
            await engine.decide(asked.approval.id, approve=True, caller=BOSS)
        run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
        assert (run.status, len(witness.written)) == ("completed", 1), run.error
        assert_same(witness.written[0], second)
        return "written, after a second value needed its own approval"


def try_many(kinds, examples, *, may_be_refused):
    outcomes, small = Counter(), st.sampled_from(range(12))

    @seed(SEED)
    @sized(examples)
    @given(kinds, st.tuples(*[small] * 8), small)
    def try_one(kind, numbers, place):
        first, used = make(kind, numbers)
        place %= min(used, len(numbers))
        second, _ = make(kind, [number + (index == place) for index, number in enumerate(numbers)])
        assume(first is not None and second is not None)
        note(f"The type: {kind}\nThe first value: {first!r}\nThe second value: {second!r}")
        outcome = asyncio.run(follow(kind, first, second))
        assert may_be_refused or outcome.startswith("written"), f"{first!r} or {second!r} was refused."
        outcomes[outcome] += 1

    try_one()
    show("What became of the payloads:", outcomes)
    return outcomes


@time_limit
def test_a_payload_of_an_ordinary_type_is_written_exactly_as_it_was_approved():
    outcomes = try_many(ORDINARY, 40, may_be_refused=False)
    assert outcomes["written, after a second value needed its own approval"] > outcomes.total() / 2


@time_limit
def test_a_payload_that_storage_could_change_is_refused_or_written_exactly_as_it_was_approved():
    outcomes = try_many(RISKY, 80, may_be_refused=True)
    assert outcomes["refused when built"]
    assert outcomes["stopped before any guard passed"]
    assert outcomes["written, after a second value needed its own approval"]
