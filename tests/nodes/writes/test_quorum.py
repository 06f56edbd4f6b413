import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from phasegate import Caller, Context, Status, Workflow
from phasegate.errors import Conflict, NotAllowed, WorkflowError
from phasegate.testing import replay
from tests.support.travel import DAY, Invoices, ana, ben, cy, dee, lines, payables


async def asked(harness, **approval):
    engine = await harness(payables(approval=approval))
    return engine, await engine.start("payables", state=lines("a"), caller=ana)


async def test_two_different_people_release_a_batch(on_both, desk):
    engine, run = await asked(on_both, approvals=2)
    run = await engine.decide(run.approval.id, approve=True, caller=ben)
    assert (run.status, [vote.by for vote in run.approval.votes], desk.made) == ("needs_approval", ["ben"], [])
    assert (await engine.approvals(caller=ben), len(await engine.approvals(caller=cy))) == ([], 1)
    with pytest.raises(Conflict, match="already voted"):
        await engine.decide(run.approval.id, approve=True, caller=ben)
    assert (await engine.decide(run.approval.id, approve=True, caller=cy)).status == "completed"


async def test_votes_that_race_are_each_counted_once(on_both, desk):
    engine, run = await asked(on_both, approvals=3)
    votes = (engine.decide(run.approval.id, approve=True, caller=who) for who in (ben, ben, cy, cy, dee))
    refused = [each for each in await asyncio.gather(*votes, return_exceptions=True) if isinstance(each, Conflict)]
    assert (len(refused), (await engine.get(run.id, caller=ana)).status, desk.made) == (2, "completed", ["a"])


@pytest.mark.parametrize(("rejections", "status"), [(1, "refused"), (2, "needs_approval")])
async def test_rejections_have_a_count_of_their_own(harness, rejections, status):
    engine, run = await asked(harness, approvals=2, rejections=rejections)
    assert (await engine.decide(run.approval.id, approve=False, caller=ben)).status == status


async def test_a_rejection_stays_with_the_payload_when_it_is_asked_for_again(harness):
    engine, run = await asked(harness, approvals=2, rejections=2, rejected="correct", expired="correct")
    await engine.decide(run.approval.id, approve=False, caller=ben)
    await engine.advance(days=2)
    run = await engine.signal(run.id, "correct", lines("a")["lines"], caller=ana)
    assert (await engine.decide(run.approval.id, approve=False, caller=cy)).phase == "correct"


async def test_an_amendment_starts_the_count_again(harness, desk):
    engine, run = await asked(harness, approvals=2, amended="approve")
    await engine.decide(run.approval.id, approve=True, caller=ben)
    run = await engine.decide(run.approval.id, approve=True, caller=cy, amend=lines("b")["lines"])
    run = await engine.decide(run.approval.id, approve=True, caller=dee)
    assert (run.status, len(run.approval.votes), desk.made) == ("needs_approval", 1, [])


async def test_distinct_from_bars_every_voter(harness):
    flow = Workflow("twice", Context[Invoices, None])
    flow.approval("first", of="lines", role="ap", approvals=2, approved="second", rejected="end")
    flow.approval("second", of="lines", role="ap", distinct_from=["first"], approved="end", rejected="end")
    flow.end("end", Status.COMPLETED)
    engine = await harness(flow)
    run = await engine.start(flow, caller=ana)
    for who in (ben, cy):
        run = await engine.decide(run.approval.id, approve=True, caller=who)
    with pytest.raises(NotAllowed):
        await engine.decide(run.approval.id, approve=True, caller=ben)


async def test_reminders_repeat_until_the_approval_expires(harness, notices):
    engine, _ = await asked(harness, remind=timedelta(hours=10))
    counts = []
    for _ in range(7):
        await engine.advance(hours=5.5)
        counts.append(len(notices))
    assert counts == [1, 2, 2, 3, 3, 3, 3]
    assert "Reminder" in notices[1].alerts[0]


async def test_the_role_count_and_deadline_are_read_once_from_the_context(harness):
    deadline, calls = datetime.now(UTC) + 3 * DAY, []
    options = {"role": lambda ctx: calls.append(1) or f"ap-{ctx.state.lines[0].payee}", "approvals": lambda ctx: 2}
    engine, run = await asked(harness, **options, expires=lambda ctx: deadline)
    run = await engine.decide(run.approval.id, approve=True, caller=Caller("eve", {"ap-a"}))
    assert (run.approval.role, run.approval.approvals, run.approval.expires_at, calls) == ("ap-a", 2, deadline, [1])


@pytest.mark.parametrize(
    "options", [{"role": lambda ctx: ""}, {"approvals": lambda ctx: 0}, {"expires": lambda ctx: 5}]
)
async def test_a_computed_value_that_makes_no_sense_is_an_error(harness, options):
    _, run = await asked(harness, **options)
    assert (run.status, run.approval) == ("error", None)


async def test_a_wait_can_end_at_a_moment_from_the_state(harness):
    flow = Workflow("deadline", Context[Invoices, None])
    flow.wait("hold", timeout=lambda ctx: ctx.now + len(ctx.state.lines) * DAY, then="end")
    flow.end("end", Status.COMPLETED)
    engine = await harness(flow)
    await engine.start(flow, state=lines(*"ab"), caller=ana)
    assert (await engine.advance(days=1.9), len(await engine.advance(days=0.2))) == ([], 1)


def test_more_than_one_rejection_needs_an_expiry():
    with pytest.raises(WorkflowError, match="needs `expires`"):
        payables(approval={"rejections": 2, "expires": None, "expired": None}).check()


async def test_a_quorum_a_batch_and_its_undos_can_be_replayed(harness, desk):
    desk.refuses = {"b"}
    engine = await harness(flow := payables(approval={"approvals": 2}, has_undo=True))
    run = await engine.start(flow, state=lines(*"abc"), caller=ana)
    for who in (ben, cy):
        await engine.decide(run.approval.id, approve=True, caller=who)
    made = [*desk.made]
    assert ((await replay(flow, await engine.journal(run))).status, desk.made) == ("refused", made)
