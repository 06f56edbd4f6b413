import pytest
from playwright.async_api import expect

expect.set_options(timeout=60_000)


@pytest.fixture
async def open_tab(browser):
    """`await open_tab(url)`. A script's error, a breach of the CSP, or a request beyond loopback fails the test."""
    faults = []

    async def keep_local(route):
        faults.append(route.request.url)
        await route.abort()

    async def opened(url=None, **options):
        tab = await browser.new_page(**options)
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        await tab.route(lambda url: not url.startswith(("http://127.0.0.1:", "blob:")), keep_local)
        if url:
            await tab.goto(url)
        return tab

    yield opened
    assert not faults
