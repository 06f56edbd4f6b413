"""The `init` command."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from phasegate.core.errors import InvalidInput
from phasegate.hosts.cli.commands import command
from phasegate.hosts.cli.invocation import Invocation


@command()
def init(
    cli: Invocation,
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to put it. No file there is overwritten.")],
    fastapi: Annotated[bool, Option("--fastapi", help="Add a FastAPI service.")] = False,
    django: Annotated[bool, Option("--django", help="Add a Django site.")] = False,
) -> None:
    """Make a small project to build on. It has a workflow, cases and tests."""
    from phasegate.hosts.starter.project import create

    if fastapi and django:
        raise InvalidInput("A project has one framework. Give --fastapi or --django, but not both.")
    files = create(folder, "fastapi" if fastapi else "django" if django else "plain")
    cli.result = {"folder": str(folder), "files": files}
    for name in files:
        cli.out.line((f"Wrote {folder / name}", "dim"))
    cli.out.line("\nThe workflow is in workflow.py, and README.md says what to try. To begin:\n")
    steps = ["pip install -r requirements.txt", "pytest", "phasegate run expenses 'A taxi, $18'"]
    for step in [f"cd {shlex.quote(str(folder))}"] * (folder != Path()) + steps:
        cli.out.line((f"  {step}", "bold"))
