import inspect
import threading

import pytest
import sqlalchemy
from langgraph.graph import MessagesState, StateGraph
from sqlalchemy.orm import Session

from phasegate import BlockingEngine, Engine
from phasegate.errors import InvalidInput, NotFound
from tests.api.test_public import signature
from tests.support.flows import ANA, BOSS, Bank, echo, payouts
from tests.support.forking_host import serve
from tests.support.forks import exit_code, process


def test_a_script_runs_a_workflow_with_no_event_loop_of_its_own(db_url):
    with BlockingEngine(lambda: Engine(db_url, [payouts()], deps=Bank(), migrate=True)) as engine:
        run = engine.start("payouts", "350", caller=ANA)
        engine.send(run.id, "yes", caller=ANA)
        [approval] = engine.approvals(caller=BOSS)
        assert engine.decide(approval.id, approve=True, caller=BOSS).status == "completed"
        assert engine.events(run.id, caller=ANA)[-1].kind == "stopped"
        with pytest.raises(NotFound):
            engine.get("nope", caller=ANA)


async def test_it_can_be_shared_across_a_fork_and_between_threads(db_url):
    with process(serve, db_url) as child:
        assert await exit_code(child) == 0


def test_it_has_every_method_of_the_engine_with_the_same_arguments():
    def methods(kind):
        found = inspect.getmembers(kind, inspect.isfunction)
        return {name: str(signature(method)) for name, method in found if name[0] != "_" and name != "close"}

    assert methods(BlockingEngine) == methods(Engine)
    assert [
        name for name in vars(Engine("sqlite:///a.db", [])) if name[0] != "_" and name not in dir(BlockingEngine)
    ] == []


@pytest.fixture
def blocking(sqlite_url):
    with BlockingEngine(lambda: Engine(sqlite_url, [echo()])) as engine:
        yield engine


def test_a_watcher_runs_in_the_calling_thread_and_may_use_the_engine(blocking):
    def watch(event):
        seen.append((event.kind, threading.current_thread(), blocking.get("r", caller=ANA).id))

    seen = []
    with blocking.watch(watch):
        blocking.start("echo", "one", caller=ANA, id="r")
    blocking.send("r", "two", caller=ANA)
    kinds = [event.kind for event in blocking.events("r", caller=ANA)]
    assert seen == [(kind, threading.current_thread(), "r") for kind in kinds[: kinds.index("stopped") + 1]]


def test_a_run_can_be_followed_while_another_call_advances_it(blocking):
    run = blocking.start("echo", "bye", caller=ANA, background=True)
    followed = blocking.events(run.id, caller=ANA, follow=True)
    first = next(followed)
    blocking.tick()
    assert [first, *followed] == blocking.events(run.id, caller=ANA)


def test_it_is_a_node_of_a_blocking_graph_and_its_own_graph_can_be_read(blocking):
    builder = StateGraph(MessagesState).add_node("echo", blocking.node("echo", caller=ANA)).set_entry_point("echo")
    reply = builder.compile().invoke({"messages": [("user", "bye")]})["messages"][-1]
    graph, config = blocking.graph("echo"), {"configurable": {"thread_id": reply.response_metadata["run_id"]}}
    assert (reply.text, graph.get_state(config).values["status"]) == ("Bye.", "completed")
    assert len([*graph.get_state_history(config)]) == 2


def test_an_input_commits_or_rolls_back_with_a_sqlalchemy_session(db_url):
    own = sqlalchemy.create_engine(db_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool)
    with BlockingEngine(lambda: Engine(db_url, [echo()], migrate=True)) as engine, Session(own) as session:
        for run_id, finish in (("dropped", session.rollback), ("kept", session.commit)):
            engine.within(session).start("echo", "bye", caller=ANA, id=run_id)
            finish()
        assert [(run.id, run.status) for run in engine.tick()] == [("kept", "completed")]
        with pytest.raises(InvalidInput, match="Session"):
            engine.within(own)
