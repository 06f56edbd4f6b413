"""The `phasegate` command."""

import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from itertools import takewhile
from typing import NoReturn

from typer import Exit, Typer, TyperException
from typer.main import get_command

from phasegate.hosts.cli.commands import root
from phasegate.hosts.cli.exit_codes import PlainLog, report
from phasegate.hosts.cli.invocation import Invocation

# The modules that declare commands, in the order of `--help`.
_MODULES = [
    "init",
    "inputs",
    "resume",
    "decisions",
    "runs",
    "pauses",
    "reconcile",
    "catalog",
    "evaluate",
    "review",
    "migrate",
    "maintenance",
    "serve",
]


def main() -> NoReturn:
    sys.exit(execute(sys.argv[1:]))


def execute(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit code."""
    cli = Invocation()
    last_resort, logging.lastResort = logging.lastResort, PlainLog(cli.err)
    try:
        with redirect_stdout(sys.stdout):  # This restores sys.stdout, which `--json` replaces.
            code = _dispatch(cli, list(arguments))
    except (Exception, KeyboardInterrupt) as error:
        # Typer reports bad usage before any option is applied, so look for `--json` here.
        if isinstance(error, TyperException) and "--json" in takewhile("--".__ne__, arguments):
            with redirect_stdout(sys.stdout):
                cli.use_json()
        code = report(cli, error)
    finally:
        logging.lastResort = last_resort
    cli.print_result()
    return code


def declared() -> Typer:
    """Import every command's module, and return the complete Typer application."""
    for module in _MODULES:
        import_module(f"{__name__}.{module}")
    return root


def _dispatch(cli: Invocation, arguments: list[str]) -> int:
    if "--version" in arguments[:2] and set(arguments) <= {"--version", "--json"}:
        return _version(cli, as_json="--json" in arguments)
    program = get_command(declared())
    try:
        with program.make_context("phasegate", arguments or ["--help"], obj=cli) as context:
            return program.invoke(context) or 0
    except Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        if arguments and not {"--help", "-h"} & set(arguments):
            raise
        cli.out.discard()  # Typer writes the help itself, bypassing our handling of a closed pipe.
        return 0


def _version(cli: Invocation, *, as_json: bool) -> int:
    from importlib.metadata import version

    if as_json:
        cli.use_json()
    cli.result = {"version": version("phasegate")}
    cli.out.line(f"phasegate {version('phasegate')}")
    return 0
