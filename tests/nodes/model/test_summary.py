from datetime import UTC, datetime

import pytest

from phasegate import Approval, Limits, Operation
from phasegate.checkpoints.snapshot import ApprovalRequest, Snapshot, Summary, Visit
from phasegate.nodes.kinds.model.summary import recap
from tests.support.flows import ANA, journal, library
from tests.support.openai import FakeOpenAI, failure

OVERFLOW = failure(400, "request (5012 tokens) exceeds the available context size (4096 tokens)")


def is_summary(request):
    return request["messages"][0]["content"].startswith("Summarise")


def chat(request):
    return "They chatted." if is_summary(request) else "Go on."


@pytest.fixture
def server():
    with FakeOpenAI(otherwise=chat) as fake:
        yield fake


async def talk(engine, turns, words=40):
    run = await engine.start("library", "It is about order A-101, for $48.50.", caller=ANA)
    for turn in range(turns):
        run = await engine.send(run.id, f"{'chatter ' * words}{'!' * turn}", caller=ANA)
    return run


async def test_past_the_threshold_the_model_sees_a_summary_that_keeps_the_ids(open_engine, server):
    engine = await open_engine(library(limits=Limits(context_tokens=600)), model=server.model())
    run = await talk(engine, 14)
    prompt, *conversation = server.requests[-1]["messages"]
    assert all(words in prompt["content"] for words in ("They chatted.", "A-101", "$48.50"))
    assert 0 < len(conversation) < 14
    assert sum(map(is_summary, server.requests)) >= 2
    assert (run.usage.model_calls, len(await journal(engine, run, "message"))) == (len(server.requests), 15)


async def test_a_long_run_of_short_messages_is_summarised_before_any_is_lost(quick_engine, server):
    await talk(await quick_engine(library(), model=server.model()), 105, words=1)
    assert all("A-101" in str(request) for request in server.requests)


async def test_an_overflowing_context_is_summarised_and_tried_again_once(quick_engine, server):
    engine = await quick_engine(library(), model=server.model())
    run = await talk(engine, 6)
    server.steps = [OVERFLOW]
    assert (await engine.send(run.id, "And?", caller=ANA)).status == "needs_input"
    overflowed, summary, retried = server.requests[-3:]
    assert (is_summary(summary), len(str(retried)) < len(str(overflowed))) == (True, True)

    server.otherwise = OVERFLOW
    assert (await engine.send(run.id, "And?", caller=ANA)).limit == "context"


async def test_one_message_too_long_for_the_model_is_cut(quick_engine, server):
    server.otherwise = lambda request: OVERFLOW if len(str(request)) > 16_000 else "Go on."
    engine = await quick_engine(library(), model=server.model())
    assert (await engine.start("library", "word " * 6_000, caller=ANA)).reply == "Go on."


def test_an_open_approval_and_a_pending_operation_survive_a_summary_that_omits_them():
    asked = {"run_id": "r", "workflow": "w", "role": "boss", "requested_by": "ana", "requested_at": datetime.now(UTC)}
    approval = Approval(id="ap-1", phase="approve", payload={"order": "A-104"}, **asked)
    snapshot = Snapshot(
        format=1,
        shape="",
        seed="",
        state={},
        visit=Visit(phase="assist", kind="model"),
        summary=Summary(text="They chatted.", until=9),
        requests=[ApprovalRequest(approval=approval, field="refund", digest="")],
        operations=[Operation(id="op-1", phase="pay", payload={}, description="a refund on A-101", status="pending")],
    )
    assert 'Approval ap-1 is open, for {"order":"A-104"}' in recap(snapshot)
    assert "Operation op-1 is pending: a refund on A-101" in recap(snapshot)
