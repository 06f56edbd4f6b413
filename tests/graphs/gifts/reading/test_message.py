import json
import random
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from phasegate.graphs.gifts.profile import LANGUAGES, Profile
from phasegate.graphs.gifts.reading import exclusion_words, read_message, search_words
from phasegate.graphs.gifts.reading.tastes import Tastes
from phasegate.graphs.gifts.replies import sentences
from phasegate.graphs.gifts.state import State
from tests.support.gifts import state_after

HERE = Path(__file__).parent
TODAY = date(2026, 3, 4)  # a Wednesday


def lines(name):
    return [line for line in (HERE / name).read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def cases(name):
    return [[cell.strip() for cell in line.split("|")] for line in lines(name)]


def read(*messages, **asked):
    """The state after the messages. What was asked applies to the last one alone."""
    return state_after(messages[-1], state=state_after(*messages[:-1]).model_copy(update=asked))


def budget_of(reading):
    profile = reading.profile
    if reading.doubt:
        return f"? {reading.doubt}"
    amounts = "-".join(str(amount) for amount in (profile.budget_min, profile.budget_max) if amount)
    return f"{amounts} {profile.currency or ''}".strip() or "none"


def test_a_budget_is_read_as_stated_or_asked_about():
    assert [[budget_of(read(message)), message] for _, message in cases("budgets.txt")] == cases("budgets.txt")


def test_likes_and_dislikes_are_told_apart():
    profiles = {message: read(message).profile for *_, message in cases("tastes.txt")}
    found = [[", ".join(each.interests), ", ".join(each.avoid), message] for message, each in profiles.items()]
    assert found == cases("tastes.txt")


def test_a_language_is_never_taken_for_its_neighbour():
    assert [[read(message).profile.language, message] for _, message in cases("languages.txt")] == cases(
        "languages.txt"
    )


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_choice_that_a_reply_offers_is_understood(language):
    profile = Profile(interests=["tea"], budget_max=30, event_date=TODAY, language=language)
    for name in ("others", "cheaper", "again", "another_person", "no_date"):
        reading = read_message(sentences()[f"choose_{name}"][language], profile, today=TODAY)
        assert (name in reading.requests, reading.tastes, reading.language) == (True, Tastes(), language)


@pytest.mark.parametrize(
    ("reply", "gone"),
    [
        ("Forget the date", "event_date"),
        ("Actually I don't need it by Friday anymore", "event_date"),
        ("it doesn't have to be there on Friday", "event_date"),
        ("take the date off", "event_date"),
        ("no rush after all", "event_date"),
        ("Ya no hay prisa", "event_date"),
        ("Never mind Canada", "country"),
        ("no minimum", "budget_min"),
        ("socks are fine actually", "avoid"),
        ("I am shopping today for her", None),
        ("Don't forget I need it by Friday", None),
    ],
)
def test_a_condition_can_be_taken_back(reply, gone):
    first = "She likes tea, no socks. $20-40, ship to Canada, I need it by Friday."
    before, after = read(first).profile, read(first, reply).profile
    assert {name: value for name, value in after if value != getattr(before, name)}.keys() == {gone} - {None}
    assert gone is None or not getattr(after, gone)


@pytest.mark.parametrize(
    ("reply", "is_new"),
    [
        ("I also need one for my dad", True),
        ("My brother likes golf", True),
        ("I need something for my 15 year old too", True),
        ("what about my mum?", True),
        ("And my other sister?", True),
        ("Et pour mon père ?", True),
        ("Jetzt etwas für meine Oma", True),
        ("My dad says she also likes yoga", False),
        ("My brother already bought her a mug", False),
        ("It is from me and my brother", False),
        ("Sorry, it's for my aunt", False),
        ("My sister also likes cats", False),
    ],
)
def test_only_a_new_recipient_starts_a_new_profile(reply, is_new):
    assert ("tea" not in read("For my sister, who likes tea. $20", reply).profile.interests) == is_new


@pytest.mark.parametrize(
    ("message", "is_young"),
    [
        ("For a teen", True),
        ("My niece is in high school", True),
        ("My boss's teenage son", True),
        ("Un cadeau pour un ado", True),
        ("高校生の弟に", True),
        ("My wife teaches teenagers", False),
    ],
)
def test_a_teenager_needs_no_stated_age(message, is_young):
    assert bool(read(message).young_age) == is_young


@pytest.mark.parametrize(
    "case", [json.loads(line) for line in lines("gift-requests.jsonl")], ids=lambda case: case["id"]
)
def test_whole_requests_are_read(case):
    profile, expected = read(case["text"]).profile, case["expected"]
    minor = 1 if profile.currency == "JPY" else 100
    assert (profile.budget_max and profile.budget_max * minor) == expected["max_budget_minor"]
    assert (profile.budget_min and profile.budget_min * minor) == expected["min_budget_minor"]
    assert (profile.currency, profile.country) == (expected["currency"], expected["delivery_region"])
    assert profile.language == case["language"]
    searched = {word for interest in profile.interests for word in search_words(interest)}
    stated = set(expected["interests"]) - {"electronics"}  # the label infers it from "audio gear"
    assert all(searched & set(search_words(interest)) for interest in stated)
    barred = {word for avoided in profile.avoid for word in exclusion_words(avoided)}
    assert all(barred & set(exclusion_words(avoided)) for avoided in expected["exclude"])


@pytest.mark.parametrize(
    ("first", "reply", "expected"),
    [
        ("He likes tea, $20", "Up to $80 then", "80 USD"),
        ("He likes tea, £20", "make it 35", "35 GBP"),
        ("He likes tea, $20-30", "ok, 50", "50 USD"),
        ("He likes tea, 20 CAD", "Up to $80 then", "80 CAD"),
        ("He likes tea, £20", "$40", "40 USD"),
        ("He likes tea, $50", "at least $20", "20-50 USD"),
        ("He likes tea, $50", "at least $80", "? no_ceiling"),
        ("He likes tea, $20", "he is 40", "20 USD"),
        ("He likes tea, $20", "no socks", "20 USD"),
        ("He likes tea, $20", "I can do $10 more", "? unclear_amount"),
        ("He likes tea, budget 20", "in euros", "20 EUR"),
        ("He likes tea, $20", "sorry, I meant pounds", "20 GBP"),
        ("Il aime le thé, 20 €", "jusqu'à 45 alors", "45 EUR"),
        ("紅茶が好きです。予算は3000円", "じゃあ5000円まで", "5000 JPY"),
    ],
)
def test_a_follow_up_changes_the_budget_only_if_it_states_one(first, reply, expected):
    assert budget_of(read(first, reply)) == expected


@pytest.mark.parametrize("reply", ["40", "forty", "about 40", "40 I guess", "Maybe 40?", "let's say 40", "40ish"])
def test_a_bare_number_answers_the_budget_question(reply):
    profile = read("He likes tea", reply, asked=["budget"]).profile
    assert (profile.budget_max, profile.age, profile.interests) == (40, None, ("tea",))


def test_a_bare_number_is_no_budget_unless_asked_for():
    assert budget_of(read("He likes tea", "40")) == "none"


def test_a_bare_number_is_in_the_currency_that_was_asked_for():
    assert budget_of(read("He likes tea, £30", "40", asked=["budget"], asked_currency="USD")) == "40 USD"


@pytest.mark.parametrize("reply", ["cheaper please", "too expensive", "moins cher", "mais barato", "zu teuer"])
def test_a_wish_for_cheaper_is_reported(reply):
    reading = read_message(reply, read("He likes tea, $50").profile, today=TODAY)
    assert (reading.requests, reading.budget.high, reading.tastes) == ({"cheaper"}, None, Tastes())


@pytest.mark.parametrize(
    ("reply", "interests"),
    [
        ("falconry", ("falconry",)),
        ("Trains and old maps", ("trains", "maps")),
        ("盆栽と囲碁です", ("盆栽", "囲碁")),
        ("I don't know", ()),
        ("not sure", ()),
        ("$40", ()),
    ],
)
def test_a_bare_noun_answers_the_interests_question(reply, interests):
    assert read("A gift for my dad", reply, asked=["interests"]).profile.interests == interests


def test_the_newest_word_on_a_taste_wins():
    assert read("She likes tea", "she also loves cats").profile.interests == ("cats", "tea")
    assert read("She likes tea and wine", "no alcohol").profile.interests == ("tea",)
    assert read("She likes tea, no candles", "actually she loves candles").profile.avoid == ()


@pytest.mark.parametrize(
    ("reply", "interests"),
    [
        ("She prefers coffee instead", ("coffee",)),
        ("Elle aime plutôt le café", ("café",)),
        ("coffee instead of wine", ("coffee", "tea")),
        ("Make it $40 instead, and she loves cats", ("cats", "tea", "wine")),
    ],
)
def test_instead_replaces_only_what_it_speaks_of(reply, interests):
    assert read("She likes tea and wine", reply).profile.interests == interests


def test_a_short_reply_keeps_the_language():
    assert read("Un cadeau pour ma mère qui aime le thé", "ok, max 50").profile.language == "fr"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("For my nephew, 8, who loves puzzles", {"age": 8, "relationship": "nephew", "gender": "male"}),
        ("My wife and I need a gift for our son", {"relationship": "son"}),
        ("For my kid brother", {"relationship": "brother"}),
        ("son 10 loves lego", {"age": 10, "relationship": "son"}),
        ("What do I get my son 2 days late?", {"age": None}),
        ("I want to buy my sister 3 small things", {"age": None}),
        ("Son parfum est fini, je cherche un cadeau", {"relationship": None}),
        ("Her birthday is next week", {"event_date": date(2026, 3, 15)}),
        ("I need it by Friday next week", {"event_date": date(2026, 3, 13)}),
        ("a six-year-old girl", {"age": 6, "gender": "female"}),
        ("Mum turns 60 on 12 April", {"age": 60, "occasion": "birthday", "event_date": date(2026, 4, 12)}),
        ("We've been married 10 years", {"age": None}),
        ("Pour nos 10 ans de mariage", {"age": None, "occasion": "anniversary"}),
        ("I need it by Friday", {"event_date": date(2026, 3, 6)}),
        ("He plays golf on Sunday", {"event_date": None}),
        ("The party is on January 5th", {"event_date": date(2027, 1, 5)}),
        ("deliver by 2026-03-20", {"event_date": date(2026, 3, 20)}),
        ("Her birthday is today!", {"event_date": TODAY}),
        ("Ich brauche es bis zum 24. März", {"event_date": date(2026, 3, 24)}),
        ("Para mi sobrina de 9 años, envío a España", {"age": 9, "relationship": "niece", "country": "ES"}),
        ("deliver by 3/4", {"event_date": None}),
        ("It's on February 30", {"event_date": None}),
        ("Il compleanno è tra 9 giorni", {"event_date": date(2026, 3, 13)}),
        ("5月10日の母の日に", {"event_date": date(2026, 5, 10), "occasion": "mother's day"}),
        ("I'm in the US but it must ship to Germany", {"country": "DE"}),
        ("Ship it to the US", {"country": "US"}),
        ("Please send it to us", {"country": None}),
        ("She loves Japan and went to Italy", {"country": None}),
        ("Minha irmã mora em Portugal", {"country": "PT", "relationship": "sister"}),
    ],
)
def test_the_recipient_is_read(message, expected):
    profile = read(message).profile
    assert {name: getattr(profile, name) for name in expected} == expected


