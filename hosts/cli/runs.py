"""The `show` and `list` commands. Neither needs a workflow, a model or deps."""

import shlex
from dataclasses import asdict, replace
from typing import Annotated, Any

from typer import Option

from phasegate.hosts.cli.commands import RunId, command
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.option_values import duration

MAX_LISTED = 100_000


@command()
async def show(
    cli: Invocation,
    run_id: RunId,
    journal: Annotated[bool, Option("--journal", help="Every event in full, in place of the timeline.")] = False,
) -> int:
    """Show a run's timeline, and what moves it on."""
    from phasegate.hosts.cli.display import conclude, show_heading
    from phasegate.hosts.cli.engines import open_to_read
    from phasegate.hosts.cli.timeline import Timeline, show_in_full

    events = []
    async with open_to_read(cli, run_id) as (engine, run):
        show_heading(cli.out, run)
        timeline = Timeline(cli.out, run)
        if journal or not cli.json:
            async for event in engine.events(run_id, caller=cli.operator()):
                if cli.json:
                    events.append(asdict(event) | {"at": event.at.isoformat()})
                elif journal:
                    show_in_full(cli.out, event)
                else:
                    timeline.add(event)
        timeline.flush()
    cli.out.line()
    code = conclude(cli, run)
    if journal:
        cli.result = run.model_dump(mode="json") | {"journal": events}
    return code


@command("list")
async def list_runs(
    cli: Invocation,
    status: Annotated[list[str] | None, Option("--status", metavar="STATUS", help="One, or several: a,b.")] = None,
    workflow: Annotated[str | None, Option(metavar="NAME", help="Of this workflow.")] = None,
    version: Annotated[int | None, Option(metavar="N", min=1, max=2**31 - 1, help="At this version of it.")] = None,
    caller: Annotated[str | None, Option(metavar="ID", help="Of this caller.")] = None,
    older_than: Annotated[str | None, Option(metavar="AGE", help="Started over 90s, 15m, 12h, 30d... ago.")] = None,
    newer_than: Annotated[str | None, Option(metavar="AGE", help="Started since then.")] = None,
    where: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="By its index. It may be repeated.")] = None,
    parent: Annotated[str | None, Option(metavar="RUN", help="The children of this run.")] = None,
    flagged: Annotated[bool, Option("--flagged", help="That need a person, as after a hand-off.")] = False,
    limit: Annotated[int, Option(metavar="N", min=1, max=MAX_LISTED, help="The size of a page.")] = 100,
    before: Annotated[str | None, Option(metavar="RUN", help="The page that follows this run.")] = None,
) -> None:
    """List runs, newest first."""
    from phasegate.core.run import Run
    from phasegate.engine.engine import MAX_PAGE
    from phasegate.engine.setup import statuses
    from phasegate.hosts import filters as written
    from phasegate.hosts.app import open_existing
    from phasegate.hosts.cli.display import full_id, show_table

    filters: dict[str, Any] = {
        "status": statuses([each.strip() for given in status or () for each in given.split(",")]),
        "workflow": workflow,
        "version": version,
        "caller_id": caller,
        "older_than": None if older_than is None else duration("--older-than", older_than),
        "newer_than": None if newer_than is None else duration("--newer-than", newer_than),
        "flagged": flagged,
        "where": written.where(where or ()),
    }
    who, found, last = cli.operator(), list[Run](), None
    if parent is not None:
        tenant, _, filters["parent"] = parent.rpartition("/")
        who = replace(who, tenant=tenant or who.tenant)
    async with open_existing(cli.settings) as engine:
        if engine and before is not None:
            tenant, _, run_id = before.rpartition("/")
            last = await engine.get(run_id, caller=replace(who, tenant=tenant or who.tenant))
        # Fetch one more than the limit, to learn whether there is another page.
        while engine and (wanted := min(limit + 1 - len(found), MAX_PAGE)):
            page = await engine.list(caller=who, before=last, limit=wanted, **filters)
            found += page
            if len(page) < wanted:
                break
            last = page[-1]
    shown = found[:limit]
    cli.result = [run.model_dump(mode="json") for run in shown]
    show_table(cli.out, shown)
    if not shown:
        cli.out.line("No runs.")
    if len(found) > limit:
        cli.err.line((f"There are more. For the next page, add --before {shlex.quote(full_id(shown[-1]))}", "dim"))
