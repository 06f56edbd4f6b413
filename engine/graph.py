"""A blueprint as a LangGraph graph, with a node for each phase. Only this file builds or invokes a graph."""

from collections.abc import Callable
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from phasegate.checkpoints.saver import WORK, Saver
from phasegate.core import telemetry
from phasegate.core.errors import NotAllowed
from phasegate.core.run import Status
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
        graph.add_node(name, _step, destinations=(*dict.fromkeys(edge.target for edge in phase.edges), END))
    graph.add_conditional_edges(START, _stored_phase, [*blueprint.phases])
    return graph.compile(checkpointer=saver, name=blueprint.name)


async def run_turn(graph: Graph, turn: Turn, is_draining: Callable[[], bool]) -> None:
    # If the host calls from inside a graph of its own, keep its callbacks, but do not become a subgraph of that one.
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    var_child_runnable_config.set(None)
    given = {"thread_id": turn.work.row.thread, WORK: turn.work, _TURN: (turn, is_draining)}
    config: RunnableConfig = {"configurable": given, "callbacks": callbacks, "recursion_limit": _UNLIMITED}
    row, workflow = turn.work.row, {"gen_ai.workflow.name": turn.blueprint.name}
    if turn.work.entered_as is not Status.RUNNING:
        waited = (turn.step.now - row.updated_at).total_seconds()
        telemetry.measure(
            "phasegate.wait.duration", waited, workflow | {"phasegate.status": turn.work.entered_as.value}
        )
    about = {**workflow, "gen_ai.operation.name": "invoke_workflow", "gen_ai.conversation.id": row.id}
    with telemetry.span(f"invoke_workflow {turn.blueprint.name}", about) as span:
        # With any other durability, a process that has lost its lease would run every remaining node.
        await graph.ainvoke({"phase": _node_for(turn)}, config, durability="sync")
        span.set_attribute("phasegate.status", turn.work.snapshot.status.value)
        if turn.work.snapshot.status is Status.ERROR:
            telemetry.fail(span, "error")


def _node_for(turn: Turn) -> str:
    """A run whose phase is gone can still be cancelled, and any node can do that."""
    phase = turn.work.snapshot.visit.phase
    return phase if phase in turn.blueprint.phases else turn.blueprint.start.name


async def _stored_phase(channels: Channels) -> str:
    return channels["phase"]


async def _step(state: Channels, config: RunnableConfig) -> Command[str]:
    turn, is_draining = config["configurable"].get(_TURN, (None, None))
    if turn is None:
        raise NotAllowed("This graph is for reading. To advance a run, use its Engine.")
    var_child_runnable_config.set({"callbacks": config.get("callbacks")})  # nor may a tool's graph become ours
    visit = turn.work.snapshot.visit
    with telemetry.span(
        f"phase {visit.phase}", {"phasegate.phase.name": visit.phase, "phasegate.phase.kind": visit.kind}
    ):
        goes_on = await take_step(turn) and not is_draining()
    snapshot = turn.work.snapshot
    update = Channels(phase=snapshot.visit.phase, status=snapshot.status.value, state=snapshot.state)
    return Command(update=update, goto=_node_for(turn) if goes_on else END)
