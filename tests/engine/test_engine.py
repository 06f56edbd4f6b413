import asyncio
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import Literal

import pytest

from phasegate import Call, Caller, Context, Engine, Limits, Status, Workflow, tool
from phasegate.errors import Busy, Conflict, InvalidInput, NotAllowed, NotFound
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA, BOSS, OPS, Bank, Hold, Notes, advance, echo, finish, journal, library, payouts


async def test_a_run_goes_from_turn_to_turn_in_any_engine_and_its_journal_has_no_gaps(open_engine):
    run = await (await open_engine(echo())).start("echo", "one", caller=ANA)
    engine = await open_engine(echo())
    assert (await engine.send(run.id, "two", caller=ANA)).reply == "Noted 2."
    run = await engine.send(run.id, "bye", caller=ANA)
    events = await journal(engine, run)
    assert (run.status, run.state["found"], run.holder) == ("completed", ["one", "two", "bye"], None)
    assert [event.seq for event in events] == [*range(1, len(events) + 1)]
    assert [event async for event in engine.events(run.id, caller=ANA, after=3)] == events[3:]
    with pytest.raises(Conflict, match="does not reopen"):
        await engine.send(run.id, "more", caller=ANA)


async def test_nul_and_lone_surrogates_are_stored_and_read_back(open_engine):
    engine, odd = await open_engine(echo()), "a\x00b\ud800'; DROP TABLE phasegate_runs; --"
    run = await engine.start("echo", odd, caller=ANA)
    await engine.send(run.id, odd, caller=ANA)
    assert (await engine.get(run.id, caller=ANA)).state["found"] == [odd, odd]
    assert [event.data["text"] for event in await journal(engine, run, "message")] == [odd, odd]


@pytest.mark.parametrize(
    ("text", "said"), [("", "empty"), (" \n", "empty"), ("x" * 32_001, "limit is 32,000")], ids=len
)
async def test_a_bad_message_changes_nothing(quick_engine, text, said):
    engine = await quick_engine(echo())
    run = await engine.start("echo", "x" * 32_000, caller=ANA)
    for give in (engine.start("echo", text, caller=ANA), engine.send(run.id, text, caller=ANA)):
        with pytest.raises(InvalidInput, match=said):
            await give
    assert await engine.list(caller=OPS) == [run]


async def test_wrong_names_and_states_are_refused_with_the_remedy(open_engine):
    engine = await open_engine(echo())
    for options, said in [
        ({"workflow": "ecco"}, "Did you mean 'echo'"),
        ({"workflow": "echo", "state": {"fund": []}}, "Did you mean 'found'"),
        ({"workflow": "echo", "state": {"found": 3}}, "found: Input should be a valid list"),
        ({"workflow": "echo", "state": Notes(answer="x" * 1_000_001)}, "limit is 1,000,000"),
        ({"workflow": "echo", "id": "a/b"}, "no `/`"),
    ]:
        with pytest.raises(InvalidInput, match=said):
            await engine.start(**options, caller=ANA)
    for run_id in ("nope", "\x00", "\ud800", "x" * 9_999):
        with pytest.raises(NotFound):
            await engine.resume(run_id, caller=OPS)
        with pytest.raises(NotFound):
            await engine.decide(run_id, approve=True, caller=BOSS)
    assert await engine.list(caller=OPS) == []


async def test_an_engine_that_is_not_open_says_so(sqlite_url):
    with pytest.raises(InvalidInput, match="async with"):
        await Engine(sqlite_url, [echo()]).start("echo", "one", caller=ANA)


async def test_a_repeated_id_or_request_id_changes_nothing(open_engine):
    engine = await open_engine(echo())
    await asyncio.gather(*(engine.start("echo", "one", caller=ANA, id="r") for _ in range(3)))
    await asyncio.gather(*(engine.send("r", "two", caller=ANA, request_id="m") for _ in range(3)))
    assert (await engine.get("r", caller=ANA)).state["found"] == ["one", "two"]
    with pytest.raises(Conflict, match="is taken"):
        await engine.start("echo", "mine", caller=Caller("eve"), id="r")


@pytest.mark.parametrize(
    "stranger", [Caller("eve"), BOSS, Caller("ana", tenant="b"), Caller.operator("ops", tenant="b")]
)
async def test_another_callers_or_tenants_run_looks_like_none(open_engine, stranger):
    engine = await open_engine(echo())
    run = await engine.start("echo", "one", caller=ANA)
    for attempt in (
        engine.get(run.id, caller=stranger),
        engine.send(run.id, "hi", caller=stranger),
        engine.signal(run.id, "x", caller=stranger),
        engine.cancel(run.id, caller=stranger),
        engine.back(run.id, "note", caller=stranger),
        engine.resume(run.id, caller=stranger),
        engine.resolve(run.id, reference="x", caller=stranger),
        anext(engine.events(run.id, caller=stranger)),
    ):
        with pytest.raises(NotFound):
            await attempt
    assert await engine.list(caller=stranger) == []


