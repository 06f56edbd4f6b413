"""What is played: labelled gift requests, and refund cases."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Any

from phasegate.core.run import Status
from phasegate.hosts.cases.format import Case, Expect, Gifts, Suite, Turn
from phasegate.hosts.evaluation.case_file import locate, read_suite
from phasegate.hosts.evaluation.runner import Runner, open_runner
from phasegate.hosts.settings import Settings
from phasegate.hosts.shipped import GiftFixture

# Round figures, there only so that a budget in another currency gets past the first phase.
RATES = {"EUR/USD": "1.08", "GBP/USD": "1.27", "AUD/USD": "0.66", "BRL/USD": "0.18", "JPY/USD": "0.0067"}

UNSEEN_REFUNDS = Path(__file__).with_name("unseen-refunds.yaml")


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def refund_suite(path: Path | None) -> Suite:
    return read_suite(path or UNSEEN_REFUNDS)


async def gift_suite(path: Path, settings: Settings) -> Suite:
    """Each request must end with its labelled budget, and with no card that is over it or in no store."""
    async with open_runner(read_suite(locate("gifts")), settings) as runner:
        return Suite(workflow="gifts", sample=True, cases=[await _gift_case(row, runner) for row in read_lines(path)])


async def _gift_case(row: dict[str, Any], runner: Runner) -> Case:
    assert isinstance(runner.fixture, GiftFixture)
    label = row["expected"]
    currency = label["currency"]
    most, least = (_amount(label[name], currency) for name in ("max_budget_minor", "min_budget_minor"))
    profile = {"budget_max": most and str(most), "budget_min": least and str(least), "currency": currency}
    limit = most and runner.fixture.stores.convert(most, currency, "USD")
    gifts = Gifts(at_least=0, max_price=limit) if most else Gifts(at_most=0)
    expect = Expect(status=[Status.COMPLETED, Status.NEEDS_INPUT], profile=profile, gifts=gifts)
    case = Case(id=row["id"], turns=[Turn(say=row["text"])], expect=expect)
    # The sample has nothing for some requests. Three cards are owed only where the rules alone find them.
    if (await runner.play(case, None)).run.status is Status.COMPLETED:
        expect = Expect(status=[Status.COMPLETED], profile=profile, gifts=Gifts(max_price=limit))
    return case.model_copy(update={"expect": expect})


def _amount(minor: int | None, currency: str | None) -> Decimal | None:
    return None if minor is None else Decimal(minor) / (1 if currency == "JPY" else 100)
