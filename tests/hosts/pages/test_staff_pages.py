"""The console, the inbox and the chat beside them, in Chromium. The tests share a browser and a server."""

import re
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import pytest_asyncio
from playwright.async_api import expect

from phasegate import Engine
from phasegate.hosts.http.demo import demo_app
from phasegate.hosts.local_server import Tokens
from tests.support.browser import PHONE, chromium, fits, strict_tabs
from tests.support.expenses import People, claim, expenses, invoices, model_options, permits
from tests.support.travel import Desk
from tests.support.web import serving

pytestmark = [pytest.mark.asyncio(loop_scope="module")]

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    db, desk, tokens = f"sqlite:///{tmp_path_factory.mktemp('site') / 'runs.db'}", Desk(), Tokens()
    async with AsyncExitStack() as stack:
        engine = await stack.enter_async_context(
            Engine(db, [expenses(), invoices(), permits()], deps=desk, **model_options())
        )
        url = await stack.enter_async_context(serving(demo_app(engine, tokens)))
        yield SimpleNamespace(
            engine=engine, desk=desk, tokens=tokens, url=url, browser=await stack.enter_async_context(chromium())
        )


@pytest_asyncio.fixture(loop_scope="module")
async def office(site, request):
    """The people of this test's own tenant, and `await office.open(page, caller)`."""
    office = People(request.node.name[:60])
    office.engine, office.desk = site.engine, site.desk
    async with strict_tabs(site.browser) as open_tab:

        def opened(page, caller, **options):
            path, _, fragment = page.partition("#")
            return open_tab(f"{site.url}/{path}#token={site.tokens.issue(caller)}&{fragment}", **options)

        office.open = opened
        yield office


async def press(tab, name, role="button"):
    await tab.get_by_role(role, name=name).first.press("Enter")


async def act(tab, name, verb, reason, *, says, fill=None):
    """Do one of the console's actions, by keyboard."""
    await tab.get_by_role("button", name=name, exact=True).press("Enter")
    dialog = tab.get_by_role("dialog")
    await expect(dialog).to_contain_text(says)
    for label, value in (fill or {}).items():
        control = dialog.get_by_label(label, exact=True)
        await (
            control.select_option(label=value)
            if await control.evaluate("e => e.tagName") == "SELECT"
            else control.fill(value)
        )
    await dialog.get_by_label("Reason").fill(" ")
    await press(dialog, verb)
    await expect(dialog.get_by_role("alert")).to_have_text("Give a reason first.")
    await dialog.get_by_label("Reason").fill(reason)
    await press(dialog, verb)
    await expect(dialog).to_have_count(0)


async def reasons(office, run):
    events = [each async for each in office.engine.events(run.id, caller=office.kim)]
    return [
        (each.kind, each.data["reason"]) for each in events if each.data.get("by") == "kim" and "reason" in each.data
    ]


# The inbox


async def test_an_amount_is_typed_in_dollars_previewed_and_then_found_in_the_history(office):
    run = await claim(office.engine, office.ana, 350)
    inbox = await office.open("inbox", office.ben)
    await expect(inbox.locator("#requests")).to_contain_text(
        re.compile(r"trip T-1\$350.00Expenses, from anaWaiting under a minute")
    )
    await press(inbox, "Repaying")
    await expect(inbox.locator("#sources")).to_contain_text(
        "Amount $350 is quoted from the message My hotel in Oslo was $350"
    )
    await press(inbox, "Show the message")
    await expect(inbox.locator("#log .user").first).to_be_focused()

    await press(inbox, "Amend")
    amount, preview = inbox.get_by_label("Amount"), inbox.locator("#preview")
    await expect(amount).to_have_value("350.00")
    await inbox.get_by_label("Reason").fill("Less the minibar")
    for typed, fault in (
        ("250,00", "in digits"),
        ("2.505", "too many decimal places"),
        ("5000.01", "at most 5000.00 USD"),
    ):
        await amount.fill(typed)
        await press(inbox, "Approve changes")
        await expect(preview).to_contain_text(fault)
    await amount.fill("250.00")
    await expect(preview).to_contain_text(
        re.compile(r"Before.*\$350.00After.*\$250.00.*It will come back to this inbox")
    )
    await press(inbox, "Approve changes")
    await expect(inbox.get_by_role("status")).to_contain_text("Shall I claim $250.00?")

    await office.engine.send(run.id, "yes", caller=office.ana)
    await press(inbox, "$250.00")
    await expect(inbox.locator("#standing")).to_contain_text("This is the amendment that ben made")
    await press(inbox, "Approve")
    await expect(inbox.locator("#count")).to_have_text("Nothing is waiting for you.")
    assert office.desk.made[-1] == 25_000
    await press(inbox, "History", role="link")
    approved, amended = inbox.locator("#requests .entry").first, inbox.locator("#requests .entry").last
    await expect(approved).to_contain_text(re.compile("Approved by benjust now.*The write is done"))
    await expect(amended).to_contain_text(re.compile(r"\$350.00 → \$250.00.*Amended by ben.*Less the minibar"))


