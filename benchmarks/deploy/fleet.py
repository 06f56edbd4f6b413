"""The processes of both releases, and a load balancer in front of them that looks like an Engine."""

import asyncio
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import tomllib
from collections import Counter
from contextlib import suppress
from functools import partialmethod
from pathlib import Path

from benchmarks.faults.storm import until
from phasegate import Caller, Run, errors
from tests.support.stripe import FakeStripe

ROOT = Path(__file__).parents[2]


def unpack(commit: str, folder: Path) -> Path:
    """Take a commit's code from git, and lay it out as it installs. Returns the folder to import it from."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        raise SystemExit(f"Git has no commit {commit} here. Run this in a full clone, or run `git fetch --unshallow`.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        for member in (each for each in tar if each.isfile()):
            (path := folder / "source" / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(tar.extractfile(member).read())
    packages = tomllib.loads((folder / "source/pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    for package, source in sorted(packages.items()):
        (folder / "source" / source).rename(folder / package.replace(".", "/"))
    return folder


class Fleet:
    def __init__(self, folder: Path, old_code: Path, url: str, stripe_url: str, rng: random.Random) -> None:
        self.answered: Counter[str] = Counter()
        """Requests, by the release that answered them. Those that the old one left to the new are "refused"."""
        self._folder, self._old_code, self._urls, self._rng = folder, old_code, (url, stripe_url), rng
        self._processes: dict[str, subprocess.Popen] = {}
        self._serving: list[str] = []

    async def add(self, name: str) -> None:
        """A name that begins with "old" runs the old code."""
        socket, old = self._folder / name, {"PYTHONPATH": str(self._old_code)} if name.startswith("old") else {}
        command = [sys.executable, Path(__file__).with_name("node.py"), *self._urls, FakeStripe.key, socket]
        self._processes[name] = process = subprocess.Popen(command, env=os.environ | old)  # noqa: ASYNC220
        await until(lambda: socket.exists() or process.poll() is not None)
        is_old = f"{name} {self._old_code}" in (self._folder / "code").read_text()
        if process.poll() is not None or is_old != bool(old):
            raise RuntimeError(f"{name} did not start with its release's code. Its log is in {self._folder}.")
        self._serving.append(name)

    async def remove(self, name: str, *, kill: bool = False) -> None:
        self._serving.remove(name)
        (self._processes[name].kill if kill else self._processes[name].terminate)()
        await asyncio.to_thread(self._processes[name].wait, 60)

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.wait()

    async def _call(self, method: str, *arguments: object, caller: Caller, **options: object) -> Run:
        who = {"id": caller.id, "roles": [*caller.roles], "is_operator": caller.is_operator}
        name, told = self._rng.choice(self._serving), None
        with suppress(OSError, ValueError):
            reader, writer = await asyncio.open_unix_connection(self._folder / name)
            writer.write(json.dumps([method, arguments, options | {"caller": who}]).encode())
            writer.write_eof()
            answer = await reader.read()
            writer.close()
            told = json.loads(answer)
        if told is None:
            raise errors.DatabaseError("The process went away. Repeat the request.")
        release = name.partition("-")[0]
        if release == "old" and "Incompatible" in told.get("kinds", ()):
            self.answered["refused"] += 1
            raise errors.DatabaseError("This run is for the new release. Repeat the request.")
        self.answered[release] += 1
        if "run" in told:
            return Run.model_validate(told["run"])
        raise next((getattr(errors, kind) for kind in told["kinds"] if kind in errors.__all__), RuntimeError)(
            told["error"]
        )

    start, get, send, decide = (
        partialmethod(_call, "start"),
        partialmethod(_call, "get"),
        partialmethod(_call, "send"),
        partialmethod(_call, "decide"),
    )
    cancel, resolve, resume = (
        partialmethod(_call, "cancel"),
        partialmethod(_call, "resolve"),
        partialmethod(_call, "resume"),
    )
