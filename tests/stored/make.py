"""Dump a run in every status, as this release stores it: `python -m tests.stored.make`.

Run it when the tables or the snapshot's format change, and keep the earlier dumps. make_files.py does the rest.
"""

import asyncio
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from phasegate import Caller, Engine
from phasegate.checkpoints import tables
from phasegate.migrations import REVISIONS
from tests.stored.flow import CLERK, OPERATOR, World, flow
from tests.support.flows import advance


def unheard(run):
    raise ConnectionError("so that the notice stays")


async def make_runs(engine, world):
    """Each run is named for its status."""

    async def talk(run_id, first, *later, trouble=None, caller=CLERK):
        world.trouble = trouble
        await engine.start(flow, first, caller=caller, id=run_id)
        for number, text in enumerate(later):
            await engine.send(run_id, text, caller=caller, request_id=f"m{number}")

    await talk("handed_off", "200", "yes")
    advance(engine, days=3)
    await engine.tick()
    await talk("needs_input", "héllo \x00 \ud800", "11")
    await talk("needs_approval", "300", "yes")
    await talk("waiting", "600")
    await talk("completed", "12", "yes")
    await talk("refused", "13", "no")
    await talk("blocked", "2000")
    await talk("limit_reached", "14", trouble="slow")
    await talk("error", "15", trouble="down")
    await talk("outcome_unknown", "16", "yes", trouble="lost")
    await talk("cancelled", "17")
    await engine.cancel("cancelled", caller=CLERK)
    await talk("erased", "18", "yes", caller=Caller("leaver", tenant="acme"))
    await engine.erase("leaver", caller=OPERATOR)
    await talk("running", "19")
    await engine.send("running", "yes", caller=CLERK, background=True)


async def dump(folder):
    world = World()
    async with Engine(f"sqlite:///{folder}/runs.db", [flow], deps=world, notify=unheard) as engine:
        await make_runs(engine, world)
        return {
            "revision": REVISIONS[-1],
            "made_at": datetime.now(UTC) + engine._db.hooks.clock_ahead,
            "tables": {
                name: [dict(row) for row in await engine._db.read(select(table))]
                for name, table in tables.metadata.tables.items()
            },
        }


def main():
    with tempfile.TemporaryDirectory() as folder:
        made = asyncio.run(dump(folder))
    snapshot = json.loads(made["tables"]["phasegate_runs"][0]["snapshot"])
    path = Path(__file__).with_name(f"tables-{made['revision']}-format-{snapshot['format']}.json")
    if path.exists():
        raise SystemExit(f"{path.name} is there already. Delete it first, but only if no release has stored that form.")
    path.write_text(json.dumps(made, default=datetime.isoformat).replace('{"thread"', '\n{"thread"') + "\n")
    print(f"Wrote {path.name}.")


if __name__ == "__main__":
    main()
