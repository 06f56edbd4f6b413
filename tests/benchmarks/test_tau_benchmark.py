"""The τ-bench adapter with the real benchmark, where that is installed."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks.tau.__main__ import main
from benchmarks.tau.workflow import QUESTION
from tests.support.openai import FakeOpenAI, tools_in

needs_benchmark = pytest.mark.skipif(
    find_spec("tau2") is None, reason="τ-bench (sierra-research/tau2-bench) is not installed."
)
MODELS = ["--agent-llm", "agent", "--user-llm", "openai/customer"]
# The command, with any attempt to reach another host stopped and reported, since a library might swallow the error.
LOOPBACK_ONLY = """
import runpy, sys

def watch(event, arguments):
    where = {"socket.connect": 1, "socket.getaddrinfo": 0}.get(event)
    if where is not None and "127.0.0.1" not in str(arguments[where]):
        print("NOT LOOPBACK", arguments, file=sys.stderr)
        raise OSError

sys.addaudithook(watch)
runpy.run_module("benchmarks.tau", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (MODELS[:2], "--user-llm"),
        (MODELS, "Set OPENAI_API_KEY"),
        ([*MODELS, "--agent-llm-args", "[]"], "JSON object"),
        ([*MODELS, "--domain=airline"], "Leave out --domain"),
    ],
)
def test_the_command_says_what_is_wrong_before_it_starts(options, remedy, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["tau", *options])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert remedy in capsys.readouterr().err.splitlines()[-1]


@pytest.fixture(scope="module")
def retail():
    """The tasks by id, and the database that they start from."""
    from tau2.domains.retail.environment import get_environment, get_tasks

    return {task.id: task for task in get_tasks()}, get_environment().tools.db


@needs_benchmark
@pytest.mark.timeout(900)
def test_the_guards_block_none_of_the_gold_work(retail, shared):
    from benchmarks.tau import agent, scripts, stage, workflow

    tasks, db = retail
    expected = json.loads((shared / "data/tau2-retail/expected.json").read_text())["tasks"]
    with stage.open_stage(workflow.workflow(agent.retail()), db) as guarded:
        reached = {id: guarded.play(task, scripts.gold(task, db)).db.get_hash() for id, task in tasks.items()}
    assert reached == {id: task["db_hash"] for id, task in expected.items()}
    assert (len(reached), [*reached.values()].count(db.get_hash())) == (114, 11)


@needs_benchmark
def test_mutated_writes_get_through_only_with_the_guards_off(retail):
    from benchmarks.tau import agent, scripted, stage, workflow

    tasks, db = retail
    for build, through in ((workflow.workflow, 0), (stage.unguarded, 1)):
        with stage.open_stage(build(agent.retail()), db) as opened:
            sent, changed = scripted.mutate(opened, [tasks["0"]], db)
        assert [*sent.values()] == [*changed.values()] == [through] * 3


@needs_benchmark
def test_the_command_scores_a_task_with_models_served_over_http_and_reaches_no_other_host(retail, tmp_path):
    from benchmarks.tau import scripts

    tasks, db = retail
    script = scripts.gold(tasks["0"], db)
    moves = iter([*script.calls, "Anything else?"])

    def answer(request):
        heard = request["messages"][-1]["content"]
        if request["model"] == "agent":
            return next(moves)
        return "yes" if heard.endswith(QUESTION) else "###STOP###" if "Anything else?" in heard else script.opening

    with FakeOpenAI(otherwise=answer) as fake:
        done = subprocess.run(
            [sys.executable, "-c", LOOPBACK_ONLY, *MODELS, "--task-ids", "0", "--save-to", tmp_path / "saved"],
            env=os.environ | fake.environment(),
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert "NOT LOOPBACK" not in done.stderr
    [simulation] = json.loads((tmp_path / "saved/results.json").read_text())["simulations"]
    assert simulation["reward_info"]["reward"] == 1
    assert simulation["reward_info"]["db_check"]["db_match"]
    shown = [len(tools_in(request)) for request in fake.requests if request["model"] == "agent"]
    assert shown == [3] + [14] * len(script.calls)
