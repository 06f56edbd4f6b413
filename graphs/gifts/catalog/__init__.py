"""Reads the catalogue files that shops export, and searches them."""

from typing import TYPE_CHECKING

from phasegate.graphs.gifts.catalog.settings import StoreSettings
from phasegate.graphs.lazy import on_first_use

if TYPE_CHECKING:
    from phasegate.graphs.gifts.catalog.listings import Listing
    from phasegate.graphs.gifts.catalog.reader import Catalog, Skipped, read_catalog
    from phasegate.graphs.gifts.catalog.store import CatalogStore

__all__ = ["Catalog", "CatalogStore", "Listing", "Skipped", "StoreSettings", "read_catalog"]

# Every command validates the settings, and few read a catalogue, so the rest is imported on first use.
_MODULES = {
    "Catalog": "reader",
    "CatalogStore": "store",
    "Listing": "listings",
    "Skipped": "reader",
    "read_catalog": "reader",
}

if not TYPE_CHECKING:
    __getattr__ = on_first_use(__name__, _MODULES)
