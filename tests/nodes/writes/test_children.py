from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Context, Limits, Status, Workflow
from phasegate.errors import Conflict, InvalidInput, NotAllowed, WorkflowError
from phasegate.nodes.kinds.children import MAX_CHILDREN
from phasegate.testing import Harness, ScriptedModel, crash_sweep
from tests.support.travel import DAY, Desk, Payout, ana, look, ops, payouts


class Claim(BaseModel):
    payees: list[str] = ["a", "b", "c"]
    results: list[str] = []


def claims(child, *, limits=Limits(), **options):  # noqa: B008
    flow = Workflow("claims", Context[Claim, Desk], limits=limits)
    options = {"of": "payees", "guards": [], "into": "results", "failed": "no"} | options
    flow.children(
        "all", run=child, each=lambda ctx: [Payout(payee=p) for p in ctx.state.payees], then="done", **options
    )
    flow.end("done", Status.COMPLETED)
    if options["failed"] == "no":
        flow.end("no", Status.REFUSED)
    elif options["failed"] == "later":
        flow.end("later", Status.REFUSED, reopen="all")
    else:
        flow.wait("again", signal=dict, then="all")
    return flow


def waiting():
    flow = Workflow("inspection", Context[Payout, None], output=lambda ctx: ctx.state.payee)
    flow.wait("seen", signal=dict, then="done", timeout=DAY, expired="done")
    flow.end("done", Status.COMPLETED)
    return flow


async def test_children_are_runs_of_the_same_caller_and_their_outputs_arrive_in_order(on_both, desk):
    engine = await on_both(claims(payouts()))
    run = await engine.start("claims", caller=ana)
    assert (run.status, run.state["results"], sorted(desk.made)) == ("completed", [*"abc"], [*"abc"])
    found = await engine.list(caller=ana, parent=run.id)
    assert {(each.id, each.parent) for each in found} == {(child, run.id) for child in run.children}


async def test_the_last_childs_end_makes_its_parent_due(on_both):
    engine = await on_both(claims(waiting()))
    run = await engine.start("claims", caller=ana)
    assert (run.status, run.due_at is not None) == ("waiting", True)
    for child in reversed(run.children):
        assert await engine.tick() == []
        await engine.signal(child, "seen", caller=ana)
    [run] = await engine.tick()
    assert (run.status, run.state["results"]) == ("completed", [*"abc"])


async def test_a_child_that_completed_is_not_started_again_after_a_sibling_failed(harness, desk):
    desk.refuses = {"b"}
    engine = await harness(claims(payouts(), failed="again"))
    run = await engine.start("claims", caller=ana)
    desk.refuses = set()
    run = await engine.signal(run.id, "again", caller=ana)
    assert (run.status, sorted(desk.made), run.state["results"]) == ("completed", [*"abc"], [*"abc"])


async def test_a_child_whose_outcome_is_unknown_keeps_its_parent_waiting_and_unpruned(harness, desk):
    desk.drops = {"b"}
    engine = await harness(claims(payouts()))
    run = await engine.start("claims", caller=ana)
    await engine.advance(days=1)
    assert (await engine.get(run.id, caller=ana)).status == "waiting"
    assert (await engine.prune(older_than=timedelta(0), caller=ops)).runs == 0
    with pytest.raises(Conflict):
        await engine.back(run.id, "all", caller=ops)


async def test_a_cancel_reaches_children_and_only_the_parent_or_an_operator_may_send_it(on_both):
    engine = await on_both(claims(waiting()))
    run = await engine.start("claims", caller=ana)
    with pytest.raises(NotAllowed):
        await engine.cancel(run.children[0], caller=ana)
    await engine.cancel(run.children[0], caller=ops)
    assert (await engine.cancel(run.id, caller=ana)).status == "cancelled"
    assert {each.status for each in await engine.list(caller=ana)} == {"cancelled"}


async def test_a_cancelled_parent_reports_what_its_children_have_left_standing(harness, desk):
    desk.pends = {"b"}
    engine = await harness(claims(payouts()))
    run = await engine.cancel((await engine.start("claims", caller=ana)).id, caller=ana)
    assert run.status == "waiting"
    desk.pends = set()
    await engine.advance(minutes=5)
    run = await engine.get(run.id, caller=ana)
    assert (run.status, run.reply.count("paying 30")) == ("cancelled", 3)


@pytest.mark.parametrize(
    ("tokens", "own", "status"),
    [(100_000, None, "completed"), (2_000, None, "limit_reached"), (100_000, 100, "waiting")],
)
async def test_what_children_use_counts_against_the_parents_limits(harness, tokens, own, status):
    child = Workflow("reader", Context[Payout, None], output=lambda ctx: ctx.state.payee, limits=Limits(tokens=own))

    @child.code
    async def read(ctx) -> Literal["done"]:
        await ctx.model.ainvoke("word " * 600)
        return "done"

    child.end("done", Status.COMPLETED)
    flow = claims(child, of=None, guards=None, limits=Limits(tokens=tokens))
    engine = await harness(flow, model=ScriptedModel(*["Read."] * 8))
    run = await engine.start("claims", state={"payees": [*"abcdefgh"]}, caller=ana)
    used = [each.usage.input_tokens for each in await engine.list(caller=ana, parent=run.id)]
    assert (run.status, run.usage.input_tokens) == (status, sum(used))


