"""An MCP server on stdio that is written without the SDK, so that it can do all that the specification allows."""

import base64
import json
import os
import sys
from pathlib import Path

TEXT = {"type": "text", "text": "Two rivers."}
RESULTS = {
    "maps.embedded": {
        "content": [
            {"type": "resource", "resource": {"uri": "file:///a.md", "text": "The Nile."}},
            {
                "type": "resource",
                "resource": {"uri": "file:///b", "mimeType": "text/csv", "blob": base64.b64encode(b"Po").decode()},
            },
            {"type": "resource_link", "uri": "file:///c.md", "name": "More"},
            {"type": "image", "mimeType": "image/png", "data": "AAAA"},
        ]
    },
    "structured": {"content": [], "structuredContent": {"km": 30}},
    "both": {"content": [TEXT], "structuredContent": {"km": 30}},
    "repeated": {"content": [TEXT], "structuredContent": {"result": "Two rivers."}},
    "slow": {"content": [TEXT]},
}
ERRORS = {"picky": (-32602, "The year must be in the past"), "broken": (-32603, "Table rivers is locked")}


def answer(request, **body):
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


def serve(died: Path):
    waiting, errors = [], 0
    for request in (each for each in map(json.loads, sys.stdin) if "id" in each):
        name = request.get("params", {}).get("name")
        if request["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "atlas", "version": "1"}}
            answer(request, result={"protocolVersion": "2025-06-18", **about})
        elif request["method"] == "tools/list":
            if not died.exists():
                died.touch()
                os._exit(1)
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in (*RESULTS, *ERRORS)]
            answer(request, result={"tools": tools})
        elif name == "slow":
            waiting.append(request)
        elif name in RESULTS:
            answer(request, result=RESULTS[name])
        else:
            code, message = ERRORS.get(name, (-32601, "Method not found"))
            answer(request, error={"code": code, "message": message})
            errors += name == "broken"
        while waiting and errors > 1:  # The slow call ends only after a failed call has been retried.
            answer(waiting.pop(), result=RESULTS["slow"])


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
