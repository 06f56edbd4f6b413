"""What a customer says after the first cards. Each case is played with no model, and with one that reads correctly."""

from datetime import UTC, datetime

import pytest

from phasegate import Call
from phasegate.graphs.gifts import GiftSettings
from phasegate.testing import ScriptedModel
from tests.support.gifts import SISTER, TEAS, Shelf, prices, product, titles

SISTERS = {"interests": ["coffee", "hiking"], "budget_max": 60, "currency": "USD", "relationship": "sister"}


class Reader:
    """Scripts the model's reading of each message. Its other calls are the least that each phase takes."""

    def __init__(self):
        self.reading, self.query = {}, "gift"
        self.model = ScriptedModel(*[self.answer] * 60)

    def answer(self, request):
        arguments = {
            "save_profile": self.reading,
            "search_gifts": {"query": self.query},
            "format_gift_cards": {"cards": []},
        }
        return Call(request.tools[0], **arguments.get(request.tools[0], {}))


@pytest.fixture
def with_model(open_chat):
    async def opened(*stores, has_model=True):
        reader = Reader()
        model, settings = reader.model if has_model else None, GiftSettings(limits={"seconds": 100})
        chat = await open_chat(*stores, model=model, settings=settings)

        async def say(text, query="gift", **reading):
            reader.reading, reader.query = {"language": "en"} | reading, query
            run = await chat(text)
            assert not has_model or "rules" not in " ".join(run.notes)
            return run

        return say

    return opened


@pytest.fixture(params=[False, True], ids=["rules", "model"])
async def say(request, with_model):
    return await with_model(has_model=request.param)


async def test_others_are_new_until_there_are_none_and_then_the_first_can_come_back(say):
    first = run = await say(SISTER, **SISTERS)
    seen = set()
    for text in ("Show me others", "got anything else?", "I don't like any of them"):
        seen |= titles(run)
        run = await say(text, **SISTERS)
        assert titles(run).isdisjoint(seen)
        assert max(prices(run), default=0) <= 60
    assert len(seen) >= 10
    assert "That is all I found" in run.reply
    again, earlier = run.choices[0], run.state["seen"][0]
    run = await say(f"I liked the ${earlier['price']} one", budget_max=earlier["price"])
    assert (run.reply.startswith(earlier["title"]), run.state["profile"]["budget_max"]) == (True, "60")
    assert titles(await say(again, request="again")) == titles(first)


async def test_a_question_about_a_card_is_answered_from_the_store_and_changes_nothing(say):
    first = await say(SISTER, **SISTERS)
    for text, reading in [
        ("I like the $29 flask", {"budget_max": 29, "interests": ["flask"]}),
        ("Will the second one arrive by Friday?", {"request": "about", "gift_id": "TT-004"}),
        ("why is it $29?", SISTERS),
    ]:
        run = await say(text, **reading)
        assert all(words in run.reply for words in ("Trail Flask costs 29.00 USD", "twelve hours", "deliver: 5"))
        assert (run.status, run.output, run.state["profile"]) == ("completed", first.output, first.state["profile"])
    run = await say("Is it waterproof?", request="about")
    assert (run.status, {*run.choices}) == ("needs_input", titles(first))
    assert "Merino Hiking Socks costs" in (await say("Merino Hiking Socks", interests=["socks"])).reply
    assert titles(first) - titles(await say("not the $48 one", request="not_that")) >= {"Hand Coffee Grinder"}
    assert (await say("Make it $29", budget_max=29)).state["profile"]["budget_max"] == "29"


async def test_today_counts_and_a_date_can_be_taken_back(say):
    today = datetime.now(UTC).date().isoformat()
    run = await say(f"{SISTER} I need it today.", **SISTERS, event_date=today)
    assert (run.state["profile"]["event_date"], titles(run)) == (today, set())
    run = await say(run.choices[0], **SISTERS, event_date=today)
    assert (run.status, run.state["profile"]["event_date"], run.state["profile"]["avoid"]) == ("completed", None, [])


