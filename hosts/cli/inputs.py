"""The commands that give a run input: `run`, `send`, `signal`, `cancel` and `back`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from phasegate.core.caller import Caller
from phasegate.core.text import require_message
from phasegate.hosts.cli.commands import Actor, Background, Reason, RequestId, RunId, command
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.option_values import json_value

Files = Annotated[list[Path] | None, Option("--file", metavar="FILE", help="Attach a file. Repeat it for more.")]


@command("run")
async def start(
    cli: Invocation,
    workflow: Annotated[str, Argument(metavar="WORKFLOW", help="One of the app's, or else gifts or refunds.")],
    text: Annotated[str | None, Argument(metavar="TEXT", help="The first message.")] = None,
    caller: Annotated[str, Option(metavar="ID", help="Whose run it is.")] = "cust-1",
    roles: Annotated[list[str] | None, Option("--role", metavar="ROLE", help="A role of the caller's.")] = None,
    run_id: Annotated[str | None, Option("--id", metavar="RUN", help="Repeating an id starts nothing.")] = None,
    state: Annotated[str | None, Option(metavar="JSON", help="The state to start from.")] = None,
    paths: Files = None,
    background: Background = False,
) -> int:
    """Start a run. On a terminal, it carries on as a chat."""
    from secrets import token_hex

    from phasegate.hosts.cli.attachments import read_files
    from phasegate.hosts.cli.chat import chat
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_for_workflow, require_startable
    from phasegate.hosts.cli.progress import show_steps

    who, first_state = Caller(caller, roles or (), cli.tenant), json_value("--state", state)
    run_id = token_hex(8) if run_id is None else run_id
    files = read_files(paths)
    require_startable(cli, workflow, run_id, text, first_state, files)
    chats = not (cli.json or background) and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    async with open_for_workflow(cli, workflow, background=background) as engine:
        with show_steps(cli, announce=run_id):
            run = await engine.start(
                workflow, text, caller=who, state=first_state, id=run_id, files=files, background=background
            )
            if chats:
                run = await chat(cli, engine, run, who)
    return conclude(cli, run, turn_shown=chats)


@command()
async def send(
    cli: Invocation,
    run_id: RunId,
    text: Annotated[str, Argument(metavar="TEXT", help="The message. With --file it may be left out.")] = "",
    paths: Files = None,
    caller: Annotated[str | None, Option(metavar="ID", help="Who sends it. Default: the run's own caller.")] = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Give a run a message from its caller."""
    from phasegate.hosts.cli.attachments import read_files
    from phasegate.hosts.cli.choices import chosen
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance

    files = read_files(paths)
    require_message(text, has_files=bool(files))
    async with open_to_advance(cli, run_id, background=background) as (engine, run):
        who = Caller(run.caller_id if caller is None else caller, tenant=cli.tenant)
        text = chosen(run.choices, text)
        run = await engine.send(run_id, text, files=files, caller=who, request_id=request_id, background=background)
    return conclude(cli, run)


@command()
async def signal(
    cli: Invocation,
    run_id: RunId,
    name: Annotated[str, Argument(metavar="NAME", help="The wait phase that takes the signal.")],
    data: Annotated[str | None, Argument(metavar="JSON", help="The signal's data.")] = None,
    actor: Actor = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Give a run the signal that it waits for."""
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance

    who, value = cli.operator(actor), json_value("The signal's data", data)
    async with open_to_advance(cli, run_id, background=background) as (engine, _):
        run = await engine.signal(
            run_id, name, value, caller=who, reason=reason, request_id=request_id, background=background
        )
    return conclude(cli, run)


@command()
async def cancel(
    cli: Invocation,
    run_id: RunId,
    actor: Actor = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Stop a run for good, once any write in flight has settled."""
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance

    who = cli.operator(actor)
    async with open_to_advance(cli, run_id, background=background) as (engine, _):
        run = await engine.cancel(run_id, caller=who, reason=reason, request_id=request_id, background=background)
    return conclude(cli, run)


@command()
async def back(
    cli: Invocation,
    run_id: RunId,
    phase: Annotated[str, Argument(metavar="PHASE", help="A phase that the run has been in.")],
    actor: Actor = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Return a run to an earlier phase. It gets the state that it had there."""
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance

    who = cli.operator(actor)
    async with open_to_advance(cli, run_id, background=background) as (engine, _):
        run = await engine.back(run_id, phase, caller=who, reason=reason, request_id=request_id, background=background)
    return conclude(cli, run)
