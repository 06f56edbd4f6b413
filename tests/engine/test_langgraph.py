"""Workflows inside LangGraph graphs, and graphs inside workflows."""

import base64
from contextlib import contextmanager
from typing import Literal, TypedDict

import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from phasegate import Call, Caller, Context, File, Status, Workflow, tool
from phasegate.errors import InvalidInput, WorkflowError
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA, OPS, Bank, Notes, echo, library, payouts


class Text(TypedDict):
    text: str


def one_node(node, state=Text, **options):
    return StateGraph(state).add_node("only", node).add_edge(START, "only").compile(**options)


def with_graph(build):
    flow = Workflow("shouting", Context[Notes, object])

    @flow.graph(build=build, input=lambda ctx: {"text": ctx.message})
    def shout(ctx, output) -> Literal["done"]:
        ctx.state.answer = output["text"]
        return "done"

    flow.end("done", Status.COMPLETED, reply=lambda ctx: ctx.state.answer)
    return flow


async def test_a_graph_runs_as_a_phase_with_its_deps_open(quick_engine):
    opened = []

    @contextmanager
    def deps(caller):
        opened.append("!")
        yield opened
        opened.clear()

    def build(ctx):
        return one_node(lambda state: {"text": state["text"].upper() + ctx.deps[0]}, checkpointer=InMemorySaver())

    run = await (await quick_engine(with_graph(build), deps=deps)).start("shouting", "hi", caller=ANA)
    assert (run.status, run.reply) == ("completed", "HI!")


async def test_a_build_that_returns_no_graph_says_so(quick_engine):
    run = await (await quick_engine(with_graph(lambda ctx: StateGraph(Text)))).start("shouting", "hi", caller=ANA)
    assert "returned StateGraph. Return a compiled graph" in run.error


def test_a_graph_phase_clears_the_guards_that_were_passed():
    flow = Workflow("risky", Context[Notes, object])
    flow.confirm("confirm", of="answer", ask="Sure?", yes="think", no="done", other="done")

    @flow.graph(build=lambda ctx: None, input=lambda ctx: None)
    def think(ctx, output) -> Literal["post"]: ...

    @flow.effect(of="answer", guards=["confirm"], then="done", declined="done")
    def post(ctx, answer, operation_id): ...

    flow.end("done", Status.COMPLETED)
    with pytest.raises(WorkflowError, match="'post' can be reached without 'confirm'"):
        flow.check()


def asks(state):
    return {"text": interrupt("Sure?")}


async def runs_a_graph(ctx):
    await one_node(asks).ainvoke({"text": ""})


async def interrupts_itself(ctx):
    interrupt("Sure?")


@pytest.mark.parametrize(
    "flow",
    [
        with_graph(lambda ctx: one_node(asks)),
        with_graph(lambda ctx: one_node(asks, checkpointer=InMemorySaver())),
        with_graph(lambda ctx: one_node(one_node(asks))),
        echo(runs_a_graph),
        echo(interrupts_itself),
    ],
)
async def test_an_interrupt_inside_a_phase_is_an_error_that_says_to_use_a_wait(quick_engine, flow):
    run = await (await quick_engine(flow)).start(flow, "bye", caller=ANA)
    assert run.status == "error"
    assert "interrupt()" in run.error
    assert "flow.wait" in run.error


@pytest.mark.parametrize("work", [lambda: interrupt("Sure?"), lambda: one_node(asks).invoke({"text": ""})])
async def test_an_interrupt_inside_a_tool_is_an_error_too(quick_engine, work):
    @tool
    def consult() -> str:
        """Ask somebody."""
        return str(work())

    engine = await quick_engine(library(tools=[consult]), model=ScriptedModel(Call(consult), "Done."))
    assert "flow.wait" in (await engine.start("library", "hi", caller=ANA)).error