async def test_a_second_recipient_gets_a_new_profile(say):
    await say(f"{SISTER} No socks. She is 30.", **SISTERS, avoid=["socks"], age=30)
    merged = {"interests": ["coffee", "golf"], "relationship": "dad", "avoid": ["socks"], "age": 30}
    run = await say("Now something for my dad, who likes golf", **SISTERS | merged)
    kept = {name: value for name, value in run.state["profile"].items() if value}
    assert kept == {
        "interests": ["golf"],
        "relationship": "father",
        "gender": "male",
        "currency": "USD",
        "language": "en",
    }
    assert all("Golf" in title for title in titles(await say("40", budget_max=40, interests=["coffee"])))


async def test_a_teenager_gets_nothing_for_adults(say):
    run = await say("My teenage son likes whisky and football. $40", interests=["whisky", "football"], budget_max=40)
    assert all("Football" in title for title in titles(run))
    assert (run.status, run.state["profile"]["age"]) == ("completed", None)
    assert "under 18" in run.reply


async def test_a_customer_who_knows_no_interests_picks_one(say):
    run = await say("For my boss, up to €50. No idea what he likes.", budget_max=50, currency="EUR", interests=[])
    assert (run.status, len(run.choices)) == ("needs_input", 8)
    run = await say(run.choices[1], interests=[run.choices[1]])
    assert (run.status, run.state["profile"]["currency"]) == ("completed", "EUR")
    assert "sample exchange rate, 50 EUR is 55.56 USD" in run.reply
    assert "at a sample rate" in " ".join(run.notes)


async def test_an_unsure_budget_is_asked_with_choices(say):
    run = await say("She likes tea. My budget is $50. My budget is $90.", interests=["tea"])
    assert run.choices == ["50 USD", "90 USD"]
    assert (await say(run.choices[0], budget_max=50)).status == "completed"


async def test_choices_are_what_the_stores_have(open_chat):
    kites = [product(f"{name} Kite", categories=("Kites",)) for name in ("Box", "Delta", "Stunt")]
    wines = [product(f"{name} Red", categories=("Wine",)) for name in ("Dry", "Sweet", "Old")]
    chat = await open_chat(Shelf(*TEAS, *kites, *wines))
    assert (await chat("A gift for a teen, $30")).choices == ["Kites"]
    assert titles(await chat("Kites")) == {each.title for each in kites}


async def test_a_rate_that_is_set_comes_before_the_samples(open_chat):
    run = await (await open_chat(settings=GiftSettings(rates={"USD/JPY": 100})))("She loves tea. Up to 2000 yen.")
    assert "taken as 20.00 USD." in " ".join(run.notes)
    assert "sample" not in run.reply


async def test_a_language_that_the_rules_cannot_read_works_through_the_model(with_model):
    say = await with_model()
    reading = {"interests": ["园艺", "咖啡"], "budget_max": 300, "currency": "CNY", "relationship": "妈妈"}
    first = await say("给妈妈的礼物，她喜欢园艺和咖啡，三百块以内", "gardening tools, coffee", **reading, language="zh")
    assert first.reply.startswith("Here are 5 gift ideas for up to 300 CNY.")
    assert "Nothing fitted" not in first.reply
    assert all(any(word in title for title in titles(first)) for word in ("Garden", "Coffee"))
    assert not any("Tool" in title for title in titles(first))
    run = await say("还有别的吗", "gardening, coffee", request="others", language="zh")
    assert (run.status, titles(run) & titles(first)) == ("completed", set())
    reading = {"interests": ["威士忌"], "budget_max": 200, "relationship": "弟弟", "age": 16}
    run = await say("再给上高中的弟弟买一个，他对威士忌好奇，200元", "whisky", **reading, language="zh")
    assert (run.state["profile"]["interests"], run.state["profile"]["language"], titles(run)) == (
        ["威士忌"],
        "zh",
        set(),
    )


async def test_an_interest_that_the_model_only_inferred_is_offered_first(with_model):
    run = await (await with_model())("He is always at the lake with a rod. $40", interests=["fishing"], budget_max=40)
    assert (run.status, run.choices[0]) == ("needs_input", "Fishing")


async def test_prose_does_not_let_the_rules_read_ahead_of_the_model(open_chat):
    model = ScriptedModel("Try the Acme Mug!", *[(reader := Reader()).answer] * 4)
    reader.reading = {"interests": ["tea"], "budget_max": 30}
    run = await (await open_chat(Shelf(*TEAS), model=model))("Her ex loves golf, and she tea. Up to $30.")
    assert (run.status, run.state["profile"]["interests"]) == ("completed", ["tea"])
