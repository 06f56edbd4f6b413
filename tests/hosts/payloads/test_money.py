from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import BaseModel, TypeAdapter, create_model
from typing_extensions import TypedDict

from phasegate import Context, Money, Status, Workflow
from phasegate.errors import WorkflowError
from phasegate.testing import Harness
from tests.support.expenses import Expense, People
from tests.support.web import client, host_app

Cents = Annotated[int, Money("USD", cents=True)]
people = People()


class Bill(BaseModel):
    net_cents: Cents
    tip: Annotated[Decimal | None, Money("EUR", cents=False)] = None
    serial: int = 0


class Share(TypedDict):
    cents: Cents


@dataclass
class Fare:
    yen: Annotated[int, Money("JPY", cents=True)]


async def shown(kind, payload, deps=None):
    flow = Workflow("bills", Context[create_model("State", bill=(kind, ...), code=(str, "kwd")), object])
    flow.approval("approve", of="bill", role="manager", approved="done", rejected="done")
    flow.end("done", Status.COMPLETED)
    async with Harness(flow, deps=deps) as engine:
        run = await engine.start(flow, state={"bill": payload}, caller=people.ana)
        content = await client(host_app(engine), people.ben).get(f"/inbox/requests/{run.approval.id}/content")
    return content.json()["before"]


async def from_deps(ctx, state):
    return ctx.deps["currency"]


@pytest.mark.parametrize(
    ("kind", "payload", "words", "amount"),
    [
        (Cents, -123_456, "-$1,234.56", "-$1,234.56"),
        (Cents, 10**30 + 1, "$10" + ",000" * 9 + ".01", "$10" + ",000" * 9 + ".01"),
        (Annotated[float, Money("USD", cents=False)], 0.125, "$0.125", "$0.125"),
        (Annotated[int, Money(("ISK", 2), cents=True)], 500, "5.00 ISK", "5.00 ISK"),
        (Annotated[int, Money(lambda ctx, state: state.code, cents=True)], 1_500, "1.500 KWD", "1.500 KWD"),
        (Annotated[int, Money(from_deps, cents=True)], 1_500, "1,500 JPY", "1,500 JPY"),
        (list[Cents], [1, 2], ["$0.01", "$0.02"], "$0.03"),
        (dict[str, Cents], {"a": 100}, {"a": "$1.00"}, "$1.00"),
        (Share | Fare, {"cents": 5}, {"amount": "$0.05"}, "$0.05"),
        (tuple[Fare, int], [{"yen": 300}, 7], [{"yen": "300 JPY"}, 7], "300 JPY"),
        (
            Bill,
            {"net_cents": 100, "tip": "2.5", "serial": 2**53 + 1},
            {"net": "$1.00", "tip": "2.50 EUR", "serial": "9007199254740993"},
            "net $1.00, tip 2.50 EUR",
        ),
        (dict, {"cents": 5}, {"cents": 5}, None),
    ],
    ids=range(12),
)
async def test_an_approver_reads_money_exactly_wherever_it_is_marked(kind, payload, words, amount):
    found = await shown(kind, payload, deps={"currency": "JPY"})
    assert (found["shown"], found["amount"], found["problem"]) == (words, amount, None)


async def test_a_currency_that_cannot_be_found_is_never_guessed():
    found = await shown(Annotated[int, Money(from_deps, cents=True)], 1_500, deps={})
    assert (found["shown"], found["amount"], "may be in cents" in found["problem"]) == (1_500, None, True)


@pytest.mark.parametrize("currency", ["$", "", None, ("USD", -1), ("USD", 2.0)])
def test_what_is_no_currency_is_refused(currency):
    with pytest.raises(WorkflowError, match="such as 'USD'"):
        Money(currency, cents=True)


def test_the_mark_reaches_neither_a_models_schema_nor_the_stored_json():
    assert "money" not in str(TypeAdapter(Expense).json_schema())
    assert Expense(trip="T-1", amount_cents=5).model_dump() == {"trip": "T-1", "amount_cents": 5}
