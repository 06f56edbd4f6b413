"""The engine calls its tools, whereas the benchmark wants to be asked for each call. This turns one into the other."""

import asyncio
import secrets
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from langchain_core.language_models import BaseChatModel

from benchmarks.tau.shop import Shop
from phasegate import BlockingEngine, Call, Caller, Engine, Run, Status, ToolError, Workflow

Move = Call | Run
"""The agent's next move: a call for the benchmark to execute, or the run, whose reply ends the turn."""

_LISTENING = (Status.NEEDS_INPUT, Status.LIMIT_REACHED)


@dataclass(frozen=True)
class _Request:
    call: Call
    result: Future[str]


class Conversation:
    """One run. To the workflow it is the Shop; to the benchmark it gives one move at a time."""

    def __init__(self, engine: BlockingEngine, flow: Workflow[Any, Shop]) -> None:
        self.id = secrets.token_hex(8)
        self._engine, self._flow, self._caller = engine, flow, Caller(self.id)
        self._turns = ThreadPoolExecutor(1)
        self._moves: SimpleQueue[_Request | Future[Run]] = SimpleQueue()
        self._asked: _Request | None = None
        self._run: Run | None = None

    async def run(self, call: Call) -> str:
        self._moves.put(request := _Request(call, Future()))
        return await asyncio.wrap_future(request.result)

    def hear(self, text: str) -> Move:
        """Take the customer's message. A run that has ended repeats its last reply."""
        if self._run is None:
            turn = self._turns.submit(self._engine.start, self._flow, text, caller=self._caller, id=self.id)
        elif self._run.status in _LISTENING:
            turn = self._turns.submit(self._engine.send, self.id, text, caller=self._caller)
        else:
            return self._run
        turn.add_done_callback(self._moves.put)
        return self._next_move()

    def answer(self, result: str | ToolError) -> Move:
        """Take the result of the call that was the last move."""
        assert self._asked is not None, "No call is waiting for a result."
        if isinstance(result, ToolError):
            self._asked.result.set_exception(result)
        else:
            self._asked.result.set_result(result)
        return self._next_move()

    def close(self, result: str | ToolError | None = None) -> None:
        """The benchmark may stop in the middle of a turn, with the result of the last call still to be given."""
        if self._asked is not None:
            self._engine.cancel(self.id, caller=self._caller)
        while self._asked is not None:
            self.answer(ToolError("The conversation has ended.") if result is None else result)
            result = None
        self._turns.shutdown()

    def _next_move(self) -> Move:
        self._asked = None
        while isinstance(move := self._moves.get(), _Request):
            if move.result.set_running_or_notify_cancel():  # false if the engine has stopped waiting for it
                self._asked = move
                return move.call
        self._run = move.result()
        return self._run


class Desk:
    """One engine, which any number of conversations share."""

    def __init__(self, db: str, flow: Workflow[Any, Shop], model: BaseChatModel) -> None:
        self._flow = flow
        self._shops: dict[str, Shop] = {}
        self.engine = BlockingEngine(
            lambda: Engine(db, [flow], model=model, deps=lambda caller: nullcontext(self._shops[caller.id]))
        )

    def converse(self) -> Conversation:
        conversation = Conversation(self.engine, self._flow)
        self._shops[conversation.id] = conversation
        return conversation


@contextmanager
def open_desk(flow: Workflow[Any, Shop], model: BaseChatModel) -> Iterator[Desk]:
    """A desk on a throwaway database."""
    with TemporaryDirectory() as folder:
        desk = Desk(f"sqlite:///{folder}/runs.db", flow, model)
        with desk.engine:
            yield desk
