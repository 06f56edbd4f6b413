import pytest
from pydantic import ValidationError

from phasegate.graphs.gifts.profile import Profile


@pytest.mark.parametrize(("given", "shown"), [("50.00", "50"), ("49.9", "49.90"), ("2E+3", "2000")])
def test_a_budget_is_json_text_as_people_write_it(given, shown):
    assert Profile(budget_max=given).model_dump(mode="json")["budget_max"] == shown


@pytest.mark.parametrize(
    "fields",
    [
        {"budget_max": 0},
        {"budget_max": "NaN"},
        {"budget_max": 10, "budget_min": 20},
        {"currency": "dollars"},
        {"interests": ["tea"] * 21},
        {"avoid": ["x" * 61]},
        {"age": 121},
    ],
)
def test_an_update_is_validated(fields):
    with pytest.raises(ValidationError):
        Profile().updated(**fields)
