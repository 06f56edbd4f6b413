"""A user's own LangGraph graph or agent, run as one step."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from phasegate.core.context import Context
from phasegate.core.errors import WorkflowError
from phasegate.nodes import checks
from phasegate.nodes.calling import Function, invoke
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State
from phasegate.nodes.description import Description, Facts
from phasegate.nodes.step_context import StepContext


@dataclass(eq=False, kw_only=True)
class Subgraph(Phase):
    kind = "graph"

    function: Function
    targets: Sequence[str]
    build: Function
    input: Function

    @cached_property
    def edges(self) -> Sequence[Edge]:
        return [Edge(target, clears=True, completes=True) for target in self.targets]

    async def run(self, step: StepContext) -> Outcome:
        # It is one call, so that the deps stay open while the graph's own tools use them.
        output = await step.call(self._output, may_yield=True)
        return self.move_to(await step.call(self.function, output))

    async def _output(self, ctx: Context[Any, Any]) -> Any:
        from langchain_core.runnables import Runnable, RunnableConfig
        from langgraph.config import get_stream_writer
        from langgraph.pregel import Pregel

        graph, given = await invoke(self.build, ctx), await invoke(self.input, ctx)
        if not isinstance(graph, Runnable):
            raise WorkflowError(
                f"The `build` of {self.name!r} returned {type(graph).__name__}. "
                "Return a compiled graph, as from builder.compile() or create_agent()."
            )
        # A graph with a checkpointer of its own needs a thread, and a repeated step must not find the last one's.
        config: RunnableConfig = {"configurable": {"thread_id": f"{ctx.run_id}-{secrets.token_hex(8)}"}}
        if not isinstance(graph, Pregel):
            return await graph.ainvoke(given, config)
        output, write = None, get_stream_writer()
        async for mode, chunk in graph.astream(given, config, stream_mode=["values", "custom"]):
            if mode == "values":
                output = chunk
            else:
                write(chunk)
        return output

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.functions("ctx", build=self.build, input=self.input)
        yield from checks.functions("ctx, output", function=self.function)

    def describe(self) -> Description:
        return GraphDescription(**self.described())


class GraphDescription(Description, kind="graph"):
    @cached_property
    def facts(self) -> Facts:
        risk = (
            f"The phase {self.name} runs a graph of its own, whose tools are not gated and may be run again after a "
            "crash. Check in the code that none of them writes."
        )
        return Facts(look="model", caption=["graph: runs its own tools"], risks=[risk], instant=self.edges, acts=True)
