"""Reads a whole catalogue file into products, and records which rows were skipped and why."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby, islice
from pathlib import Path

from phasegate.graphs.gifts.catalog.files import rows_of
from phasegate.graphs.gifts.catalog.files.rows import Row, Source
from phasegate.graphs.gifts.catalog.listings import Listing, is_variation, listing_of, names_of
from phasegate.graphs.gifts.catalog.offers import Pricing, Unsellable
from phasegate.graphs.gifts.catalog.platforms import PLATFORMS
from phasegate.graphs.gifts.catalog.settings import StoreSettings
from phasegate.graphs.gifts.catalog.text import plain

MAX_ROWS = 2_000_000
MAX_VARIANTS = 5_000
_EXAMPLES = 1_000
_FAULTS = ("malformed row", "unreadable price", "ambiguous price", "unknown currency", "conflicting currencies")
_FORMATS = {
    "shopify": "Shopify", "woocommerce": "WooCommerce", "google": "Google Merchant", "etsy": "Etsy",
    "squarespace": "Squarespace", "square": "Square", "wix": "Wix",
}  # fmt: skip
_REMEDIES = {
    "currency": "no currency. Set the store's `currency`, for example to USD.",
    "purchase_url": 'no http or https link. Set the store\'s `url`, for example to "https://shop.example/p/{id}".',
    "image_url": "no http or https image address. Set the store's `image` to a fixed address, or a template with {id}.",
}


@dataclass(frozen=True, slots=True)
class Skipped:
    """A row that gave no product, and why."""

    line: int
    """Its line in the file."""
    title: str
    reason: str
    """A short phrase that all rows skipped for the same cause share."""
    detail: str
    """What was wrong with this row in particular."""


@dataclass(frozen=True, slots=True)
class Catalog:
    """What `read_catalog` found in a file."""

    format: str
    """The platform and the file type that were recognised."""
    products: list[Listing]
    skipped: list[Skipped]
    """The first thousand skipped rows for each reason, in the file's order."""
    skipped_counts: dict[str, int]
    """How many rows were skipped for each reason."""
    hints: list[str]
    """Advice on the file, such as which setting would supply what its products lack."""


def read_catalog(path: str | Path, settings: StoreSettings | None = None) -> Catalog:
    """Read a catalogue file in any supported format.

    Args:
        path: The file to read.
        settings: Supplies what the file lacks, such as a currency, and can name its columns and encoding.

    Raises:
        InvalidInput: If the file cannot be read, or is malformed, ambiguous or too large.
    """
    reading = Reading(Path(path), settings)
    products = list(reading.listings())
    source = reading.source
    return Catalog(
        format=f"{_FORMATS.get(source.format, 'Generic')} {source.container}",
        products=products,
        skipped=sorted(reading.skipped, key=lambda skipped: skipped.line),
        skipped_counts=dict(reading.skipped_counts.most_common()),
        hints=reading.gaps() + source.hints,
    )


