"""Headless Chromium, driven by Playwright. `tests/conftest.py` offers the `page` fixture to every test.

It is Playwright's async API, because its sync one keeps an event loop running that breaks later async tests.
"""

import os
import shutil

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def missing(what):
    """A test that lacks a program fails in CI, and is skipped with the reason elsewhere."""
    if os.environ.get("CI"):
        pytest.fail(what, pytrace=False)
    pytest.skip(f"NOT TESTED: {what}")


@pytest.fixture
async def browser():
    from playwright.async_api import async_playwright

    if (program := next(filter(None, map(shutil.which, _NAMES)), None)) is None:
        missing("Chromium is not on PATH. On Debian: apt-get install chromium fonts-dejavu-core")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=_QUIET) as launched,
    ):
        yield launched


@pytest.fixture
async def page(browser):
    """A blank tab. An uncaught error in its scripts fails the test."""
    tab, errors = await browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    assert not errors
