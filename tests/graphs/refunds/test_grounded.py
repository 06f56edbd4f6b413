"""The model reads, and code verifies what it read."""

import json

import pytest

from phasegate import Call
from phasegate.graphs.refunds.amounts import cents_in
from phasegate.graphs.refunds.reading.countries import country_in
from phasegate.graphs.refunds.shop.file import SAMPLE
from phasegate.testing import ScriptedModel
from tests.graphs.refunds.reading.test_requests import ORDERS
from tests.support.flows import journal
from tests.support.openai import FakeOpenAI
from tests.support.refunds import refund, shop_of_machines

pytestmark = pytest.mark.usefixtures("policy_in_process")

REFUNDABLE = ["Espresso machine (A-104)", "Stoneware teapot (A-101)", "Turntable (A-109)"]
REFUNDABLE += ["Set of four linen napkins (A-102)"]
LEEDS = {"line1": "9 Harbour Road", "city": "Leeds", "postal_code": "LS1 4AP"}
NO_COUNTRY = "My new address is 9 Harbour Road, Leeds, LS1 4AP, starting Monday"


@pytest.mark.parametrize(
    ("quotation", "message", "cents"),
    [
        *[(words, "", 1500) for words in ("$15", "15 bucks", "fifteen dollars", "15ドル", "quinze dollars", "15.00")],
        *[("8,25 $", "", 825), ("the $8 difference", "", 800), ("15", "give me 15 back", 1500), ("15", "$15", 1500)],
        *[("half", "", 2400), ("die Hälfte", "", 2400), ("25%", "", 1200), ("all of it", "", 4800)],
        *[(words, "", None) for words in ("€15", "15 zł", "$5 or $6", "a bit", "some of the money", "2 of them")],
        *[("15", "€15 please", None), ("15", "15% off", None), ("2", "2 of them", None), ("połowę", "", None)],
    ],
)
def test_code_reads_a_quoted_amount_or_leaves_it_to_be_asked(quotation, message, cents):
    assert cents_in(quotation, ORDERS[0], [message]) == cents


def test_a_country_is_told_from_other_words():
    kept = ["UK", "U.S.A", "the Netherlands", "Deutschland", "日本", "Côte d'Ivoire", "FR", "Trinidad & Tobago"]
    assert [country_in(text) for text in kept] == kept
    assert country_in("New Zealand from Monday") == "New Zealand"
    others = ["starting Monday", "ab Montag", "in a week", "thanks", "Oregon", "to", "", "AS OF MAY"]
    assert [text for text in others if country_in(text)] == []


async def test_the_model_is_shown_the_orders_and_a_quoted_amount_and_no_cents(quick_desk):
    with FakeOpenAI("Hello.") as server:
        await (await quick_desk(server.model())).chat("hi")
    [request] = server.requests
    [shown] = [each["function"]["parameters"] for each in request["tools"] if "refund" in each["function"]["name"]]
    assert [*shown["properties"]] == ["item", "order_id", "amount"]
    assert len(shown["properties"]["order_id"]["enum"]) == 9
    assert "Stoneware teapot" in request["messages"][0]["content"]
    assert not any(secret in json.dumps(request) for secret in ("pi_a101", "B-201"))


@pytest.mark.parametrize(
    ("message", "arguments", "cents"),
    [
        ("De theepot is kapot, ik wil mijn geld terug", {}, 4800),
        ("It cost $48 and is $40 now, so I want the $8", {"amount": "$8"}, 800),
        ("I don't want to keep this. No refund has come, so do it", {}, 4800),
        ("refund $20 on A-101", {"amount_cents": 1900}, 1900),
    ],
)
async def test_the_models_reading_stands_whatever_the_rules_make_of_the_message(quick_desk, message, arguments, cents):
    with ScriptedModel(Call("issue_refund", order_id="A-101", **arguments)) as model:
        desk = await quick_desk(model)
        assert (await desk.chat(message, "yes")).status == "completed"
    assert await desk.paid() == [("pi_a101", cents)]


