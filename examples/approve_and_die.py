"""Approve a refund, and die by kill -9 at the worst moment: the provider has paid, and nothing here knows it yet."""

import asyncio
import os
import signal
import sys

from phasegate import Caller, Engine, Receipt
from phasegate.graphs import refunds
from phasegate.graphs.refunds.payments import SandboxPayments
from phasegate.graphs.refunds.shop import SqlShop

DB = os.environ.get("PHASEGATE_DB") or "sqlite:///phasegate.db"
SUPERVISOR = Caller("staff-7", roles={"supervisor"})


class FatalPayments(SandboxPayments):
    async def refund(self, payment_intent: str, amount_cents: int, operation_id: str) -> Receipt:
        receipt = await super().refund(payment_intent, amount_cents, operation_id)
        print(f"The provider has paid {amount_cents} cents. Now: kill -9.", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
        return receipt


async def main(run_id: str) -> None:
    deps = refunds.Deps(SqlShop(DB), FatalPayments(DB))
    async with Engine(DB, [refunds.workflow()], deps=deps, lease_seconds=3) as engine:
        for approval in await engine.approvals(caller=SUPERVISOR):
            if approval.run_id == run_id:
                await engine.decide(approval.id, approve=True, caller=SUPERVISOR)
    sys.exit(f"Run {run_id!r} had no refund that was ready to be approved and paid.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]) if sys.argv[1:] else sys.exit("Usage: approve_and_die.py RUN"))
