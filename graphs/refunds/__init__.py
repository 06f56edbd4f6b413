"""The refund assistant. `workflow(settings)` builds it, and `open_deps(db_url, settings)` opens its deps."""

from typing import TYPE_CHECKING

from phasegate.graphs.lazy import on_first_use

if TYPE_CHECKING:
    from phasegate.graphs.refunds.deps import Deps as Deps
    from phasegate.graphs.refunds.deps import open_deps as open_deps
    from phasegate.graphs.refunds.flow import workflow as workflow
    from phasegate.graphs.refunds.settings import RefundSettings as RefundSettings
else:
    # Imported on first use, so that the settings and the policy server load without the engine.
    _HOMES = {"Deps": "deps", "RefundSettings": "settings", "open_deps": "deps", "workflow": "flow"}
    __all__ = list(_HOMES)
    __getattr__ = on_first_use(__name__, _HOMES)
