"""One process of a service: a worker that also takes requests. It runs under either release, as a script.

Its arguments are the database's URL, Stripe's URL and key, and the socket to listen on.
"""

import asyncio
import json
import logging
import os
import sys
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

import phasegate
from phasegate import Caller, Context, Engine, Run, Status, Workflow
from phasegate.graphs.refunds import Deps, workflow
from phasegate.graphs.refunds.payments import StripePayments
from phasegate.graphs.refunds.shop import SqlShop
from phasegate.worker import Worker


class Diary(BaseModel):
    pages: list[str] = []


diaries = Workflow("diaries", Context[Diary, object])
diaries.wait("listen", then="write")


@diaries.code
async def write(ctx) -> Literal["listen", "closed"]:
    ctx.state.pages.append(ctx.message)
    return "closed" if ctx.message == "The end." else "listen"


diaries.end("closed", Status.COMPLETED)


async def main(url: str, stripe_url: str, key: str, socket: Path) -> None:
    def append(name: str, line: str) -> None:
        with (socket.parent / name).open("a") as file:
            file.write(f"{line}\n")

    async def notify(run: Run) -> None:
        append("told", f"{run.id} {run.status}")

    def note_stop(record: logging.LogRecord) -> bool:
        if "stopped as" in record.msg:
            append("stops", f"{record.run_id} {socket.name}")
        return record.levelno > logging.INFO

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        method, arguments, options = json.loads(await reader.read())
        who = options.pop("caller")
        caller = Caller.operator(who["id"]) if who["is_operator"] else Caller(who["id"], set(who["roles"]))
        try:
            told = {
                "run": (await getattr(engine, method)(*arguments, caller=caller, **options)).model_dump(mode="json")
            }
        except Exception as error:
            told = {"kinds": [kind.__name__ for kind in type(error).__mro__], "error": str(error)}
        writer.write(json.dumps(told).encode())
        writer.close()

    logging.basicConfig(filename=socket.parent / "log", format=f"%(asctime)s {socket.name} %(name)s %(message)s")
    logging.getLogger("phasegate").setLevel(logging.INFO)
    logging.getLogger("phasegate").addFilter(note_stop)
    append("code", f"{socket.name} {phasegate.__file__}")
    async with SqlShop(url, socket.parent / "shop.json") as shop:
        deps = Deps(shop, StripePayments(key, f"{stripe_url}/{os.getpid()}"))
        flows, is_first = [workflow(), diaries], socket.name == "old-1"
        async with Engine(url, flows, deps=deps, notify=notify, lease_seconds=5, migrate=is_first) as engine:
            await shop.account(Caller("nobody"))  # the first read loads the file
            await asyncio.start_unix_server(answer, socket)
            await Worker(engine).run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:4], Path(sys.argv[4])))
