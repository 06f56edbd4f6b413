from datetime import date

import pytest

from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.reading import merge_proposal, read_message

TODAY = date(2026, 3, 4)


def merged(*messages, **proposed):
    profile = Profile()
    for message in messages:
        profile = read_message(message, profile, today=TODAY).profile
    return merge_proposal(proposed, profile, messages, today=TODAY)


def test_invented_facts_are_dropped():
    invented = {"budget_max": 50, "currency": "USD", "age": 30, "country": "US", "event_date": "2026-04-01"}
    assert merged("Someone who likes tea", **invented, gender="male", occasion="birthday") == Profile(interests=["tea"])


@pytest.mark.parametrize(
    ("message", "amount"),
    [
        ("My nephew, 8, likes puzzles", 8),
        ("Last year I spent $200 on her", 200),
        ("We're all chipping in $15 each", 15),
        ("He keeps talking about a $500 drone", 500),
        ("At least $100", 100),
        ("He likes Blink 182", 182),
    ],
)
def test_a_number_that_is_not_the_budget_is_refused(message, amount):
    assert merged(message, budget_max=amount, currency="USD").budget_max is None


def test_the_rules_win_where_they_are_sure():
    profile = merged("The bike he likes is $2k. I could stretch to £800.", budget_max=2000, currency="USD")
    assert (profile.budget_max, profile.currency) == (800, "GBP")


def test_an_earlier_budget_does_not_come_back():
    assert merged("Up to $30", "Up to $80 then", "no socks", budget_max=30).budget_max == 80


@pytest.mark.parametrize("amount", [45, 45.0, "45", "45.00", "€45"])
def test_the_model_does_not_settle_a_budget_that_the_rules_could_not(amount):
    profile = merged("He talks about a forty-five euro kettle", "He likes tea", budget_max=amount, currency="USD")
    assert (profile.budget_max, profile.currency) == (None, None)


def test_supported_facts_fill_the_gaps():
    text = "My mentor just hit 70. Canada is home, and the party is this month."
    profile = merged(text, age="70", country="Canada", event_date="2026-03-11", relationship="Mentor")
    assert (profile.age, profile.country, profile.relationship) == (70, "CA", "mentor")
    assert profile.event_date == date(2026, 3, 11)


def test_the_model_does_not_bring_back_a_replaced_interest():
    assert merged("She likes tea", "She prefers coffee instead", interests=["tea", "coffee"]).interests == ("coffee",)


def test_a_budget_is_no_age_and_a_holiday_no_address():
    profile = merged("She loves Japan. Budget 40.", age=40, country="JP")
    assert (profile.age, profile.country) == (None, None)


def test_interests_that_the_customer_never_gave_are_dropped():
    profile = merged("Il adore le thé et parle de ses bonsaïs", interests=["sports", "tea", "none", "bonsai"])
    assert profile.interests == ("thé", "tea", "bonsai")


def test_the_model_cannot_swap_likes_and_dislikes():
    profile = merged("He loves tea, no alcohol", interests=["wine"], avoid=["tea"])
    assert (profile.interests, profile.avoid) == (("tea",), ("alcohol",))


@pytest.mark.parametrize("junk", [None, True, float("nan"), float("inf"), -1, 10**400, "", "\0", {}, [[]], [None]])
def test_malformed_arguments_change_nothing(junk):
    assert merged("hello", **dict.fromkeys(Profile.model_fields, junk)) == Profile()
