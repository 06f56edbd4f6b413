"""Opening no more than a command needs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from phasegate.core.run import Run
from phasegate.core.text import require_message
from phasegate.engine.access import no_such_run, require_run_id
from phasegate.engine.engine import Engine
from phasegate.engine.setup import first_state
from phasegate.hosts.app import open_engine, open_existing, workflows
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.progress import Indexing, show_steps
from phasegate.hosts.shipped import SHIPPED


@asynccontextmanager
async def reading(cli: Invocation, run_id: str) -> AsyncIterator[tuple[Engine, Run]]:
    """A run, and an Engine that can read it."""
    async with open_existing(cli.settings) as engine:
        if engine is None:
            raise no_such_run(run_id)
        yield engine, await engine.get(run_id, caller=cli.operator())


@asynccontextmanager
async def moving(cli: Invocation, run_id: str, *, background: bool) -> AsyncIterator[tuple[Engine, Run]]:
    """A run, and an Engine that can move it, with its steps shown as they happen."""
    async with reading(cli, run_id) as (reader, run):
        # A host's own Engine is whole already. Otherwise, it is the reader that refuses a workflow not shipped.
        if cli.settings.app or run.workflow not in SHIPPED:
            with show_steps(cli.err):
                yield reader, run
            return
    async with working(cli, run.workflow, background=background) as engine:
        with show_steps(cli.err):
            yield engine, run


@asynccontextmanager
async def working(cli: Invocation, workflow: str, *, background: bool) -> AsyncIterator[Engine]:
    with Indexing(cli.err) as progress:
        async with open_engine(cli.settings, [workflow], advances=not background, progress=progress) as engine:
            yield engine


def require_startable(cli: Invocation, workflow: str, run_id: str, text: str | None, state: object) -> None:
    """What the Engine would refuse, found before a database is created for it."""
    if text is not None:
        require_message(text)
    require_run_id(run_id)
    first_state(workflows(cli.settings, [workflow])[workflow]._blueprint, state)
