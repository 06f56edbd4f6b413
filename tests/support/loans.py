"""A library's loans desk: a workflow with typed input, a signal, a timer, an approval and a write."""

from datetime import date, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from phasegate import Caller, Context, Receipt, Status, Workflow

READER, LIBRARIAN = Caller("reader-1"), Caller("lib-1", {"librarian"})


class Book(BaseModel):
    title: str = Field(min_length=1)
    weeks: int = Field(default=2, ge=1, le=12, description="How long you need it.")


class Collected(BaseModel):
    branch: Literal["north", "south"]
    on: date | None = None


class Loan(BaseModel):
    book: Book
    rare: bool = False
    tags: list[str] = []
    collected: Collected | None = None
    shelf_code: str = "SECRET-STATE"


def loans(**effect):
    """approve (if rare) -> reserve -> collected -> done. Its deps are a dict of the reservations by operation id."""

    def output(ctx):
        return {"book": ctx.state.book, "tags": ctx.state.tags, "collected": ctx.state.collected}

    flow = Workflow("loans", Context[Loan, dict], output=output)
    flow.approval(
        "approve",
        of="book",
        role="librarian",
        needed=lambda ctx: ctx.state.rare,
        expires=timedelta(days=2),
        approved="reserve",
        rejected="refused",
        expired="nobody",
        amended="approve",
        label="Approval",
    )

    @flow.effect(of="book", guards=["approve"], then="collected", declined="refused", label="Reserving", **effect)
    def reserve(ctx, book, operation_id):
        ctx.deps[operation_id] = book.title
        return Receipt("slip-1")

    flow.wait(
        "collected",
        reply="It is ready to collect.",
        signal=Collected,
        into="collected",
        timeout=timedelta(days=7),
        then="done",
        expired="lapsed",
    )
    flow.end("done", Status.COMPLETED, reply="Enjoy the book.")
    flow.end("refused", Status.REFUSED, reply="It cannot be lent.")
    flow.end("lapsed", Status.REFUSED, reply="It went back on the shelf.")
    flow.end("nobody", Status.HANDED_OFF, reply="A librarian will write to you.")
    return flow
