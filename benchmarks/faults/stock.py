"""One kill, after the provider has paid and before anything has recorded it, on stock LangGraph and on phasegate."""

import asyncio
from typing import TypedDict

from benchmarks.faults.plan import LEASE_SECONDS
from phasegate import Caller, Engine, Status
from phasegate.graphs.refunds import Deps, workflow
from phasegate.graphs.refunds.payments import StripePayments
from phasegate.graphs.refunds.shop import SqlShop
from tests.support.forks import exit_code, process
from tests.support.postgres import Postgres
from tests.support.stripe import FakeStripe

KILLS = 5
PAYMENT, CENTS = "pi_a101", 4800


class State(TypedDict, total=False):
    cents: int
    reference: str


def langgraph(db_url: str, stripe_url: str, own_key: bool) -> None:
    """At its most durable: each checkpoint is written before the next step begins, and the payment is a task."""
    import stripe
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.func import task
    from langgraph.graph import START, StateGraph

    refunds = stripe.StripeClient(FakeStripe.key, base_addresses={"api": stripe_url}).v1.refunds
    config = {"configurable": {"thread_id": "refund-1"}}

    @task
    def refund(cents: int) -> str:
        options = {"idempotency_key": config["configurable"]["thread_id"]} if own_key else {}
        return refunds.create({"payment_intent": PAYMENT, "amount": cents}, options).id

    def pay(state: State) -> State:
        return {"reference": refund(state["cents"]).result()}

    with PostgresSaver.from_conn_string(db_url) as saver:
        saver.setup()
        graph = StateGraph(State).add_node(pay).add_edge(START, "pay").compile(saver)
        resuming = bool(graph.get_state(config).next)
        assert graph.invoke(None if resuming else {"cents": CENTS}, config, durability="sync")["reference"]


async def phasegate(db_url: str, stripe_url: str) -> None:
    customer = Caller("cust-1")
    async with SqlShop(db_url) as shop:
        deps = Deps(shop, StripePayments(FakeStripe.key, stripe_url))
        async with Engine(db_url, [workflow()], deps=deps, migrate=True, lease_seconds=LEASE_SECONDS) as engine:
            await engine.start("refunds", "refund A-101", caller=customer, id="refund-1")
            await engine.send("refund-1", "yes", caller=customer, request_id="yes")
            while (await engine.get("refund-1", caller=customer)).status is not Status.COMPLETED:
                await engine.tick()
                await asyncio.sleep(0.1)


CONTENDERS = {
    "LangGraph, no key": (langgraph, False),
    "LangGraph, the user's own key": (langgraph, True),
    "phasegate": (phasegate,),
}


async def compare(postgres: Postgres) -> dict[str, dict[str, int]]:
    """For each contender, how many of the kills led to a second payment."""
    results = {}
    for name in CONTENDERS:
        results[name] = {"kills": KILLS}
        for when, forgets in (("resumed at once", False), ("resumed after the key expired", True)):
            paid = await asyncio.gather(*(payments_after_a_kill(postgres, name, forgets) for _ in range(KILLS)))
            results[name][when] = sum(count > 1 for count in paid)
    return results


async def payments_after_a_kill(postgres: Postgres, contender: str, forgets_keys: bool) -> int:
    function, *options = CONTENDERS[contender]
    with FakeStripe() as stripe:
        arguments = (postgres.url(postgres.create_database()), stripe.url, *options)
        hold = stripe.hold("after")
        with process(function, *arguments):
            await asyncio.to_thread(hold.wait, 100)
        hold.release()
        if forgets_keys:
            stripe.forget_keys()
        with process(function, *arguments) as resumed:
            if await exit_code(resumed) != 0:
                raise RuntimeError(f"{contender} did not finish the refund after the kill.")
        return len(stripe.ledger)
