import pytest
from playwright.async_api import expect

from tests.support.browser import strict_tabs

expect.set_options(timeout=60_000)


@pytest.fixture
async def open_tab(browser):
    async with strict_tabs(browser) as opened:
        yield opened
