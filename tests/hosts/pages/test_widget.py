import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client
from playwright.async_api import expect

from phasegate.graphs import gifts
from phasegate.hosts.shipped import mcp_options
from phasegate.mcp import server
from tests.support.expenses import permits
from tests.support.flows import ANA

HOST = Path(__file__).with_name("host.html").read_text()


async def test_the_widget_polls_for_progress_and_then_shows_the_cards(open_tab, quick_engine):
    polled = asyncio.Event()

    @asynccontextmanager
    async def once_polled(caller):
        await polled.wait()
        yield stores

    async def call_tool(name, arguments):
        return (await client.call_tool(name, arguments)).model_dump(mode="json", by_alias=True)

    async with gifts.open_deps() as stores:
        engine = await quick_engine(gifts.workflow(gifts.GiftSettings(limits={"seconds": 100})), deps=once_polled)
        async with Client(server(engine, "gifts", caller=ANA, **mcp_options("gifts"))) as client:
            tool = (await client.list_tools()).tools[0]
            (widget,) = (await client.read_resource(tool.meta["ui"]["resourceUri"])).contents
            tab = await open_tab(viewport={"width": 800, "height": 1600})
            await tab.expose_function("callTool", call_tool)
            await tab.set_content(HOST)
            goal = {"userGoal": "My sister loves hiking and coffee, up to $50"}
            await tab.evaluate("given => show(...given)", [widget.text, tool.name, goal])

            view = tab.frame_locator("iframe")
            await expect(view.get_by_label("Progress")).to_contain_text("Step 1 of 4")
            polled.set()
            await expect(view.get_by_label("Progress")).to_contain_text("Step 4 of 4")
            link = view.get_by_role("link").first
            await link.click()
            await expect(tab).to_have_title(await link.get_attribute("href"))
            await expect(view.locator("html")).to_have_css("color-scheme", "dark")
            await expect(view.locator(".card").last).to_be_in_viewport(ratio=1)

    async with Client(server(await quick_engine(permits()), "permits", caller=ANA, description="Permits.")) as client:
        await tab.reload()
        await tab.set_content(HOST)
        await tab.evaluate("given => show(...given)", [widget.text, "run_permits_workflow", {"userGoal": "A permit"}])
        await view.get_by_role("button", name="<b>Roof</b> access").click()
        await expect(tab).to_have_title("<b>Roof</b> access")
