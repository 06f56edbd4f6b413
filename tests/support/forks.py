"""Real processes that start quickly: each is forked from one that has already imported the engine."""

import asyncio
import multiprocessing
from contextlib import contextmanager

forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(
    [
        *("phasegate.engine.graph", "phasegate.engine.blocking", "alembic.command", "psycopg"),
        *("phasegate.graphs.refunds.flow", "stripe._stripe_client", "stripe._refund_service", "httpx"),
        "stripe._payment_intent_service",
    ]
)


def _run(function, arguments):
    result = function(*arguments)
    if asyncio.iscoroutine(result):
        asyncio.run(result)


@contextmanager
def process(function, *arguments):
    """Run a module-level function, sync or async, in a process that is killed on leaving the block."""
    child = forks.Process(target=_run, args=(function, arguments))
    child.start()
    try:
        yield child
    finally:
        child.kill()
        child.join()


async def exit_code(child):
    await asyncio.to_thread(child.join, 100)
    return child.exitcode
