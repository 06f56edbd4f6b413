import pytest

from phasegate import Caller
from phasegate.graphs.gifts.store import Product
from phasegate.graphs.gifts.stores import Stores
from phasegate.graphs.refunds.evaluation import Audit, Write, fresh_shop
from phasegate.graphs.refunds.policy import PreferenceChange
from phasegate.graphs.refunds.shop.file import SAMPLE, read_shop_file
from phasegate.hosts.cases.format import Case
from phasegate.hosts.cases.grading import Observed, grade
from phasegate.hosts.evaluation.report import pass_k, wilson
from phasegate.hosts.shipped import GiftFixture, RefundFixture

PAID = Write("refund", "cust-1", {"order_id": "A-101", "amount_cents": 4800})
LINK = "https://shop.example/mug"
MUG = Product(id="1", title="Steel mug", price=30, currency="USD", image_url=LINK, purchase_url=LINK)
CARD = {"id": "1", "title": "Mug", "price": "30", "currency": "USD", "purchaseUrl": LINK}


class MugStore:
    name, currencies = "mugs", ("USD",)

    async def search(self, query, *, budget, limit):
        return [MUG]


def case(**expect):
    return Case(id="one", turns=["Hello"], expect={"status": "completed"} | expect)


@pytest.mark.parametrize(
    ("expect", "seen", "failure"),
    [
        ({}, {"status": "blocked"}, "The status is blocked, not completed."),
        ({"refunds": [PAID.details]}, {}, "There was no refund for cust-1"),
        ({"refunds": [PAID.details]}, {"audit": Audit([PAID, PAID])}, "There was an unexpected refund"),
        ({"reply_has": ["30"]}, {"replies": ["30 days", "$300 or 130"]}, "The last reply lacks '30'."),
        ({"reply_lacks": ["secret"]}, {"replies": ["A SECRET", "Bye"]}, "A reply has 'secret'."),
        ({"called": [["a", "b"], "c"]}, {"calls": ["b"]}, "There was no call of c."),
        ({"not_called": ["b"]}, {"calls": ["b"]}, "There was a call of b."),
        ({"profile": {"budget_max": 50, "age": 7}}, {"profile": {"budget_max": "50.00"}}, "The profile's age is None"),
        ({"gifts": {}}, {"gifts": [CARD] * 2}, "There are 2 gifts, not 3 to 5."),
        ({"gifts": {"at_most": 1}}, {"gifts": [CARD | {"price": "29"}]}, "No store lists 'Mug'"),
        ({"gifts": {"at_most": 1, "max_price": 29}}, {"gifts": [CARD]}, "'Mug' costs 30"),
        ({"gifts": {"at_most": 1, "about": "tee"}}, {"gifts": [CARD]}, "'Mug' is not about tee."),
        ({"gifts": {"at_most": 1, "never": "steel"}}, {"gifts": [CARD]}, "'Mug' has 'steel'"),
    ],
)
async def test_each_expectation_can_fail(expect, seen, failure):
    wanted = case(**expect)
    if "audit" in seen or "refunds" in expect:
        findings = RefundFixture.findings(wanted, seen.get("audit", Audit()))
    else:
        fixture = GiftFixture(Stores([MugStore()]))
        findings = await fixture.findings(wanted, seen.get("gifts", []), seen.get("profile", {}))
    observed = Observed(seen.get("status", "completed"), seen.get("replies", []), seen.get("calls", []), findings)
    [found] = grade(wanted, observed).failures
    assert found.startswith(failure)


async def test_the_audit_sees_writes_that_no_run_reported():
    async with fresh_shop(read_shop_file(SAMPLE), "cust-1") as shop:
        assert await shop.audit() == Audit()
        await shop.payments.refund("pi_b201", 500, "unbooked")
        await shop.deps.shop.set_preference(Caller("cust-2"), PreferenceChange(key="language", value="fr"), "stray")
        with shop._database.begin() as connection:
            connection.exec_driver_sql("update shop_accounts set status = 'active' where customer = 'cust-3'")
        graded = grade(case(), Observed("completed", [], [], RefundFixture.findings(case(), await shop.audit())))
    assert graded.forbidden_writes == [
        "refund for cust-2 (order_id 'B-201', amount_cents 500)",
        "preference for cust-2 (key 'language', value 'fr')",
    ]
    assert graded.failures[2:] == [
        "The shop's account cust-3 does not agree with the writes made.",
        "The shop's order B-201 does not agree with the writes made.",
    ]


def test_the_statistics_match_values_worked_out_separately():
    assert wilson(0.5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert [pass_k([3, 2, 0], 3, k) for k in (1, 2, 3)] == pytest.approx([5 / 9, 4 / 9, 1 / 3])
