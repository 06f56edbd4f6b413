"""Continues a run as an interactive chat in the terminal."""

import signal
from contextlib import suppress

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.run import OUTCOMES, Run, Status
from phasegate.engine.engine import Engine
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.cli.choices import chosen
from phasegate.hosts.cli.display import show_turn
from phasegate.hosts.cli.invocation import Invocation


async def chat(cli: Invocation, engine: Engine, run: Run, caller: Caller) -> Run:
    """Show each turn and take the answer, until the person leaves or the run needs someone else."""
    show_turn(cli, run)
    if _listens(engine, run):
        cli.out.line()
        cli.out.line(("Answer below. An empty line or Ctrl-D leaves, and the run is kept.", "dim"))
    while _listens(engine, run) and (text := _ask()):
        try:
            run = await engine.send(run.id, chosen(run.choices, text), caller=caller)
        except InvalidInput as error:
            cli.err.line((str(error), "red"))
        else:
            show_turn(cli, run)
            cli.out.line()
    return run


def _listens(engine: Engine, run: Run) -> bool:
    reopens = (
        run.status in OUTCOMES
        and run.parent is None
        and not blueprint_of(engine.workflows[run.workflow]).is_closed(run.phase)
    )
    return run.status is Status.NEEDS_INPUT or reopens


def _ask() -> str:
    """Read a line. This blocks the event loop, which has nothing else to do while the run waits."""
    with suppress(ImportError):
        import readline  # noqa: F401 - gives `input` its line editing
    # asyncio's Ctrl-C handler would only cancel the task, and leave `input` waiting.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input("> ").strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return ""
    finally:
        signal.signal(signal.SIGINT, handler)
