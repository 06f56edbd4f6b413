"""`catalog`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from phasegate.hosts.cli.commands import command
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import Terminal, one_line

if TYPE_CHECKING:
    from phasegate.graphs.gifts.catalog import Catalog

_FIRST_PRODUCTS = 20
_FIRST_SKIPS = 5


@command()
def catalog(
    cli: Invocation,
    file: Annotated[Path, Argument(metavar="FILE", help="A shop's export or feed.")],
    every: Annotated[bool, Option("--all", help="List every product and skip, not only the first few.")] = False,
) -> None:
    """Show what a catalogue file gives, and what is skipped."""
    from phasegate.graphs.gifts.catalog import read_catalog

    store = next((each for each in cli.settings.gifts.stores if _is_same(each.file, file)), None)
    found = read_catalog(file, store)
    if cli.json:
        cli.result = [asdict(product) | {"price": f"{product.price:f}"} for product in found.products]
    else:
        _show_products(cli.out, found, None if every else _FIRST_PRODUCTS)
    report = cli.err if cli.json else cli.out
    settings = f", with the settings of the store {store.name!r}" if store else ""
    counts = f"{len(found.products):,} sellable, {sum(found.skipped_counts.values()):,} skipped"
    report.line((f"Read as {found.format}{settings}: {counts}.", "bold"))
    _show_skips(report, found, None if every else _FIRST_SKIPS)
    for hint in found.hints:
        report.line((f"Hint: {hint}", "yellow"))


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _show_products(out: Terminal, found: "Catalog", limit: int | None) -> None:
    shown = found.products[:limit]
    if not shown:
        return
    rows = ([one_line(p.id, 30), one_line(p.title, 60), f"{p.price:f} {p.currency or ''}"] for p in shown)
    out.table(["ID", "TITLE", "PRICE"], rows)
    if more := len(found.products) - len(shown):
        out.line((f"... and {more:,} more, which --all lists.", "dim"))
    out.line()


def _show_skips(out: Terminal, found: "Catalog", limit: int | None) -> None:
    for reason, count in found.skipped_counts.items():
        out.line(f"Skipped {count:,}: {reason}")
        examples = [skip for skip in found.skipped if skip.reason == reason][:limit]
        for skip in examples:
            detail = f" ({one_line(skip.detail, 200)})" if skip.detail else ""
            out.line((f"  line {skip.line}: ", "dim"), one_line(skip.title, 60), detail)
        if count > len(examples):
            out.line((f"  ... and {count - len(examples):,} more", "dim"))
