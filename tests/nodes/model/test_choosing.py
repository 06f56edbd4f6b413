"""What `model=` and the settings may say, and the requests that follow from it."""

import asyncio
import os
import subprocess
import sys
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price
from langchain.chat_models import init_chat_model
from langchain_core.caches import InMemoryCache
from langchain_core.runnables import ConfigurableField
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from phasegate import Call, Caller, Engine, Limits, Price
from phasegate.errors import InvalidInput
from phasegate.hosts.model import chat_model
from phasegate.hosts.settings import ModelSettings
from tests.support.flows import ANA
from tests.support.gym import gym, timetable
from tests.support.providers import Anthropic, Bedrock, DeepSeek, GeminiCompatible, OpenAIResponses, VLLm
from tests.support.providers.server import KEY, Fails, Wire


def configurable(fake):
    return init_chat_model("openai:gpt-4o", base_url=fake.url, api_key=KEY, configurable_fields=["temperature"])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model, _: model.bind(max_tokens=9_000, seed=7),
        lambda model, _: model.with_config(tags=["a"]).with_retry().bind(seed=7),
        lambda model, _: model.with_fallbacks([model]).bind(seed=7),
        lambda model, _: model.configurable_fields(temperature=ConfigurableField("heat")).bind(seed=7),
        lambda model, _: model.bind_tools([{"name": "hidden", "parameters": {}}], seed=7),
        lambda _, fake: configurable(fake).bind(seed=7),
    ],
    ids=["bind", "with_config", "with_fallbacks", "configurable_fields", "bind_tools", "init_chat_model"],
)
async def test_limits_and_cost_hold_through_langchains_wrappers(serve, desk, wrap):
    fake = serve(VLLm, "Hello.")
    engine = await desk(wrap(fake.model(model="gpt-4o"), fake), gym(limits=Limits(output_tokens=77, cost=1)))
    run = await engine.start("gym", "Hi", caller=ANA)
    assert (fake.requests[0]["max_completion_tokens"], fake.requests[0]["seed"]) == (77, 7)
    assert (run.usage.cost, "hidden" in fake.last) == (Decimal("0.00055"), False)


async def test_each_model_of_with_fallbacks_has_its_own_price(serve, desk):
    down, up = serve(VLLm, *[Fails(503)] * 3), serve(VLLm, "Hello.")
    model = down.model(model="a").with_fallbacks([up.model(model="b")])
    run = await (await desk(model, prices={"a": Price(9, 9), "b": Price(1, 0)})).start("gym", "Hi", caller=ANA)
    assert (run.reply, run.usage.model_calls, run.usage.cost) == ("Hello.", 4, Decimal("0.0001"))
    with pytest.raises(InvalidInput, match="price of 'b' is not known"):
        await desk(model, gym(limits=Limits(cost=1)), prices={"a": Price(9, 9)})


async def test_cache_writes_cost_more_and_langchains_own_cache_costs_nothing(serve, desk):
    writes = {"ephemeral_5m_input_tokens": 400, "ephemeral_1h_input_tokens": 500}
    usage = {"input_tokens": 100, "output_tokens": 5, "cache_creation_input_tokens": 900, "cache_creation": writes}
    said = {"id": "m", "role": "assistant", "content": [{"type": "text", "text": "Hi."}], "stop_reason": "end_turn"}
    engine = await desk(serve(Anthropic, Wire(said | {"usage": usage})).model(cache=InMemoryCache()))
    billed = Usage(input_tokens=1_000, output_tokens=5, cache_write_tokens=900, cache_write_1h_tokens=500)
    costs = [(await engine.start("gym", "Hi", caller=ANA)).usage.cost for _ in range(2)]
    assert costs == [calc_price(billed, Anthropic.name).total_price, 0]


