import json
import os
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from phasegate.hosts import local_server
from phasegate.hosts.http.demo import demo_app
from tests.support.cli import finish, phasegate, spawn
from tests.support.flows import ANA, Bank, payouts
from tests.support.loans import Book, loans
from tests.support.web import client, host_app, serving, serving_command


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def finds_gifts(client):
    steps = []

    async def hear(progress, total, message):
        steps.append(message[:11])

    tool = (await client.list_tools()).tools[0]
    assert (tool.name, tool.input_schema["required"]) == ("run_gift_workflow", ["userGoal"])
    assert (tool.annotations.read_only_hint, tool.annotations.destructive_hint) == (False, False)
    asked = (await client.call_tool(tool.name, {"userGoal": "My sister loves hiking"})).structured_content
    assert (asked["status"], asked["gifts"]) == ("needs_input", [])

    answer = {"userGoal": "Up to $50", "runId": asked["runId"]}
    found = (await client.call_tool(tool.name, answer, progress_callback=hear)).structured_content
    assert (found["status"], set(found)) == ("completed", {"status", "gifts", "reply", "runId", "debug"})
    assert set(found["gifts"][0]) == {"id", "title", "shortDescription", "price", "currency", "imageUrl", "purchaseUrl"}
    assert {"Step 2 of 4", "Step 3 of 4", "Step 4 of 4"} <= set(steps)


async def test_the_official_client_finds_gifts_on_stdio():
    command = StdioServerParameters(command=sys.executable, args=["-m", "phasegate", "mcp"], env=dict(os.environ))
    async with Client(command, mode="legacy") as client:
        await finds_gifts(client)


async def test_the_official_client_finds_gifts_over_http_with_the_printed_token():
    async with serving_command("mcp", "--port", 0) as printed, httpx2.AsyncClient(timeout=60, trust_env=False) as http:
        assert (await http.post(printed["url"], json={}, headers={"Authorization": "Bearer no"})).status_code == 401
        http.headers["Authorization"] = f"Bearer {printed['token']}"
        async with Client(streamable_http_client(printed["url"], http_client=http)) as client:
            await finds_gifts(client)


def test_refunds_cannot_be_offered_to_a_model():
    outcome = phasegate("mcp", "refunds")
    assert (outcome.code, outcome.out, "cannot be an MCP tool" in outcome.err) == (2, "", True)


def test_a_port_in_use_is_refused_with_the_remedy():
    with local_server.listen(0) as taken:
        outcome = phasegate("serve", "--port", taken.getsockname()[1])
    assert (outcome.code, "--port 0" in outcome.err) == (2, True)


async def test_serve_wants_its_token_and_its_own_host_name(quick_engine):
    tokens = local_server.Tokens()
    good = {"Authorization": f"Bearer {tokens.issue(ANA)}"}
    app = demo_app(await quick_engine(payouts(), deps=Bank()), tokens)
    async with serving(app) as url, httpx2.AsyncClient(base_url=url, timeout=60, trust_env=False) as http:
        tried = [good, {}, {"Authorization": b"Bearer \xe9"}, good | {"Host": "shop.example"}]
        assert [(await http.get("/runs", headers=headers)).status_code for headers in tried] == [200, 401, 401, 400]
        page = await http.get("/chat")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert page.headers["referrer-policy"] == "no-referrer"


GREETER = """
from pydantic import BaseModel
from phasegate import Context, Engine, Status, Workflow
from words import GREETING

class Guest(BaseModel):
    name: str

flow = Workflow("greeter", Context[Guest, None])
flow.end("done", Status.COMPLETED, reply=lambda ctx: f"{GREETING} {ctx.state.name}")
engine = Engine("sqlite:///runs.db", [flow])
"""


def test_serve_reloads_changed_code_under_the_same_links_and_outlives_a_mistake(tmp_path):
    def greeting():
        body = {"workflow": "greeter", "input": {"name": "Ana"}}
        headers = {"Authorization": f"Bearer {printed['customer'].partition('=')[2]}"}
        return httpx2.post(f"{printed['url']}/runs", json=body, headers=headers, timeout=60, trust_env=False).json()[
            "reply"
        ]

    (tmp_path / "greeter.py").write_text(GREETER)
    (words := tmp_path / "words.py").write_text("GREETING = 'Hello'")
    process = spawn("serve", "--port", 0, "--json", env={"PHASEGATE_APP": "greeter:engine"})
    try:
        printed = json.loads(process.stdout.readline())
        words.write_text("GREETING = ")
        assert "Not reloaded: Importing greeter failed: SyntaxError" in process.stderr.readline()
        assert (greeting(), "still being served" in process.stderr.readline()) == ("Hello Ana", True)
        words.write_text("GREETING = 'Good day'")
        assert ("Reloaded" in process.stderr.readline(), greeting()) == (True, "Good day Ana")
    finally:
        process.terminate()
    assert (finish(process).code, process.stderr.closed) == (0, True)  # No child is left holding the pipe.


async def test_a_workflows_schemas_are_given_only_where_the_host_has_opted_in(quick_engine):
    engine = await quick_engine(loans(), deps={})
    closed, opened = host_app(engine), host_app(engine, inputs={"loans": Book}, signals={"loans": ["collected"]})
    hidden, shown = [(await client(app, ANA).get("/workflows/loans")).json() for app in (closed, opened)]
    assert (hidden["input"], hidden["signals"]) == (None, {})
    assert (shown["input"]["required"], shown["signals"]["collected"]["required"]) == (["title"], ["branch"])
