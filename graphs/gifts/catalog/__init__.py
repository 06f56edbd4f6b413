"""Shops' catalogue files, read and searched."""

from importlib import import_module
from typing import TYPE_CHECKING

from phasegate.graphs.gifts.catalog.settings import StoreSettings

if TYPE_CHECKING:
    from phasegate.graphs.gifts.catalog.listings import Listing
    from phasegate.graphs.gifts.catalog.reader import Catalog, Skipped, read_catalog
    from phasegate.graphs.gifts.catalog.stemming import terms
    from phasegate.graphs.gifts.catalog.store import CatalogStore

__all__ = ["Catalog", "CatalogStore", "Listing", "Skipped", "StoreSettings", "read_catalog", "terms"]

# Every command validates the settings, and few read a catalogue, so the rest is imported on first use.
_MODULES = {
    "Catalog": "reader",
    "CatalogStore": "store",
    "Listing": "listings",
    "Skipped": "reader",
    "read_catalog": "reader",
    "terms": "stemming",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
