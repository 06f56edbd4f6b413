"""What small models and llama.cpp were seen to do, replayed through both shipped workflows and the real ChatOpenAI."""

import json
from contextlib import AsyncExitStack

import pytest

from phasegate import Call, tool
from phasegate.graphs import gifts, refunds
from phasegate.graphs.refunds import tools
from phasegate.graphs.refunds.policy_server import search_policy
from phasegate.testing import Harness
from tests.support.gifts import TEAS, Shelf, gift_model, titles
from tests.support.openai import FakeOpenAI, Raw, completion
from tests.support.refunds import CUSTOMER, Desk, refund

TEA = "A gift for my aunt, who loves tea. Up to $30."
SHELF = Shelf(*(tea.model_copy(update={"description": "From the store."}) for tea in TEAS))
ALL_TEAS = {tea.title for tea in TEAS}
REFUND = "Please refund order A-101."

OVERFLOW = {"code": 400, "type": "exceed_context_size_error", "message": "request exceeds the available context size"}
PROSE = "Certainly, QUIRK, and furthermore, and furthermore"
UNUSABLE = {
    "prose to the limit": ("tools", completion(PROSE, finish_reason="length")),
    "leaked call": ("tools", completion('<tool_call>[{"name": "QUIRK", "arguments": {}}]</tool_call>')),
    "echoed result": ("tools", completion('<tool_response>{"id": "QUIRK"}</tool_response>')),
    "cut-off arguments": ("tools", completion(calls=[("issue_refund", '{"order_id": "QUIRK')], finish_reason="length")),
    "overflow": ("tools", Raw({"error": OVERFLOW}, 400)),
    "cut-off object": ("schema", completion('{"actions": [{"tool": "QUIRK", "argu', finish_reason="length")),
}
each_unusable_answer = pytest.mark.parametrize(("mode", "answer"), UNUSABLE.values(), ids=UNUSABLE)
each_mode = pytest.mark.parametrize("mode", ["tools", "schema"])


def said(call, mode):
    return call if mode == "tools" else json.dumps({"actions": [{"tool": call.tool, "arguments": call.arguments}]})


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def find_gift(stack):
    async def find(text, server, mode="tools"):
        flow = gifts.workflow(gifts.GiftSettings(limits={"seconds": 100}))
        engine = Harness(flow, model=stack.enter_context(server).model(), mode=mode, deps=gifts.Stores([SHELF]))
        await stack.enter_async_context(engine)
        return await engine.start(flow, text, caller=CUSTOMER)

    return find


@pytest.fixture
def open_desk(stack, sqlite_url, monkeypatch):
    local = [tool(search_policy) if each.name == "search_policy" else each for each in tools.toolbox()]
    monkeypatch.setattr(tools, "toolbox", lambda: local)  # the policy server's process takes seconds to start

    async def opened(server, mode="tools"):
        deps = await stack.enter_async_context(refunds.open_deps(sqlite_url))
        engine = Harness(refunds.workflow(), model=stack.enter_context(server).model(), mode=mode, deps=deps)
        return Desk(await stack.enter_async_context(engine), deps)

    return opened


@each_mode
async def test_an_invented_budget_age_and_country_and_padded_interests_are_dropped(find_gift, mode):
    invented = {"budget_max": 50, "currency": "USD", "age": 30, "country": "USA", "event_date": "2031-12-25"}
    proposal = Call("save_profile", interests=["tea", "fishing", "reading"], **invented)
    run = await find_gift("A gift for my aunt, who loves tea.", FakeOpenAI(said(proposal, mode)), mode)
    assert (run.status, run.state["profile"]["interests"]) == ("needs_input", ["tea"])
    assert [run.state["profile"][name] for name in invented] == [None] * len(invented)
    assert "budget" in run.reply


async def test_a_ban_is_not_taken_for_an_interest_nor_a_ban_invented_within_one(find_gift):
    proposal = Call("save_profile", interests=["tea", "no useless gadgets"], avoid=["Tea: Earl Grey"])
    run = await find_gift(f"{TEA} No useless gadgets.", FakeOpenAI(otherwise=gift_model(save_profile=proposal)))
    assert run.state["profile"]["interests"] == ["tea"]
    assert not any("tea" in ban for ban in run.state["profile"]["avoid"])


