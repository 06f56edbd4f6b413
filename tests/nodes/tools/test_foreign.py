import asyncio
import socket
import subprocess
import sys

import pytest
from langchain_core.tools import tool as langchain_tool

from phasegate import Call, McpServer
from phasegate.testing import ScriptedModel
from tests.support import shelf_server
from tests.support.flows import ANA, finish, journal, library

COMMAND = [sys.executable, shelf_server.__file__]


async def results(quick_engine, tool, *calls):
    with ScriptedModel(*calls, Call(finish, answer="Done.")) as model:
        engine = await quick_engine(library(tools=[tool], tries=9), model=model)
        run = await engine.start("library", "Where?", caller=ANA)
    told = [event.data for event in await journal(engine, run, "call")][:-1]
    return (
        model.requests[0].tools,
        [each["result"] if each["outcome"] == "ok" else each["outcome"] for each in told],
        run,
    )


async def test_only_the_named_tool_of_a_stdio_server_is_shown_and_a_crashed_server_is_restarted(quick_engine):
    calls = [Call("burn"), Call("shelf", subject="crash"), Call("shelf", subject="sand"), Call("shelf", subject=4)]
    shown, told, _ = await results(quick_engine, McpServer(command=COMMAND).tool("shelf", retries=0), *calls)
    assert (shown, told) == (["search", "finish", "shelf"], ["refused", "failed", "sand is on shelf 4", "refused"])


@pytest.fixture
async def http_url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = await asyncio.create_subprocess_exec(
        *COMMAND, str(port), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    while b"running on" not in (line := await process.stderr.readline()):
        assert line, "The server stopped."
    yield f"http://127.0.0.1:{port}/mcp"
    process.kill()
    await process.communicate()


async def test_a_server_can_be_reached_over_http(http_url, quick_engine):
    _, told, _ = await results(quick_engine, McpServer(url=http_url).tool("shelf"), Call("shelf", subject="sand"))
    assert told == ["sand is on shelf 4"]


async def test_a_server_that_is_down_costs_its_tool_and_not_the_run(quick_engine):
    shown, _, run = await results(quick_engine, McpServer(command=[sys.executable, "-c", ""]).tool("shelf"))
    assert (shown, run.status, run.notes) == (["search", "finish"], "completed", ["The tool shelf was not available."])


async def test_a_langchain_tool_goes_through_the_same_gate(quick_engine):
    @langchain_tool
    def double(number: int) -> int:
        """Double a number."""
        return number * 2

    _, told, _ = await results(quick_engine, double, Call("double", number=4), Call("double", number=4, more=1))
    assert told == ["8", "refused"]