async def test_an_open_request_that_is_withdrawn_can_no_longer_be_decided_and_a_hidden_tab_asks_nothing(office):
    run = await claim(office.engine, office.ana, 350)
    inbox, asked = await office.open(f"inbox#approval={run.approval.id}", office.ben), []
    await inbox.clock.install()
    await inbox.reload()
    await expect(inbox.get_by_role("button", name="Approve")).to_be_visible()
    await inbox.locator("#diagram img").wait_for()
    hide = """is => {
        Object.defineProperty(document, 'hidden', {value: is, configurable: true});
        document.dispatchEvent(new Event('visibilitychange'));
    }"""
    await inbox.evaluate(hide, True)
    await inbox.wait_for_load_state("networkidle")
    inbox.on("request", lambda request: asked.append(request.url))
    await office.engine.cancel(run.id, caller=office.ana)
    await inbox.clock.run_for(60_000)
    assert asked == []
    await inbox.evaluate(hide, False)
    await expect(inbox.get_by_role("status")).to_contain_text("was withdrawn")
    await expect(inbox.get_by_role("button", name="Approve")).to_be_hidden()
    await expect(inbox.locator("#count")).to_have_text("Nothing is waiting for you.")


async def test_on_a_phone_a_batch_is_a_table_with_its_total_and_a_quorum_shows_its_progress(office):
    lines = [
        {"payee": MARKUP, "cents": 500, "currency": "JPY"},
        *({"payee": f"P{n}", "cents": 1_001} for n in range(29)),
    ]
    run = await office.engine.start("invoices", state={"lines": lines}, caller=office.ana)
    await office.engine.decide(run.approval.id, approve=True, reason="Checked", caller=office.cy)
    inbox = await office.open("inbox", office.ben, **PHONE)
    await press(inbox, "1 of 2 approvals")
    await expect(inbox.locator("#standing")).to_contain_text(re.compile("cy approved.*Checked"))
    await expect(inbox.locator("tfoot")).to_have_text("Total of 30500 JPY + $290.29")
    await press(inbox, "Show the other 5")
    await expect(inbox.locator("tbody tr")).to_have_count(30)
    await expect(inbox.get_by_role("cell").filter(has_text=MARKUP)).to_be_visible()
    assert await fits(inbox)

    await press(inbox, "Amend")
    await inbox.get_by_role("button", name="Remove Lines 2", exact=True).press("Enter")
    await inbox.get_by_label("Currency").first.fill("USD")  # What was typed as 500 yen now means $500.00.
    await expect(inbox.locator("#preview")).to_contain_text("AfterLines: 29 items: $780.28")
    await inbox.get_by_label("Reason").fill("P0 was paid")
    await press(inbox, "Approve changes")
    await expect(inbox.get_by_role("status")).to_contain_text("Amended")
    amended = (await office.engine.get(run.id, caller=office.ana)).approval.payload
    assert amended == [
        {"payee": MARKUP, "cents": 50_000, "currency": "USD"},
        *(line | {"currency": "USD"} for line in lines[2:]),
    ]


# The console


