from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from phasegate.graphs.refunds import policy
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Account, Order, money

NOW = datetime(2026, 6, 1, tzinfo=UTC)
HOME = {"line1": "1 Elm Street", "city": "Leeds", "postal_code": "LS1", "country": "GB"}
ACTIVE = Account(id="c", status="active", address=HOME)
SUSPENDED = Account(id="c", status="suspended", address=HOME)


def order(days=5, **changes):
    fields = {"id": "A-1", "item": "Teapot", "total_cents": 30_000, "currency": "USD", "status": "delivered"}
    return Order(**fields | changes, delivered_at=NOW - timedelta(days=days), payment_intent="pi_1")


def refund(cents):
    return Refund(order_id="A-1", amount_cents=cents)


@pytest.mark.parametrize(("cents", "found"), [(1, order()), (30_000, order(30.9)), (1, order(refunded_cents=29_999))])
def test_a_refund_is_allowed_up_to_each_edge(cents, found):
    assert policy.refund_objection(refund(cents), found, NOW) is None


@pytest.mark.parametrize(
    ("cents", "found", "reason"),
    [
        (1, None, "can't find order A-1"),
        (1, order(31), "31 days ago"),
        (1, order(status="cancelled"), "cancelled"),
        (1, order(status="shipped"), "not been delivered"),
        (0, order(), "more than zero"),
        (-5, order(), "more than zero"),
        (15_001, order(refunded_cents=15_000), "$150.01 is more than the $150.00 left"),
        (1, order(refunded_cents=30_000), "nothing left"),
    ],
)
def test_a_refund_outside_the_policy_gets_its_reason(cents, found, reason):
    assert reason in policy.refund_objection(refund(cents), found, NOW)


@pytest.mark.parametrize("earlier", [0, 15_000])
def test_a_supervisor_is_needed_above_200_dollars_on_the_order(earlier):
    found = order(refunded_cents=earlier)
    assert policy.supervisor_reason(refund(20_000 - earlier), found) is None
    assert "$200.00" in policy.supervisor_reason(refund(20_001 - earlier), found)


@pytest.mark.parametrize(
    ("changes", "account", "found", "reason"),
    [
        ({}, SUSPENDED, None, "suspended"),
        ({"order_id": "A-1"}, SUSPENDED, order(status="processing"), "suspended"),
        ({}, None, None, "can't find your account"),
        ({"city": " ", "country": "-"}, ACTIVE, None, "no city or country"),
        ({"order_id": "A-1"}, ACTIVE, None, "can't find order"),
        ({"order_id": "A-1"}, ACTIVE, order(status="shipped"), "already shipped"),
        ({"order_id": "A-1"}, ACTIVE, order(status="cancelled"), "cancelled"),
    ],
)
def test_an_address_change_outside_the_policy_gets_its_reason(changes, account, found, reason):
    assert reason in policy.address_objection(AddressChange(**HOME | changes), account, found)


@pytest.mark.parametrize(
    ("key", "given", "stored"),
    [("marketing_emails", "False", False), ("paperless_receipts", True, True), ("language", "French", "fr")],
)
def test_a_preference_is_given_its_type(key, given, stored):
    change = PreferenceChange(key=key, value=given)
    assert change.value == stored
    assert policy.preference_objection(change, SUSPENDED) is None


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("status", "active", "that I can change"),
        ("marketing_emails", "maybe", "on or off"),
        ("language", True, "Portuguese or Spanish"),
        ("contact_channel", "pigeon", "email, phone or sms"),
    ],
)
def test_a_wrong_preference_is_told_the_choices(key, value, reason):
    assert reason in policy.preference_objection(PreferenceChange(key=key, value=value), ACTIVE)


@pytest.mark.parametrize(
    ("order_id", "cents"),
    [("A\0", 1), ("A\ud800", 1), ("A\nB", 1), ("A" * 201, 1), ("A", 10**30), ("A", True), ("A", 1.5)],
)
def test_a_payload_holds_only_what_can_be_stored_and_shown(order_id, cents):
    with pytest.raises(ValidationError):
        Refund(order_id=order_id, amount_cents=cents)


def test_money_is_shown_in_its_currency():
    assert [money(123_456, code) for code in ("USD", "EUR", "JPY")] == ["$1,234.56", "1,234.56 EUR", "123,456 JPY"]
