"""The real ChatOpenAI against a loopback server, by both of the ways that a request can travel."""

import asyncio
import json
from decimal import Decimal
from time import monotonic

import pytest
from langchain_core.callbacks import get_usage_metadata_callback

from phasegate import Call, Engine, Limits, Price, tool
from phasegate.errors import InvalidInput
from tests.support.flows import ANA, OPS, advance, finish, journal, library, search
from tests.support.openai import KEY, FakeOpenAI, Raw, completion, failure

DONE = Call(finish, answer="Read Dune.")
RULES = {"fallback": lambda ctx: Call(finish, answer="By the rules.")}


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr("phasegate.nodes.chat.client.BACKOFF_SECONDS", (0.01, 0.01))


@pytest.fixture
def server():
    with FakeOpenAI() as fake:
        yield fake


@pytest.fixture
def ask(server, quick_engine):
    async def ask(*steps, text="Find me a book", name="fake", prices=None, **options):
        server.steps += steps
        model = server.model(name)
        ask.searches = []
        ask.engine = await quick_engine(library(**options), model=model, deps=ask.searches, prices=prices)
        return await ask.engine.start("library", text, caller=ANA)

    return ask


async def test_cut_off_arguments_get_an_error_and_another_try_and_never_return_in_the_history(ask, server):
    run = await ask(completion(calls=[("search", '{"query": "tea')], finish_reason="length"), DONE)
    assert (run.status, ask.searches) == ("completed", [])
    assert "not valid JSON" in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "arguments",
    ["[1]", '"tea"', '{"query": NaN}', '{"\\ud800": 1}', '{"query": 1e999}', '{"a":' * 5_000, "x" * 40_000],
    ids=len,
)
async def test_arguments_that_could_not_be_stored_are_refused(ask, arguments):
    assert ((await ask(completion(calls=[("search", arguments)]), DONE)).status, ask.searches) == ("completed", [])


@pytest.mark.parametrize("call_id", ["call_0", ""])
async def test_each_result_meets_its_call_whatever_ids_the_model_gave(ask, server, call_id):
    calls = [("search", json.dumps({"query": query})) for query in ("sand", "worms")]
    await ask(completion(calls=calls, call_id=call_id), DONE)
    _, _, asked, *results = server.requests[1]["messages"]
    queries = {call["id"]: json.loads(call["function"]["arguments"])["query"] for call in asked["tool_calls"]}
    assert [queries[result["tool_call_id"]] in result["content"] for result in results] == [True, True]


async def test_a_run_that_stopped_between_a_call_and_its_result_sends_no_call_alone(ask, server):
    @tool
    async def slow() -> None:
        await asyncio.sleep(60)

    run = await ask(Call(slow), "Still here.", tools=[slow], limits=Limits(seconds=1))
    assert (run.status, run.limit) == ("limit_reached", "seconds")
    assert (await ask.engine.send(run.id, "Hello?", caller=ANA)).reply == "Still here."  # the server checks the history


async def test_nul_and_lone_surrogates_reach_the_model_and_come_back(ask, server):
    odd = "a\x00b\ud800c"
    run = await ask(Call(search, query=odd), Call(finish, answer=odd), text=odd)
    assert (run.status, run.reply, ask.searches) == ("completed", odd, [odd])
    assert server.requests[0]["messages"][1]["content"] == "a\x00b\ufffdc"


@pytest.mark.parametrize(
    "quirk",
    [
        completion('<tool_call>{"name": "search", "arguments": {}}</tool_call>'),
        completion("<tool_response>[]</tool_response>"),
        completion("Well, first of all, and secondly", finish_reason="length"),
        completion(None),
        completion("<think>I wonder"),
        Raw(b"<html>Welcome</html>", headers={"Content-Type": "text/html"}),
        Raw({"choices": []}),
        Raw({"choices": [{"message": None}]}),
    ],
    ids=[
        "leaked call",
        "echoed result",
        "prose to the limit",
        "empty",
        "only thought",
        "html",
        "no choice",
        "no message",
    ],
)
async def test_an_unusable_answer_is_a_failed_try_and_is_never_shown(ask, quirk):
    assert (await ask(quirk, "Which kind?")).reply == "Which kind?"


async def test_a_server_that_reports_no_usage_is_still_counted(ask):
    run = await ask(completion("Which kind?", usage=None))
    assert min(run.usage.input_tokens, run.usage.output_tokens) > 0


