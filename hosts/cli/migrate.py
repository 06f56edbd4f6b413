"""The `db upgrade` and `db sql` commands."""

from typing import Annotated

from typer import Option

from phasegate.hosts.cli.commands import command, db
from phasegate.hosts.cli.invocation import Invocation


@command(group=db)
async def upgrade(cli: Invocation) -> None:
    """Create the tables, or bring them up to this version."""
    from phasegate.checkpoints import schema
    from phasegate.hosts.app import database

    target = database(cli.settings)
    try:
        before = await schema.revision(target)
        await schema.ensure(target, migrate=True)
        after = await schema.revision(target)
    finally:
        await target.close()
    cli.result = {"revision": after, "previous": before}
    cli.out.line(f"The database is {'already' if before == after else 'now'} at revision {after}.")


@command(group=db)
def sql(
    cli: Invocation,
    since: Annotated[str | None, Option(metavar="REVISION", help="Only what comes after this revision.")] = None,
) -> None:
    """Print the migrations as SQL, without connecting."""
    from phasegate.checkpoints import schema
    from phasegate.hosts.app import database

    script = schema.as_sql(database(cli.settings), since)
    cli.result = {"sql": script}
    cli.out.write(script)
