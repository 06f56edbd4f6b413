from decimal import Decimal

import pytest
from pydantic import BaseModel, create_model

from phasegate import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import digest
from phasegate.core.text import explain


@pytest.mark.parametrize(
    "words",
    [
        "postgresql://app:hunter2@db/shop",
        "redis://:p@hunter2@cache",
        "host=db password=hunter2",
        "https://api.example/x?api_key=hunter2&y=1",
        "Authorization: Bearer hunter2",
        "Invalid API Key provided: sk_live_hunter2abc",
        "the word was from-the-environment-hunter2",
    ],
)
def test_an_error_loses_its_secrets(words, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment-hunter2")
    assert "hunter2" not in explain(ExceptionGroup("several", [OSError(words)]))


class Payment(BaseModel):
    amount: Decimal
    tags: set[str] = set()


def test_a_payloads_hash_follows_its_meaning_and_not_its_spelling():
    later = create_model("Payment", __base__=Payment, memo=(str, ""))
    assert digest(Payment(amount="350", tags=["a", "b"])) == digest(later(amount="350.00", tags=["b", "a"]))
    different = [
        Payment(amount=350),
        Payment(amount="350.01"),
        Payment(amount=350, tags=["a"]),
        later(amount=350, memo="x"),
    ]
    assert len(set(map(digest, [*different, Payment(amount=10**30), Payment(amount=10**30 + 1)]))) == 6


@pytest.mark.parametrize(
    "wrong", [{"id": ""}, {"id": "a\x00"}, {"id": 7}, {"roles": "supervisor"}, {"tenant": "x" * 201}]
)
def test_a_caller_must_be_well_formed(wrong):
    with pytest.raises(InvalidInput):
        Caller(**{"id": "ana"} | wrong)
