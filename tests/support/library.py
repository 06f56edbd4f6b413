"""A library's help desk, whose tools are tied to a reader's loans and words."""

from typing import Annotated, Literal

from pydantic import BaseModel

from phasegate import Caller, Context, OneOf, Quoted, Results, Status, Workflow, tool

reader, librarian = Caller("reader"), Caller("librarian", {"librarian"})
LOANS = {"L-1": "Moby-Dick", "L-2": "Middlemarch"}


class Desk(BaseModel):
    waiver: dict[str, str | None] | None = None


async def loans(ctx):
    """The books that the reader has."""
    ctx.deps["reads"] = ctx.deps.get("reads", 0) + 1
    return ctx.deps["loans"]


@tool
def waive(loan: Annotated[str, OneOf(loans)], amount: Annotated[str | None, Quoted()] = None) -> dict[str, str | None]:
    """Propose to waive a fine."""
    return {"loan": loan, "amount": amount}


@tool
def hours() -> str:
    """Say when the library is open."""
    return "Nine to five."


def library(*tools, **options):
    flow = Workflow("library", Context[Desk, dict])

    @flow.model(prompt="Help the reader.", tools=[waive, hours, *tools], **{"facts": [loans]} | options)
    def assist(ctx, results: Results) -> Literal["approve"] | None:
        ctx.state.waiver = next(iter(results.of(waive)), None)
        return "approve" if ctx.state.waiver else None

    flow.approval("approve", of="waiver", role="librarian", approved="done", rejected="done")
    flow.end("done", Status.COMPLETED)
    return flow
