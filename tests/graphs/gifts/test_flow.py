"""The gift finder with no model."""

import json
from decimal import Decimal
from string import Formatter
from typing import get_args

import pytest

from phasegate import Caller
from phasegate.graphs.gifts import GiftSettings, Profile, Stores, open_deps, workflow
from phasegate.graphs.gifts.profile import LANGUAGES
from phasegate.graphs.gifts.reading import Doubt
from phasegate.graphs.gifts.replies import sentences
from phasegate.graphs.gifts.requirements import Obstacle
from tests.support.gifts import SISTER, TEAS, Shelf, prices, product, titles


async def test_an_everyday_request_ends_in_complete_cards_from_the_sample(open_engine):
    async with open_deps() as deps:
        run = await (await open_engine(workflow(), deps=deps)).start("gifts", SISTER, caller=Caller("cust-1"))
    assert (run.status, run.phase, len(titles(run))) == ("completed", "done", 5)
    for gift in run.output["gifts"]:
        assert [*gift] == ["id", "title", "shortDescription", "price", "currency", "imageUrl", "purchaseUrl"]
        assert all(isinstance(value, str) and value for value in gift.values())
    assert max(prices(run)) <= 60
    assert all(any(word in title for title in titles(run)) for word in ("Coffee", "Hiking"))
    assert (run.state["profile"]["budget_max"], run.state["profile"]["currency"]) == ("60", "USD")
    assert all(words in " ".join(run.notes) for words in ("ran on rules", "sample", "No delivery country"))
    assert len(json.dumps(run.state)) < 10_000


async def test_it_asks_for_what_is_missing_and_understands_bare_answers(open_chat):
    chat = await open_chat(Shelf(*TEAS))
    run = await chat("A gift for my dad")
    assert (run.status, run.phase, run.output) == ("needs_input", "collect_profile", {"gifts": []})
    assert (await chat("tea")).reply == "What is your budget?"
    run = await chat("40")
    assert (run.status, run.state["profile"]["currency"]) == ("completed", None)
    assert "8.50" in [gift["price"] for gift in run.output["gifts"]]
    assert "taken to be in USD" in " ".join(run.notes)


async def test_a_typed_profile_needs_no_message(quick_engine):
    engine = await quick_engine(workflow(), deps=Stores([Shelf(*TEAS)]))
    state = {"profile": Profile(interests=["tea"], budget_max=30, currency="USD")}
    assert len(titles(await engine.start("gifts", state=state, caller=Caller("cust-1")))) == 3


async def test_questions_follow_the_customers_language_or_else_are_in_english(open_chat):
    chat = await open_chat(Shelf(*TEAS))
    for text, asks in [
        ("Un cadeau pour mon frère, il adore le thé.", "Quel est votre budget"),
        ("Es ist für meinen Bruder, er mag Tee.", "Wie hoch ist Ihr Budget"),
        ("Es para mi hermano, le gusta mucho el té.", "Cuál es tu presupuesto"),
        ("紅茶が好きです。", "ご予算"),
        ("我想给他买礼物", "What is your budget"),
    ]:
        assert asks in (await chat(text)).reply


def test_every_sentence_has_all_seven_languages_with_the_same_blanks():
    assert {*get_args(Doubt), *(f"missed_{each}" for each in get_args(Obstacle) if each != "seen")} <= {*sentences()}
    for versions in sentences().values():
        assert (*versions,) == (*LANGUAGES,)
        assert (
            len({frozenset(part[1] for part in Formatter().parse(text) if part[1]) for text in versions.values()}) == 1
        )


async def test_another_currency_is_never_compared(open_chat):
    chat = await open_chat(Shelf(*(each.model_copy(update={"currency": "CAD"}) for each in TEAS)))
    run = await chat("He loves tea. Up to £30.")
    assert (run.status, run.phase, titles(run)) == ("needs_input", "collect_profile", set())
    assert (run.state["profile"]["budget_max"], run.state["profile"]["currency"]) == ("30", "GBP")
    assert "budget in CAD" in run.reply
    assert (await chat("$50")).status == "completed"


@pytest.mark.parametrize("rates", [{"EUR/USD": "1.25"}, {"usd/eur": "0.8"}])
async def test_a_rate_converts_the_budget_and_a_store_without_one_is_left_out(open_chat, rates):
    yen = Shelf(product("Tea Whisk", "10", currency="JPY"), name="tokyo")
    run = await (await open_chat(Shelf(*TEAS, product("Tea Tray", "25.01")), yen, rates=rates))("He loves tea. €20 max")
    assert titles(run) == {each.title for each in TEAS}
    assert run.state["profile"]["currency"] == "EUR"
    assert all(words in " ".join(run.notes) for words in ("25.00 USD", "no EUR/JPY"))


async def test_too_few_shows_what_there_is_and_the_budget_that_would_do(open_chat):
    chat = await open_chat(Shelf(*TEAS, product("Tea Chest", "90")))
    run = await chat("She loves tea. Up to $10.")
    assert (run.status, titles(run), run.state["search"]["count"]) == ("needs_input", {"Tea Infuser"}, 3)
    assert "25 USD" in run.reply
    assert (await chat("Up to $25 then")).status == "completed"
    assert (await chat("Make it $5")).phase == "too_few"  # three searches also fit a reopened turn


async def test_advice_names_what_stood_in_the_way(open_chat):
    chat = await open_chat(Shelf(*(each.model_copy(update={"ships_to": ("US",)}) for each in TEAS)))
    run = await chat("She loves tea. Up to $20, delivered to France.")
    assert "delivered to FR" in run.reply
    assert "higher budget" not in run.reply


async def test_a_finished_run_takes_changes(open_chat):
    chat = await open_chat()
    first = await chat(SISTER)
    assert any("Socks" in title for title in titles(first))
    assert not any("Socks" in title for title in titles(await chat("no socks")))
    dearest = max(prices(chat.run))
    run = await chat("cheaper please")
    assert (run.status, run.state["profile"]["budget_max"]) == ("completed", "60")
    assert max(prices(run)) < dearest
    assert max(prices(await chat("Up to $60 then"))) == dearest
    assert any("Yoga" in title for title in titles(await chat("She also likes yoga")))


async def test_earlier_cards_are_not_shown_beside_a_question(open_chat):
    chat = await open_chat()
    await chat(SISTER)
    run = await chat("Make it 400 pesos")
    assert (run.status, titles(run)) == ("needs_input", set())


async def test_progress_counts_four_steps(open_chat):
    chat = await open_chat()
    run = await chat(SISTER)
    moves = [event.data async for event in chat.engine.events(run.id, caller=chat.caller) if event.kind == "moved"]
    assert {"number": 2, "total": 4, "label": "searching"} in [move.get("progress") for move in moves]


async def test_real_puzzles_for_a_child_come_from_a_real_catalogue(open_chat, shared):
    file = shared / "data/catalogues/generic_amazon_toys.csv"
    chat = await open_chat(settings=GiftSettings(stores=[{"name": "toys", "file": file}]))
    run = await chat("A gift for my nephew, 8, who loves puzzles. Up to $30.")
    assert run.status == "completed"
    assert all("Puzzle" in title and "1000" not in title for title in titles(run))
    assert max(prices(run)) <= Decimal(30)
