"""Replaces a server's process when the user's code changes. Importing a module again is not safe, under Django say."""

import multiprocessing
import signal
import sys
import sysconfig
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from phasegate.core.errors import PhasegateError
from phasegate.hosts.cli.terminal import Terminal

POLL_SECONDS = 0.25

Serve = Callable[[Connection], None]


@dataclass(frozen=True)
class Report:
    """What a new process says once it is ready to serve, or has failed."""

    folders: set[Path]
    error: PhasegateError | None = None


def source_folders() -> set[Path]:
    """The folders from which this process has imported anything that is not a library."""
    libraries = [sysconfig.get_path("stdlib"), sysconfig.get_path("scripts")]
    own = (module for name, module in [*sys.modules.items()] if name.partition(".")[0] not in ("phasegate", "__main__"))
    files = (getattr(module, "__dict__", {}).get("__file__") for module in own)
    folders = {Path(file).absolute().parent for file in files if isinstance(file, str)}
    folders = {each for each in folders if not {"site-packages", "dist-packages"} & set(each.parts)}
    return {each for each in folders if not any(map(each.is_relative_to, libraries))}


class _Child:
    def __init__(self, serve: Serve) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,))
        self.process.start()
        theirs.close()
        self._has_reported = False

    def report(self) -> Report:
        try:
            report: Report = self._pipe.recv()
        except EOFError:
            return Report(
                set(), PhasegateError("The server's process died. Run `phasegate serve --no-reload` to see why.")
            )
        self._has_reported = True
        return report

    def stop(self) -> None:
        """Let it finish the steps in progress, unless it is still loading or there is another Ctrl-C."""
        self._pipe.close()
        try:
            self.process.join(None if self._has_reported else 0)
        finally:
            self.process.kill()


class Reloader:
    """Runs `serve` in a child process. The old child goes on serving until a new one has loaded without an error."""

    def __init__(self, serve: Serve, settings_file: Path, terminal: Terminal) -> None:
        self._serve, self._settings_file, self._terminal = serve, settings_file, terminal
        self._folders: set[Path] = set()
        self._seen: dict[Path, int] = {}
        self._children: list[_Child] = []

    def run(self, when_ready: Callable[[], None]) -> None:
        """Serve until SIGTERM or Ctrl-C. Raises the child's error if the first one cannot start."""
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            if error := self._start():
                raise error
            with suppress(KeyboardInterrupt):
                when_ready()
                self._watch()
        finally:
            signal.signal(signal.SIGTERM, before)
            for child in self._children:
                child.stop()

    def _watch(self) -> None:
        while self._children[0].process.is_alive():
            time.sleep(POLL_SECONDS)
            if self._times() == self._seen:
                continue
            if error := self._start():
                self._terminal.line(("Not reloaded: ", "bold red"), f"{error}\nThe earlier code is still being served.")
            else:
                self._terminal.line("Reloaded. The links are the same.")
        if self._children[0].process.exitcode:
            raise self._children[0].report().error or PhasegateError("The server stopped.")

    def _start(self) -> PhasegateError | None:
        began, known = time.time_ns(), self._times()
        self._children.append(_Child(self._serve))
        report = self._children[-1].report()
        self._folders |= report.folders
        # A file that was saved while the child loaded must still count as changed.
        self._seen = {file: at for file, at in self._times().items() if not began < at < time.time_ns()} | known
        if report.error or len(self._children) > 1:
            self._children.pop(-1 if report.error else 0).stop()
        return report.error

    def _times(self) -> dict[Path, int]:
        return _modified([self._settings_file, *(file for each in self._folders for file in each.glob("[!.]*.py"))])


def _modified(files: Collection[Path]) -> dict[Path, int]:
    times = {}
    for file in files:
        with suppress(OSError):  # Editors save by replacing a file, so it may be missing for a moment.
            times[file] = file.stat().st_mtime_ns
    return times
