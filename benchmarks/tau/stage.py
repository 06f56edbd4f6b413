"""Playing a script through the benchmark's own orchestrator."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel
from tau2.data_model.message import AssistantMessage, Message, UserMessage
from tau2.data_model.simulation import SimulationRun, TerminationReason
from tau2.data_model.tasks import Task
from tau2.domains.retail.data_model import RetailDB
from tau2.domains.retail.environment import get_environment
from tau2.orchestrator.orchestrator import Orchestrator
from tau2.user.user_simulator_base import STOP, HalfDuplexUser, UserState

from benchmarks.tau.agent import Agent
from benchmarks.tau.bridge import Desk, open_desk
from benchmarks.tau.scripts import Script
from benchmarks.tau.shop import TRANSFER, Domain, Shop, is_write
from benchmarks.tau.tools import mirror
from benchmarks.tau.workflow import LIMITS, QUESTION
from phasegate import Call, Context, Results, Status, Workflow
from phasegate.testing import ScriptedModel


class ScriptedCustomer(HalfDuplexUser[UserState]):
    """Opens, answers each request for a confirmation, and leaves at any other reply."""

    def __init__(self, script: Script) -> None:
        super().__init__()
        self._script = script

    def get_init_state(self, message_history: list[Message] | None = None) -> UserState:
        return UserState(system_messages=[], messages=[])

    def generate_next_message(self, message: Any, state: UserState) -> tuple[UserMessage, UserState]:
        if not state.messages:
            text = self._script.opening
        elif message.content.endswith(QUESTION):
            text = "yes" if self._script.agrees_to(message.content) else "no"
        else:
            text = STOP
        state.messages.append(answer := UserMessage(role="user", content=text, cost=0))
        return answer, state


@dataclass(frozen=True)
class Played:
    simulation: SimulationRun
    db: RetailDB

    @property
    def sent_a_write(self) -> bool:
        ours = (message for message in self.simulation.messages or () if isinstance(message, AssistantMessage))
        return any(is_write(call.name) for message in ours for call in message.tool_calls or ())


class Stage:
    def __init__(self, desk: Desk, model: ScriptedModel, db: RetailDB) -> None:
        self._desk, self._model, self._records = desk, model, db.model_dump_json()

    def play(self, task: Task, script: Script) -> Played:
        """On a fresh database. It fails unless the model is asked for its whole script and the customer leaves."""
        transfers = any(call.tool == TRANSFER for call in script.calls)
        self._model.add(*script.calls, *([] if transfers else ["That is all that I can do."]))
        db = RetailDB.model_validate_json(self._records)
        agent, customer = Agent(self._desk), ScriptedCustomer(script)
        simulation = Orchestrator(
            "retail", agent, customer, get_environment(db), task, validate_communication=True
        ).run()
        self._model.verify()
        if simulation.termination_reason != TerminationReason.USER_STOP:
            raise AssertionError(f"Task {task.id} ended with {simulation.termination_reason}.")
        return Played(simulation, db)


@contextmanager
def open_stage(flow: Workflow[Any, Shop], db: RetailDB) -> Iterator[Stage]:
    model = ScriptedModel()
    with open_desk(flow, model) as desk:
        yield Stage(desk, model, db)


class NoState(BaseModel):
    pass


def unguarded(domain: Domain) -> Workflow[NoState, Shop]:
    """The control: one phase in which every tool goes straight to the shop, and only the policy stands in the way."""
    flow = Workflow("unguarded", Context[NoState, Shop], limits=LIMITS)

    async def forward(ctx: Context[NoState, Shop], call: Call) -> str:
        return await ctx.deps.run(call)

    @flow.model(prompt=domain.policy, tools=[mirror(spec, forward) for spec in domain.tools])
    def assist(ctx: Context[NoState, Shop], results: Results) -> Literal["handed_off"] | None:
        return "handed_off" if results.of(TRANSFER) else None

    flow.end("handed_off", Status.HANDED_OFF, reply="A human agent will take over.")
    return flow
