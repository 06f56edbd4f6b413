import asyncio
import json
import sys
from datetime import timedelta

import pytest
from pydantic import BaseModel

from phasegate import Caller, Cap, Context, Declined, Engine, Limits, Receipt, Status, Workflow
from phasegate.errors import WorkflowError
from tests.support.travel import DAY, ana, booked, lines, ops, payables, payouts, travel


class Letters(BaseModel):
    letters: str = "abc"


def capped(limit=100, name="payouts", **terms):
    return payouts(name, caps=[Cap("daily", limit, **{"amount": lambda cents: cents} | terms)], capped="capped")


async def pay(engine, cents=30, payee="ana", caller=ana, flow="payouts"):
    return await engine.start(flow, state={"cents": cents, "payee": payee}, caller=caller)


async def used(engine):
    return [each.used for each in await engine.caps(caller=ops)]


async def test_a_write_over_the_cap_takes_its_own_edge_until_the_window_has_passed(on_both, desk, notices):
    engine = await on_both(capped())
    assert [(await pay(engine, cents)).phase for cents in (60, 41, 40, 1)] == ["done", "capped", "done", "capped"]
    assert (await used(engine), len(desk.made)) == ([100], 2)
    assert "'daily' was reached" in notices[0].alerts[0]
    await engine.prune(older_than=timedelta(0), caller=ops)
    await engine.advance(hours=23)
    assert (await pay(engine, 1)).phase == "capped"
    await engine.advance(hours=2)
    assert (await used(engine), (await pay(engine, 100)).phase) == ([0], "done")


@pytest.mark.parametrize(
    ("per", "paid"),
    [("all", 1), ("tenant", 2), ("caller", 3), (lambda ctx, cents: ctx.state.payee, 4)],
)
async def test_each_scope_has_a_limit_of_its_own(harness, desk, per, paid):
    engine = await harness(capped(1, per=per, amount=None))
    for payee, who, tenant in zip("wxyz", "aaba", ["t", "t", "t", "u"], strict=True):
        await pay(engine, payee=payee, caller=Caller(who, tenant=tenant))
    assert len(desk.made) == paid


async def test_an_unknown_write_counts_for_ever_and_only_a_refusal_releases_one(on_both, desk):
    desk.drops, desk.refuses = {"lost"}, {"refused"}
    engine = await on_both(capped())
    await pay(engine, 20, "refused")
    run = await pay(engine, 70, "lost")
    await engine.advance(days=3)
    assert await used(engine) == [70]
    desk.receipts[run.operations[0].id] = ("lost", "ref")
    await engine.resume(run.id, caller=ops)
    assert await used(engine) == [0]


async def test_an_undo_releases_nothing(harness, desk):
    engine = await harness(travel(waits_at_last=True, caps=[Cap("one", 1)], capped="dropped"))
    await engine.cancel((await booked(engine)).id, caller=ops)
    assert "undo charge 500" in desk.made
    assert ((await booked(engine)).status, desk.made.count("charge 500")) == ("refused", 1)


async def test_a_batch_is_reserved_whole_or_not_at_all(on_both, desk):
    engine = await on_both(payables(caps=[Cap("lines", 35, amount=lambda line: line.cents)], capped="capped"))
    ends = [(await engine.start("payables", state=lines(*each), caller=ana)).phase for each in ("abcd", "efg")]
    assert (ends, sorted(desk.made), await used(engine)) == (["capped", "done"], [*"efg"], [30])


async def test_a_capped_batch_whose_lookups_take_many_turns_goes_on_from_where_it_was(harness):
    flow, asked = Workflow("letters", Context[Letters, object], limits=Limits(seconds=0.1)), []

    async def look_up(ctx, letter, operation_id):
        asked.append(letter)
        await asyncio.sleep(0.1)

    terms = {"caps": [Cap("stamps", 1)], "capped": "capped", "then": "done", "declined": "done"}
    flow.effect(of="letters", each=lambda letters: [*letters], guards=[], lookup=look_up, name="post", **terms)(
        lambda ctx, letter, operation_id: Receipt(letter)
    )
    flow.end("done", Status.COMPLETED)
    flow.end("capped", Status.REFUSED)
    run = await (engine := await harness(flow)).start(flow, caller=ana)
    for _ in range(6):
        run = await engine.resume(run.id, caller=ana)
    assert (run.phase, asked) == ("capped", [*"abc"])


@pytest.mark.parametrize("amount", [-1, float("nan"), float("inf"), None, "5"])
async def test_an_amount_that_cannot_be_counted_writes_nothing(harness, desk, amount):
    assert ((await pay(await harness(capped(amount=lambda _: amount)))).status, desk.made) == ("error", [])


async def test_workflows_share_a_cap_by_its_name_and_must_agree_on_it(harness):
    engine = await harness(capped(50), capped(50, "other"))
    assert [(await pay(engine, flow=name)).phase for name in ("payouts", "other")] == ["done", "capped"]
    with pytest.raises(WorkflowError, match="other terms"):
        Engine("sqlite:///unused.db", [capped(50), capped(60, "other")])


async def test_a_write_counts_from_its_last_send(harness, desk):
    options = {"caps": [Cap("daily", 1)], "capped": "capped", "flow": {"limits": Limits(seconds=1)}}
    engine, desk.drops = await harness(payouts(idempotent_for=2 * DAY, **options)), {"ana"}
    await pay(engine)
    desk.drops = set()
    for hours, count in ((20, 1), (20, 1), (5, 0)):
        await engine.advance(hours=hours)
        assert (await used(engine), desk.made) == ([count], ["ana"])


async def test_a_write_that_is_found_pending_and_then_refused_keeps_no_reservation(harness):
    answers = [Receipt("ref", pending=True)]

    def lookup(ctx, cents, operation_id):
        if not answers:
            raise Declined("It bounced.")
        return answers.pop()

    engine = await harness(payouts(caps=[Cap("daily", 1)], capped="capped", lookup=lookup))
    assert ((await pay(engine)).status, await used(engine)) == ("refused", [0])


RACER = """
import asyncio, json, sys
from phasegate import Cap, Engine
from tests.support.travel import Desk, ana, payouts

async def main():
    flow, desk = payouts(caps=[Cap("daily", 200, amount=lambda cents: cents)], capped="capped"), Desk()
    async with Engine(sys.argv[1], [flow], deps=desk) as engine:
        engine.graph(flow)
        print("ready", flush=True)
        input()
        runs = await asyncio.gather(*(engine.start(flow, caller=ana) for _ in range(25)))
    print(json.dumps([len(desk.made), [run.phase for run in runs]]))

asyncio.run(main())
"""


async def test_fifty_runs_racing_from_two_processes_pay_exactly_six_times(open_engine, db_url):
    await open_engine(capped(200))
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    racers = [await asyncio.create_subprocess_exec(sys.executable, "-c", RACER, db_url, **pipes) for _ in range(2)]
    for racer in racers:
        await racer.stdout.readline()
    results = [json.loads(out) for out, _ in await asyncio.gather(*(racer.communicate(b"\n") for racer in racers))]
    assert sum(paid for paid, _ in results) == 6
    assert sorted(phase for _, phases in results for phase in phases) == ["capped"] * 44 + ["done"] * 6
