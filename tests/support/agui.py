"""AG-UI's own JavaScript client, fetched once with npm into the user's cache."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from tests.support.browser import missing

VERSION = "1.0.5"
# Read on import, before the tests are given a cache folder of their own.
_FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "phasegate-tests" / f"ag-ui-{VERSION}"


@asynccontextmanager
async def agui_client(url, headers):
    """Gives `await run(say, thread=..., resume=..., forwardedProps=...)`. A warning from the client fails the test."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    script = Path(__file__).with_suffix(".mjs")
    node = await asyncio.create_subprocess_exec("node", script, _installed(), limit=2**22, **pipes)

    async def run(say=None, *, thread="t-1", **parameters):
        request = {"url": url, "headers": headers, "thread": thread, "say": say} | parameters
        node.stdin.write(json.dumps(request).encode() + b"\n")
        turn = SimpleNamespace(**json.loads(await node.stdout.readline()))
        turn.said = [each["content"] for each in turn.messages if each["role"] == "assistant"]
        return turn

    try:
        yield run
    finally:
        node.stdin.close()
        _, warnings = await node.communicate()
    assert warnings == b""


def _installed():
    if (npm := shutil.which("npm")) is None:
        missing("npm is not on PATH, so AG-UI's client cannot be fetched.")
    if not _FOLDER.exists():
        _FOLDER.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_FOLDER.parent) as scratch:
            folder = Path(scratch, "client")
            command = [npm, "install", f"@ag-ui/client@{VERSION}", "--prefix", folder, "--ignore-scripts", "--no-audit"]
            if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                missing(f"npm could not fetch AG-UI's client: {done.stderr[:300]}")
            with suppress(OSError):  # Another process got there first.
                folder.rename(_FOLDER)
    return _FOLDER
