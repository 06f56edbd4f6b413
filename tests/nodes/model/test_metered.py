"""`ctx.model` is a LangChain chat model like any other, and each of its calls counts against the run."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from pydantic import BaseModel

from phasegate import Call, Limits
from phasegate.testing import ScriptedModel, replay
from tests.support.flows import ANA, journal
from tests.support.gym import errand
from tests.support.providers import Anthropic, DeepSeek, GeminiCompatible, OpenAIChat, OpenAIResponses, VLLm
from tests.support.providers.server import Fails, Says


class Plan(BaseModel):
    """A training plan."""

    weeks: int


def lanes(day: str) -> str:
    """Count the pool's free lanes."""
    return f"3 lanes on {day}"


async def by_agent(ctx):
    return (await create_agent(ctx.model, [lanes]).ainvoke({"messages": "Can I swim?"}))["messages"][-1].text


async def by_streaming_agent(ctx):
    stream = create_agent(ctx.model, [lanes]).astream({"messages": "Can I swim?"}, stream_mode="messages")
    return "".join([message.text async for message, about in stream if about["langgraph_node"] == "model"])


def by_sync_agent(ctx):
    return create_agent(ctx.model, [lanes]).invoke({"messages": "Can I swim?"})["messages"][-1].text


@pytest.mark.parametrize(
    ("kind", "work"),
    [(Anthropic, by_agent), (GeminiCompatible, by_streaming_agent), (OpenAIResponses, by_sync_agent)],
)
async def test_an_agent_is_metered_and_journalled_and_its_reasoning_goes_back(serve, desk, kind, work):
    fake = serve(kind, Call("lanes", day="Monday"), "Yes, you can.")
    engine = await desk([serve(VLLm, *[Fails(503)] * 3).model(), fake.model()], errand(work))
    run = await engine.start("gym", caller=ANA)
    assert (run.reply, run.usage.model_calls, run.usage.input_tokens) == ("Yes, you can.", 5, 200)
    assert ("3 lanes on Monday" in fake.last, fake.signatures[0] in fake.last, fake.broken) == (True, True, [])
    assert {event.data["purpose"] for event in await journal(engine, run, "model")} == {"ctx.model"}
    await replay(errand(work), await engine.journal(run))


async def streams(ctx):
    return [chunk.text async for chunk in ctx.model.astream("Hi") if chunk.text]


def streams_in_a_thread(ctx):
    return [chunk.text for chunk in ctx.model.stream("Hi") if chunk.text]


def on_a_loop_of_its_own(ctx):
    return asyncio.run(streams(ctx))


@pytest.mark.parametrize("work", [streams, streams_in_a_thread, on_a_loop_of_its_own])
async def test_it_streams_without_reasoning(serve, desk, work):
    run = await (await desk(serve(VLLm, "Good morning").model(), errand(work))).start("gym", caller=ANA)
    pieces = eval(run.reply)
    assert ("".join(pieces), len(pieces) > 1, run.usage.output_tokens) == ("Good morning", True, 30)


@pytest.mark.parametrize(
    ("kind", "answer"),
    [(OpenAIChat, Call("Plan", weeks=6)), (DeepSeek, Call("Plan", weeks=6)), (VLLm, '```{"weeks": 6}```')],
)
async def test_structured_output_works_even_where_a_call_cannot_be_forced(serve, desk, kind, answer):
    async def work(ctx):
        return (await ctx.model.with_structured_output(Plan).ainvoke("Plan it.")).weeks

    assert (await (await desk(serve(kind, answer).model(), errand(work))).start("gym", caller=ANA)).reply == "6"


@pytest.mark.parametrize("work", [by_agent, by_sync_agent])
async def test_an_agent_that_never_ends_is_stopped_by_the_runs_limit(serve, desk, work):
    fake = serve(OpenAIChat, *[Call("lanes", day="Monday")] * 9)
    run = await (await desk(fake.model(), errand(work, limits=Limits(tokens=400)))).start("gym", caller=ANA)
    assert (run.status, run.limit, run.usage.model_calls) == ("limit_reached", "tokens", 2)


async def test_an_agent_never_runs_a_call_that_was_cut_off(serve, desk):
    async def work(ctx):
        answer = await ctx.model.bind_tools([lanes]).ainvoke("Hi", max_tokens=5)
        return answer.tool_calls, answer.response_metadata["finish_reason"]

    fake = serve(Anthropic, Says(calls=[Call("lanes", day="Mon")], ends="length"))
    run = await (await desk(fake.model(thinking=None), errand(work))).start("gym", caller=ANA)
    assert (run.reply, fake.requests[0]["max_tokens"]) == ("([], 'length')", 5)


async def test_a_blocking_call_on_the_event_loop_is_an_error_and_not_a_hang(desk):
    async def work(ctx):
        return ctx.model.invoke("Hi")

    assert "await ainvoke" in (await (await desk(ScriptedModel("Hi"), errand(work))).start("gym", caller=ANA)).error


async def test_it_cannot_be_kept_and_billed_to_a_run_that_has_moved_on(desk):
    kept = []
    await (await desk(ScriptedModel("Hi"), errand(lambda ctx: kept.append(ctx.model)))).start("gym", caller=ANA)
    with pytest.raises(Exception, match="after its function had ended"):
        await kept[0].ainvoke("Hi")


async def by_one_call(ctx):
    return (await ctx.model.ainvoke("Hi")).text


@pytest.mark.parametrize("work", [by_one_call, by_agent, by_streaming_agent, by_sync_agent])
async def test_the_hosts_callbacks_hear_of_each_call_once(serve, desk, work):
    def models_in(trace):
        return (trace.run_type in ("llm", "chat_model")) + sum(map(models_in, trace.child_runs))

    engine, tracer = await desk(serve(OpenAIChat, "Hello.").model(), errand(work)), RunCollectorCallbackHandler()
    with get_usage_metadata_callback() as counter:
        await engine.start("gym", caller=ANA, config={"callbacks": [tracer]})
    assert [*map(models_in, tracer.traced_runs)] == [1]
    assert sum(usage["input_tokens"] for usage in counter.usage_metadata.values()) == 100
