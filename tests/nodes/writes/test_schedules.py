import asyncio
from datetime import datetime, timedelta

import pytest

from phasegate import Schedule
from phasegate.engine.schedule import latest_time
from phasegate.errors import InvalidInput
from tests.support.travel import ana, ben, lines, ops, payables, payouts


def nightly(flow, **options):
    return Schedule("nightly", flow, **{"cron": "0 2 * * *", "caller": ana} | options)


async def test_each_time_fires_once_however_many_tick(on_both, desk):
    engine = await on_both(flow := payouts(), schedules=[nightly(flow)])
    assert await engine.tick() == []
    for day in (1, 2):
        await asyncio.gather(engine.advance(days=1), engine.tick(), engine.tick())
        await engine.prune(older_than=timedelta(0), caller=ops)
        await engine.tick()
        assert len(desk.receipts) == len(desk.made) == day


async def test_after_an_outage_only_the_latest_time_fires(harness, desk):
    engine = await harness(payouts(), schedules=[nightly("payouts", state={"payee": "b"})])
    assert (len(await engine.advance(days=9)), await engine.tick(), desk.made) == (1, [], ["b"])


async def test_a_time_is_skipped_with_a_notice_while_the_previous_run_is_unfinished(on_both, notices):
    flow = payables(approval={"expires": timedelta(days=9)})
    engine = await on_both(flow, schedules=[nightly(flow, state=lines("a"))])
    [run] = await engine.advance(days=1)
    assert (await engine.advance(days=1), "skipped" in notices[-1].alerts[0]) == ([], True)
    await engine.decide(run.approval.id, approve=True, caller=ben)
    assert (await engine.tick(), len(await engine.advance(days=1)), len(notices)) == ([], 1, 3)


@pytest.mark.parametrize("start", ["2027-03-26T12:00Z", "2027-10-29T12:00Z"])
def test_a_night_on_which_the_clocks_change_fires_once(start):
    schedule, last, fired = nightly("x", cron="30 2 * * *", timezone="Europe/Berlin"), datetime.fromisoformat(start), 0
    for minutes in range(10, 4 * 24 * 60, 10):
        if time := latest_time(schedule, last, datetime.fromisoformat(start) + timedelta(minutes=minutes)):
            last, fired = time, fired + 1
    assert fired == 4


@pytest.mark.parametrize("options", [{"cron": "nightly"}, {"cron": "0 0 30 2 *"}, {"timezone": "Mars/Olympus"}])
def test_a_schedule_that_cannot_fire_is_refused(options):
    with pytest.raises(InvalidInput, match="'nightly'"):
        nightly("x", **options)
