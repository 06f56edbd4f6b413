import asyncio
from typing import Literal

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

from phasegate import Caller, Context, Engine, Receipt, Status, Workflow
from phasegate.errors import InvalidInput
from phasegate.hosts.local_server import Tokens
from phasegate.hosts.mcp.token_verifier import Verifier
from phasegate.mcp import server
from tests.support.flows import ANA, BOSS, Bank, payouts
from tests.support.web import serving
from tests.support.workers import reaches, until

TOOL = "run_posters_workflow"


class Poster(BaseModel):
    words: str = ""
    cost: str = "SECRET-STATE"


def posters():
    """draft -> [ask] -> approve -> print -> done. Its deps are an event, which `draft` waits for."""
    flow = Workflow("posters", Context[Poster, asyncio.Event], output=lambda ctx: {"words": ctx.state.words})

    @flow.code(label="Drafting")
    async def draft(ctx) -> Literal["ask", "approve"]:
        await ctx.deps.wait()
        if ctx.message == "break":
            raise RuntimeError("SECRET-ERROR")
        ctx.state.words = ctx.message.replace("half", "\ud83d")
        return "ask" if ctx.message == "a poster" else "approve"

    flow.wait("ask", reply="Saying what?", then="draft")
    flow.approval("approve", of="words", role="supervisor", approved="press", rejected="done", label="Approving")

    @flow.effect(of="words", guards=["approve"], then="done", declined="done")
    def press(ctx, words: str, operation_id: str) -> Receipt:
        return Receipt("printed")

    flow.end("done", Status.COMPLETED)
    return flow


@pytest.fixture
def gate():
    event = asyncio.Event()
    event.set()
    return event


@pytest.fixture
async def engine(quick_engine, gate):
    flow, paying = posters(), payouts()
    return await quick_engine(flow, paying, deps={flow: gate, paying: Bank()})


def offer(engine, **options):
    return server(engine, "posters", **{"caller": ANA, "description": "Print a poster."} | options)


async def test_a_run_id_continues_the_run_and_each_phase_is_notified(engine):
    heard = []

    async def hear(progress, total, message):
        heard.append((progress, message))

    async with Client(offer(engine)) as client:
        first = (await client.call_tool(TOOL, {"userGoal": "a poster"}, progress_callback=hear)).structured_content
        second = (await client.call_tool(TOOL, {"userGoal": "Sale", "runId": first["runId"]})).structured_content
    assert heard == [(1, "Step 1 of 2: Drafting"), (2, "ask")]
    assert (first["status"], first["reply"]) == ("needs_input", "Saying what?")
    assert (second["status"], second["runId"], second["output"]) == (
        "needs_approval",
        first["runId"],
        {"words": "Sale"},
    )


async def test_the_server_opens_the_engine_itself(sqlite_url, gate):
    async with Client(offer(Engine(sqlite_url, [posters()], deps=gate))) as client:
        assert not (await client.call_tool(TOOL, {"userGoal": "Sale"})).is_error


async def test_the_tools_say_that_they_write_and_name_the_widget(engine):
    async with Client(offer(engine, image_origins=["https://cdn.shop.example"])) as client:
        run, status = (await client.list_tools()).tools
        (widget,) = (await client.read_resource(run.meta["ui"]["resourceUri"])).contents
    assert (run.annotations.read_only_hint, run.annotations.destructive_hint) == (False, True)
    assert (run.annotations.open_world_hint, status.annotations.open_world_hint) == (True, False)
    assert (status.meta["ui"]["visibility"], status.annotations.read_only_hint) == (["app"], True)
    assert (widget.uri.startswith("ui://"), widget.mime_type) == (True, "text/html;profile=mcp-app")
    assert widget.meta["ui"]["csp"] == {"resourceDomains": ["https://cdn.shop.example"]}


async def test_a_workflow_that_asks_for_a_yes_cannot_be_a_tool(engine):
    with pytest.raises(InvalidInput, match="asks its caller to confirm, in 'confirm'"):
        server(engine, "payouts", caller=ANA, description="Pay.")


async def test_a_models_yes_does_not_reach_the_callers_run_of_another_workflow(engine):
    asked = await engine.start("payouts", "50", caller=ANA)
    async with Client(offer(engine)) as client:
        for tool in (TOOL, "get_run_status"):
            result = await client.call_tool(tool, {"userGoal": "yes", "runId": asked.id})
            assert (result.is_error, "There is no run" in result.content[0].text) == (True, True)
    assert await engine.get(asked.id, caller=ANA) == asked


async def test_a_models_yes_approves_nothing_even_with_the_role(engine):
    other = await engine.start("posters", "Sale", caller=ANA)
    async with Client(offer(engine, caller=BOSS)) as client:
        own = (await client.call_tool(TOOL, {"userGoal": "Sale"})).structured_content
        await client.call_tool(TOOL, {"userGoal": "yes", "runId": own["runId"]})
        assert (await client.call_tool(TOOL, {"userGoal": "yes", "runId": other.id})).is_error
    await reaches(engine, Status.NEEDS_APPROVAL, own["runId"], other.id)


async def test_a_failure_or_bad_text_gives_a_clear_result_with_no_secret(engine):
    async with Client(offer(engine)) as client:
        failed, empty, odd = [await client.call_tool(TOOL, {"userGoal": text}) for text in ("break", " ", "half\0")]
    assert failed.structured_content["status"] == "error"
    assert "SECRET" not in failed.model_dump_json()
    assert (empty.is_error, "The message is empty" in empty.content[0].text) == (True, True)
    assert odd.structured_content["output"] == {"words": "\ufffd\0"}


async def test_an_output_model_puts_its_fields_in_the_result(engine):
    class Printed(BaseModel):
        words: str = ""

    class Unfit(BaseModel):
        reply: str = ""

    async with Client(offer(engine, output=Printed)) as client:
        result = (await client.call_tool(TOOL, {"userGoal": "Sale"})).structured_content
    assert (result["words"], set(result)) == ("Sale", {"status", "words", "reply", "runId", "debug"})
    with pytest.raises(InvalidInput, match="Change reply"):
        offer(engine, output=Unfit)


async def test_the_status_tool_finds_a_run_in_progress_which_outlives_its_call(engine, gate):
    gate.clear()
    async with Client(offer(engine)) as client:

        async def polled(goal="Sale"):
            return (await client.call_tool("get_run_status", {"userGoal": goal})).structured_content["run"]

        call = asyncio.create_task(client.call_tool(TOOL, {"userGoal": "Sale"}))
        run = await until(polled)
        assert (run["debug"]["progress"]["label"], await polled("Something else")) == ("Drafting", None)
        call.cancel()
        await asyncio.wait([call])
    gate.set()
    await reaches(engine, Status.NEEDS_APPROVAL, run["runId"])


async def test_over_http_the_token_says_who_is_calling(engine):
    tokens = Tokens()
    ana, bo = tokens.issue(ANA), tokens.issue(Caller("bo"))

    async def call(url, token, **arguments):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            return await client.call_tool(TOOL, arguments)

    async with serving(offer(engine, **Verifier(tokens).options("http://127.0.0.1")).streamable_http_app()) as url:
        run_id = (await call(url, ana, userGoal="a poster")).structured_content["runId"]
        assert (await call(url, bo, userGoal="Sale", runId=run_id)).is_error
    assert (await engine.get(run_id, caller=ANA)).status == "needs_input"

    async with serving(offer(engine).streamable_http_app()) as url:
        assert "needs a `token_verifier`" in (await call(url, ana, userGoal="Sale")).content[0].text
