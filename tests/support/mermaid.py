"""Mermaid itself, fetched once with npm into the user's cache."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.support.browser import missing

VERSION = "11.17.2"
# Read on import, before the tests are given a cache folder of their own.
_SCRIPT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "phasegate-tests" / f"mermaid-{VERSION}.js"


def mermaid_script():
    if not _SCRIPT.exists():
        _fetch()
    return _SCRIPT


def _fetch():
    if (npm := shutil.which("npm")) is None:
        missing("npm is not on PATH, so Mermaid cannot be fetched.")
    _SCRIPT.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_SCRIPT.parent) as folder:
        command = [npm, "pack", f"mermaid@{VERSION}", "--ignore-scripts", "--fetch-retries=0", "--fetch-timeout=60000"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            missing(f"npm could not fetch Mermaid {VERSION}: {done.stderr[:300]}")
        whole = Path(folder) / "mermaid.js"
        with tarfile.open(Path(folder) / f"mermaid-{VERSION}.tgz") as package:
            whole.write_bytes(package.extractfile("package/dist/mermaid.min.js").read())
        whole.replace(_SCRIPT)  # at once, since another process may be looking
