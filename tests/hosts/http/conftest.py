from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Context, Status, Workflow
from tests.support.flows import ANA, BOSS, Bank, payouts
from tests.support.web import client, host_app


class NewOrder(BaseModel):
    item: str = "tea"


class Order(NewOrder):
    address: str | None = None
    paid: bool = False
    margin: str = "SECRET-STATE"


def orders():
    """take -> address -> payment -> done. Its deps are the test's `hook`, awaited in `take`."""
    flow = Workflow("orders", Context[Order, SimpleNamespace], output=lambda ctx: {"item": ctx.state.item})

    @flow.code(label="Taking the order")
    async def take(ctx) -> Literal["address"]:
        if ctx.deps.hook:
            await ctx.deps.hook()
        return "address"

    flow.wait("address", reply="Where to?", signal=str, into="address", then="payment", label="Address")
    flow.wait("payment", reply="Please pay.", signal=bool, into="paid", then="done", label="Payment")
    flow.end("done", Status.COMPLETED, reply="Sent.")
    return flow


@pytest.fixture
async def host(quick_engine):
    """A host of `payouts` and `orders`, with clients for Ana and her supervisor."""
    bank, shop, paying, ordering = Bank(), SimpleNamespace(hook=None), payouts(), orders()

    def another_engine():
        return quick_engine(paying, ordering, deps={paying: bank, ordering: shop})

    engine = await another_engine()
    app = host_app(engine, inputs={"orders": NewOrder}, signals={"orders": ["address"]})
    ana, boss = client(app, ANA), client(app, BOSS)

    async def start(workflow, text=None, **headers):
        return (await ana.post("/runs", json={"workflow": workflow, "text": text}, headers=headers)).json()

    return SimpleNamespace(
        engine=engine, another_engine=another_engine, app=app, ana=ana, boss=boss, bank=bank, shop=shop, start=start
    )
