"""A blueprint as a LangGraph graph, with a node for each phase. Only this file builds or invokes a graph."""

from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any, TypedDict

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.callbacks import GraphCallbackHandler, GraphInterruptEvent
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, StreamWriter

from phasegate.checkpoints.saver import WORK, Saver
from phasegate.core import telemetry
from phasegate.core.errors import NotAllowed
from phasegate.core.run import Status
from phasegate.nodes import interrupts
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.step.runner import take_step
from phasegate.nodes.step.turn import Turn


class Channels(TypedDict, total=False):
    phase: str
    status: str
    state: dict[str, Any]


Graph = CompiledStateGraph[Channels, None, Channels, Channels]

_TURN = "__phasegate_turn"
_UNLIMITED = 2**31  # the engine's own limits end a turn, and say why


def compile_graph(blueprint: Blueprint, saver: Saver | None) -> Graph:
    """Every turn enters at START, which routes to the stored phase, and leaves at END once its stop is committed."""
    graph = StateGraph(Channels)
    for name, phase in blueprint.phases.items():
        # LangGraph would search a plain function's bytecode for subgraphs, once for each node.
        graph.add_node(name, partial(_step), destinations=(*dict.fromkeys(edge.target for edge in phase.edges), END))
    graph.add_conditional_edges(START, _stored_phase, [*blueprint.phases])
    return graph.compile(checkpointer=saver, name=blueprint.name)


class _InterruptAlarm(GraphCallbackHandler):
    """Hears of an `interrupt()` in any graph that a phase runs, and of nothing else."""

    run_inline = ignore_llm = ignore_chain = ignore_agent = ignore_chat_model = ignore_retriever = True

    def on_interrupt(self, event: GraphInterruptEvent) -> None:
        interrupts.notice()


_ALARM = _InterruptAlarm()


async def run_turn(graph: Graph, turn: Turn, is_draining: Callable[[], bool], wanted: RunnableConfig | None) -> None:
    """`wanted` has the host's callbacks, tags and metadata for the turn's trace."""
    # If the host calls from inside a graph of its own, join its trace, but do not become a subgraph of that one.
    around, write = var_child_runnable_config.get() or {}, _host_writer()
    wanted = wanted or {}
    config: RunnableConfig = {
        "callbacks": wanted.get("callbacks") or around.get("callbacks"),
        "tags": [*(wanted.get("tags") or ())],
        "metadata": {**(wanted.get("metadata") or {})},
        "run_name": wanted.get("run_name") or turn.blueprint.name,
    }
    token = var_child_runnable_config.set(None)
    config["configurable"] = {"thread_id": turn.work.row.thread, WORK: turn.work, _TURN: (turn, is_draining, write)}
    config["recursion_limit"] = _UNLIMITED
    row, workflow = turn.work.row, {"gen_ai.workflow.name": turn.blueprint.name}
    if turn.work.entered_as is not Status.RUNNING:
        waited = (turn.step.now - row.updated_at).total_seconds()
        telemetry.measure(
            "phasegate.wait.duration", waited, workflow | {"phasegate.status": turn.work.entered_as.value}
        )
    about = {**workflow, "gen_ai.operation.name": "invoke_workflow", "gen_ai.conversation.id": row.id}
    with telemetry.span(f"invoke_workflow {turn.blueprint.name}", about) as span:
        # With any other durability, a process that has lost its lease would run every remaining node.
        try:
            await graph.ainvoke({"phase": _node_for(turn)}, config, durability="sync")
        finally:
            var_child_runnable_config.reset(token)
        span.set_attribute("phasegate.status", turn.work.snapshot.status.value)
        if turn.work.snapshot.status is Status.ERROR:
            telemetry.fail(span, "error")


def _host_writer() -> StreamWriter | None:
    """The custom stream of the host's graph, if the Engine was called from one."""
    try:
        write, context = get_stream_writer(), copy_context()
    except (RuntimeError, KeyError):
        return None
    return lambda chunk: context.copy().run(write, chunk)  # it reads the host's config


def _config_for_phase(config: RunnableConfig, write: StreamWriter | None) -> RunnableConfig:
    """What a phase's code inherits. It has none of our checkpointing, so a graph that it runs is not our subgraph."""
    runtimes = {name: each for name, each in config["configurable"].items() if isinstance(each, Runtime)}
    if write is not None:
        runtimes = {name: each.override(stream_writer=write) for name, each in runtimes.items()}
    if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        callbacks.add_handler(_ALARM)
    return {"callbacks": callbacks, "configurable": runtimes}


def _node_for(turn: Turn) -> str:
    """A run whose phase is gone can still be cancelled, and any node can do that."""
    phase = turn.work.snapshot.visit.phase
    return phase if phase in turn.blueprint.phases else turn.blueprint.start.name


async def _stored_phase(channels: Channels) -> str:
    return channels["phase"]


async def _step(state: Channels, config: RunnableConfig) -> Command[str]:
    turn, is_draining, write = config["configurable"].get(_TURN, (None, None, None))
    if turn is None:
        raise NotAllowed("This graph is for reading. To advance a run, use its Engine.")
    var_child_runnable_config.set(_config_for_phase(config, write))
    visit = turn.work.snapshot.visit
    with telemetry.span(
        f"phase {visit.phase}", {"phasegate.phase.name": visit.phase, "phasegate.phase.kind": visit.kind}
    ):
        goes_on = await take_step(turn) and not is_draining()
    snapshot = turn.work.snapshot
    update = Channels(phase=snapshot.visit.phase, status=snapshot.status.value, state=snapshot.state)
    return Command(update=update, goto=_node_for(turn) if goes_on else END)
