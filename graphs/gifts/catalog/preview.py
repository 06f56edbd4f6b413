"""Summarises a catalogue file for `phasegate catalog`: its products, and the rows that were skipped."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from phasegate.graphs.gifts.catalog.listings import Listing
from phasegate.graphs.gifts.catalog.reader import Catalog, Skipped, read_catalog
from phasegate.graphs.gifts.catalog.settings import StoreSettings

_FIRST_PRODUCTS = 20
_FIRST_SKIPS = 5


@dataclass(frozen=True)
class Preview:
    catalog: Catalog
    summary: str
    products: Sequence[Listing]
    """The products to show, which may be only the first few."""
    skips: Sequence[tuple[str, int, Sequence[Skipped]]]
    """Each reason for skipping rows, how many rows it applies to, and the examples to show."""

    def as_json(self) -> list[dict[str, Any]]:
        return [asdict(product) | {"price": f"{product.price:f}"} for product in self.catalog.products]


def preview(file: Path, stores: Iterable[StoreSettings], *, every: bool) -> Preview:
    """Read the file, with a store's settings if one of `stores` uses it. `every` shows all rows, not the first few."""
    store = next((each for each in stores if _is_same_file(each.file, file)), None)
    catalog = read_catalog(file, store)
    settings = f", with the settings of the store {store.name!r}" if store else ""
    counts = f"{len(catalog.products):,} sellable, {sum(catalog.skipped_counts.values()):,} skipped"
    skips = [
        (reason, count, [skip for skip in catalog.skipped if skip.reason == reason][: None if every else _FIRST_SKIPS])
        for reason, count in catalog.skipped_counts.items()
    ]
    products = catalog.products[: None if every else _FIRST_PRODUCTS]
    return Preview(catalog, f"Read as {catalog.format}{settings}: {counts}.", products, skips)


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
