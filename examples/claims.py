"""An insurance claim, with no chat and no model: typed input, a wait for documents, two approvers and a payout."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, PositiveInt

from phasegate import Caller, Context, Engine, Receipt, Status, Workflow


class Payout(BaseModel):
    account: str
    cents: PositiveInt


class NewClaim(BaseModel):
    payout: Payout


class Claim(NewClaim):
    documents: list[str] = []


@dataclass
class Bank:
    """A stand-in for a provider that takes an idempotency key."""

    transfers: dict[str, Payout] = field(default_factory=dict)


Ctx = Context[Claim, Bank]
flow = Workflow("claims", Ctx)

flow.wait(
    "papers",
    reply="Please send the invoice.",
    signal=list[str],
    into="documents",
    timeout=timedelta(days=14),
    then="assess",
    expired="closed",
)


@flow.code(passes="review")
def assess(ctx: Ctx) -> Literal["review", "papers"]:
    return "review" if "invoice.pdf" in ctx.state.documents else "papers"


flow.approval("review", of="payout", role="adjuster", approved="sign", rejected="closed")
flow.approval("sign", of="payout", role="adjuster", distinct_from=["review"], approved="pay", rejected="closed")


@flow.effect(
    of="payout", guards=["assess", "review", "sign"], idempotent_for=timedelta(days=1), then="paid", declined="closed"
)
def pay(ctx: Ctx, payout: Payout, operation_id: str) -> Receipt:
    ctx.deps.transfers.setdefault(operation_id, payout)
    return Receipt(f"transfer-{operation_id}")


flow.end("paid", Status.COMPLETED, reply="The claim is paid.")
flow.end("closed", Status.REFUSED, reply="The claim was closed without payment.")


async def main() -> None:
    bank, claimant = Bank(), Caller("claimant-1")
    async with Engine("sqlite:///claims.db", [flow], deps=bank) as engine:
        run = await engine.start(flow, state=Claim(payout=Payout(account="acc-1", cents=84_000)), caller=claimant)
        print(run.status, run.reply)
        run = await engine.signal(run.id, "papers", ["invoice.pdf"], caller=claimant)
        for adjuster in (Caller("adjuster-1", {"adjuster"}), Caller("adjuster-2", {"adjuster"})):
            assert run.approval is not None
            run = await engine.decide(run.approval.id, approve=True, caller=adjuster)
            print(run.status, run.reply)
    print(*bank.transfers.values())


if __name__ == "__main__":
    asyncio.run(main())
