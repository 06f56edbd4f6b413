from phasegate import Status
from tests.support.designs import HOSTILE, blank, hostile, model
from tests.support.flows import library, payouts


async def rows(page, section):
    return [await row.locator("th, td").all_inner_texts() for row in await page.locator(f"#{section} tr").all()]


async def test_the_page_answers_a_reviewer_and_fetches_nothing(page, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    (file := tmp_path / "review.html").write_text(payouts().draw("html"), encoding="utf-8")
    await page.goto(file.as_uri())
    assert requests == [file.as_uri()]
    assert "Every path to pay passes check, confirm and approve." in await page.inner_text("#findings")
    assert "cannot see inside functions" in await page.inner_text("#findings")
    assert await page.locator("#diagram svg .node", has_text="effect: writes payout").is_visible()
    approver = "Someone with the role supervisor; never the requester"
    assert ["approve", approver, "state.payout", "pay", "If needed", "After 2 days"] in await rows(page, "approvals")
    _, (_, _, before, recovery, _) = await rows(page, "effects")
    assert "check, confirm and approve" in before
    assert "looked up" in recovery
    assert "for 23 hours" in recovery
    assert ["steps", "25", "Steps in a turn"] in await rows(page, "limits")
    await page.set_viewport_size({"width": 375, "height": 700})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 375

    await page.set_content(library(second_phase=True).draw("html"))
    assert await rows(page, "tools") == [
        ["Tool", "research", "review"],
        ["search", "✓", ""],
        ["finish", "✓", ""],
        ["publish", "", "✓"],
    ]
    await page.click("summary:has-text('search(query)')")
    assert "Research it." in await page.inner_text("#prompts")
    assert '"type": "string"' in await page.inner_text("details[open]")


async def test_hostile_text_stays_text_on_the_page(page):
    await page.set_content(hostile().draw("html"))
    assert await page.locator("img, script, b").count() == 0
    assert await page.inner_text("h1") == HOSTILE[1]
    assert f"</pre>{HOSTILE[2]}" in await page.inner_text("#prompts pre")
    assert HOSTILE[1] in await page.inner_text("#approvals")


def test_a_computed_prompt_is_shown_as_such_and_never_called():

    def greeting(ctx):
        raise AssertionError

    model(flow := blank(), "talk", "done", prompt=greeting)
    flow.end("done", Status.COMPLETED)
    assert "The prompt is made by the function greeting" in flow.draw("html")
