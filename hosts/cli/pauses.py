"""The `pause`, `unpause`, `pauses` and `caps` commands. None needs a model or deps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from phasegate.core.text import span
from phasegate.hosts.cli.commands import Actor, command
from phasegate.hosts.cli.invocation import Invocation

if TYPE_CHECKING:
    from phasegate.checkpoints.pauses import Pause

Flow = Annotated[str, Argument(metavar="WORKFLOW", help="The workflow's name.")]
Effect = Annotated[str | None, Option(metavar="NAME", help="Only this effect, with its undo.")]
Why = Annotated[str | None, Option("--reason", metavar="TEXT", help="Why, for the record.")]


@command()
async def pause(
    cli: Invocation, workflow: Flow, effect: Effect = None, actor: Actor = None, reason: Why = None
) -> None:
    """Hold a workflow's writes. Once this returns, none leaves. With no --tenant, it holds every tenant's."""
    import asyncio

    from phasegate.hosts.app import open_engine
    from phasegate.hosts.cli.engines import warn_if_unused

    await warn_if_unused(cli, [workflow])
    async with open_engine(cli.settings, [workflow], advances=False) as engine:
        waiting = "Waiting for the writes that were already on their way."
        reminder = asyncio.get_running_loop().call_later(2, cli.err.line, (waiting, "dim"))
        try:
            made = await engine.pause(workflow, caller=cli.operator(actor), reason=reason, effect=effect)
        finally:
            reminder.cancel()
    cli.result = made.model_dump(mode="json")
    cli.out.line((f"Paused {_scope(workflow, effect, cli.tenant)}.", "bold"), " No such write leaves until `unpause`.")
    _show(cli, [made])


@command()
async def unpause(
    cli: Invocation, workflow: Flow, effect: Effect = None, actor: Actor = None, reason: Why = None
) -> None:
    """End the pauses that were made with this --tenant, or with none. Held runs are checked afresh."""
    from phasegate.engine.engine import MAX_PAGE
    from phasegate.hosts.app import open_engine
    from phasegate.hosts.cli.engines import warn_if_unused

    who = cli.operator(actor)
    await warn_if_unused(cli, [workflow])
    async with open_engine(cli.settings, [workflow], advances=False) as engine:
        before = await engine.pauses(caller=who, workflow=workflow, limit=MAX_PAGE)
        left = await engine.unpause(workflow, caller=who, reason=reason, effect=effect)
    cli.result = [each.model_dump(mode="json") for each in left]
    scope = _scope(workflow, effect, cli.tenant)
    if any(each.tenant == cli.tenant and effect in (None, each.effect) for each in before):
        cli.out.line((f"Unpaused {scope}.", "bold"), " A worker, or `resume --all`, takes the held runs on.")
    else:
        cli.out.line(f"There was no pause of {scope}.")
    if left:
        cli.out.line(("These are still in force:", "yellow"))
        _show(cli, left)


@command("pauses")
async def list_pauses(
    cli: Invocation,
    workflow: Annotated[str | None, Option(metavar="NAME", help="Of this workflow.")] = None,
    ended: Annotated[bool, Option("--ended", help="Also those that have ended.")] = False,
    limit: Annotated[int, Option(metavar="N", min=1, max=1_000, help="The most to list.")] = 100,
) -> None:
    """List the pauses in force, newest first."""
    from phasegate.hosts.app import open_existing

    async with open_existing(cli.settings) as engine:
        found = (
            await engine.pauses(caller=cli.operator(), workflow=workflow, ended=ended, limit=limit) if engine else []
        )
    cli.result = [each.model_dump(mode="json") for each in found]
    _show(cli, found)
    if not found:
        cli.out.line("No pauses.")


@command("caps")
async def list_caps(
    cli: Invocation,
    scope: Annotated[str | None, Option(metavar="ID", help="Only this caller's, or this value of `per`.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=1_000, help="The most to list for each cap.")] = 20,
) -> None:
    """Show how much of each cap is used, the fullest first."""
    from phasegate.core.caps import CapUse
    from phasegate.hosts.app import database, is_unused, open_engine

    found = list[CapUse]()
    if not await is_unused(database(cli.settings)):
        async with open_engine(cli.settings, advances=False) as engine:
            found = await engine.caps(caller=cli.operator(), scope=scope, limit=limit)
    cli.result = [each.model_dump(mode="json") for each in found]
    if not found:
        return cli.out.line("No cap is in use.")
    rows = (
        [
            *(use.cap, use.tenant or "-", use.scope or "-"),
            *(f"{amount:,f}" for amount in (use.used, use.limit, max(use.limit - use.used, use.limit * 0))),
            span(use.window.total_seconds()),
        ]
        for use in found
    )
    return cli.out.table(["CAP", "TENANT", "SCOPE", "USED", "LIMIT", "LEFT", "WINDOW"], rows)


def _scope(workflow: str, effect: str | None, tenant: str | None) -> str:
    what = f"the writes of {workflow}" if effect is None else f"the effect {effect} of {workflow}"
    return f"{what} for {'all tenants' if tenant is None else f'the tenant {tenant}'}"


def _show(cli: Invocation, pauses: "Sequence[Pause]") -> None:
    from phasegate.hosts.cli.display import relative

    rows = []
    for each in pauses:
        began = f"{relative(each.paused_at)} by {each.paused_by}" + f": {each.reason}" * bool(each.reason)
        ended = f"{relative(each.unpaused_at)} by {each.unpaused_by}" if each.unpaused_at else "in force"
        ended += f": {each.unpause_reason}" * bool(each.unpause_reason)
        rows.append([each.id, each.workflow, each.effect or "all", each.tenant or "all", began, ended])
    if rows:
        cli.out.table(["PAUSE", "WORKFLOW", "EFFECT", "TENANT", "BEGAN", "ENDED"], rows)
