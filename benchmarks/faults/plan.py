"""What the seed decides: who asks for what, what they do next, and which faults come in which order."""

import json
import random
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path

CAP_CENTS = 20_000
ORDER_CENTS = 40_000

# Shorter than the product's 15 and 30 seconds, so that minutes hold hundreds of lapses and timeouts.
LEASE_SECONDS = 2
CALL_SECONDS = 4

PROVIDER_FAULTS = ("timeout", "lost reply", "409", "429", "500 unpaid", "500 paid", "pending", "402")
STRIKES = ("kill -9", "SIGSTOP", "lost commit ack", "cut connections", "Postgres restart")
_ROUND = (*STRIKES, "kill -9", "SIGSTOP", "lost commit ack", "cut connections", "lost commit ack")
WRITES_A_ROUND = 500
_REFUNDS_A_ROUND = 40


@dataclass(frozen=True)
class Refund:
    """No two refunds of an order have the same amount, so a ledger can be read without the engine's ids."""

    id: str
    order: str
    cents: int
    approve: bool = True
    """What a supervisor says, if asked."""
    regret: str | None = None
    """Either "withdraw" or "cancel", some time after the customer's yes."""
    regret_seconds: float = 0
    provider_faults: tuple[str, ...] = ()
    """One for each request to pay it, until they run out."""

    @property
    def customer(self) -> str:
        return f"owner-of-{self.order}"

    @property
    def payment(self) -> tuple[str, int]:
        return f"pi_{self.order}", self.cents


@dataclass(frozen=True)
class Strike:
    kind: str
    aimed: bool
    """Whether it waits for a payment, or comes whenever it comes."""
    after: int
    """How many refunds have ended by then, or how many writes have been sent."""


def refunds(how_many: int, rng: random.Random) -> list[Refund]:
    """An order's refunds begin together. Between them they often pass the cap, and sometimes the order's total."""
    amounts = ((f"C-{n}", cents) for n in count(1001) for cents in rng.sample(range(1_000, 23_000), rng.randint(1, 4)))
    faults = cycle(rng.sample(PROVIDER_FAULTS, len(PROVIDER_FAULTS)))
    return [
        Refund(
            f"refund-{number}",
            order,
            cents,
            approve=rng.random() < 0.8,
            regret=rng.choices([None, "withdraw", "cancel"], [8, 1, 1])[0],
            regret_seconds=rng.expovariate(1),
            provider_faults=tuple(islice(faults, rng.choices([0, 1, 2], [6, 3, 1])[0])),
        )
        for number, (order, cents) in enumerate(islice(amounts, how_many), 1)
    ]


def strikes(total: int, rng: random.Random, a_round: int = _REFUNDS_A_ROUND) -> list[Strike]:
    rounds = max(total // a_round, 1)
    kinds = [kind for _ in range(rounds) for kind in rng.sample(_ROUND, len(_ROUND))]
    busy = total * 9 // 10  # the last few are only waiting
    return [Strike(kind, rng.random() < 0.5, n * busy // len(kinds)) for n, kind in enumerate(kinds)]


def write_shop(refunds: list[Refund], path: Path) -> None:
    address = {"line1": "1 Sample Street", "city": "Springfield", "postal_code": "00000", "country": "US"}
    goods = {"item": "Espresso machine", "total_cents": ORDER_CENTS, "currency": "USD"}
    delivered = {"status": "delivered", "delivered_days_ago": 3}
    each = {refund.order: refund for refund in refunds}.values()
    customers = [{"id": one.customer, "status": "active", "address": address} for one in each]
    orders = [
        {"id": one.order, "customer": one.customer, "payment_intent": one.payment[0], **goods, **delivered}
        for one in each
    ]
    path.write_text(json.dumps({"customers": customers, "orders": orders}))