class Reading:
    """One pass over a file. Its counts are complete only after `listings` has been read to the end."""

    def __init__(self, path: Path, settings: StoreSettings | None) -> None:
        self.source = Source(path.expanduser(), settings)
        self.pricing = Pricing(self.source, datetime.now(UTC))
        self.skipped: list[Skipped] = []
        self.skipped_counts: Counter[str] = Counter()
        self._ids: Counter[str] = Counter()
        self._lacking: Counter[str] = Counter()

    def listings(self, progress: Callable[[int], None] = lambda rows: None) -> Iterator[Listing]:
        """Yield the sellable products. All rows are read before the first, and `progress` receives the row count."""
        for rows in self._products(progress):
            if listing := self._first_sellable(rows):
                self._ids[listing.id] += 1
                self._lacking.update(name for name in _REMEDIES if getattr(listing, name) is None)
                copy = self._ids[listing.id]
                yield listing if copy == 1 else replace(listing, id=f"{listing.id}~{copy}")
        if not self._ids and (fault := next((s for s in self.skipped if s.reason in _FAULTS), None)):
            raise self.source.error(f"{fault.reason}: {fault.detail}. No product could be read.", fault.line)
        if not self._ids and set(self.skipped_counts) == {"no title"}:
            raise self.source.error("has no titles. Name their column in the store's settings, under `columns.title`.")

    def gaps(self) -> list[str]:
        """Describe what products lack in order to appear on a card, and name the setting that supplies it."""
        return [
            f"{count:,} of {self._ids.total():,} products {'has' if count == 1 else 'have'} {remedy}"
            for name, remedy in _REMEDIES.items()
            if (count := self._lacking[name])
        ]

    def _first_sellable(self, rows: list[Row]) -> Listing | None:
        format_name = self.source.format
        if format_name == "shopify":
            # Put the row with the title first, since a spreadsheet may have reordered them.
            candidates = [sorted(rows, key=lambda row: "title" not in row.fields)]
        else:
            variations = [row for row in rows if is_variation(row, format_name)]
            candidates = [[row] for row in rows if not is_variation(row, format_name)] or [[]]
            candidates[0] += variations
        listing = None
        for candidate in candidates:
            try:
                if listing:
                    raise Unsellable("duplicate id", f"as on line {listing.line}")
                listing = listing_of(candidate, self.pricing)
            except Unsellable as why:
                self.skipped_counts[why.reason] += 1
                if self.skipped_counts[why.reason] <= _EXAMPLES:
                    title = plain(candidate[0].fields.get("title", ""), 100)
                    self.skipped.append(Skipped(why.line or candidate[0].line, title, why.reason, why.detail))
        return listing

    def _products(self, progress: Callable[[int], None]) -> Iterator[list[Row]]:
        """Yield the rows of each product, in the file's order.

        A product's rows can be far apart, and the last price in the file can decide how to read the first. So we first
        copy all rows to a temporary database, which SQLite keeps on disk and removes even after a crash.
        """
        try:
            with closing(sqlite3.connect("")) as spool:
                self._spool(spool, progress)
                ordered = spool.execute(
                    "SELECT coalesce(names.product, rows.number), rows.row FROM rows LEFT JOIN names USING (name)"
                    " ORDER BY 1, rows.number"
                )
                for _, found in groupby(ordered, key=lambda pair: pair[0]):
                    rows = [Row(*json.loads(row)) for _, row in islice(found, MAX_VARIANTS + 1)]
                    if len(rows) > MAX_VARIANTS:
                        problem = f"over {MAX_VARIANTS:,} rows share this product's id. Give each product its own."
                        raise self.source.error(problem, rows[0].line)
                    yield rows
        except sqlite3.Error as error:
            problem = f"could not be sorted ({error}). Free some space in the temporary folder."
            raise self.source.error(problem) from None

    def _spool(self, spool: sqlite3.Connection, progress: Callable[[int], None]) -> None:
        spool.execute("CREATE TABLE rows (number INTEGER PRIMARY KEY, name TEXT, row TEXT)")
        spool.execute("CREATE TABLE names (name TEXT PRIMARY KEY, product INTEGER) WITHOUT ROWID")
        number, platforms = 0, {name: rules() for name, rules in PLATFORMS.items()}
        for number, row in enumerate(rows_of(self.source), 1):
            if number > MAX_ROWS:
                raise self.source.error(f"has over {MAX_ROWS:,} rows. Split it into several stores.")
            if number % 1_000 == 0:
                progress(number)
            if platform := platforms.get(self.source.format):
                platform.link(row.fields)
            self.pricing.learn(row)
            names = [ascii(name) for name in names_of(row, self.source.format)]
            spool.execute("INSERT INTO rows VALUES (?, ?, ?)", (number, next(iter(names), None), json.dumps(row)))
            if not is_variation(row, self.source.format):
                spool.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", [(name, number) for name in names])
        if not number:
            raise self.source.error("holds no products. Export the catalogue again.")