async def test_an_invented_order_amount_or_address_goes_back_to_the_model(quick_desk):
    invented = [refund("A-999"), Call("issue_refund", order_id="A-101", amount="$5")]
    with ScriptedModel([*invented, Call("update_address", **LEEDS, country="UK")], "What do you need?") as model:
        desk = await quick_desk(model)
        run = await desk.chat("I paid $50 for this")
    assert [each.data["outcome"] for each in await journal(desk.engine, run, "call")] == ["refused"] * 3
    assert (run.reply, run.operations) == ("What do you need?", [])


async def test_the_policy_explains_an_order_that_cannot_be_refunded(quick_desk):
    with ScriptedModel(Call("issue_refund", order_id="A-103"), Call("issue_refund", order_id="A-106")) as model:
        desk = await quick_desk(model)
        assert "45 days ago" in (await desk.chat("The lamp flickers")).reply
        assert "nothing left" in (await desk.chat("The notebook fell apart")).reply


async def test_the_customer_chooses_when_the_item_and_the_order_disagree(quick_desk):
    with ScriptedModel(Call("issue_refund", item="turntable", order_id="A-101")) as model:
        run = await (await quick_desk(model)).chat("The turntable skips, so I want my money back")
    assert (run.status, run.choices) == ("needs_input", ["Turntable (A-109)", "Stoneware teapot (A-101)"])


@pytest.mark.parametrize("item", ["Stoneware teapot", "theepot"])
@pytest.mark.parametrize("second", [{"noun": "theepot", "english": name} for name in ("teapot", "kettle")] + ["Eh?"])
async def test_a_second_reading_that_agrees_or_tells_nothing_leaves_the_order_as_it_is(quick_desk, item, second):
    with ScriptedModel(Call("issue_refund", item=item, order_id="A-101"), second) as model:
        desk = await quick_desk(model)
        await desk.chat("De theepot is kapot, ik wil mijn geld terug", "yes")
    assert await desk.paid() == [("pi_a101", 4800)]
    assert not any("Turntable" in each.text for each in model.requests[1].messages)


@pytest.mark.parametrize(
    ("message", "english", "choices"),
    [
        ("My parcel is not what I expected. Sort it out", "parcel", REFUNDABLE),
        ("Quiero un reembolso de mi pedido", "My order", REFUNDABLE),
        ("Der Teekanne fehlt das Sieb. Geld zurück!", "Teapot", ["Stoneware teapot (A-101)", "Turntable (A-109)"]),
    ],
)
async def test_an_order_that_the_model_guessed_is_asked_about(quick_desk, message, english, choices):
    guess = Call("issue_refund", item="Turntable", order_id="A-109")
    chosen = Call("issue_refund", item="Stoneware teapot", order_id="A-101")
    with ScriptedModel(guess, {"noun": "", "english": english}, chosen) as model:
        desk = await quick_desk(model)
        run = await desk.chat(message)
        assert (run.status, run.choices) == ("needs_input", choices)
        await desk.send(run, "Stoneware teapot (A-101)", "yes")
    assert (await desk.paid(), len(model.requests)) == ([("pi_a101", 4800)], 3)


@pytest.mark.parametrize(
    ("message", "right", "wrong"),
    [
        ("No need to put a printed receipt in the box", "on", "off"),
        ("Please stop sending me paper receipts", "on", "off"),
        ("I don’t want any more paper invoices", "on", "off"),
        ("I don't want paperless, I want paper receipts", "off", "on"),
        ("Please send printed receipts again", "off", "on"),
    ],
)
async def test_receipts_that_the_model_read_backwards_are_asked_about(quick_desk, message, right, wrong):
    calls = [Call("set_preference", key="paperless_receipts", value=value) for value in (right, wrong, right)]
    with ScriptedModel(*calls) as model:
        desk = await quick_desk(model)
        assert f'setting to "{right}"?' in (await desk.chat(message)).reply
        run = await desk.chat(message)
        assert run.choices == ["Turn on paperless receipts", "Turn off paperless receipts"]
        assert f'setting to "{right}"?' in (await desk.send(run, f"Turn {right} paperless receipts")).reply


async def test_an_amount_that_code_cannot_read_is_asked_for(quick_desk):
    steps = [Call("issue_refund", order_id="A-101", amount=words) for words in ("a bit", "$6")]
    with ScriptedModel(*steps) as model:
        desk = await quick_desk(model)
        run = await desk.chat("Knock a bit off the teapot")
        assert (run.status, "How much" in run.reply, run.choices) == ("needs_input", True, ["All of it"])
        assert (await desk.send(run, "$6", "yes")).status == "completed"
    assert await desk.paid() == [("pi_a101", 600)]


