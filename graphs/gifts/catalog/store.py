"""A `Store` that searches a catalogue file."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from phasegate.graphs.gifts.catalog.cache import index_name, open_index
from phasegate.graphs.gifts.catalog.index import Index
from phasegate.graphs.gifts.catalog.settings import StoreSettings
from phasegate.graphs.gifts.store import Product


class CatalogStore:
    """A store with ranked full-text search over a catalogue file. Its index is cached on disk between runs.

    Args:
        settings: Names the file, and supplies the values that it lacks.
        cache_dir: The folder for the index. By default, it is in the user's cache folder.
    """

    def __init__(self, settings: StoreSettings, cache_dir: str | Path | None = None) -> None:
        self._settings = settings
        self._cache_dir = None if cache_dir is None else Path(cache_dir)
        self._index: Index | None = None
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return self._settings.name

    @property
    def currencies(self) -> Collection[str]:
        """The currencies found by the last `prepare` or `search`. Before either, this blocks to open the index."""
        if self._index:
            return self._index.currencies
        with self._lock:
            return self._current().currencies

    def prepare(self, progress: Callable[[int], None] | None = None) -> None:
        """Build the index, or reuse a cached one. This blocks, so call it before a run starts.

        Args:
            progress: Receives a running count, first of the rows read and then of the products indexed. The last call
                gives the total number of products.

        Raises:
            InvalidInput: If the file cannot be read, or none of its products has all that a card needs.
        """
        with self._lock:
            count = self._current(progress).count
        if progress:
            progress(count)

    async def search(self, query: str, *, budget: Mapping[str, Decimal], limit: int) -> Sequence[Product]:
        """Find the products that match any of the keywords.

        Products within the budget come first. Among them, a match in the title ranks above one in the categories, and
        that above one in the description.

        Args:
            query: Keywords, separated by spaces.
            budget: The most that the customer will pay, in each currency.
            limit: The most products to return.

        Raises:
            InvalidInput: If the index has to be built, and the file cannot be read.
        """
        return await asyncio.to_thread(self._search, query, budget, limit)

    def _search(self, query: str, budget: Mapping[str, Decimal], limit: int) -> list[Product]:
        with self._lock:
            index = self._current()
            try:
                return index.search(query, budget, limit)
            except sqlite3.DatabaseError:  # The index is damaged. It is only a cache, so rebuild it.
                index.close()
                index.path.unlink(missing_ok=True)
                self._index = None
                return self._current().search(query, budget, limit)

    def _current(self, progress: Callable[[int], None] | None = None) -> Index:
        index = self._index
        if index is None or index.expired or index.path.name != index_name(self._settings):
            self._index = index = open_index(self._settings, self._cache_dir, progress or (lambda _: None))
        return index
