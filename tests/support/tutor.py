"""A workflow that chats through a model which streams, and which a test can hold in the middle of a reply."""

import asyncio
import os
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from pydantic import BaseModel

from phasegate import Context, Engine, Status, Workflow, tool

CUT_OFF = object()


class Typist(BaseChatModel):
    """Each answer is a list of pieces. A piece is text, an Event to wait for, or CUT_OFF."""

    answers: list[list[Any]]
    _llm_type = "typist"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, *_, **__):
        raise AssertionError("The reply was not streamed.")

    async def _astream(self, *_, **__):
        for piece in self.answers.pop(0):
            if isinstance(piece, asyncio.Event):
                await piece.wait()
            elif piece is CUT_OFF:
                yield ChatGenerationChunk(message=AIMessageChunk("", response_metadata={"finish_reason": "length"}))
            else:
                yield ChatGenerationChunk(message=AIMessageChunk(piece))


class Lesson(BaseModel):
    pass


@tool
def finish() -> None:
    """End the lesson."""


def tutor():
    flow = Workflow("tutor", Context[Lesson, None])

    @flow.code
    def greet(ctx) -> Literal["teach"]:
        ctx.say("Welcome.")
        return "teach"

    @flow.model(prompt="Teach.", tools=[finish])
    def teach(ctx, results) -> Literal["done"]:
        return "done"

    flow.end("done", Status.COMPLETED)
    return flow


def engine():
    """For `PHASEGATE_APP`. Its first answer is withdrawn, and its second tries to clear the screen."""
    answers = [["A wrong start", CUT_OFF], ["Two and ", "two \x1b", "[2J [red]is\r", "\nfour. "]]
    return Engine(os.environ["TUTOR_DB"], [tutor()], model=Typist(answers=answers))
