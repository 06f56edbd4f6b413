"""The object that every command receives, with the shared options and the output streams."""

import getpass
import io
import json
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from phasegate.core.caller import Caller
from phasegate.hosts.cli.terminal import Terminal

if TYPE_CHECKING:
    from phasegate.hosts.cli.streaming import ReplyPrinter
    from phasegate.hosts.settings import Settings


@dataclass
class Invocation:
    """One use of the command line.

    A command always sets `result`, and writes for people to `out`. With `--json`, the result is printed once the
    command ends and `out` is silent. Progress and warnings go to `err`.
    """

    json: bool = False
    config: Path | None = None
    tenant: str | None = None
    result: object = None
    out: Terminal = field(default_factory=lambda: Terminal(sys.stdout))
    err: Terminal = field(default_factory=lambda: Terminal(sys.stderr))
    _reserved: Terminal = field(init=False)

    @cached_property
    def settings(self) -> "Settings":
        from phasegate.hosts.settings import load_settings

        return load_settings(self.config)

    @cached_property
    def replies(self) -> "ReplyPrinter":
        from phasegate.hosts.cli.streaming import ReplyPrinter

        return ReplyPrinter(self.out)

    def operator(self, name: str | None = None, roles: Collection[str] = ()) -> Caller:
        """Return the operator that `--as` names, or else the operating system's user."""
        return Caller.operator(_system_user() if name is None else name, roles, self.tenant)

    def use_json(self) -> None:
        """Reserve standard output for the JSON. All other output, even a subprocess's, goes to standard error."""
        if self.json:
            return
        self.json, self._reserved, self.out = True, self.out, Terminal(io.StringIO())
        if sys.stdout is sys.__stdout__:
            self._reserved = Terminal(os.fdopen(os.dup(1), "w", encoding="ascii"))
            os.dup2(2, 1)
        sys.stdout = sys.stderr

    def print_result(self) -> None:
        if self.json:
            self._reserved.write(json.dumps(self.result) + "\n")


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "operator"
