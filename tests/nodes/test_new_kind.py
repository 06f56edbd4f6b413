"""A new kind of phase needs one module, and one method on Workflow. CONTRIBUTING.md points here for an example."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import pytest
from pydantic import BaseModel

from phasegate import Caller, Context, Receipt, Status, Workflow
from phasegate.core.text import span
from phasegate.engine.workflow import blueprint_of
from phasegate.errors import WorkflowError
from phasegate.nodes import checks
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stop, Traits
from phasegate.nodes.description import Description, Facts
from phasegate.nodes.step_context import StepContext
from phasegate.review.design import describe
from phasegate.review.diff import compare
from phasegate.review.snapshot import read_snapshot
from phasegate.testing import Harness, crash_sweep

# This would be nodes/kinds/cooling_off.py.


@dataclass(eq=False, kw_only=True)
class CoolingOff(Phase):
    """A guard that passes once some time has gone by with no message from the caller."""

    kind = "cooling_off"

    period: timedelta
    then: str
    objected: str

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [Edge(self.then, "quiet", passes=True, completes=True), Edge(self.objected, "objected", clears=True)]

    @cached_property
    def traits(self) -> Traits:
        return Traits(waits=True, metered=False)

    async def run(self, step: StepContext) -> Outcome:
        work, visit = step.work, step.work.snapshot.visit
        if visit.asked is None:
            work.announce("Write to us if you change your mind.", until=step.now + self.period)
        if work.hear():
            return self.move("objected")
        # The commit fails if a message has arrived that this process has not seen yet.
        if visit.until <= step.now and await work.commit(only_if_quiet=True):
            return self.move("quiet")
        return Stop(Status.WAITING, visit.until, listens=True)

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.duration("period", self.period)

    def describe(self) -> Description:
        return CoolingOffDescription(**self.described(), period_seconds=self.period.total_seconds())


class CoolingOffDescription(Description, kind="cooling_off"):
    loosened_by = {"period_seconds": lambda old, new: new < old}

    period_seconds: float

    @cached_property
    def facts(self) -> Facts:
        return Facts(look="guard", caption=[f"cools off for {span(self.period_seconds)}"])


# This method would be on Workflow itself.


class WorkflowWithCoolingOff(Workflow):
    def cooling_off(self, name: str, *, period: timedelta, then: str, objected: str, label: str | None = None) -> None:
        self._add(CoolingOff, locals())


# Nothing else in the engine knows of it.

ANA = Caller("ana")


class Transfer(BaseModel):
    cents: int = 500


def transfers(days=2, objected="dropped"):
    flow = WorkflowWithCoolingOff("transfers", Context[Transfer, dict])
    flow.cooling_off("cool", period=timedelta(days=days), then="pay", objected=objected)

    @flow.effect(of="cents", guards=["cool"], idempotent_for=timedelta(days=1), then="done", declined="dropped")
    def pay(ctx, cents: int, operation_id: str) -> Receipt:
        ctx.deps[operation_id] = cents
        return Receipt(operation_id)

    flow.end("done", Status.COMPLETED)
    flow.end("dropped", Status.REFUSED)
    return flow


async def test_a_new_kind_runs_and_guards_a_write():
    paid = {}
    async with Harness(transfers(), deps=paid) as engine:
        quiet, other = [await engine.start("transfers", caller=ANA) for _ in range(2)]
        assert (quiet.status, quiet.phase_kind) == ("waiting", "cooling_off")
        assert await engine.advance(days=1) == []
        assert (await engine.send(other.id, "Stop", caller=ANA)).status == "refused"
        assert [(run.id, run.status) for run in await engine.advance(days=1)] == [(quiet.id, "completed")]
    assert [*paid.values()] == [500]


async def test_a_new_kind_survives_a_crash_at_any_commit():
    async def scenario():
        async with Harness(transfers(), deps=(paid := {})) as engine:
            run = await engine.start("transfers", caller=ANA)
            await engine.send(run.id, "Stop", caller=ANA)
        return [*paid.values()]

    assert "before the commit that moves from 'cool' to 'dropped'" in (await crash_sweep(scenario)).cuts


def test_a_new_kind_is_validated_and_takes_part_in_the_proof():
    with pytest.raises(WorkflowError, match="phase 'cool' needs `period` to be a timedelta above zero"):
        transfers(days=0).check()
    with pytest.raises(WorkflowError, match="'pay' can be reached without 'cool'"):
        transfers(objected="pay").check()


@pytest.mark.parametrize("format", ["mermaid", "dot", "html"])
def test_a_new_kind_is_drawn(format):
    assert "cools off for 2 days" in transfers().draw(format)


@pytest.mark.parametrize(("days", "shown", "gains_reach"), [(1, "1 day", True), (3, "3 days", False)])
def test_a_new_kind_is_compared_with_a_saved_snapshot(tmp_path, days, shown, gains_reach):
    (file := tmp_path / "transfers.json").write_text(transfers().draw("json"))
    assert json.loads(file.read_text())["phases"][0]["kind"] == "cooling_off"
    [change] = compare(read_snapshot(file), describe(blueprint_of(transfers(days))))
    assert (str(change), change.gains_reach) == (f"cool: `period`: 2 days -> {shown}", gains_reach)
