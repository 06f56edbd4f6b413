"""An MCP server over the policy and FAQ. Run it on stdio with `python -m phasegate.graphs.refunds.policy_server`."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field

POLICY = Path(__file__).with_name("policy.md")
NOTHING_FOUND = "The policy says nothing about that. It covers refunds, returns, addresses and preferences."

_COMMON = re.compile(
    r"a|about|an|and|are|be|can|do|does|for|get|have|how|i|if|in|is|it|me|my|of|on|or|s|that|the|to|what|with|you|your"
)

# Passing a log level would configure logging for any program that imports this module.
server = MCPServer("phasegate-policy", log_level=None)


@server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)
def search_policy(
    query: Annotated[str, Field(max_length=2_000, description="A question or keywords, in English.")],
) -> str:
    """Search the shop's policy and FAQ on refunds, returns, addresses and preferences. The best match comes first."""
    words = [word for word in re.findall(r"[a-z0-9]+", query.lower()) if not _COMMON.fullmatch(word)]
    if not words:
        return NOTHING_FOUND
    sections = [section.split("\n", 1) for section in POLICY.read_text(encoding="utf-8").split("\n## ")[1:]]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE policy USING fts5(question, answer, tokenize=porter)")
        index.executemany("INSERT INTO policy VALUES (?, ?)", sections)
        found = index.execute(
            "SELECT question, answer FROM policy(?) ORDER BY bm25(policy, 3, 1) LIMIT 3",
            [" OR ".join(f'"{word}"' for word in words)],
        ).fetchall()
    return "\n\n".join(f"{question}\n{' '.join(answer.split())}" for question, answer in found) or NOTHING_FOUND


if __name__ == "__main__":
    server.run()