async def test_the_retries_of_bedrocks_own_client_are_counted_and_its_names_have_prices(serve, desk, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
    fake = serve(Bedrock, *[Fails(503)] * 3, "Hello.")
    run = await (await desk(fake.model(attempts=2))).start("gym", "Hi", caller=ANA)
    assert (run.reply, run.usage.model_calls, run.usage.cost > 0) == ("Hello.", 4, True)


async def test_a_run_with_no_room_left_for_the_thinking_budget_stops_at_its_limit(serve, desk):
    run = await (await desk(serve(Anthropic).model(), gym(limits=Limits(tokens=2_000)))).start("gym", "Hi", caller=ANA)
    assert (run.limit, run.usage.model_calls) == ("tokens", 0)


async def test_a_run_is_billed_to_its_own_tenant_whoever_advances_it(serve, desk):
    fake, keys = serve(VLLm, "One.", "Two."), {"north": "north-key"}
    engine = await desk(lambda caller: fake.model(api_key=keys[caller.tenant]))
    north, south = (Caller("ana", tenant=tenant) for tenant in ("north", "south"))
    await engine.start("gym", "Hi", caller=north, background=True)
    assert [run.reply for run in await engine.tick()] == ["One."]
    run = await engine.start("gym", "Hi", caller=south)
    assert (run.status, "function given as `model`" in run.error) == ("error", True)
    keys["south"] = "south-key"
    await engine.resume(run.id, caller=Caller.operator("ops", tenant="south"))
    assert [headers["authorization"] for headers in fake.headers] == ["Bearer north-key", "Bearer south-key"]


async def test_a_cost_limit_is_never_skipped_for_a_model_that_a_function_gives(serve, desk):
    fake = serve(VLLm, "Hello.")
    run = await (await desk(lambda caller: fake.model(), gym(limits=Limits(cost=1)))).start("gym", "Hi", caller=ANA)
    assert ("is not known" in run.error, fake.requests) == (True, [])


async def test_names_reach_their_providers(serve, desk, monkeypatch):
    claude, local = serve(Anthropic, *[Fails(503)] * 3), serve(VLLm, "Hello.")
    for name, value in {
        "ANTHROPIC_BASE_URL": claude.url,
        "ANTHROPIC_API_KEY": KEY,
        "OPENAI_BASE_URL": local.url,
    }.items():
        monkeypatch.setenv(name, value)
    run = await (await desk(["anthropic:claude-sonnet-5-5", "mistral:7b"])).start("gym", "Hi", caller=ANA)
    assert (run.reply, claude.requests[0]["model"], local.requests[0]["model"]) == (
        "Hello.",
        "claude-sonnet-5-5",
        "mistral:7b",
    )


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ([], "list is empty"),
        (7, "not a value of type int"),
        ([[None]], "not a value of type list"),
        ("", "model's name must be"),
        ("gpt-4o", "Set OPENAI_API_KEY"),
        ("mistral:large", "Did you mean 'mistralai:'"),
        ("groq:llama", "pip install langchain langchain-groq"),
        ("deepseek:deepseek-flash", "DEEPSEEK_API_KEY must be set"),
        (asyncio.sleep, "must not be async"),
    ],
)
def test_a_model_that_cannot_work_is_refused_with_the_remedy(sqlite_url, model, words):
    with pytest.raises(InvalidInput, match=words):
        Engine(sqlite_url, [gym()], model=model)


@pytest.mark.filterwarnings("error::UserWarning")  # a client only warns of an option that it does not know
@pytest.mark.parametrize(
    ("name", "variables", "client"),
    [
        ("openai:gpt-6-luna", "OPENAI_API_KEY", "ChatOpenAI"),
        ("azure_openai:prod", "AZURE_OPENAI_API_KEY AZURE_OPENAI_ENDPOINT OPENAI_API_VERSION", "AzureChatOpenAI"),
        ("anthropic:claude-sonnet-5-5", "ANTHROPIC_API_KEY", "ChatAnthropic"),
        ("google_genai:gemini-3.8-flash", "GOOGLE_API_KEY", "ChatGoogleGenerativeAI"),
        (
            f"bedrock_converse:{Bedrock.name}",
            "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_REGION",
            "ChatBedrockConverse",
        ),
        ("deepseek:deepseek-flash", "DEEPSEEK_API_KEY", "ChatDeepSeek"),
        ("mistralai:mistral-small-latest", "MISTRAL_API_KEY", "ChatMistralAI"),
        ("openrouter:qwen/qwen3-8b", "OPENROUTER_API_KEY", "ChatOpenRouter"),
        ("ollama:qwen3:8b", "", "ChatOllama"),
    ],
)
def test_each_providers_client_is_built_from_the_settings_with_its_effort(monkeypatch, name, variables, client):
    for variable in variables.split():
        monkeypatch.setenv(variable, "http://127.0.0.1:1" if "ENDPOINT" in variable else "us-east-1")
    model = chat_model(ModelSettings(name=name, reasoning_effort="low"))
    effort = getattr(model, "reasoning", None) or model.reasoning_effort
    assert (type(model).__name__, effort in ("low", {"effort": "low"})) == (client, True)


