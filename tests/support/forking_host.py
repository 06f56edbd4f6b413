"""A blocking host that forks after it has used its engine, as a preloaded web server does."""

import os
from concurrent.futures import ThreadPoolExecutor

from phasegate import BlockingEngine, Engine
from tests.support.flows import ANA, echo


def serve(url):
    engine = BlockingEngine(lambda: Engine(url, [echo()], migrate=True))
    run = engine.start("echo", "parent", caller=ANA)
    if (child := os.fork()) == 0:
        code = 1
        try:
            code = engine.send(run.id, "child", caller=ANA).status != "needs_input"
            engine.close()
        finally:
            os._exit(code)
    assert os.waitpid(child, 0)[1] == 0
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda text: engine.send(run.id, text, caller=ANA), "abcd"))
    assert sorted(engine.get(run.id, caller=ANA).state["found"]) == ["a", "b", "c", "child", "d", "parent"]
    engine.close()
