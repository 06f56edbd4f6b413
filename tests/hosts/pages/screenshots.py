"""Renews the pictures of the three pages in docs/images: `python -m tests.hosts.pages.screenshots`."""

import asyncio
import logging
import random
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

from phasegate import Caller, Engine
from phasegate.engine.engine import runtime_of
from phasegate.graphs import gifts, refunds
from phasegate.hosts.http.demo import demo_app
from phasegate.hosts.local_server import Tokens
from tests.support.browser import chromium
from tests.support.expenses import People, claim, expenses, invoices, model_options, permits
from tests.support.travel import Desk
from tests.support.web import serving

IMAGES = Path(__file__).parents[3] / "docs" / "images"
CUSTOMER, SUPERVISOR = Caller("cust-1"), Caller("staff-1", {"supervisor"})
office = People()


async def a_week_at_the_office(engine, desk):
    chance, hooks = random.Random(1), runtime_of(engine).db.hooks
    for number in range(36):
        hooks.clock_ahead = -timedelta(hours=150 - 4 * number - chance.uniform(0, 3))
        run = await claim(engine, Caller(f"rep-{number}"), chance.choice((35, 80, 120, 240, 410)))
        if run.approval:
            hooks.clock_ahead += timedelta(hours=chance.uniform(0.3, 5))
            await engine.decide(run.approval.id, approve=chance.random() < 0.7, caller=office.ben)
    hooks.clock_ahead = -timedelta(hours=5)
    await claim(engine, Caller("rep-7"), 290)
    lines = [{"payee": f"Supplier {n + 1}", "cents": chance.randrange(4_000, 90_000)} for n in range(40)]
    batch = await engine.start("invoices", state={"lines": lines}, caller=Caller("nightly"))
    await engine.decide(batch.approval.id, approve=True, reason="Matches the orders", caller=office.cy)
    hooks.clock_ahead = -timedelta(minutes=25)
    await engine.start("expenses", "I lost the receipt for my taxi. What now?", caller=Caller("rep-3"), id="taxi")
    await engine.decide((await claim(engine, Caller("rep-9"), 1250)).approval.id, approve=True, caller=office.ben)
    desk.refuses, desk.drops = {"filing"}, {31_100}
    permit = await engine.start("permits", "I need a permit for the van", caller=Caller("rep-12"))
    await engine.send(permit.id, "Parking", caller=Caller("rep-12"))
    await engine.signal(permit.id, "papers", {"pages": 2}, caller=office.kim)
    hooks.clock_ahead = -timedelta(minutes=2)
    await engine.decide((await claim(engine, office.ana, 311, id="oslo")).approval.id, approve=True, caller=office.ben)
    await engine.pause("invoices", caller=office.kim, reason="The bank is moving our account")
    hooks.clock_ahead = timedelta(0)


@asynccontextmanager
async def sites():
    """Give functions that open a page of the shipped workflows' `shop`, and of an `office`."""
    logging.disable(logging.ERROR)
    async with AsyncExitStack() as stack:
        folder, tokens, desk = stack.enter_context(tempfile.TemporaryDirectory()), Tokens(), Desk()
        browser = await stack.enter_async_context(chromium())

        async def site(name, flows, **options):
            engine = await stack.enter_async_context(Engine(f"sqlite:///{folder}/{name}.db", flows, **options))
            url = await stack.enter_async_context(serving(demo_app(engine, tokens)))

            async def open_page(page, caller, width, height, **more):
                tab = await browser.new_page(viewport={"width": width, "height": height}, **more)
                path, _, fragment = page.partition("#")
                await tab.goto(f"{url}/{path}#token={tokens.issue(caller)}&{fragment}")
                return tab

            return SimpleNamespace(engine=engine, open=open_page)

        deps = {
            gifts.workflow(): await stack.enter_async_context(gifts.open_deps()),
            refunds.workflow(): await stack.enter_async_context(refunds.open_deps(f"sqlite:///{folder}/shop.db")),
        }
        found = SimpleNamespace(
            shop=await site("shop", [*deps], deps=deps),
            office=await site("office", [expenses(), invoices(), permits()], deps=desk, **model_options()),
        )
        await a_week_at_the_office(found.office.engine, desk)
        yield found


async def save(tab, name, once):
    await tab.locator(once).first.wait_for()
    await tab.screenshot(path=IMAGES / f"{name}.png")
    await tab.close()


async def take(found):
    shop = found.shop
    wish = "A birthday present for my sister, who loves hiking and coffee. Up to $50."
    await shop.engine.start("gifts", wish, caller=CUSTOMER)
    await save(await shop.open("chat", CUSTOMER, 960, 760), "chat", ".card")

    for text in (
        "The turntable skips. Please refund order A-109.",
        "Refund order A-104, it arrived with a cracked tank",
    ):
        run = await shop.engine.send(
            (await shop.engine.start("refunds", text, caller=CUSTOMER)).id, "yes", caller=CUSTOMER
        )
    inbox = await shop.open(f"inbox#approval={run.approval.id}", SUPERVISOR, 1280, 810)
    await inbox.get_by_role("button", name="Amend").click()
    await inbox.get_by_label("Amount").fill("250.00")
    await inbox.get_by_label("Reason").fill("The tank can be replaced")
    await save(inbox, "inbox", ".comparison")

    await save(await found.office.open("console", office.kim, 1200, 850), "console", ".entry")
    await save(await found.office.open("console#run=oslo", office.kim, 1200, 1240), "console-run", ".event")
    await save(
        await found.office.open("console#workflow=expenses", office.kim, 1200, 1460), "console-workflow", "#diagram img"
    )


async def main():
    async with sites() as found:
        await take(found)


if __name__ == "__main__":
    asyncio.run(main())
