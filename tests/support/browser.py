"""Headless Chromium, driven by Playwright. `tests/conftest.py` offers the `page` fixture to every test.

It is Playwright's async API, because its sync one keeps an event loop running that breaks later async tests.
"""

import os
import shutil
from contextlib import asynccontextmanager

import pytest

PHONE = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def missing(what):
    """A test that lacks a program fails in CI, and is skipped with the reason elsewhere."""
    if os.environ.get("CI"):
        pytest.fail(what, pytrace=False)
    pytest.skip(f"NOT TESTED: {what}")


@asynccontextmanager
async def chromium():
    from playwright.async_api import async_playwright

    if (program := next(filter(None, map(shutil.which, _NAMES)), None)) is None:
        missing("Chromium is not on PATH. On Debian: apt-get install chromium fonts-dejavu-core")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=_QUIET) as launched,
    ):
        yield launched


@pytest.fixture
async def browser():
    async with chromium() as launched:
        yield launched


@asynccontextmanager
async def strict_tabs(browser):
    """Give `await open_tab(url)`. A script's error, a breach of the CSP or a request beyond loopback fails the test."""
    faults, tabs = [], []

    async def keep_local(route):
        faults.append(route.request.url)
        await route.abort()

    async def opened(url=None, **options):
        tabs.append(tab := await browser.new_page(**options))
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        await tab.route(lambda url: not url.startswith(("http://127.0.0.1:", "blob:")), keep_local)
        if url:
            await tab.goto(url)
        return tab

    yield opened
    for tab in tabs:
        await tab.close()
    assert not faults


async def fits(tab):
    """Whether nothing sticks out sideways."""
    return await tab.evaluate(
        "() => [...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= innerWidth)"
    )


@pytest.fixture
async def page(browser):
    """A blank tab. An uncaught error in its scripts fails the test."""
    tab, errors = await browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    assert not errors
