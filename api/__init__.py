"""A workflow engine for LLM agents: fixed phases, gated tools, and writes that happen once."""

from phasegate.core.errors import Declined, ToolError
from phasegate.core.receipt import Receipt

__all__ = ["Declined", "Receipt", "ToolError"]
