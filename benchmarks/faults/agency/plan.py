"""What the seed decides for a travel agency: its errands, and what the bank does with each of their writes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

CAP_CENTS = 25_000
TRIP = ("flight", "hotel", "charge")
CAPPED = ("charge", "wage", "refund")
WORKFLOW_OF = dict.fromkeys(TRIP, "trips") | {"wage": "payrolls", "refund": "claims"}
UNDO = "undo:"

FAULTS = {
    "lost reply": 450,
    "dropped": 350,
    "pending": 130,
    "lost reply, failed lookup": 60,
    "paid late": 5,
    "declined": 5,
}
"""The first attempt at every write meets one of these, with this weight."""

_PAYEES = 4_000
_ERRANDS_A_FIRM = 20  # they are under way together, and between them they often pass the firm's cap


@dataclass(frozen=True)
class Errand:
    """Each line has a `ref` of its own, so the bank's ledger can be read without the engine's ids."""

    id: str
    workflow: str
    firm: str
    lines: list[dict]
    consents: bool = True
    cancelled_by: str | None = None
    """Either "caller" or "operator", some time after the consent."""
    cancel_seconds: float = 0
    declined: list[str] = field(default_factory=list)
    """The effects and undos that the bank refuses, besides those that it refuses by chance."""

    @property
    def writes(self) -> list[tuple[str, dict]]:
        return [(effect, line) for line in self.lines for effect, own in WORKFLOW_OF.items() if own == self.workflow]


def errands(rng: random.Random) -> Iterator[Errand]:
    for number in count():
        workflow = rng.choices(["trips", "payrolls", "claims"], [5, 3, 2])[0]
        size = {"trips": 1, "payrolls": rng.randint(10, 70), "claims": rng.randint(2, 5)}[workflow]
        yield Errand(
            name := f"errand-{number}",
            workflow,
            f"firm-{number // _ERRANDS_A_FIRM}",
            [line(name, place, f"payee-{rng.randrange(_PAYEES)}", rng.randint(1, 200)) for place in range(size)],
            consents=rng.random() < 0.95,
            cancelled_by=rng.choices([None, "caller", "operator"], [8, 1, 1])[0],
            cancel_seconds=rng.expovariate(0.3),
            declined=rng.choices([[], ["hotel"], ["charge"], ["charge", f"{UNDO}hotel"]], [12, 3, 4, 1])[0],
        )


def line(errand: str, place: int, payee: str, cents: int) -> dict:
    return {"ref": f"{errand}/{place}", "payee": payee, "cents": cents}
