import asyncio
import re
from pathlib import Path
from typing import Literal

import pytest
from playwright.async_api import expect
from pydantic import BaseModel

from phasegate import Context, Status, Workflow
from phasegate.hosts.http.demo import demo_app
from phasegate.hosts.local_server import Tokens
from tests.support.browser import PHONE, fits
from tests.support.flows import ANA, BOSS, Bank, payouts
from tests.support.tutor import CUT_OFF, Typist, tutor
from tests.support.web import serving, serving_command

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


async def say(tab, text):
    await tab.get_by_label("Message").fill(text)
    await tab.keyboard.press("Enter")


async def press(tab, name):
    await tab.get_by_role("button", name=name).first.press("Enter")


@pytest.fixture
def links():
    """`links(engine)` gives the demo's app, and the paths of Ana's chat and her supervisor's inbox."""

    def made(engine):
        tokens = Tokens()
        return demo_app(engine, tokens), f"/chat#token={tokens.issue(ANA)}", f"/inbox#token={tokens.issue(BOSS)}"

    return made


async def test_a_gift_search_finishes_and_so_does_a_refund_across_a_restart(open_tab, tmp_path):
    async with serving_command("serve", "--port", 0, cwd=tmp_path) as first:
        chat = await open_tab(first["customer"])
        await chat.get_by_role("radio", name="Gifts").check()
        await say(chat, "My sister loves hiking and coffee, up to $50")
        await expect(chat.locator(".card").first).to_contain_text("$")
        await expect(chat.get_by_label("Progress")).to_contain_text("Step 4 of 4")
        assert "token" not in chat.url
        await expect(chat.locator("#notes")).to_contain_text("nothing is for sale")
        await expect(chat.locator("#notes")).not_to_contain_text(re.compile("PHASEGATE|`"))

        await press(chat, "Go back to reading the request")
        await expect(chat.get_by_label("Progress")).to_contain_text("Step 1 of 4")
        await expect(chat.locator(".card")).to_have_count(0)

        await press(chat, "New chat")
        await chat.get_by_role("radio", name="Refunds").check()
        await say(chat, "Please refund order A-104, it arrived broken")
        await press(chat, "Yes, go ahead")
        await expect(chat.get_by_label("Progress")).to_contain_text("Waiting for approval")

    async with serving_command("serve", "--port", 0, cwd=tmp_path) as second:
        assert second == first  # So the tab that is still open goes on working, and so does every printed link.
        console = await open_tab(second["operator"])
        await expect(console.get_by_role("main")).to_contain_text("Nothing needs a person now.")
        await console.close()

        inbox = await open_tab(second["supervisor"])
        await press(inbox, "Refunds")
        await expect(inbox.locator("#payload")).to_contain_text("$350.00")
        await expect(inbox.locator("#log")).to_contain_text("it arrived broken")
        await inbox.locator("#diagram img").evaluate("picture => picture.decode()")
        await press(inbox, "Approve")
        await expect(inbox.locator("#count")).to_have_text("Nothing is waiting for you.")
        await expect(chat.get_by_label("Progress")).to_contain_text("Done")

        await press(chat, "Chats")
        await chat.get_by_role("link", name="Gifts").press("Enter")
        await expect(chat.get_by_role("log")).to_contain_text("My sister")


async def test_on_a_phone_a_supervisor_amends_and_rejects_with_a_reason(open_tab, quick_engine, links):
    bank = Bank()
    engine = await quick_engine(payouts(), deps=bank)
    run = await engine.start("payouts", MARKUP + "x" * 200, caller=ANA)
    for text in ("350", "yes"):
        await engine.send(run.id, text, caller=ANA)
    app, _, path = links(engine)

    async with serving(app) as url:
        inbox = await open_tab(url + path, **PHONE)
        await press(inbox, "Payouts")
        await expect(inbox.locator("#log")).to_contain_text(MARKUP)
        assert await fits(inbox)
        await press(inbox, "Amend")
        await inbox.get_by_label("Amount").fill("300")
        await inbox.get_by_label("Reason").fill("Less postage")
        await expect(inbox.locator("#preview")).to_contain_text("350 → 300")
        await press(inbox, "Approve changes")
        await expect(inbox.get_by_role("status")).to_contain_text("Pay 300?")

        await engine.send(run.id, "400", caller=ANA)
        await engine.send(run.id, "yes", caller=ANA)
        await press(inbox, "All requests")
        await press(inbox, "Payouts")
        await press(inbox, "Reject")
        await expect(inbox.get_by_role("alert")).to_have_text("Give a reason first.")
        await inbox.keyboard.type("Too much")
        await press(inbox, "Reject")
        await expect(inbox.get_by_role("status")).to_contain_text("It was rejected.")
    assert bank.paid == []