async def test_tenants_may_use_the_same_run_id_and_an_operator_cannot_speak_for_a_caller(open_engine):
    engine = await open_engine(echo())
    for tenant in ("a", "b"):
        await engine.start("echo", tenant, caller=Caller("ana", tenant=tenant), id="r")
    assert [run.state["found"] for run in await engine.list(caller=OPS)] == [["b"], ["a"]]
    with pytest.raises(NotAllowed, match="own caller"):
        await engine.send("r", "hi", caller=Caller.operator("ops", tenant="a"))


async def test_list_filters_and_pages(open_engine):
    engine = await open_engine(echo(), payouts(), deps=Bank())
    old = await engine.start("payouts", "hi", caller=Caller("eve"))
    advance(engine, days=2)
    new = [await engine.start("echo", text, caller=ANA) for text in ("one", "bye", "two")][::-1]
    assert await engine.list(caller=OPS, limit=2) == new[:2]
    assert await engine.list(caller=OPS, before=new[1]) == [new[2], old]
    assert await engine.list(caller=OPS, status=Status.COMPLETED) == [new[1]]
    for only_old in ({"workflow": "payouts"}, {"caller_id": "eve"}, {"older_than": timedelta(days=1)}):
        assert await engine.list(caller=OPS, **only_old) == [old]
    assert await engine.list(caller=ANA) == await engine.list(caller=OPS, newer_than=timedelta(days=1)) == new


async def test_input_to_a_busy_run_queues_in_order_while_resume_and_back_are_refused(open_engine):
    engine, other = await open_engine(echo(hold := Hold())), await open_engine(echo())
    task = await hold.start(engine)
    for text in ("two", "three"):
        assert (await other.send("r", text, caller=ANA)).status == "running"
    for attempt in (other.resume("r", caller=OPS), other.back("r", "note", caller=OPS)):
        with pytest.raises(Busy, match="lease lapses"):
            await attempt
    hold.let_go.set()
    run = await task
    assert (run.state["found"], run.reply) == (["one", "two", "three"], "Noted 3.")


async def test_the_queue_is_bounded_but_never_keeps_out_a_cancel(quick_engine):
    engine = await quick_engine(echo())
    run = await engine.start("echo", "one", caller=ANA, background=True)
    for _ in range(50):
        await engine.send(run.id, "more", caller=ANA, background=True)
    with pytest.raises(Conflict, match="50 inputs waiting"):
        await engine.send(run.id, "more", caller=ANA)
    assert (await engine.cancel(run.id, caller=ANA)).status == "cancelled"


async def test_a_message_that_the_end_overtakes_is_journalled_and_noted(open_engine):
    engine = await open_engine(echo(hold := Hold()))
    task = await hold.start(engine, "bye")
    await engine.send("r", "wait!", caller=ANA)
    hold.let_go.set()
    run = await task
    assert (run.status, run.reply, run.notes) == ("completed", "Bye.", ["A message came too late to change anything."])
    assert (await journal(engine, run, "message"))[-1].data["text"] == "wait!"


async def test_a_cancel_stops_a_busy_run_after_its_step_and_for_good(open_engine):
    engine = await open_engine(echo(hold := Hold()))
    task = await hold.start(engine)
    await engine.cancel("r", caller=OPS, reason="Duplicate")
    hold.let_go.set()
    run = await task
    assert (run.status, (await journal(engine, run, "cancel"))[0].data) == (
        "cancelled",
        {"by": "ops", "reason": "Duplicate"},
    )
    for attempt in (
        engine.send("r", "hi", caller=ANA),
        engine.back("r", "note", caller=OPS),
        engine.cancel("r", caller=OPS),
    ):
        with pytest.raises(Conflict):
            await attempt
    assert await engine.resume("r", caller=OPS) == run


async def test_a_caller_who_goes_away_does_not_stop_the_run(open_engine):
    engine = await open_engine(echo(hold := Hold()))
    (await hold.start(engine)).cancel()
    hold.let_go.set()
    assert [event.kind async for event in engine.events("r", caller=ANA, follow=True)][-1] == "stopped"


async def test_back_restores_the_state_that_the_phase_was_entered_with(open_engine):
    engine = await open_engine(payouts(), deps=Bank())
    run = await engine.start("payouts", "50", caller=ANA)
    await engine.send(run.id, "no", caller=ANA)
    assert (await engine.back(run.id, "check", caller=ANA)).reply == "Pay 50?"
    for phase, said in [("confirm", "without 'check'"), ("approve", "has not been in"), ("chek", "Did you mean")]:
        with pytest.raises((Conflict, InvalidInput), match=said):
            await engine.back(run.id, phase, caller=ANA)


