"""A trip: one yes covers a flight, a hotel and a charge. If a later write fails, the earlier ones are undone."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import BaseModel, PositiveInt

from phasegate import Caller, Context, Declined, Engine, Operation, Receipt, Status, Workflow


class Trip(BaseModel):
    city: str
    dollars: PositiveInt


class Booking(BaseModel):
    trip: Trip


@dataclass
class Agency:
    """A stand-in for an airline, a hotel chain and a card processor, which all take an idempotency key."""

    done: dict[str, str] = field(default_factory=dict)

    def order(self, what: str, key: str) -> Receipt:
        if what == "hotel in Venice":
            raise Declined("The hotel is full.")
        self.done.setdefault(key, what)
        return Receipt(f"ref-{[*self.done].index(key) + 1}")


Ctx, DAY = Context[Booking, Agency], timedelta(days=1)
flow = Workflow("trip", Ctx, index=lambda ctx: {"city": ctx.state.trip.city})

flow.confirm(
    "confirm",
    of="trip",
    ask=lambda ctx: f"A flight and a hotel in {ctx.state.trip.city} cost ${ctx.state.trip.dollars}. Shall I book it?",
    covers=["flight", "hotel", "charge"],
    yes="flight",
    no="dropped",
    other="dropped",
)


@flow.effect(of="trip", guards=["confirm"], idempotent_for=DAY, then="hotel", declined="dropped")
def flight(ctx: Ctx, trip: Trip, operation_id: str) -> Receipt:
    return ctx.deps.order(f"flight to {trip.city}", operation_id)


@flow.undo("flight", idempotent_for=DAY)
def cancel_flight(ctx: Ctx, trip: Trip, done: Operation, operation_id: str) -> Receipt:
    return ctx.deps.order(f"cancel flight {done.reference}", operation_id)


@flow.effect(of="trip", guards=["confirm"], idempotent_for=DAY, then="charge", declined="dropped")
def hotel(ctx: Ctx, trip: Trip, operation_id: str) -> Receipt:
    return ctx.deps.order(f"hotel in {trip.city}", operation_id)


@flow.undo("hotel", idempotent_for=DAY)
def cancel_hotel(ctx: Ctx, trip: Trip, done: Operation, operation_id: str) -> Receipt:
    return ctx.deps.order(f"cancel hotel {done.reference}", operation_id)


# The charge has no undo, so it comes last: once it is made, the trip is final.
@flow.effect(of="trip", guards=["confirm"], idempotent_for=DAY, then="booked", declined="dropped")
def charge(ctx: Ctx, trip: Trip, operation_id: str) -> Receipt:
    return ctx.deps.order(f"charge ${trip.dollars}", operation_id)


flow.end("booked", Status.COMPLETED, reply="Your trip is booked.")
flow.end("dropped", Status.REFUSED, reply="The trip is not booked, and you have not been charged.", undo=True)


async def main() -> None:
    agency, ana = Agency(), Caller("ana")
    async with Engine("sqlite:///trip.db", [flow], deps=agency) as engine:
        for city in ("Oslo", "Venice"):
            run = await engine.start(flow, state=Booking(trip=Trip(city=city, dollars=500)), caller=ana)
            print(run.reply)
            run = await engine.send(run.id, "Yes, book it", caller=ana)
            print(run.reply, [f"{each.phase} {each.status}" for each in run.operations])
    print("The providers did this:", ", ".join(agency.done.values()))


if __name__ == "__main__":
    asyncio.run(main())
