"""A conversation, as the kind of agent that the benchmark's orchestrator drives."""

import secrets
from decimal import Decimal

from tau2.agent.base_agent import AgentError, HalfDuplexAgent, ValidAgentInputMessage
from tau2.data_model.message import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from tau2.domains.retail.environment import get_environment

from benchmarks.tau.bridge import Conversation, Desk
from benchmarks.tau.shop import Domain
from phasegate import Call, Run, Status, ToolError


def retail() -> Domain:
    """The tools and the policy of the installed benchmark."""
    environment = get_environment()
    return Domain(environment.get_tools(), environment.get_policy())


class Agent(HalfDuplexAgent[Conversation]):
    def __init__(self, desk: Desk) -> None:
        super().__init__(tools=[], domain_policy="")  # the desk's workflow has both
        self._desk = desk
        self._spent = Decimal(0)

    def get_init_state(self, message_history: list[Message] | None = None) -> Conversation:
        return self._desk.converse()

    def generate_next_message(
        self, message: ValidAgentInputMessage | None, state: Conversation
    ) -> tuple[AssistantMessage, Conversation]:
        assert isinstance(message, UserMessage | ToolMessage), "The customer speaks first, and calls go one by one."
        move = state.answer(_result(message)) if isinstance(message, ToolMessage) else state.hear(message.content or "")
        return _request(move) if isinstance(move, Call) else self._reply(move), state

    def stop(self, message: ValidAgentInputMessage | None = None, state: Conversation | None = None) -> None:
        if state is not None:
            state.close(_result(message) if isinstance(message, ToolMessage) else None)

    def set_seed(self, seed: int) -> None:
        """The workflow makes no random choice."""

    def _reply(self, run: Run) -> AssistantMessage:
        if run.status is Status.ERROR:  # such as a rejected key, which must not be scored as a poor answer
            raise AgentError(run.error)
        cost = None
        if run.usage.cost is not None:
            cost, self._spent = float(run.usage.cost - self._spent), run.usage.cost
        return AssistantMessage(role="assistant", content=run.reply, cost=cost)


def _request(call: Call) -> AssistantMessage:
    wanted = ToolCall(id=secrets.token_hex(8), name=call.tool, arguments=call.arguments, requestor="assistant")
    return AssistantMessage(role="assistant", tool_calls=[wanted], cost=0)


def _result(message: ToolMessage) -> str | ToolError:
    text = message.content or ""
    return ToolError(text.removeprefix("Error: ")) if message.error else text
