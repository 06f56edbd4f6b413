"""A workflow as an MCP tool."""

from phasegate.hosts.mcp.server import server

__all__ = ["server"]