async def test_a_hand_off_reaches_staff_who_talk_to_the_customer_and_close_it(office):
    run = await office.engine.start("expenses", MARKUP, caller=office.ana)
    chat, console = await office.open("chat", office.ana), await office.open("console", office.kim, **PHONE)
    await expect(chat.locator("footer")).to_contain_text("A member of staff will answer here.")
    await console.get_by_label("Hand-offs").get_by_role("link", name=MARKUP).press("Enter")
    await console.get_by_label("Your answer").fill("Which trip was it?")
    await press(console, "Send answer")

    await expect(chat.locator(".staff")).to_have_text("A member of staff: Which trip was it?")
    await chat.get_by_label("Message").fill("Lyon")
    await chat.keyboard.press("Enter")
    await expect(console.get_by_role("log")).to_contain_text("Lyon")
    await expect(chat.locator(".bubble")).to_have_count(4)
    assert (await fits(console), await console.locator("main b").count()) == (True, 0)

    await act(console, "Close", "Close it", "Paid by hand", says="no longer goes to staff")
    await press(console, "Needs a person", role="link")
    await expect(console.get_by_role("main")).to_contain_text("Nothing needs a person now.")
    assert await reasons(office, run) == [("answer", "Paid by hand")]


async def test_an_operator_reads_a_run_with_an_unknown_outcome_resolves_it_and_finds_it_by_its_reference(office):
    office.desk.drops.add(31_100)
    run = await claim(office.engine, office.ana, 311)
    await office.engine.decide(run.approval.id, approve=True, caller=office.ben)
    console = await office.open("console", office.kim)
    await console.get_by_label("Unknown outcomes").get_by_role("link").press("Enter")
    await expect(console.get_by_label("What the guards passed")).to_contain_text(
        re.compile(r"confirm.*Passed by ana, who said “yes”.*\$311.00.*approve.*Passed by ben.*\$311.00")
    )
    await expect(console.get_by_label("Timeline")).to_contain_text(
        re.compile(r"Model callscripted.* ms\$0\.\d+.*Tool callpropose")
    )
    await expect(console.get_by_label("State")).to_contain_text("31100")
    await console.get_by_label("Path").get_by_role("img").wait_for()

    made = {"What the provider shows": "It was made", "The provider's reference": "bank-77"}
    await act(console, "Resolve", "Resolve it", "It is on the statement", says="taken on trust", fill=made)
    await expect(console.get_by_label("Operations and undos")).to_contain_text(re.compile("Done.*Reference bank-77"))
    assert await reasons(office, run) == [("resolve", "It is on the statement")]

    await press(console, "Runs", role="link")
    for key, found in (("bank-78", "No run matches."), ("bank-77", "My hotel in Oslo was $311")):
        await console.get_by_label("Reference or id").fill(key)
        await console.keyboard.press("Enter")
        await expect(console.get_by_label("Results")).to_contain_text(found)


async def test_an_operator_signals_resumes_goes_back_and_cancels_each_with_a_reason(office):
    office.desk.refuses.add("filing")
    run = await office.engine.send(
        (await office.engine.start("permits", caller=office.ana)).id, "Parking", caller=office.ana
    )
    console = await office.open(f"console#run={run.id}", office.kim)
    await act(console, "Signal", "Send it", "They came by post", says="it goes on", fill={"Pages": "3"})
    await expect(console.get_by_role("main")).to_contain_text("The archive's address is not set.")
    await act(console, "Resume", "Resume it", "Try again", says="is tried again")
    await act(console, "Go back", "Take it back", "Wrong papers", says="every guard again", fill={"Phase": "papers"})
    await act(console, "Cancel", "Cancel it", "A duplicate", says="stops for good")
    await expect(console.get_by_role("status")).to_contain_text("now cancelled")
    await expect(console.get_by_label("Actions").get_by_role("button")).to_have_count(0)
    told = [
        ("signal", "They came by post"),
        ("resumed", "Try again"),
        ("back", "Wrong papers"),
        ("cancel", "A duplicate"),
    ]
    assert await reasons(office, run) == told


