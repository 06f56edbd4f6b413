"""The `reconcile` command."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from phasegate.core.errors import InvalidInput
from phasegate.core.text import count, listed
from phasegate.hosts.cli.commands import Actor, command
from phasegate.hosts.cli.exit_codes import FAILED, UNFINISHED, report
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import Terminal, one_line
from phasegate.hosts.option_values import duration

if TYPE_CHECKING:
    from phasegate.engine.reconcile import Finding, Reconciled

_MOST_NAMED = 5


@command()
async def reconcile(
    cli: Invocation,
    since: Annotated[
        str, Option(metavar="WHEN", help="An age such as 12h, or a time such as 2027-03-01T09:00Z.")
    ] = "30d",
    workflow: Annotated[str | None, Option(metavar="NAME", help="Only this workflow.")] = None,
    operation: Annotated[
        str | None, Option(metavar="ID", help="Only this operation or reference, however old.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Report the differences, and correct nothing.")] = False,
    per_second: Annotated[float, Option(metavar="N", help="The most lookups to start in a second.")] = 20,
    actor: Actor = None,
) -> int:
    """Check recent writes against the providers' records.

    It corrects the runs that disagree. Exits 1 if it found a difference, even one that it corrected, and 4 if it
    could not finish.
    """
    terms: dict[str, Any] = {"since": _start(since), "caller": cli.operator(actor), "per_second": per_second}
    terms |= {"workflow": workflow, "operation": operation, "dry_run": dry_run}
    try:
        found = await _compare(cli, terms)
    except Exception as error:  # A script must be able to tell a failure from a difference.
        return UNFINISHED if (code := report(cli, error)) == FAILED else code
    cli.result = found.model_dump(mode="json")
    _show(cli.out, found)
    return FAILED if found.differences else 0


def _start(text: str) -> timedelta | datetime:
    try:
        return duration("--since", text)
    except InvalidInput:
        pass
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InvalidInput(
            "--since takes an age of up to 100 years, such as 12h or 30d, or a time such as 2027-03-01T09:00Z."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


async def _compare(cli: Invocation, terms: dict[str, Any]) -> "Reconciled":
    from phasegate.engine.workflow import blueprint_of
    from phasegate.hosts.app import open_engine, workflows
    from phasegate.hosts.cli.engines import warn_if_unused

    spoke_at = monotonic()

    def progress(checked: int) -> None:
        nonlocal spoke_at
        if monotonic() - spoke_at >= 1:
            spoke_at = monotonic()
            cli.err.line((f"{checked:,} checked so far", "dim"))

    only = None if terms["workflow"] is None else [terms["workflow"]]
    await warn_if_unused(cli, only)
    # A shipped workflow that makes no write is left out, since its deps may be slow to open.
    writers = only or [name for name, flow in workflows(cli.settings).items() if blueprint_of(flow).writes]
    options: dict[str, Any] = {"model": None} if terms["dry_run"] else {}
    async with open_engine(cli.settings, writers, **options) as engine:
        cli.err.line(("Looking the writes up at their providers.", "dim"))
        return await engine.reconcile(progress=progress, **terms)


def _show(out: Terminal, found: "Reconciled") -> None:
    for each in found.differences:
        label = ("Corrected  ", "green") if each.corrected else ("Differs    ", "bold red")
        out.line(label, one_line(f"{each.workflow}, {each.effect}, {_named(each)}: {each.detail}"))
    alike = defaultdict[tuple[str, str, str], list[str]](list)
    for each in found.unchecked:
        alike[each.workflow, each.effect, each.detail].append(_named(each))
    for (workflow, effect, detail), names in alike.items():
        some = [*filter(None, names[:_MOST_NAMED])] + [f"{len(names) - _MOST_NAMED:,} more"] * (
            len(names) > _MOST_NAMED
        )
        which = f" This concerns {listed(some)}." if some else ""
        out.line(("Unchecked  ", "yellow"), one_line(f"{workflow}, {effect}: {detail}{which}"))
    corrected = sum(each.corrected for each in found.differences)
    done = "this dry run corrected nothing" if found.dry_run else f"{corrected:,} corrected"
    differences = count(len(found.differences), "difference") + f" ({done})" * bool(found.differences)
    out.line(
        (f"Checked {count(found.checked, 'operation')}: {differences}, {len(found.unchecked):,} unchecked.", "bold")
    )


def _named(finding: "Finding") -> str:
    run = finding.run_id and f"run {f'{finding.tenant}/' * bool(finding.tenant)}{finding.run_id}"
    write = " ".join(filter(None, (finding.operation, finding.reference and f"reference {finding.reference}")))
    return " in ".join(filter(None, (write, run)))
