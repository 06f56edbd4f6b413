"""A store over a catalogue file."""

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
    """Ranked full-text search over a catalogue file, from an index that is kept between runs."""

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
        """The currencies as of the last `prepare` or `search`. Blocks only if there has been neither."""
        if self._index:
            return self._index.currencies
        with self._lock:
            return self._current().currencies

    def prepare(self, progress: Callable[[int], None] | None = None) -> None:
        """Build the index, or reuse it. This blocks, so call it before a run starts.

        `progress` gets a running count, first of rows read and then of products indexed. Its last is the total.
        Raises InvalidInput if the file is bad, or none of its products can go on a card.
        """
        with self._lock:
            count = self._current(progress).count
        if progress:
            progress(count)

    async def search(self, query: str, *, budget: Mapping[str, Decimal], limit: int) -> Sequence[Product]:
        """Matches within `budget` first; among those, matches in the title, then categories, then description."""
        return await asyncio.to_thread(self._search, query, budget, limit)

    def _search(self, query: str, budget: Mapping[str, Decimal], limit: int) -> list[Product]:
        with self._lock:
            index = self._current()
            try:
                return index.search(query, budget, limit)
            except sqlite3.DatabaseError:  # damaged on disk; it is only a cache
                index.close()
                index.path.unlink(missing_ok=True)
                self._index = None
                return self._current().search(query, budget, limit)

    def _current(self, progress: Callable[[int], None] | None = None) -> Index:
        index = self._index
        if index is None or index.expired or index.path.name != index_name(self._settings):
            self._index = index = open_index(self._settings, self._cache_dir, progress or (lambda _: None))
        return index
