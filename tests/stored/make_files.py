"""Keep the other things that a release stores: `python -m tests.stored.make_files`. It only adds a folder."""

import asyncio
import sqlite3
import tempfile
from contextlib import asynccontextmanager, closing
from itertools import count
from pathlib import Path

from phasegate import Caller, Engine
from phasegate.graphs import gifts, refunds
from phasegate.testing import Harness
from tests.stored.flow import CLERK, MANAGER, World, flow

CUSTOMER = Caller("cust-1")
CONVERSATIONS = {
    "gifts-done": ["A gift for my sister, who loves coffee and hiking. Up to $60."],
    "gifts-asking": ["A gift for my father, who loves chess."],
    "refunds-paid": ["refund $10 on A-102", "yes"],
    "refunds-approving": ["refund A-104", "yes"],
    "refunds-confirming": ["Refund A-101, unsubscribe me and change my address to 5 Elm St, Paris, 75001, France"],
}


@asynccontextmanager
async def shipped(file):
    """Both shipped workflows on an SQLite file, and the refund assistant's deps."""
    url, finder, assistant = f"sqlite:///{file}", gifts.workflow(), refunds.workflow()
    async with (
        gifts.open_deps() as stores,
        refunds.open_deps(url) as desk,
        Engine(url, [finder, assistant], deps={finder: stores, assistant: desk}) as engine,
    ):
        yield engine, desk


async def dump_shipped(file):
    async with shipped(file) as (engine, _):
        for run_id, (first, *later) in CONVERSATIONS.items():
            await engine.start(run_id.partition("-")[0], first, caller=CUSTOMER, id=run_id)
            for text in later:
                await engine.send(run_id, text, caller=CUSTOMER)
    with closing(sqlite3.connect(file)) as connection:
        return "\n".join(connection.iterdump()) + "\n"


async def record(file):
    async with Harness(flow, deps=World()) as engine:
        run = await engine.start(flow, "300", caller=CLERK)
        run = await engine.send(run.id, "yes", caller=CLERK)
        await engine.save(await engine.decide(run.approval.id, approve=True, caller=MANAGER), file)


def main():
    folder = next(path for n in count(1) if not (path := Path(__file__).with_name(f"files-{n}")).exists())
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        (folder / "shipped.sql").write_text(asyncio.run(dump_shipped(Path(scratch, "shipped.db"))), encoding="utf-8")
    asyncio.run(record(folder / "recording.json"))
    (folder / "design.json").write_text(flow.draw("json"), encoding="utf-8")
    print(f"Wrote {folder.name}.")


if __name__ == "__main__":
    main()