async def test_a_workflow_shows_counts_and_plots_and_its_writes_are_paused_and_unpaused(office):
    await claim(office.engine, office.ana, 5)
    console = await office.open("console#view=workflows", office.kim, **PHONE)
    await press(console, "Expenses", role="link")
    await expect(console.get_by_label("Outcomes")).to_contain_text("1 run, by when")
    await expect(console.get_by_label("Cost").get_by_role("img")).to_be_visible()
    await act(console, "Pause writes", "Pause them", MARKUP, says="until someone unpauses")
    held = await claim(office.engine, office.ana, 7)
    await expect(console.get_by_label("Unfinished runs").get_by_role("row").last).to_have_text("payWaiting1")
    await console.get_by_label("Diagram, with live counts").get_by_role("img").wait_for()
    assert await fits(console)

    await press(console, "Needs a person", role="link")
    await expect(console.get_by_label("Pauses")).to_contain_text(MARKUP)
    await act(console, "Unpause", "Unpause them", "All clear", says="checked afresh")
    await office.engine.tick()
    [pause] = await office.engine.pauses(caller=office.kim, ended=True)
    assert (pause.unpause_reason, (await office.engine.get(held.id, caller=office.ana)).status) == (
        "All clear",
        "completed",
    )


async def test_the_console_turns_away_someone_who_is_no_operator(office):
    console = await office.open("console", office.ben)
    await expect(console.get_by_role("alert")).to_contain_text("for operators")
    await expect(console.get_by_role("main")).to_be_empty()


# The chat


async def test_going_back_says_what_it_discards_and_asks_before_it_withdraws_a_request(office):
    run = await office.engine.start("expenses", "It was $350", caller=office.ana)
    chat = await office.open("chat", office.ana)
    await expect(chat.locator("#notes")).to_have_text("Keep your receipts.")
    step = chat.get_by_role("button", name="Go back to Reading")
    await step.hover()
    await expect(chat.locator(".tip:visible")).to_contain_text("discards the answers and results")
    await press(chat, "Yes, go ahead")
    await expect(chat.get_by_label("Progress")).to_contain_text("Waiting for approval")

    await step.press("Enter")
    await expect(chat.get_by_role("dialog")).to_contain_text("withdraws the request that is waiting for approval")
    await chat.keyboard.press("Enter")  # The focus starts on the harmless button.
    await expect(chat.get_by_role("dialog")).to_have_count(0)
    assert (await office.engine.get(run.id, caller=office.ana)).approval is not None
    await step.press("Enter")
    await press(chat, "Withdraw and go back")
    await expect(chat.get_by_label("Progress")).to_contain_text("Step 1 of 4")
    assert await office.engine.approvals(caller=office.ben) == []


async def test_every_chat_has_a_title_a_choice_is_a_button_and_a_new_chat_keeps_its_workflow(office):
    for number in range(27):
        await office.engine.start("permits", f"Permit {number}", caller=office.ana, background=number > 0)
    chat = await office.open("chat", office.ana, **PHONE)
    await press(chat, "Chats")
    await press(chat, "Show more")
    await press(chat, "Permit 0", role="link")
    await expect(chat.get_by_role("heading", level=1)).to_have_text("Permit 0")

    await press(chat, "New chat")
    await chat.reload()
    await expect(chat.get_by_role("radio", name="Permits")).to_be_checked()
    await chat.get_by_role("button", name="Send").wait_for()
    asked = await office.engine.start("permits", caller=office.ana)
    await chat.evaluate("id => { location.hash = `run=${id}` }", asked.id)
    await press(chat.get_by_label("Choices"), "<b>Roof</b> access")
    await expect(chat.get_by_role("log")).to_contain_text("You: <b>Roof</b> accessAssistant: Send your papers.")
    await expect(chat.get_by_label("Choices")).to_be_hidden()

    await chat.get_by_label("Message").fill("Any news?")  # The run takes no message now, so this one waits.
    await chat.keyboard.press("Enter")
    await expect(chat.locator("#unheard")).to_have_text("You: Any news?")
    await office.engine.cancel(asked.id, caller=office.kim)
    await expect(chat.get_by_label("Progress")).to_contain_text("Cancelled")
    await expect(chat.get_by_text("Any news?")).to_have_count(1)
