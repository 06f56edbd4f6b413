import inspect

import pytest

from phasegate import BlockingEngine, Engine
from phasegate.errors import NotFound
from tests.support.flows import ANA, BOSS, Bank, payouts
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


def test_it_has_every_coroutine_of_the_engine():
    coroutines = {name for name, _ in inspect.getmembers(Engine, inspect.iscoroutinefunction) if name[0] != "_"}
    assert coroutines - set(dir(BlockingEngine)) == set()