async def test_back_to_a_phase_that_talks_waits_for_the_caller(open_engine):
    with ScriptedModel(Call(finish, answer="Dune.")) as model:
        engine = await open_engine(library(), model=model)
        run = await engine.start("library", "A book", caller=ANA)
        run = await engine.back(run.id, "research", caller=ANA)
    assert (run.status, run.state["answer"], run.usage.model_calls) == ("needs_input", None, 1)


async def test_failing_code_is_an_error_that_loses_nothing_and_is_retried_with_a_bounded_backoff(open_engine):
    async def work(ctx):
        ctx.say("Half-way.")
        if broken:
            raise KeyError("price")

    broken = True
    engine = await open_engine(echo(work))
    run = await engine.start("echo", "one", caller=ANA)
    assert (run.status, run.state["found"], "Half-way" in run.reply) == ("error", [], False)
    assert run.error.startswith("KeyError: 'price' (in work, test_engine.py line")
    waits = []
    while run.due_at is not None:
        waits.append((run.due_at - run.updated_at).total_seconds())
        advance(engine, seconds=waits[-1] + 3)
        [run] = await engine.tick()
    assert [wait / 2**number for number, wait in enumerate(waits)] == [pytest.approx(4.2, abs=1)] * 8
    broken = False
    assert (await engine.resume(run.id, caller=OPS)).reply == "Half-way.\n\nNoted 1."


async def spoil_state(ctx):
    ctx.state.found = "not a list"


async def leave(ctx):
    raise SystemExit


async def await_cancelled(ctx):
    (future := asyncio.Future()).cancel()
    await future


@pytest.mark.parametrize(
    ("work", "said"), [(spoil_state, "found"), (leave, "sys.exit"), (await_cancelled, "cancelled")]
)
async def test_code_that_breaks_a_rule_is_an_error_that_names_it(quick_engine, work, said):
    run = await (await quick_engine(echo(work))).start("echo", "one", caller=ANA)
    assert (run.status, said in run.error) == ("error", True)


async def test_a_phase_that_returns_an_unlisted_name_is_an_error_and_not_a_silent_end(quick_engine):
    flow = Workflow("astray", Context[Notes, None])

    @flow.code
    def start(ctx) -> Literal["done"]:
        return "dome"

    flow.end("done", Status.COMPLETED)
    run = await (await quick_engine(flow)).start(flow, caller=ANA)
    assert (run.status, "returned 'dome'" in run.error) == ("error", True)


async def test_code_that_hangs_ends_the_turn_at_its_time_limit(quick_engine):
    run = await (await quick_engine(echo(Hold(), limits=Limits(seconds=0.2)))).start("echo", "one", caller=ANA)
    assert (run.status, run.limit) == ("limit_reached", "seconds")


@pytest.mark.parametrize("kind", ["sync", "async"])
async def test_deps_are_opened_for_the_runs_caller_once_for_each_call(quick_engine, kind):
    def session(caller):
        yield (mine := [caller.id])
        closed.append(mine)

    async def async_session(caller):
        with contextmanager(session)(caller) as mine:
            yield mine

    @tool
    def mark(ctx, word: str) -> None:
        ctx.deps.append(word)

    closed = []
    deps = contextmanager(session) if kind == "sync" else asynccontextmanager(async_session)
    model = ScriptedModel([Call(mark, word="a"), Call(mark, word="b"), Call(finish, answer="Done.")])
    engine = await quick_engine(library(tools=[mark]), model=model, deps=deps)
    run = await engine.start("library", "go", caller=ANA, background=True)
    await engine.resume(run.id, caller=OPS)
    assert sorted(each for each in closed if len(each) > 1) == [["ana", "a"], ["ana", "b"]]


async def test_a_host_reads_state_and_history_from_the_compiled_graph_but_cannot_write_through_it(open_engine):
    engine = await open_engine(echo())
    await engine.start("echo", "one", caller=Caller("ana", tenant="t"), id="r")
    graph, config = engine.graph("echo"), {"configurable": {"thread_id": "t/r"}}
    assert set(graph.nodes) == {"__start__", "note", "ask", "done"}
    latest = await graph.aget_state(config)
    assert latest.values == {"phase": "ask", "status": "needs_input", "state": {"found": ["one"], "answer": None}}
    assert [past.next async for past in graph.aget_state_history(config)] == [(), ("ask",)]
    for attempt in (graph.aupdate_state(config, {"phase": "done"}, "ask"), graph.ainvoke({"phase": "done"}, config)):
        with pytest.raises(NotAllowed):
            await attempt
    assert await graph.aget_state(config) == latest


async def test_the_engine_can_be_called_from_inside_a_hosts_own_graph(quick_engine):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import StateGraph

    async def node(state):
        return {"answer": (await engine.start("echo", "one", caller=ANA)).reply}

    engine = await quick_engine(echo())
    outer = StateGraph(Notes).add_node(node).set_entry_point("node").compile(checkpointer=InMemorySaver())
    assert (await outer.ainvoke({"found": []}, {"configurable": {"thread_id": "outer"}}))["answer"] == "Noted 1."
