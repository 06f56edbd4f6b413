"""The gift finder, a workflow that turns a request into product recommendations.

Use it as `Engine(db, [workflow()], deps=stores)`, where `stores` comes from `open_deps()` or is your own `Stores`.
"""

from typing import TYPE_CHECKING

from phasegate.graphs.lazy import on_first_use

if TYPE_CHECKING:
    from phasegate.graphs.gifts.flow import workflow
    from phasegate.graphs.gifts.profile import Profile
    from phasegate.graphs.gifts.settings import GiftSettings
    from phasegate.graphs.gifts.store import Product, Store
    from phasegate.graphs.gifts.stores import Stores, open_deps

__all__ = ["GiftSettings", "Product", "Profile", "Store", "Stores", "open_deps", "workflow"]

# Every command reads the settings, and few run the workflow, so each name is imported on first use.
_MODULES = {
    "GiftSettings": "settings",
    "Product": "store",
    "Profile": "profile",
    "Store": "store",
    "Stores": "stores",
    "open_deps": "stores",
    "workflow": "flow",
}

if not TYPE_CHECKING:
    __getattr__ = on_first_use(__name__, _MODULES)
