"""The refund assistant: `workflow(settings)` declares it, and `open_deps(db_url, settings)` opens what it needs."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasegate.graphs.refunds.deps import Deps as Deps
    from phasegate.graphs.refunds.deps import open_deps as open_deps
    from phasegate.graphs.refunds.flow import workflow as workflow
    from phasegate.graphs.refunds.settings import RefundSettings as RefundSettings
else:
    # Imported on first use, so that the settings and the policy server load without the engine.
    _HOMES = {"Deps": "deps", "RefundSettings": "settings", "open_deps": "deps", "workflow": "flow"}
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
