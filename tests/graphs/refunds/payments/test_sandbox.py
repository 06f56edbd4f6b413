import asyncio

import pytest

from phasegate import Declined
from phasegate.graphs.refunds.payments import PaymentError, SandboxPayments


async def test_sandboxes_on_one_database_pay_an_operation_once(db_url):
    async def pay():
        async with SandboxPayments(db_url) as payments:
            return await payments.refund("pi_1", 500, "op")

    [receipt] = set(await asyncio.gather(*(pay() for _ in range(6))))
    async with SandboxPayments(db_url) as payments:
        with pytest.raises(PaymentError, match="different refund"):
            await payments.refund("pi_1", 501, "op")
        with pytest.raises(Declined):
            await payments.refund("pi_1", 0, "nothing")
        assert [(paid.amount_cents, paid.reference) for paid in await payments.ledger()] == [(500, receipt.reference)]
        assert await payments.find("pi_1", "op") == receipt
        assert await payments.find("pi_1", "nothing") is None
        assert await payments.find("pi_2", "op") is None
