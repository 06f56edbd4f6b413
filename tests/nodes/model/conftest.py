from contextlib import AsyncExitStack, ExitStack, closing

import pytest

from phasegate.testing import Harness
from tests.support.gym import gym


@pytest.fixture
def serve():
    """`serve(Anthropic, *steps)` starts a fake provider, which is stopped after the test."""
    with ExitStack() as stack:
        yield lambda kind, *steps: stack.enter_context(closing(kind(*steps)))


@pytest.fixture
async def desk(monkeypatch):
    """`await desk(model)` gives an open Engine for the gym, which does not pause between retries."""
    monkeypatch.setattr("phasegate.nodes.chat.client.BACKOFF_SECONDS", (0, 0))
    async with AsyncExitStack() as stack:
        yield lambda model, flow=None, **more: stack.enter_async_context(Harness(flow or gym(), model=model, **more))