async def test_the_model_may_find_nothing_more_where_the_rules_suspect_it(quick_desk):
    with ScriptedModel(refund(), Call("nothing_else")) as model:
        run = await (await quick_desk(model)).chat("The teapot that came with the napkins leaks", "yes")
    assert (run.status, len(run.operations), "nothing_else" in model.requests[0].tools) == ("completed", 1, False)


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize("message", ["I want a refund", "I'd like to return an item", "I can't get my money back"])
async def test_a_refund_with_no_order_offers_the_refundable_ones(quick_desk, message, has_model):
    desk = await quick_desk(ScriptedModel("Which one?", refund("A-102", 6000)) if has_model else None)
    run = await desk.chat(message)
    assert (run.status, run.choices) == ("needs_input", REFUNDABLE)
    assert (await desk.send(run, run.choices[-1], "yes")).status == "completed"
    assert await desk.paid() == [("pi_a102", 6000)]


async def test_every_choice_that_the_rules_offer_leads_on(quick_desk):
    desk = await quick_desk()
    menu = (await desk.chat("Good day to you")).choices
    refunds, address, preferences, person = [await desk.chat(choice) for choice in menu]
    assert (refunds.choices, "full address" in address.reply, person.status) == (REFUNDABLE, True, "handed_off")
    assert {(await desk.chat(choice)).phase for choice in preferences.choices} == {"confirm_change"}
    run = await desk.chat("My teapot came cracked")
    assert "$48.00 on order A-101" in (await desk.send(run, run.choices[0])).reply


async def test_two_orders_that_fit_the_words_are_offered_and_an_items_name_is_not_read_as_a_request(
    quick_desk, tmp_path
):
    shop = json.loads(SAMPLE.read_text())
    shop["orders"][0]["item"], shop["orders"][1]["item"] = "Half-size mug", "Travel mug, 2 of them for $5"
    (path := tmp_path / "shop.json").write_text(json.dumps(shop))
    desk = await quick_desk(shop=path)
    run = await desk.chat("I want to return the mug")
    assert len(run.choices) == 2
    assert "$60.00 on order A-102" in (await desk.send(run, run.choices[1])).reply


async def test_the_order_that_a_customer_names_is_among_the_facts_however_many_they_have(quick_desk, tmp_path):
    with ScriptedModel("Hello.") as model:
        await (await quick_desk(model, shop=shop_of_machines(tmp_path, 300))).chat("About M-277")
    assert ('{"M-277"' in model.requests[0].text, "and 280 more" in model.requests[0].text) == (True, True)


@pytest.mark.parametrize("given", [None, {}, {"country": "starting Monday"}], ids=["no model", "left out", "misread"])
async def test_an_address_with_no_country_is_asked_for_one(quick_desk, given):
    steps = [Call("update_address", **LEEDS, **each) for each in (given or {}, {"country": "UK"})]
    desk = await quick_desk(None if given is None else ScriptedModel(*steps))
    run = await desk.chat(NO_COUNTRY)
    assert (run.status, run.reply) == ("needs_input", "Which country is that address in?")
    run = await desk.send(run, "UK", "yes")
    assert [each.payload for each in run.operations] == [LEEDS | {"country": "UK", "order_id": None}]


async def test_a_country_that_the_list_lacks_counts_once_the_customer_gives_it_as_the_answer(quick_desk):
    with ScriptedModel(*[Call("update_address", **LEEDS, country="Wielka Brytania")] * 2) as model:
        desk = await quick_desk(model)
        run = await desk.chat(f"{', '.join(LEEDS.values())}, Wielka Brytania", "Wielka Brytania", "yes")
    assert run.operations[0].payload["country"] == "Wielka Brytania"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How long does a refund take?", "depends on the bank"),
        ("Can I return the teapot after 40 days?", "within 30 days"),
        ("Who pays for return shipping?", "I don't know"),
        ("Do you gift wrap?", "I don't know"),
    ],
)
async def test_with_no_model_a_question_gets_the_passage_that_answers_it_or_none(quick_desk, question, answer):
    assert answer in (await (await quick_desk()).chat(question)).reply
