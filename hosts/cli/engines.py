"""Opens an Engine for a command, with a model and deps only if the command needs them."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager

from phasegate.core.files import File
from phasegate.core.run import Run
from phasegate.core.text import require_message
from phasegate.engine import setup
from phasegate.engine.access import no_such_run, require_run_id
from phasegate.engine.engine import Engine
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.app import Flow, database, is_unused, open_engine, open_existing, workflows
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.progress import Indexing, show_steps
from phasegate.hosts.shipped import SHIPPED
from phasegate.nodes.new_run import first_state


@asynccontextmanager
async def open_to_read(cli: Invocation, run_id: str) -> AsyncIterator[tuple[Engine, Run]]:
    """Yield an Engine that can only read, and the run with this id."""
    async with open_existing(cli.settings) as engine:
        if engine is None:
            raise no_such_run(run_id)
        yield engine, await engine.get(run_id, caller=cli.operator())


@asynccontextmanager
async def open_to_advance(cli: Invocation, run_id: str, *, background: bool) -> AsyncIterator[tuple[Engine, Run]]:
    """Yield an Engine that can advance the run, and the run. Its steps are shown as they happen."""
    async with open_to_read(cli, run_id) as (reader, run):
        # The user's own Engine needs nothing more. For a workflow that is not shipped, the reader raises the error.
        if cli.settings.app or run.workflow not in SHIPPED:
            with show_steps(cli):
                yield reader, run
            return
    async with open_for_workflow(cli, run.workflow, background=background) as engine:
        with show_steps(cli):
            yield engine, run


@asynccontextmanager
async def open_for_workflow(cli: Invocation, workflow: str, *, background: bool) -> AsyncIterator[Engine]:
    with Indexing(cli.err) as progress:
        async with open_engine(cli.settings, [workflow], advances=not background, progress=progress) as engine:
            yield engine


def require_startable(
    cli: Invocation, workflow: str, run_id: str, text: str | None, state: object, files: list[File]
) -> None:
    """Raise now for anything that the Engine would reject, so that a bad command does not create a database."""
    if text is not None:
        require_message(text, has_files=bool(files))
    require_run_id(run_id)
    first_state(blueprint_of(setup.startable(_known(cli, workflow), workflow)), state)


def _known(cli: Invocation, workflow: str) -> Mapping[str, Flow]:
    """The user's Engine has all its workflows built already, and a shipped one is built only if it is wanted."""
    return workflows(cli.settings, None if cli.settings.app else [workflow])


async def warn_if_unused(cli: Invocation, only: Collection[str] | None) -> None:
    """A pause in the wrong database would hold nothing. An unknown name is refused first, so it creates no database."""
    workflows(cli.settings, only)
    if await is_unused(database(cli.settings)):
        cli.err.line(("This database has never held a run. Is it the one that you mean?", "yellow"))