async def test_a_stale_yes_does_not_answer_a_newer_question(open_tab, quick_engine, links):
    bank = Bank()
    engine = await quick_engine(payouts(), deps=bank)
    run = await engine.start("payouts", "50", caller=ANA)
    app, path, _ = links(engine)
    async with serving(app) as url:
        chat = await open_tab(url + path)
        await expect(chat.get_by_role("log")).to_contain_text("Pay 50?")
        await chat.evaluate("() => Object.defineProperty(document, 'hidden', {value: true})")  # so it stays stale
        await engine.send(run.id, "190", caller=ANA)
        await press(chat, "Yes, go ahead")
        await expect(chat.get_by_role("log")).to_contain_text("Pay 190?")
        await expect(chat.get_by_role("alert")).to_contain_text("moved on")
    assert bank.paid == []


async def test_the_stepper_moves_live_and_a_catalogues_text_stays_text(open_tab, quick_engine, links):
    card = {"title": MARKUP, "shortDescription": "w" * 200, "price": "9.50", "currency": "EUR"}
    card |= {"imageUrl": "http://shop.example/a.png", "purchaseUrl": "javascript:alert(1)"}
    flow = Workflow("shop", Context[type("Empty", (BaseModel,), {}), None], output=lambda ctx: {"gifts": [card]})
    gates = [asyncio.Event(), asyncio.Event()]

    @flow.code(label="Looking")
    async def look(ctx) -> Literal["wrap"]:
        await gates[0].wait()
        return "wrap"

    @flow.code(label="Wrapping")
    async def wrap(ctx) -> Literal["done"]:
        await gates[1].wait()
        return "done"

    flow.end("done", Status.COMPLETED, reply=MARKUP)
    app, path, _ = links(await quick_engine(flow))
    async with serving(app) as url:
        chat = await open_tab(url + path, **PHONE)
        await chat.get_by_role("radio").wait_for()
        await say(chat, MARKUP)
        for number, gate in enumerate(gates, 1):
            await expect(chat.get_by_label("Progress")).to_contain_text(f"Step {number} of 2")
            gate.set()
        await expect(chat.locator(".card h3")).to_have_text(MARKUP)
        await chat.reload()
        await expect(chat.locator(".bubble")).to_have_text([f"You: {MARKUP}", f"Assistant: {MARKUP}"])
        assert await chat.locator("main b, main a").count() == 0
        assert (await chat.locator("main img").get_attribute("src")).startswith("data:")
        assert await fits(chat)


async def test_a_photo_can_be_attached_and_the_reply_appears_as_it_is_written(open_tab, links, quick_engine):
    first, second = asyncio.Event(), asyncio.Event()
    model = Typist(answers=[["A wrong start", first, CUT_OFF], [f"I see {MARKUP}", second, " in it."]])
    app, chat_path, _ = links(await quick_engine(tutor(), model=model, stream=True))
    async with serving(app) as url:
        tab = await open_tab(url + chat_path, **PHONE)
        await expect(tab.get_by_role("radio")).to_be_checked()
        photo = {"name": f"{MARKUP}.png", "mimeType": "image/png", "buffer": await tab.screenshot()}
        async with tab.expect_file_chooser() as chooser:
            await press(tab, "Attach")
        await (await chooser.value).set_files(
            [photo, {"name": "a.zip", "mimeType": "application/zip", "buffer": b"PK"}]
        )
        await say(tab, "")
        await expect(tab.get_by_role("alert")).to_contain_text("a message cannot carry")
        await press(tab, "Remove a.zip")
        await say(tab, "")

        await expect(tab.locator("#draft")).to_have_text("A wrong start")
        first.set()
        await expect(tab.locator("#draft")).to_have_text(f"I see {MARKUP}")
        await expect(tab.locator("#log img")).to_have_js_property("naturalWidth", 360)
        second.set()
        await expect(tab.get_by_role("log")).to_contain_text(f"I see {MARKUP} in it.")
        await expect(tab.locator("#draft p, #attached li, b")).to_have_count(0)
        assert await fits(tab)

        async with tab.expect_download() as download:
            await press(tab, "Download")
        assert await asyncio.to_thread(Path(await (await download.value).path()).read_bytes) == photo["buffer"]
