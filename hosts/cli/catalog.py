"""The `catalog` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from phasegate.hosts.cli.commands import command
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import one_line


@command()
def catalog(
    cli: Invocation,
    file: Annotated[Path, Argument(metavar="FILE", help="A shop's export or feed.")],
    every: Annotated[bool, Option("--all", help="List every product and skip, not only the first few.")] = False,
) -> None:
    """Show what a catalogue file gives, and what is skipped."""
    from phasegate.hosts.shipped import preview_catalog

    preview = preview_catalog(cli.settings, file, every=every)
    if cli.json:
        cli.result = preview.as_json()
    elif preview.products:
        rows = (
            [one_line(p.id, 30), one_line(p.title, 60), f"{p.price:f} {p.currency or ''}"] for p in preview.products
        )
        cli.out.table(["ID", "TITLE", "PRICE"], rows)
        if more := len(preview.catalog.products) - len(preview.products):
            cli.out.line((f"... and {more:,} more, which --all lists.", "dim"))
        cli.out.line()
    report = cli.err if cli.json else cli.out
    report.line((preview.summary, "bold"))
    for reason, count, examples in preview.skips:
        report.line(f"Skipped {count:,}: {reason}")
        for skip in examples:
            detail = f" ({one_line(skip.detail, 200)})" if skip.detail else ""
            report.line((f"  line {skip.line}: ", "dim"), one_line(skip.title, 60), detail)
        if count > len(examples):
            report.line((f"  ... and {count - len(examples):,} more", "dim"))
    for hint in preview.catalog.hints:
        report.line((f"Hint: {hint}", "yellow"))
