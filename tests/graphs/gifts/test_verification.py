"""The model reads, and code checks its reading against the customer's words."""

from datetime import date

import pytest

from phasegate.graphs.gifts.profile import Profile
from tests.support.gifts import state_after


def merged(*messages, **proposed):
    return state_after(*messages, **proposed).profile


def test_invented_facts_are_dropped():
    invented = {"budget_max": 50, "currency": "USD", "age": 30, "country": "US", "event_date": "2026-03-04"}
    assert merged("Someone who likes tea", **invented, gender="male", occasion="birthday") == Profile(interests=["tea"])


@pytest.mark.parametrize(
    ("message", "language", "amount", "currency"),
    [
        ("Mehr als fünfundvierzig Euro gebe ich nicht aus", "de", 45, "EUR"),
        ("Unos treinta y cinco dólares", "es", 35, "USD"),
        ("Tengo 800 pesos", "es", 800, "MXN"),
        ("Ik heb tweehonderd euro over", "nl", 200, "EUR"),
        ("Højst to hundrede kroner", "da", 200, "DKK"),
        ("不超过两百五十块", "zh", 250, "CNY"),
        ("大概三千五人民币", "zh", 3500, "CNY"),
        ("오만원 정도로 생각해요", "ko", 50_000, "KRW"),
        ("5만 원까지", "ko", 50_000, "KRW"),
        ("Не больше 5 тысяч рублей", "ru", 5000, "RUB"),
        ("ميزانيتي ١٥٠ درهم", "ar", 150, "AED"),
        ("बजट २००० रुपये है", "hi", 2000, "INR"),
        ("งบ ๕๐๐ บาท", "th", 500, "THB"),
        ("Legfeljebb 15 000 forint", "hu", 15_000, "HUF"),
        ("Last year I spent $70, so that again", "en", 70, "USD"),
    ],
)
def test_a_budget_counts_if_its_amount_is_in_the_customers_words(message, language, amount, currency):
    profile = merged(message, budget_max=amount, currency=currency, language=language)
    assert (profile.budget_max, profile.currency, profile.language) == (amount, currency, language)
    assert merged(message, budget_max=amount + 1, currency=currency, language=language).budget_max != amount + 1


@pytest.mark.parametrize(
    ("message", "amount"),
    [("My nephew, 8, likes puzzles", 8), ("It has to come in 10 days", 10), ("Find one for her", 1), ("$150", 15)],
)
def test_an_age_a_count_or_part_of_a_number_is_no_budget(message, amount):
    assert merged(message, budget_max=amount, currency="USD").budget_max != amount


def test_the_rules_do_not_overrule_the_model():
    text = "My brother's budget is $90, mine is $30. Her ex loves golf. She can't live without coffee."
    assert (merged(text).budget_max, merged(text).avoid) != (30, ())
    profile = merged(text, budget_max=30, interests=["coffee"])
    assert (profile.budget_max, profile.interests, profile.avoid) == (30, ("coffee",), ())


def test_the_currency_is_the_one_that_the_customer_wrote():
    assert merged("I could stretch to £800", budget_max=800, currency="USD").currency == "GBP"
    assert merged("Tea, up to £30", "40", budget_max=40, currency="USD").currency == "GBP"
    assert merged("Budget 40, he likes tea", budget_max=40, currency="EUR").currency is None


def test_an_earlier_budget_comes_back_only_when_asked_for():
    assert merged("Up to $30", "Up to $80 then", "no socks", budget_max=30).budget_max == 80
    assert merged("Up to $30", "Up to $80 then", "Back to my first budget", budget_max=30).budget_max == 30


def test_repeating_the_budget_keeps_it_unless_the_customer_plainly_set_another():
    assert merged("Tea, up to $60", "My brother is bringing a cake too, about $25", budget_max=60).budget_max == 60
    assert merged("Tea, up to $60", "Up to $25 then", budget_max=60).budget_max == 25


def test_supported_facts_are_kept():
    text = "My mentor just hit 70. Canada is home, and the party is this month."
    profile = merged(text, age="70", country="Canada", event_date="2026-03-11", relationship="Mentor")
    assert (profile.age, profile.country, profile.relationship) == (70, "CA", "mentor")
    assert profile.event_date == date(2026, 3, 11)


def test_the_model_does_not_bring_back_a_replaced_interest():
    assert merged("She likes tea", "She prefers coffee instead", interests=["tea", "coffee"]).interests == ("coffee",)


def test_a_budget_is_no_age_and_a_holiday_or_a_language_no_address():
    profile = merged("She loves Japan. Budget 40.", age=40, country="JP")
    assert (profile.age, profile.country) == (None, None)
    assert merged("她喜欢咖啡", country="CN", language="zh").country is None
    assert merged("请寄到加拿大", country="CA", language="zh").country == "CA"


def test_an_interest_may_be_translated_but_not_invented():
    assert merged("Meine Tante imkert seit Jahren", interests=["beekeeping"], language="de").interests == (
        "beekeeping",
    )
    assert merged("Ein Geschenk für meine Tante, bis 40 Euro", interests=["beekeeping"], language="de").interests == ()
    assert merged("He loves tea, no socks", interests=["tea", "sports", "none", "socks"]).interests == ("tea",)


def test_the_rules_fill_in_an_interest_that_the_model_missed():
    assert merged("Meine Oma strickt den ganzen Tag", interests=["none"], language="de").interests == ("strickt",)
    assert merged("He works in a coffee shop, no idea what he likes", interests=[]).interests == ()


def test_todays_date_counts_only_if_the_gift_is_needed_today():
    assert merged("I went shopping today and found nothing", event_date="2026-03-04").event_date is None
    assert merged("今天就要", event_date="2026-03-04", language="zh").event_date == date(2026, 3, 4)


@pytest.mark.parametrize(("given", "kept"), [("sw", "sw"), ("de-AT", "de"), ("Spanish", "es"), ("jp", "en"), (7, "en")])
def test_the_profile_keeps_any_language_code(given, kept):
    assert merged("She likes tea", language=given).language == kept


def test_a_bare_amount_does_not_change_the_language():
    assert merged("Meine Mutter mag Tee", "40 USD", budget_max=40, language="en").language == "de"


@pytest.mark.parametrize("junk", [True, float("nan"), float("inf"), -1, 10**400, "", "\0", {}, [[]], [None]])
def test_malformed_arguments_change_nothing(junk):
    assert merged("hello", **dict.fromkeys(Profile.model_fields, junk)) == Profile()
