"""The limits on many writes: batches, children, the index, quorums, caps and ledgers."""

from datetime import timedelta
from typing import Any, Literal

from benchmarks.limits.runs import ANA, Ctx, State, one_step, start, verdict
from benchmarks.limits.trial import Trials, filled
from phasegate import Caller, Cap, Limits, Receipt, Status, Workflow
from phasegate.testing import Harness
from phasegate.worker import Worker

TRIALS = Trials()
OPERATOR = Caller.operator("ops")
PATIENT = Limits(seconds=600)  # so that one turn does it all


def writing(**options: Any) -> Workflow[State, None]:
    flow = Workflow("trial", Ctx, limits=PATIENT)

    @flow.effect(of="data", guards=[], then="done", declined="stopped", **options)
    async def write(ctx: Ctx, item: Any, operation_id: str) -> Receipt:
        return Receipt(operation_id)

    flow.end("done", Status.COMPLETED)
    flow.end("stopped", Status.REFUSED)
    return flow


async def written(count: int, limit: str, **options: Any) -> str | None:
    run = await start(writing(**options), state={"data": 1})
    assert sum(each.status == "done" for each in run.operations) == (0 if run.error else count), run.status
    return verdict(run, limit)


@TRIALS.add("the items of a batch", 10_000, times=100_000)
async def items(size: int) -> str | None:
    return await written(size, "10,000", each=lambda _: range(size), concurrency=100)


@TRIALS.add("the items of a batch, in characters of JSON", 1_000_000)
async def item_chars(size: int) -> str | None:
    return await written(100, "1,000,000", each=lambda _: [filled("a", size // 100 - 4)] * 100, concurrency=10)


@TRIALS.add("an effect's concurrency", 100, times=10_000)
async def concurrency(size: int) -> str | None:
    return await written(300, "no limit", each=lambda _: range(300), concurrency=size)


@TRIALS.add("the children of one phase", 1_000, times=1_000_000, seconds=180)
async def children(size: int) -> str | None:
    flow = Workflow("parent", Ctx, limits=PATIENT)
    each = lambda ctx: (State(data=number) for number in range(size))  # noqa: E731
    flow.children("all", run=one_step(str), each=each, into="data", then="done", failed="done")
    flow.end("done", Status.COMPLETED)
    run = await start(flow)
    assert run.error or len(run.state["data"]) == size
    return verdict(run, "1,000")


@TRIALS.add("the depth of children", 5, times=1_000)
async def depth(size: int) -> str | None:
    flow = Workflow("trial", Ctx)

    @flow.code
    def look(ctx: Ctx) -> Literal["deeper", "done"]:
        return "deeper" if ctx.state.data < size else "done"

    flow.children("deeper", run=flow, each=lambda ctx: [State(data=ctx.state.data + 1)], then="done", failed="done")
    flow.end("done", Status.COMPLETED)
    async with Harness(flow) as engine:
        await engine.start(flow, state={"data": 0}, caller=ANA)
        family = await engine.list(caller=ANA)
    assert len(family) == 6
    return verdict(max(family, key=lambda run: run.state["data"]), "at most 5")


@TRIALS.add("the values of a run's index", 50, times=10_000)
async def index_values(size: int) -> str | None:
    return verdict(await start(one_step(str, index=lambda ctx: {"n": [f"{n:0200}" for n in range(size)]})), "is 50")


@TRIALS.add("a value of the index, in characters", 200, times=500_000)
async def index_value(size: int) -> str | None:
    return verdict(await start(one_step(str, index=lambda ctx: {"n": filled("😀", size)})), "of 200")


async def vote(size: int, *, approve: bool) -> None:
    flow, quorum = (
        Workflow("trial", Ctx),
        {"approvals" if approve else "rejections": size, "expires": timedelta(days=1)},
    )
    flow.approval("approve", of="data", role="boss", **quorum, approved="done", rejected="done", expired="done")
    flow.end("done", Status.COMPLETED)
    async with Harness(flow) as engine:
        run = await engine.start(flow, state={"data": 1}, caller=ANA)
        for number in range(size):
            voter = Caller(f"{number:0200}", {"boss"})
            run = await engine.decide(run.approval.id, approve=approve, reason=filled("😀", 2_000), caller=voter)
    assert run.status is Status.COMPLETED, run.error


@TRIALS.add("the approvals of a quorum", 50, times=10**6)
async def approvals(size: int) -> None:
    await vote(size, approve=True)


@TRIALS.add("the rejections of a quorum", 50, times=10**6)
async def rejections(size: int) -> None:
    await vote(size, approve=False)


@TRIALS.add("a cap's limit", 10**24)
async def cap_limit(size: int) -> str | None:
    return await written(1, "no limit", caps=[Cap("daily", size)], capped="stopped")


@TRIALS.add("one write's amount under a cap", 10**24)
async def amount(size: int) -> str | None:
    return await written(1, "10^24", caps=[Cap("daily", 10**24, amount=lambda _: size)], capped="stopped")


@TRIALS.add("the receipts of a ledger, none of them known", 1_000_000, times=1_000)
async def ledger(size: int) -> str | None:
    flow = writing(lookup=lambda *_: None, ledger=lambda deps, since: (Receipt(f"ref-{n:024}") for n in range(size)))
    async with Harness(flow) as engine:
        report = await engine.reconcile(caller=OPERATOR)
    if report.unchecked and "1,000,000" in report.unchecked[0].detail:
        return "refused"
    assert len(report.differences) == size, report.unchecked
    return None


@TRIALS.add("a worker's concurrency", 1_000)
async def slots(size: int) -> None:
    async with Harness(one_step(str)) as engine, Worker(engine, concurrency=size, per_tenant=size):
        pass


@TRIALS.add("the runs of one tick", 1_000)
async def tick(size: int) -> None:
    async with Harness(flow := one_step(str)) as engine:
        for number in range(1_000):
            await engine.start(flow, caller=Caller("ana", tenant=f"shop-{number}"), background=True)
        assert len(await engine.tick(limit=size)) == size


@TRIALS.add("a field of Limits", 10**12)
async def limits(size: int) -> str | None:
    fields = ("steps", "seconds", "calls", "output_tokens", "result_chars", "context_tokens", "tokens")
    return verdict(await start(one_step(str, limits=Limits(**dict.fromkeys(fields, size)))), "no limit")
