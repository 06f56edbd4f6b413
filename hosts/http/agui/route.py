"""The one route of AG-UI. It takes a thread's latest input, and streams what follows from it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated

from ag_ui.core import RunAgentInput
from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse, ServerSentEvent

from phasegate.core.caller import Caller
from phasegate.core.jsontext import dumps
from phasegate.hosts.http.agui.answer import Answer
from phasegate.hosts.http.agui.thread import Thread
from phasegate.hosts.http.input_routes import InputHandler


def add_route(routes: APIRouter, handler: InputHandler, identify: Callable[..., Awaitable[Caller]]) -> None:
    # As a dependency, this runs before the stream begins, so a refusal still gets its own HTTP status.
    async def take_input(workflow: str, body: RunAgentInput, caller: Annotated[Caller, Depends(identify)]) -> Answer:
        thread = Thread(handler, workflow, body, caller)
        answer = Answer(thread)
        if (before := await thread.latest_run()) is not None:
            await answer.catch_up(before)
        answer.follow(await thread.give(before))
        return answer

    @routes.post("/agui/{workflow}", response_class=EventSourceResponse)
    async def run_agent(answer: Annotated[Answer, Depends(take_input)]) -> AsyncIterator[ServerSentEvent]:
        """Drive a workflow with the AG-UI protocol."""
        async for event in answer.events():
            # The package's own encoder fails on a lone surrogate, which a reply may repeat from a message.
            yield ServerSentEvent(raw_data=dumps(event.model_dump(mode="json", by_alias=True)))
