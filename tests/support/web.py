"""The router behind a test's own sign-in, in this process or on a loopback port."""

import asyncio
import json
from contextlib import asynccontextmanager
from typing import Annotated

import httpx
from fastapi import FastAPI, Header

from phasegate import Caller
from phasegate.hosts import local_server
from phasegate.http import router
from tests.support.cli import finish, spawn
from tests.support.workers import until


def sign(caller):
    return {"X-Caller": json.dumps([caller.id, sorted(caller.roles), caller.tenant, caller.is_operator])}


def host_app(engine, **options):
    async def signed_in(x_caller: Annotated[str, Header(include_in_schema=False)]):
        *who, is_operator = json.loads(x_caller)
        return Caller(*who, is_operator=is_operator)

    app = FastAPI()
    app.include_router(router(engine, caller=signed_in, **options))
    return app


def client(app, caller):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://host", headers=sign(caller))


@asynccontextmanager
async def serving(app):
    """Give the address of a real server."""
    with local_server.listen(0) as listener:
        server = local_server.Server(app)
        task = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started or task.done())
        try:
            yield local_server.address(listener)
        finally:
            server.should_exit = True
            await task


def stream_events(text):
    """The (id, name, data) of each server-sent event."""
    blocks = [dict(line.split(": ", 1) for line in block.splitlines()) for block in text.split("\n\n")]
    return [(int(each["id"]), each["event"], json.loads(each["data"])) for each in blocks if "event" in each]


@asynccontextmanager
async def serving_command(*arguments, **options):
    """Run `serve` or `mcp` as a process, and give what it announces. It must stop cleanly."""
    process = spawn(*arguments, "--json", **options)
    try:
        yield json.loads(await asyncio.to_thread(process.stdout.readline))
    finally:
        process.terminate()
        outcome = await asyncio.to_thread(finish, process)
    assert (outcome.code, outcome.out, "Traceback" in outcome.err) == (0, "", False), outcome