def test_the_settings_split_off_a_provider_only_when_there_is_no_base_url(monkeypatch):
    settings = ModelSettings(name="ollama:qwen3:8b")
    assert (type(model := chat_model(settings)).__name__, model.model) == ("ChatOllama", "qwen3:8b")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert chat_model(settings).model_name == "ollama:qwen3:8b"


@pytest.mark.parametrize(
    ("settings", "paths"),
    [
        ({"name": "gpt-6-luna"}, ["responses"]),
        ({"name": "gpt-5.6-luna", "reasoning_effort": "low"}, ["responses"]),
        ({"name": "gpt-6-luna", "reasoning_effort": "none"}, ["completions"]),
        ({"name": "my-codex", "reasoning_effort": "none"}, ["completions"]),
        ({"name": "prod", "api": "responses"}, ["responses"]),
        ({"name": "prod"}, ["completions", "responses"]),
    ],
    ids=str,
)
async def test_the_api_is_chosen_by_the_settings_then_the_name_then_the_server(
    serve, desk, monkeypatch, settings, paths
):
    fake = serve(OpenAIResponses, "Hello.")
    monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
    run = await (await desk(chat_model(ModelSettings(**settings)))).start("gym", "Hi", caller=ANA)
    assert (run.reply, fake.paths[-1].rpartition("/")[2]) == ("Hello.", paths[-1])
    assert fake.paths[0].endswith(paths[0])
    sent = fake.requests[-1]
    assert [tool.get("function", tool)["strict"] for tool in sent["tools"]] == [False, False]
    assert sent.get("store") is (None if settings["name"] == "my-codex" else False)
    assert sent.get("reasoning", {}).get("effort", sent.get("reasoning_effort")) == settings.get("reasoning_effort")


async def test_deepseek_is_understood_through_chatopenai_under_any_name(serve, desk):
    fake = serve(DeepSeek, "Hello.", Call(timetable), "Yoga.", "Hello.")
    engine = await desk(model := VLLm.model(fake, model="cheap"))
    run = await engine.start("gym", "Hi", caller=ANA)
    assert ((await engine.send(run.id, "What is on?", caller=ANA)).reply, fake.signatures[1] in fake.last) == (
        "Yoga.",
        True,
    )
    assert (await (await desk(model, mode="schema")).start("gym", "Hi", caller=ANA)).reply == "Hello."
    assert fake.requests[-1]["response_format"] == {"type": "json_object"}


RESUME = """
import asyncio, sys
from phasegate import Engine
from tests.support.flows import ANA
from tests.support.gym import gym

async def main():
    async with Engine(sys.argv[1], [gym()], model="gemini-3.8-flash") as engine:
        print((await engine.resume(sys.argv[2], caller=ANA)).reply)

asyncio.run(main())
"""


async def test_a_signature_goes_back_after_a_resume_in_another_process(serve, quick_engine, sqlite_url):
    fake = serve(GeminiCompatible, Call(timetable), Fails(401), "There is yoga.")
    run = await (await quick_engine(gym(), model=fake.model())).start("gym", "What is on?", caller=ANA)
    command, environment = (
        [sys.executable, "-c", RESUME, sqlite_url, run.id],
        os.environ | {"OPENAI_BASE_URL": fake.url},
    )
    said = await asyncio.to_thread(subprocess.check_output, command, env=environment, text=True)
    assert (said.strip(), fake.signatures[0] in fake.last) == ("There is yoga.", True)


async def test_a_model_that_a_function_gives_does_not_keep_the_tracer_of_its_first_turn(serve, desk):
    def requests_in(trace):
        return [trace] * (trace.run_type == "llm") + [each for child in trace.child_runs for each in requests_in(child)]

    model = serve(VLLm, "One.", "Two.").model().with_config(tags=["own"])
    engine, first, second = (
        await desk(lambda caller: model),
        RunCollectorCallbackHandler(),
        RunCollectorCallbackHandler(),
    )
    await engine.start("gym", "Hi", caller=ANA, config={"callbacks": [first], "tags": ["first"]})
    await engine.start("gym", "Hi", caller=Caller("bo"), config={"callbacks": [second], "tags": ["second"]})
    for tracer, tag in ((first, "first"), (second, "second")):
        [request] = [each for trace in tracer.traced_runs for each in requests_in(trace)]
        assert {"own", "first", "second"} & {*request.tags} == {"own", tag}