async def test_config_gives_one_trace_for_a_turn(quick_engine):
    model = ScriptedModel(Call("search", query="tea"), "Found it.", "Again.")
    engine, tracer = await quick_engine(library(), model=model), RunCollectorCallbackHandler()
    config = {"callbacks": [tracer], "tags": ["beta"], "metadata": {"plan": "pro"}}
    run = await engine.start("library", "tea?", caller=ANA, config=config)
    [trace] = tracer.traced_runs
    requests = [
        each for phase in trace.child_runs for each in phase.child_runs if each.run_type not in ("tool", "chain")
    ]
    assert (trace.name, len(requests)) == ("library", 2)
    assert all("beta" in each.tags and each.metadata["plan"] == "pro" for each in [trace, *requests])

    await engine.send(run.id, "more", caller=ANA)
    assert len(tracer.traced_runs) == 1


@pytest.mark.parametrize("config", ["tracer", {"callbacks": [print]}, {"tags": "beta"}, {"metadata": ["a"]}])
async def test_a_wrong_config_is_refused_before_anything_is_stored(quick_engine, config):
    engine = await quick_engine(echo())
    with pytest.raises(InvalidInput, match="`config` must be like"):
        await engine.start("echo", "hi", caller=ANA, config=config)
    assert await engine.list(caller=OPS) == []


async def writes(ctx):
    get_stream_writer()({"saw": ctx.message})


def writes_in_a_graph(state):
    get_stream_writer()({"saw": state["text"]})


@pytest.mark.parametrize("flow", [echo(writes), with_graph(lambda ctx: one_node(writes_in_a_graph))])
async def test_the_stream_writer_reaches_the_hosts_stream_and_is_harmless_without_one(quick_engine, flow):
    engine = await quick_engine(flow)
    assert (await engine.start(flow, "bye", caller=ANA)).status == "completed"
    host = one_node(engine.node(flow, caller=ANA), MessagesState)
    assert [chunk async for chunk in host.astream({"messages": "bye"}, stream_mode="custom")] == [{"saw": "bye"}]


@pytest.mark.parametrize("checkpointer", [InMemorySaver, lambda: None])
async def test_a_node_continues_its_threads_run_and_then_starts_another(open_engine, checkpointer):
    engine = await open_engine(echo())
    node = engine.node("echo", caller=lambda config: Caller(config["configurable"]["user"]))
    host = one_node(node, MessagesState, checkpointer=checkpointer())

    async def say(text, thread="t"):
        done = await host.ainvoke({"messages": text}, {"configurable": {"thread_id": thread, "user": "ana"}})
        return done["messages"][-1]

    replies = [await say("a"), await say("x", "other"), await say("b"), await say("bye"), await say("c")]
    assert [reply.text for reply in replies] == ["Noted 1.", "Noted 1.", "Noted 2.", "Bye.", "Noted 1."]
    assert replies[3].response_metadata["status"] == "completed"
    assert len(await engine.list(caller=ANA)) == 3


async def test_a_node_that_is_run_again_repeats_nothing(quick_engine):
    engine = await quick_engine(payouts(), deps=(bank := Bank()))
    host = one_node(engine.node("payouts", caller=ANA), MessagesState)
    for message in (HumanMessage("50", id="1"), HumanMessage("yes", id="2")):
        for _ in range(2):
            await host.ainvoke({"messages": [message]}, {"configurable": {"thread_id": "t"}})
    assert bank.amounts == [50]
    assert [run.status for run in await engine.list(caller=ANA)] == ["completed"]


async def test_a_node_passes_files_on(quick_engine):
    seen = []

    async def look(ctx):
        seen.extend(await ctx.files())

    engine = await quick_engine(echo(look))
    photo = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{base64.b64encode(b'png').decode()}"}}
    message = HumanMessage([{"type": "text", "text": "See"}, photo])
    await one_node(engine.node("echo", caller=ANA), MessagesState).ainvoke({"messages": [message]})
    assert seen == [File(b"png", "image/png")]


async def test_a_node_can_read_and_write_a_state_of_the_hosts_own(quick_engine):
    engine = await quick_engine(echo())
    ends = {"input": lambda state: Notes(found=[state["text"]]), "output": lambda run: {"text": run.reply}}
    assert await one_node(engine.node("echo", caller=ANA, **ends)).ainvoke({"text": "a"}) == {"text": "Noted 2."}
    with pytest.raises(InvalidInput, match="no human message"):
        await one_node(engine.node("echo", caller=ANA)).ainvoke({"text": "a"})