def test_children_that_can_write_are_an_effect_to_the_proof():
    with pytest.raises(WorkflowError, match="Give it both `of` and `guards`"):
        claims(payouts(), of=None, guards=None).check()
    flow = Workflow("claims", Context[Claim, Desk])
    flow.confirm("ask", of="payees", ask="?", yes="all", no="all", other="end")
    flow.children("all", run=payouts(), each=lambda ctx: [], of="payees", guards=["ask"], then="end", failed="end")
    flow.end("end", Status.COMPLETED)
    with pytest.raises(WorkflowError, match="'all' can be reached without 'ask'"):
        flow.check()


async def test_nobody_else_can_start_a_child_only_workflow_or_take_a_childs_id(harness):
    child = payouts(flow={"child_only": True})
    engine = await harness(claims(child), child)
    with pytest.raises(NotAllowed):
        await engine.start(child, caller=ana)
    run = await engine.start("claims", caller=ana)
    with pytest.raises(InvalidInput):
        await engine.start("claims", caller=ana, id=run.children[0])


async def test_too_many_children_start_none(harness):
    engine = await harness(claims(payouts()))
    run = await engine.start("claims", state={"payees": ["a"] * (MAX_CHILDREN + 1)}, caller=ana)
    assert (run.status, len(await engine.list(caller=ana))) == ("error", 1)


async def test_a_workflow_that_starts_itself_stops_at_the_limit_of_depth(harness):
    flow = Workflow("nest", Context[Claim, None])
    flow.children("down", run=flow, each=lambda ctx: [Claim()], then="end", failed="end")
    flow.end("end", Status.COMPLETED)
    engine = await harness(flow)
    await engine.start(flow, caller=ana)
    deepest, *above = await engine.list(caller=ana)
    assert (len(above), "5 levels" in deepest.error) == (5, True)


async def test_no_crash_starts_a_child_twice():
    async def scenario():
        async with Harness(claims(payouts(idempotent_for=DAY, record=None)), deps=(desk := Desk())) as engine:
            await engine.start("claims", state={"payees": ["a", "b"]}, caller=ana)
            assert len(await engine.list(caller=ana)) == 3
        return desk.made

    assert (await crash_sweep(scenario)).unknown == []


async def test_a_child_that_failed_after_it_wrote_is_not_started_again(harness, desk):
    child = Workflow("payouts", Context[Payout, Desk], output=lambda ctx: ctx.state.payee)

    @child.effect(of="payee", guards=[], lookup=look, then="unconfirmed", declined="unconfirmed")
    async def pay(ctx, payee, operation_id):
        return await ctx.deps.send(payee, operation_id)

    child.end("unconfirmed", Status.HANDED_OFF)
    engine, desk.refuses = await harness(claims(child, failed="again")), {"b"}
    run = await engine.start("claims", caller=ana)
    desk.refuses = set()
    run = await engine.signal(run.id, "again", caller=ana)
    assert (run.phase, sorted(desk.made)) == ("again", [*"abc"])


async def test_prune_keeps_the_children_of_a_parent_that_may_reopen_and_need_them(harness, desk):
    engine, desk.refuses = await harness(claims(payouts(), failed="later")), {"b"}
    run = await engine.start("claims", caller=ana)
    await engine.advance(days=80)
    await engine.send(run.id, "Try again", caller=ana)
    await engine.advance(days=20)
    await engine.prune(older_than=90 * DAY, caller=ops)
    desk.refuses = set()
    assert ((await engine.send(run.id, "And now?", caller=ana)).status, sorted(desk.made)) == ("completed", [*"abc"])


async def test_erase_leaves_the_children_of_a_parent_that_it_must_leave(harness, desk):
    flow = Workflow("claims", Context[Claim, Desk])
    flow.effect(name="hold", of="payees", guards=[], then="all", declined="end")(lambda ctx, _, id: desk.send("h", id))
    flow.undo("hold")(lambda ctx, payees, done, id: desk.send("undo h", id))
    flow.children("all", run=waiting(), each=lambda ctx: [Payout()], into="results", then="end", failed="end")
    flow.end("end", Status.COMPLETED)
    engine = await harness(flow)
    run = await engine.start(flow, caller=ana)
    assert (await engine.erase("ana", caller=ops)).left.keys() == {run.id, *run.children}
    await engine.cancel(run.id, caller=ops)
    assert len((await engine.erase("ana", caller=ops)).runs) == 2


async def test_a_child_in_error_keeps_its_parent_waiting_and_back_never_crosses_its_write(harness, desk):
    faults = [OSError("The books are closed.")]

    def check(ctx, cents):
        if faults:
            raise faults.pop()

    engine = await harness(claims(payouts(check=check)))
    run = await engine.start("claims", caller=ana)
    assert (run.status, len(desk.made)) == ("waiting", 2)
    await engine.advance(minutes=1)
    assert (await engine.get(run.id, caller=ana)).status == "completed"
    with pytest.raises(Conflict, match="has sent a write"):
        await engine.back(run.id, "all", caller=ops)
