from datetime import timedelta

import pytest
from pydantic import BaseModel

from phasegate import Context, Status, Workflow
from phasegate.errors import InvalidInput
from tests.support.flows import ANA, OPS, advance, journal


class Papers(BaseModel):
    pages: int


class Case(BaseModel):
    papers: Papers | None = None


@pytest.fixture
async def engine(open_engine):
    flow = Workflow("case", Context[Case, None])
    flow.wait("cooling_off", timeout=timedelta(hours=1), then="papers")
    fortnight = {"timeout": timedelta(days=14), "expired": "closed"}
    flow.wait("papers", reply="Send your papers.", signal=Papers, into="papers", then="done", **fortnight)
    flow.end("done", Status.COMPLETED, reply=lambda ctx: f"{ctx.state.papers.pages} pages.")
    flow.end("closed", Status.REFUSED)
    return await open_engine(flow)


async def waiting_for_papers(engine):
    await engine.start("case", caller=ANA)
    advance(engine, hours=1, seconds=1)
    [run] = await engine.tick()
    assert (run.status, run.reply) == ("waiting", "Send your papers.")
    return run


async def test_a_timer_does_not_fire_early_even_on_resume(engine):
    run = await engine.start("case", caller=ANA)
    advance(engine, minutes=59)
    assert await engine.tick() == []
    again = await engine.resume(run.id, caller=OPS)
    assert (again.status, again.phase, again.due_at) == ("waiting", "cooling_off", run.due_at)


async def test_a_signal_is_validated_and_put_into_the_state(engine):
    run = await waiting_for_papers(engine)
    for name, data, said in [
        ("paper", {}, "Did you mean 'papers'"),
        ("papers", {"pages": "many"}, "pages"),
        ("papers", None, "pages"),
    ]:
        with pytest.raises(InvalidInput, match=said):
            await engine.signal(run.id, name, data, caller=ANA)
    assert (await engine.signal(run.id, "papers", Papers(pages=3), caller=ANA)).reply == "3 pages."


async def test_an_early_signal_is_kept_until_its_phase(engine):
    run = await engine.start("case", caller=ANA)
    assert (await engine.signal(run.id, "papers", {"pages": 3}, caller=ANA)).phase == "cooling_off"
    advance(engine, hours=2)
    assert [each.status for each in await engine.tick()] == ["completed"]


async def test_a_signal_counts_by_when_it_arrived_and_not_by_when_a_worker_looks(engine):
    in_time, late = await waiting_for_papers(engine), await waiting_for_papers(engine)
    await engine.signal(in_time.id, "papers", {"pages": 1}, caller=ANA, background=True)
    advance(engine, days=15)
    late = await engine.signal(late.id, "papers", {"pages": 1}, caller=ANA)
    assert (late.status, len(await journal(engine, late, "signal"))) == ("refused", 1)
    assert [each.status for each in await engine.tick()] == ["completed"]
