"""A workflow engine for LLM agents: fixed phases, gated tools, and writes that happen once.

The public names are those below, and those of the modules errors, testing, http, mcp, worker and graphs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasegate.core.caller import Caller as Caller
    from phasegate.core.context import Context as Context
    from phasegate.core.errors import Declined as Declined
    from phasegate.core.errors import ToolError as ToolError
    from phasegate.core.limits import Limits as Limits
    from phasegate.core.limits import Price as Price
    from phasegate.core.receipt import Receipt as Receipt
    from phasegate.core.run import Approval as Approval
    from phasegate.core.run import Event as Event
    from phasegate.core.run import Message as Message
    from phasegate.core.run import Operation as Operation
    from phasegate.core.run import Run as Run
    from phasegate.core.run import Status as Status
    from phasegate.engine.blocking import BlockingEngine as BlockingEngine
    from phasegate.engine.engine import Engine as Engine
    from phasegate.engine.workflow import Workflow as Workflow
    from phasegate.gating.calls import Call as Call
    from phasegate.gating.calls import Results as Results
    from phasegate.gating.tools import Tool as Tool
    from phasegate.gating.tools import tool as tool
    from phasegate.nodes.model.mcp import McpServer as McpServer
else:
    # Each name is imported when it is first used, which keeps `import phasegate` quick.
    _HOMES = {
        "core.caller": ["Caller"],
        "core.context": ["Context"],
        "core.errors": ["Declined", "ToolError"],
        "core.limits": ["Limits", "Price"],
        "core.receipt": ["Receipt"],
        "core.run": ["Approval", "Event", "Message", "Operation", "Run", "Status"],
        "engine.blocking": ["BlockingEngine"],
        "engine.engine": ["Engine"],
        "engine.workflow": ["Workflow"],
        "gating.calls": ["Call", "Results"],
        "gating.tools": ["Tool", "tool"],
        "nodes.model.mcp": ["McpServer"],
    }
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(importlib.import_module(f"phasegate.{home}"), name))
        raise AttributeError(f"module 'phasegate' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
