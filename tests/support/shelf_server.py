"""An MCP server for the tests: on stdio, or over HTTP on the port given."""

import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("shelf")


@server.tool()
def shelf(subject: str) -> str:
    """Find a subject's shelf."""
    if subject == "crash":
        os._exit(1)
    return f"{subject} is on shelf 4"


@server.tool()
def burn() -> str:
    """Burn the books."""
    return "burnt"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
