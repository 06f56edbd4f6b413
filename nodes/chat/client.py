"""One metered request, with its retries and its backup models."""

import asyncio
import random
from collections.abc import Callable, Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any

from phasegate.nodes.chat.endpoint import Endpoint
from phasegate.nodes.chat.failures import ModelUnavailable, SendAgain
from phasegate.nodes.chat.messages import Answer, Request
from phasegate.nodes.chat.meter import Meter

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

BACKOFF_SECONDS = (0.4, 0.8)
MOST_ADJUSTMENTS = 8
SHARE_BEFORE_BACKUP = 2 / 3
"""How much of the time left a model may use while another waits behind it."""


class Client:
    """A model and its backups, in the order in which they are tried."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self.endpoints = endpoints

    async def request(self, meter: Meter, request: Request, seconds: float, **about: Any) -> Answer:
        """Get one answer. `about` goes in the journal.

        Raises:
            ModelUnavailable: If every model is down or late.
            ModelRejected: If a model's settings are wrong. No backup is tried, since that would hide the mistake.
            MessageRefused: If the model or its provider will not take the messages.
            Overflow: If they do not fit the model's context.
            LimitReached: If the run has no tokens or money left for the request.
        """
        deadline = monotonic() + seconds
        *first, last = sorted(self.endpoints, key=lambda endpoint: endpoint in meter.down)
        for endpoint in first:
            share = (deadline - monotonic()) * SHARE_BEFORE_BACKUP
            try:
                return await _with_retries(endpoint, meter, request, monotonic() + share, about)
            except ModelUnavailable:
                meter.down.add(endpoint)
        return await _with_retries(last, meter, request, deadline, about)

    def metered(self, meter: Meter, is_over: Callable[[], bool] = lambda: False) -> "BaseChatModel":
        """This client as a LangChain chat model, whose every call counts against the run.

        Args:
            meter: The turn that the calls belong to.
            is_over: Says whether the function that was given the model has ended. Its calls are then refused.
        """
        from phasegate.nodes.chat.metered import MeteredModel

        return MeteredModel(self.request, meter, is_over, self.endpoints[0].name)


async def _with_retries(
    endpoint: Endpoint, meter: Meter, request: Request, deadline: float, about: dict[str, Any]
) -> Answer:
    backoffs, adjustments = [*BACKOFF_SECONDS], 0
    while True:
        if request.listener is not None:
            await request.listener.discard()
        try:
            return await endpoint.attempt(meter, request, deadline, about)
        except SendAgain:
            if (adjustments := adjustments + 1) > MOST_ADJUSTMENTS:
                raise ModelUnavailable("Its client kept using connections of another event loop.") from None
        except ModelUnavailable as failure:
            if not backoffs:
                raise
            pause = max(failure.retry_after, backoffs.pop(0) * random.uniform(0.5, 1))
            if monotonic() + pause >= deadline:
                raise
            if request.listener is not None:
                await request.listener.discard()
            await asyncio.sleep(pause)