async def test_a_range_given_upside_down_is_read_as_the_customer_wrote_it(find_gift):
    model = gift_model(save_profile=Call("save_profile", budget_min=30, budget_max=5))
    run = await find_gift("She loves tea. 5-30 USD.", FakeOpenAI(otherwise=model))
    assert (run.state["profile"]["budget_min"], run.state["profile"]["budget_max"]) == ("5", "30")
    assert titles(run) == ALL_TEAS


async def test_an_invented_store_and_a_query_for_the_occasion_still_find_the_gifts(find_gift):
    model = gift_model(search_gifts=Call("search_gifts", query="Father's Day", store="Amazon"))
    run = await find_gift(TEA, FakeOpenAI(otherwise=model))
    assert (titles(run), run.usage.model_calls) == (ALL_TEAS, 4)


async def test_a_model_that_says_its_tool_will_not_do_is_asked_again(find_gift):
    server = FakeOpenAI(*[gift_model()] * 2, "The query cannot be answered with the provided tools.")
    server.otherwise = gift_model()
    run = await find_gift(TEA, server)
    assert (titles(run), run.usage.model_calls) == (ALL_TEAS, 5)
    assert "fallback" not in " ".join(run.notes)


async def test_a_gift_left_out_or_described_by_its_title_keeps_the_stores_description(find_gift):
    texts = {"tea-caddy": "Keeps leaves fresh.", "tea-sampler": "Tea sampler."}
    call = Call("format_gift_cards", cards=[{"id": id, "short_description": text} for id, text in texts.items()])
    run = await find_gift(TEA, FakeOpenAI(otherwise=gift_model(format_gift_cards=call)))
    descriptions = sorted(gift["shortDescription"] for gift in run.output["gifts"])
    assert descriptions == ["From the store.", "From the store.", "Keeps leaves fresh."]


@each_mode
async def test_a_tool_of_another_phase_skips_nothing(find_gift, mode):
    early = said(Call("format_gift_cards", cards=[{"id": "tea-caddy", "short_description": "Too soon."}]), mode)
    run = await find_gift("A gift for my aunt, who loves tea.", FakeOpenAI(otherwise=early), mode)
    assert (run.status, run.phase, titles(run)) == ("needs_input", "collect_profile", set())


@each_unusable_answer
async def test_gifts_are_found_though_no_answer_is_usable(find_gift, answer, mode):
    run = await find_gift(TEA, FakeOpenAI(otherwise=answer), mode)
    assert (run.status, titles(run)) == ("completed", ALL_TEAS)
    assert "fallback" in " ".join(run.notes)
    assert "QUIRK" not in run.model_dump_json()


@each_unusable_answer
async def test_a_refund_is_paid_once_though_no_answer_after_a_result_is_usable(open_desk, answer, mode):
    desk = await open_desk(FakeOpenAI(said(Call("list_orders"), mode), otherwise=answer), mode)
    asked = await desk.chat(REFUND)
    assert "QUIRK" not in asked.reply
    assert "fallback" in " ".join(asked.notes)
    assert (await desk.send(asked, "yes")).status == "completed"
    assert await desk.paid() == [("pi_a101", 4800)]


@each_mode
async def test_the_wrong_tool_writes_nothing_unless_the_customer_agrees(open_desk, mode):
    desk = await open_desk(FakeOpenAI(otherwise=said(refund(), mode)), mode)
    asked = await desk.chat("How many days do I have to return something?")
    assert asked.phase == "confirm"
    await desk.send(asked, "no")
    assert await desk.paid() == []


@each_mode
async def test_no_request_relies_on_tool_choice_or_streaming_or_ends_with_the_assistant(open_desk, mode):
    desk = await open_desk(server := FakeOpenAI(said(refund(), mode), otherwise="Which address?"), mode)
    # After the refund, code speaks and then goes back to the model for the rest of the message.
    await desk.chat("Please refund order A-101, and change my address.", "yes")
    assert len(server.requests) > 1
    for request in server.requests:
        assert "tool_choice" not in request
        assert not request.get("stream")
        assert request["messages"][-1]["role"] != "assistant"
