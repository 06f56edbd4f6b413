"""The `worker`, `db prune` and `db erase` commands, and the part of `check` that reads the database."""

import logging
from typing import TYPE_CHECKING, Annotated

from typer import Option

from phasegate.hosts.cli.commands import Actor, Reason, command, db
from phasegate.hosts.cli.exit_codes import FAILED, PlainLog
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.option_values import duration

if TYPE_CHECKING:
    from phasegate.engine.sweep import Stranded

DryRun = Annotated[bool, Option("--dry-run", help="Say what would go, and change nothing.")]


@command()
async def worker(
    cli: Invocation,
    concurrency: Annotated[int, Option(metavar="N", min=1, max=1_000, help="How many runs at a time.")] = 10,
    per_tenant: Annotated[int | None, Option(metavar="N", min=1, max=1_000, help="The most for one tenant.")] = None,
) -> None:
    """Advance background, due and abandoned runs. SIGTERM or Ctrl-C stops it."""
    from phasegate.core.errors import InvalidInput
    from phasegate.hosts.app import open_engine
    from phasegate.hosts.worker import Worker

    if cli.tenant is not None:
        raise InvalidInput("A worker serves every tenant. Leave --tenant out.")
    async with open_engine(cli.settings) as engine:
        log = logging.getLogger("phasegate")
        if not log.hasHandlers():  # Leave logging alone if the user's code has set it up.
            log.addHandler(PlainLog(cli.err, logging.INFO))
            log.setLevel(logging.INFO)
        await Worker(engine, concurrency=concurrency, per_tenant=per_tenant).run()
    cli.result = {"stopped": True}


@command(group=db)
async def prune(
    cli: Invocation,
    older_than: Annotated[str, Option(metavar="AGE", help="Last changed over 12h, 90d, 52w... ago.")],
    dry_run: DryRun = False,
) -> None:
    """Delete old finished runs. With no --tenant, it covers every tenant."""
    from phasegate.checkpoints.retention import Pruned
    from phasegate.hosts.app import open_existing

    age, pruned = duration("--older-than", older_than), Pruned(runs=0, kept=0, dry_run=dry_run)
    async with open_existing(cli.settings) as engine:
        if engine is not None:
            pruned = await engine.prune(older_than=age, caller=cli.operator(), dry_run=dry_run)
    cli.result = pruned.model_dump(mode="json")
    cli.out.line(f"{'Would delete' if dry_run else 'Deleted'} {_runs(pruned.runs)}.")
    if pruned.kept:
        why = "an unsettled operation, an undelivered notice, a lease or a parent that is still in use"
        cli.out.line(f"Kept {_runs(pruned.kept)} with {why}.")


@command(group=db)
async def erase(
    cli: Invocation,
    caller: Annotated[str, Option(metavar="ID", help="Whose runs to erase.")],
    actor: Actor = None,
    reason: Reason = None,
    dry_run: DryRun = False,
) -> int:
    """Remove one person's text and payloads, and end their runs. Exits 1 if a run had to be left."""
    from phasegate.checkpoints.retention import Erased
    from phasegate.hosts.app import open_existing

    erased = Erased(runs=[], left={}, dry_run=dry_run)
    async with open_existing(cli.settings) as engine:
        if engine is not None:
            erased = await engine.erase(caller, caller=cli.operator(actor), reason=reason, dry_run=dry_run)
    cli.result = erased.model_dump(mode="json")
    cli.out.line(f"{'Would erase' if dry_run else 'Erased'} {_runs(len(erased.runs))} of {caller}.")
    for run_id, why in erased.left.items():
        cli.out.line((f"Left {run_id}. ", "bold red"), why)
    if not erased.runs and not erased.left and cli.tenant is None:
        cli.out.line("If this caller belongs to a tenant, name it with --tenant.")
    return FAILED if erased.left else 0


async def find_stranded(cli: Invocation, workflow: str | None) -> "list[Stranded]":
    """Find the unfinished runs that this code could not continue, in one workflow or all. This writes nothing."""
    from phasegate.engine.engine import Engine, runtime_of
    from phasegate.engine.workflow import Workflow, family_of
    from phasegate.hosts.app import database, host_engine, is_unused, workflows
    from phasegate.hosts.importing import import_object

    settings = cli.settings
    if await is_unused(stored := database(settings)):
        cli.err.line(("This database has never held a run. Is it the one that you will deploy to?", "yellow"))
        return []
    named = import_object(workflow) if workflow and ":" in workflow else None
    if settings.app and named is None:
        engine = host_engine(settings.app)
    else:
        flows = [named] if isinstance(named, Workflow) else [*workflows(settings).values()]
        engine = Engine(stored.url.render_as_string(hide_password=False), flows, schema=stored.schema)
    runtime = runtime_of(engine)
    runtime.migrates = runtime.starts_schedules = False  # The deployed code is still using these tables.
    async with engine:
        only = named.name if isinstance(named, Workflow) else workflow
        flow = runtime.workflows.get(only or "")
        names = [only] if flow is None else [each.name for each in family_of(flow)]
        return [run for name in names for run in await engine.stranded(caller=cli.operator(), workflow=name)]


def describe_stranded(runs: "list[Stranded]") -> str:
    lines = (f"- {run.reason}" + (f" (tenant {run.tenant})" if run.tenant else "") for run in runs)
    return "\n".join([f"This code would strand {_runs(len(runs))}.", *lines])


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"
