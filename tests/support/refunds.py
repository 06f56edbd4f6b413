"""The refund assistant as its tests drive it: in this process, or in one that is killed."""

import asyncio
import json
import os
import signal
from dataclasses import dataclass
from itertools import count

from phasegate import Call, Caller, Engine, Status
from phasegate.engine.driver import Driver
from phasegate.graphs.refunds import Deps, workflow
from phasegate.graphs.refunds.payments import StripePayments
from phasegate.graphs.refunds.shop import SqlShop
from phasegate.graphs.refunds.shop.file import SAMPLE
from tests.support.stripe import FakeStripe

CUSTOMER = Caller("cust-1")
SUPERVISOR = Caller("staff-7", roles={"supervisor"})
OPERATOR = Caller.operator("ops")
ADDRESS = {"line1": "5 Elm St", "city": "Paris", "postal_code": "75001", "country": "France"}


def refund(order_id="A-101", cents=4800):
    return Call("issue_refund", order_id=order_id, amount_cents=cents)


@dataclass
class Desk:
    """An open engine with the refund assistant."""

    engine: Engine
    deps: Deps

    async def chat(self, first, *more, caller=CUSTOMER):
        return await self.send(await self.engine.start("refunds", first, caller=caller), *more)

    async def send(self, run, *texts):
        for text in texts:
            run = await self.engine.send(run.id, text, caller=Caller(run.caller_id))
        return run

    async def decide(self, run, approve=True, **options):
        return await self.engine.decide(run.approval.id, approve=approve, caller=SUPERVISOR, **options)

    async def resume(self, run):
        return await self.engine.resume(run.id, caller=OPERATOR)

    async def paid(self):
        """The sandbox's ledger."""
        return [(paid.payment_intent, paid.amount_cents) for paid in await self.deps.payments.ledger()]

    async def refunded(self, order_id):
        return (await self.deps.shop.order(CUSTOMER, order_id)).refunded_cents


def shop_of_machines(folder, count):
    """A shop file with the orders M-1, M-2 and so on, each of which needs a supervisor."""
    shop = json.loads(SAMPLE.read_text())
    machine = next(order for order in shop["orders"] if order["id"] == "A-104")
    shop["orders"] = [machine | {"id": f"M-{n}", "payment_intent": f"pi_M-{n}"} for n in range(1, count + 1)]
    (path := folder / "shop.json").write_text(json.dumps(shop))
    return path


async def see_through(engine, order_id):
    """Take an order's refund from wherever it stands to its end. The run has the order's id."""
    run = await engine.start("refunds", f"refund {order_id}", caller=CUSTOMER, id=order_id)
    if run.status is Status.RUNNING:
        run = await engine.resume(run.id, caller=OPERATOR)
    if run.status is Status.NEEDS_INPUT:
        run = await engine.send(run.id, "yes", caller=CUSTOMER)
    if run.status is Status.NEEDS_APPROVAL:
        run = await engine.decide(run.approval.id, approve=True, caller=SUPERVISOR)
    return run


async def work(db_url, stripe_url, order_id, die_at_commit=None):
    """`see_through`, for a process of its own."""
    commits = count(1)

    def committed():
        if next(commits) == die_at_commit:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event):
        if not burst:  # the events of one commit come with no await between them
            committed()
            asyncio.get_running_loop().call_soon(burst.clear)
        burst.append(event)

    async def advance(blueprint, lease, opening):
        if opening.history is None:  # an input has just been committed, and that has no event
            committed()
        return await Driver.advance(engine._driver, blueprint, lease, opening)

    burst = []
    async with SqlShop(db_url) as shop:
        deps = Deps(shop, StripePayments(FakeStripe.key, stripe_url))
        async with Engine(db_url, [workflow()], deps=deps) as engine:
            engine._driver.advance = advance
            with Engine.watch(on_event):
                await see_through(engine, order_id)