def test_any_text_gives_a_profile_that_survives_json():
    rng = random.Random(7)
    words = [word for line in lines("budgets.txt") + lines("tastes.txt") for word in line.split()]
    words += ["\0", "\ud800", "\n", "İ", "ß", "ﷺ", "٣", "²", "9" * 40, "0", "万", "〇", "-", ",", ".", "\x1b[2J", "🎁"]
    profile = Profile()
    for _ in range(200):
        text = "".join(rng.choice(words) + rng.choice(["", " ", " "]) for _ in range(rng.randrange(25)))
        asked = rng.sample(["budget", "interests"], rng.randrange(3))
        state = State(profile=rng.choice([profile, Profile()]), asked=asked)
        proposed = {name: rng.choice([*words[-20:], 5, 1e99, None, [text]]) for name in Profile.model_fields}
        profile = state_after(text, state=state, **rng.choice([proposed, {}])).profile
        assert Profile.model_validate_json(profile.model_dump_json()) == profile
        assert "\\u0000" not in profile.model_dump_json()


def test_the_end_of_the_longest_message_is_read():
    ending = " He loves chess. Up to $45."
    profile = read(("It was a long day. " * 2_000)[: 32_000 - len(ending)] + ending).profile
    assert (profile.budget_max, profile.interests) == (Decimal(45), ("chess",))
