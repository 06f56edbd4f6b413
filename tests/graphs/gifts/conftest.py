import pytest

from phasegate import Caller
from phasegate.graphs.gifts import Stores, open_deps, workflow


class Chat:
    """One customer's run: `await chat(text)` starts it, and then continues it."""

    def __init__(self, engine):
        self.engine, self.run, self.caller = engine, None, Caller("cust-1")

    async def __call__(self, text):
        if self.run is None:
            self.run = await self.engine.start("gifts", text, caller=self.caller)
        else:
            self.run = await self.engine.send(self.run.id, text, caller=self.caller)
        return self.run


@pytest.fixture
def open_chat(quick_engine):
    """`await open_chat(*stores)`. With no stores, it has those of the settings."""

    async def opened(*stores, settings=None, rates=None, model=None):
        if stores:
            return Chat(await quick_engine(workflow(settings), deps=Stores(stores, rates=rates), model=model))
        async with open_deps(settings) as deps:
            return Chat(await quick_engine(workflow(settings), deps=deps, model=model))

    return opened
