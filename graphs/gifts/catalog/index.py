"""A catalogue's full-text search index. It is one SQLite file, which never changes once it is built."""

import json
import sqlite3
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from phasegate.graphs.gifts.catalog.listings import Listing
from phasegate.graphs.gifts.catalog.reader import Reading
from phasegate.graphs.gifts.catalog.stemming import phrases, terms
from phasegate.graphs.gifts.store import Product

_MAX_QUERY = 2_000
_MAX_PHRASES = 24
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE about (facts TEXT);
    CREATE TABLE products (id INTEGER PRIMARY KEY, product TEXT);
    CREATE TABLE prices (id INTEGER PRIMARY KEY, currency TEXT, thousandths INTEGER);
    CREATE VIRTUAL TABLE words USING fts5(title, categories, description, content='', tokenize='ascii');
"""
_BEST = """
    SELECT words.rowid FROM words CROSS JOIN prices ON prices.id = words.rowid
    WHERE words MATCH ? AND {price} ORDER BY bm25(words, 8, 4, 1), words.rowid LIMIT ?
"""


def build(path: Path, reading: Reading, progress: Callable[[int], None]) -> None:
    """Index every product that has the currency, link and image that a card needs."""
    count = 0
    currencies = set()
    progress(0)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(_SCHEMA)
        for listing in reading.listings(progress):
            if product := _product(listing):
                count += 1
                currencies.add(product.currency)
                _insert(db, count, product)
                if count % 1_000 == 0:
                    progress(count)
        if not count:
            skipped = ", ".join(f"{reason}: {times:,}" for reason, times in reading.skipped_counts.most_common())
            why = " ".join(reading.gaps()) or f"All were skipped ({skipped}); `phasegate catalog` shows the lines."
            raise reading.source.error(f"has no product that can go on a card. {why}")
        change = reading.pricing.next_change
        facts = {
            "source": str(reading.source.path.absolute()),
            "count": count,
            "currencies": sorted(currencies),
            "expires": change.timestamp() if change else None,
        }
        db.execute("INSERT INTO words (words) VALUES ('optimize')")
        db.execute("INSERT INTO about VALUES (?)", (json.dumps(facts),))
        db.commit()


def _product(listing: Listing) -> Product | None:
    if not (listing.currency and listing.purchase_url and listing.image_url):
        return None
    return Product.model_validate(listing, from_attributes=True)


def _insert(db: sqlite3.Connection, number: int, product: Product) -> None:
    texts = (product.title, " ".join(product.categories), product.description)
    db.execute("INSERT INTO products VALUES (?, ?)", (number, product.model_dump_json()))
    db.execute("INSERT INTO prices VALUES (?, ?, ?)", (number, product.currency, _thousandths(product.price)))
    db.execute(
        "INSERT INTO words (rowid, title, categories, description) VALUES (?, ?, ?, ?)",
        (number, *(" ".join(terms(text)) for text in texts)),
    )


def _thousandths(amount: Decimal) -> int:
    return int(min(amount, Decimal(10**15)) * 1_000)


class Index:
    """An open index. It stays readable when another process removes its file. Use from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1&mode=ro", uri=True, check_same_thread=False)
        self.close = weakref.finalize(self, self._db.close)
        facts = json.loads(self._db.execute("SELECT coalesce(max(facts), '{}') FROM about").fetchone()[0])
        self.source = Path(facts["source"])
        self.count: int = facts["count"]
        self.currencies: tuple[str, ...] = tuple(facts["currencies"])
        self._expires: float | None = facts["expires"]

    @property
    def expired(self) -> bool:
        """Whether a sale has started or ended since it was built."""
        return self._expires is not None and time.time() >= self._expires

    def search(self, query: str, budget: Mapping[str, Decimal], limit: int) -> list[Product]:
        # Terms contain only letters and digits, so a quoted term cannot inject FTS5 syntax.
        wanted = " OR ".join(f'"{" ".join(phrase)}"' for phrase in phrases(query[:_MAX_QUERY])[:_MAX_PHRASES])
        if not wanted or limit < 1:
            return []
        caps = [(code, _thousandths(budget[code])) for code in self.currencies if code in budget]
        within = " OR ".join(["(currency = ? AND thousandths <= ?)"] * len(caps))
        values = [value for cap in caps for value in cap]
        limit = min(limit, self.count)
        found: dict[int, None] = {}
        # BM25 alone could rank a short description above a title, so we query the fields one after another.
        for price in (f"({within})", f"NOT ({within})") if caps else ("1",):
            for match in (f"title: ({wanted}) AND ({wanted})", f"categories: ({wanted}) AND ({wanted})", wanted):
                if len(found) < limit:
                    best = self._db.execute(_BEST.format(price=price), (match, *values, limit))
                    found |= dict.fromkeys(number for (number,) in best)
        return [self._load(number) for number in list(found)[:limit]]

    def _load(self, number: int) -> Product:
        (stored,) = self._db.execute("SELECT product FROM products WHERE id = ?", (number,)).fetchone()
        return Product.model_validate_json(stored)
