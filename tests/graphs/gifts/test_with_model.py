"""The gift finder with a model, good or bad, behind the real ChatOpenAI."""

import json
from contextlib import ExitStack

import pytest

from phasegate import Call
from phasegate.graphs.gifts import GiftSettings
from tests.support.gifts import SISTER, gift_model, offered, prices, titles
from tests.support.openai import FakeOpenAI, failure, tools_in

TOOLS = ["save_profile", "search_gifts", "filter_and_score_gifts", "format_gift_cards"]
PATIENT = GiftSettings(limits={"seconds": 100})


@pytest.fixture
def chat_with(open_chat):
    with ExitStack() as stack:

        async def opened(**instead):
            fake = stack.enter_context(FakeOpenAI(otherwise=gift_model(**instead)))
            return await open_chat(model=fake.model(), settings=PATIENT), fake

        yield opened


async def test_a_good_run_is_one_call_in_each_phase(chat_with):
    chat, fake = await chat_with()
    run = await chat(SISTER)
    assert (run.status, run.usage.model_calls) == ("completed", 4)
    assert [tools_in(request) for request in fake.requests] == [[name] for name in TOOLS]
    assert {gift["shortDescription"] for gift in run.output["gifts"]} == {"A fine choice."}
    assert "rules" not in " ".join(run.notes)


async def test_a_run_sends_under_60_percent_of_what_a_flat_agent_would(chat_with):
    chat, fake = await chat_with()
    run = await chat(SISTER)
    calls = [event.data async for event in chat.engine.events(run.id, caller=chat.caller) if event.kind == "call"]
    # The flat agent has every tool and the calls so far, but no more instructions than each phase has.
    tools = [tool for request in fake.requests for tool in request["tools"]]
    history = [[call["tool"], call["arguments"], call["result"]] for call in calls]
    flat = [[request["messages"], history[:step], tools] for step, request in enumerate(fake.requests)]
    sent = [[request["messages"], request["tools"]] for request in fake.requests]
    assert len(json.dumps(sent)) < 0.6 * len(json.dumps(flat))


@pytest.mark.parametrize("arguments", [{}, {"budget_max": 6000, "currency": "EUR", "country": "JP", "age": "old"}])
async def test_a_model_that_omits_or_misreads_the_budget_changes_nothing(chat_with, arguments):
    chat, _ = await chat_with(save_profile=Call("save_profile", **arguments))
    run = await chat(SISTER)
    assert [run.state["profile"][name] for name in ("budget_max", "currency", "country")] == ["60", "USD", None]
    assert (run.status, run.usage.model_calls) == ("completed", 4)
    assert max(prices(run)) <= 60


@pytest.mark.parametrize(("text", "asks"), [("She loves coffee", "budget"), ("For my aunt, up to $60", "enjoy")])
async def test_what_a_model_invents_is_still_asked_for(chat_with, text, asks):
    chat, _ = await chat_with()
    run = await chat(text)
    assert (run.status, run.phase, run.usage.model_calls) == ("needs_input", "collect_profile", 1)
    assert asks in run.reply


@pytest.mark.parametrize(("text", "status"), [("She loves coffee", "needs_input"), (SISTER, "completed")])
async def test_prose_neither_offers_a_product_nor_stalls_the_run(chat_with, text, status):
    chat, _ = await chat_with(**dict.fromkeys(TOOLS, "How about the Acme Wonder Mug?"))
    run = await chat(text)
    assert run.status == status
    assert "Acme" not in run.model_dump_json()


async def test_poor_queries_and_hints_do_not_spoil_the_result(chat_with):
    chat, _ = await chat_with(
        search_gifts=Call("search_gifts", query="chocolate", store="nowhere"),
        filter_and_score_gifts=Call("filter_and_score_gifts", prefer="chocolate", avoid=["coffee", "hiking"]),
    )
    run = await chat("He loves coffee. Up to $60.")
    assert run.status == "completed"
    assert not any("Chocolate" in title for title in titles(run))


async def test_bad_ids_and_descriptions_are_survived(chat_with):
    def write(request):
        first, second, third = (gift["id"] for gift in offered(request)[:3])
        texts = [("fake", "Acme"), (first, "<b>Nice</b>\x1b[31m" + " cup" * 500), (first, "Acme"), (7, None)]
        texts += [(second, "Get it at https://acme.example"), (third, "Acme, only $1")]
        return Call("format_gift_cards", cards=[{"id": id, "short_description": text} for id, text in texts])

    chat, _ = await chat_with(format_gift_cards=write)
    run = await chat(SISTER)
    descriptions = [gift["shortDescription"] for gift in run.output["gifts"]]
    assert (len(titles(run)), run.usage.model_calls) == (5, 4)
    assert descriptions[0].startswith("Nice cup")
    assert all(0 < len(text) <= 200 and "acme" not in text.lower() for text in descriptions)


async def test_the_model_is_told_the_customers_language(chat_with):
    chat, fake = await chat_with()
    await chat("Un cadeau pour mon frère, il adore le café. 60 USD maximum.")
    assert "in French" in fake.requests[-1]["messages"][0]["content"]


async def test_earlier_cards_are_not_shown_after_a_failed_turn(chat_with):
    chat, fake = await chat_with()
    await chat(SISTER)
    fake.otherwise = failure(401)
    run = await chat("Up to $20 then")
    assert (run.status, titles(run)) == ("error", set())