async def test_retry_after_is_honoured_and_every_request_counts(ask, server):
    def note(answer):
        return lambda _: times.append(monotonic()) or answer

    times = []
    run = await ask(note(failure(429, Retry_After="0.3")), note(failure(503)), DONE)
    assert (run.status, run.usage.model_calls, len(server.requests)) == ("completed", 3, 3)
    assert times[1] - times[0] >= 0.3


async def test_a_retry_after_beyond_the_turn_is_left_to_tick(ask, server):
    run = await ask(failure(429, Retry_After="600"), DONE)
    assert (run.status, len(server.requests)) == ("error", 1)
    advance(ask.engine, seconds=590)
    assert await ask.engine.tick() == []
    advance(ask.engine, seconds=161)  # with the most jitter
    assert [each.status for each in await ask.engine.tick()] == ["completed"]


async def test_a_model_that_is_down_gets_three_requests_and_then_the_fallback(ask, server):
    run = await ask(*[failure(500)] * 9, **RULES)
    assert (run.reply, len(server.requests)) == ("By the rules.", 3)
    assert "could not be reached" in run.notes[0]


async def test_a_model_that_hangs_leaves_time_for_the_fallback(ask):
    run = await ask(Raw(hang=True), limits=Limits(seconds=1.5), **RULES)
    assert (run.reply, "did not answer in time" in run.notes[0]) == ("By the rules.", True)


@pytest.mark.parametrize("status", [400, 401, 403, 404])
async def test_a_rejected_key_or_model_is_an_error_with_no_secret_and_never_a_quiet_fallback(ask, status):
    run = await ask(failure(status, f"Incorrect API key provided: {KEY}"), DONE, **RULES)
    assert (run.status, "Check its key" in run.error) == ("error", True)
    assert KEY not in repr(await journal(ask.engine, run))
    assert (await ask.engine.resume(run.id, caller=OPS)).reply == "Read Dune."


async def test_cost_comes_from_the_table_or_the_host_and_can_be_limited(ask):
    assert (await ask(DONE)).usage.cost is None
    assert (await ask(DONE, name="gpt-4o")).usage.cost == Decimal("0.00035")
    run = await ask(Call(search, query="sand"), prices={"fake": Price(1, 1_000)}, limits=Limits(cost=0.01))
    assert (run.limit, run.usage.cost) == ("cost", Decimal("0.0101"))


def test_a_cost_limit_on_a_model_with_no_known_price_is_refused(server, sqlite_url):
    with pytest.raises(InvalidInput, match="price of 'fake' is not known"):
        Engine(sqlite_url, [library(limits=Limits(cost=1))], model=server.model())


@pytest.mark.parametrize("name", ["gpt-5-pro", "gpt-6-luna"])
async def test_a_server_that_lacks_responses_is_asked_at_chat_completions_from_then_on(ask, server, name):
    await ask(Call(search, query="sand"), DONE, name=name, limits=Limits(output_tokens=77))
    assert server.paths == ["/v1/responses", "/v1/chat/completions", "/v1/chat/completions"]
    assert server.requests[0]["max_completion_tokens"] == 77


@pytest.mark.parametrize("mode", ["tools", "schema"])
async def test_a_request_carries_the_settings_of_the_hosts_model(quick_engine, server, mode):
    server.steps += [DONE]
    model = server.model(temperature=0.5, seed=3, extra_body={"top_k": 4}, default_headers={"X-Team": "a"})
    await (await quick_engine(library(), model=model, deps=[], mode=mode)).start("library", "Hi", caller=ANA)
    assert (server.headers[0]["authorization"], server.headers[0]["x-team"]) == (f"Bearer {KEY}", "a")
    assert [server.requests[0][name] for name in ("temperature", "seed", "top_k")] == [0.5, 3, 4]


async def test_a_callback_set_around_the_call_sees_the_request(ask):
    with get_usage_metadata_callback() as callback:
        await ask(DONE)
    assert callback.usage_metadata["fake"]["input_tokens"] == 100


async def test_a_server_that_cannot_parse_its_own_model_costs_a_try_and_is_not_called_unreachable(ask):
    run = await ask(*[failure(500, "Failed to parse input at pos 119: .")] * 3, **RULES)
    assert (run.reply, "nothing usable in 3 tries" in run.notes[0]) == ("By the rules.", True)
