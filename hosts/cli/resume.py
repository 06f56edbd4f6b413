"""The `resume` command."""

from typing import Annotated

from typer import Argument, Option

from phasegate.core.errors import InvalidInput
from phasegate.core.text import require_reason
from phasegate.hosts.cli.commands import Actor, Background, Reason, command
from phasegate.hosts.cli.invocation import Invocation


@command()
async def resume(
    cli: Invocation,
    run_id: Annotated[str | None, Argument(metavar="RUN", help="The run's id.")] = None,
    every: Annotated[bool, Option("--all", help="Every run that is abandoned, due or failed.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="With --all: list them, and change nothing.")] = False,
    wait: Annotated[bool, Option("--wait", help="If a run is held, wait until it is free.")] = False,
    actor: Actor = None,
    reason: Reason = None,
    background: Background = False,
) -> int:
    """Continue a run that died, failed, reached a limit or is due."""
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance
    from phasegate.hosts.cli.recovery import Recovery

    if every == (run_id is not None):
        raise InvalidInput("Give one of a run's id and --all.")
    if dry_run and not every:
        raise InvalidInput("--dry-run goes with --all. For one run, `phasegate show` says where it stands.")
    require_reason(reason)
    recovery = Recovery(cli, cli.operator(actor), reason, wait=wait, background=background)
    if run_id is None:
        return await (recovery.preview() if dry_run else recovery.resume_all())
    async with open_to_advance(cli, run_id, background=background) as (engine, run):
        run = await recovery.resume(engine, run)
    return conclude(cli, run)
