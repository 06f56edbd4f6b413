"""Declaring commands, and the options that they share.

A command is a function, plain or async. It takes an Invocation and then Typer's parameters, and may return an exit
code. Its module imports heavy things inside functions, because `--help` imports every one.
"""

import inspect
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Context, Option, Typer

F = TypeVar("F", bound=Callable[..., Any])

RunId = Annotated[str, Argument(metavar="RUN", help="The run's id.")]
Actor = Annotated[str | None, Option("--as", metavar="ID", help="Who is acting. Default: the system's user.")]
Reason = Annotated[str | None, Option(metavar="TEXT", help="Why, for the journal.")]
Background = Annotated[bool, Option("--background", help="Commit the input, and leave the work to a worker.")]
RequestId = Annotated[str | None, Option(metavar="ID", help="Repeating a command with this id changes nothing.")]

_Json = Annotated[bool, Option("--json", help="Print one JSON value, and nothing else.")]
_Config = Annotated[Path | None, Option("--config", metavar="FILE", help="The settings. Default: phasegate.yaml.")]
_Tenant = Annotated[str | None, Option("--tenant", metavar="ID", help="Act within this tenant.")]


def _share(_context: Context, *, _json: _Json = False, _config: _Config = None, _tenant: _Tenant = None) -> None:
    cli = _context.obj
    cli.config = cli.config if _config is None else _config
    cli.tenant = cli.tenant if _tenant is None else _tenant
    if _json:
        cli.use_json()


def _group(name: str, help: str) -> Typer:
    # Help is plain text, because Rich would take longer to import than everything else together.
    return Typer(
        name=name,
        help=help,
        callback=_share,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )


root = _group("phasegate", "Run and operate workflows for LLM agents. `phasegate --version` prints the version.")
db = _group("db", "Look after the database.")
root.add_typer(db)


def command(name: str | None = None, *, group: Typer = root) -> Callable[[F], F]:
    """Add a command, with `--json`, `--config` and `--tenant`."""

    def add(function: F) -> F:
        shared = inspect.signature(_share).parameters
        _, *own = inspect.signature(function).parameters.values()

        def call(**arguments: Any) -> Any:
            _share(**{each: arguments[each] for each in shared})
            result = function(arguments["_context"].obj, **{each.name: arguments[each.name] for each in own})
            return wait(result) if inspect.iscoroutine(result) else result

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in parameters}
        group.command(name or function.__name__, help=inspect.getdoc(function))(call)
        return function

    return add


def wait(work: Coroutine[Any, Any, Any]) -> Any:
    import asyncio

    # The Postgres driver cannot use Windows' default loop.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop if sys.platform == "win32" else None) as runner:
        return runner.run(work)
