"""Typed input, signals and output, in a real browser."""

from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

from playwright.async_api import expect
from pydantic import BaseModel, Field, computed_field

from phasegate import Context, Status, Workflow
from phasegate.hosts.http.demo import demo_app
from phasegate.hosts.local_server import Tokens
from tests.support.loans import LIBRARIAN, READER, loans
from tests.support.web import serving

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


class Size(Enum):
    SMALL, LARGE = 1, 2


class Van(BaseModel):
    kind: Literal["van"] = "van"
    seats: int


class Bike(BaseModel):
    kind: Literal["bike"] = "bike"
    gears: int


class Stop(BaseModel):
    town: str
    then: "Stop | None" = None


class Move(BaseModel):
    client: str = Field(alias="clientName", title="Client")
    price: Decimal
    day: date
    at: datetime
    size: Size
    serial: int
    by: Annotated[Van | Bike, Field(discriminator="kind")]
    stops: list[Stop] = Field(min_length=1)
    rooms: dict[str, int] = {}
    insured: bool | None = None
    note: str | None = "Fragile"
    floors: list[int] = Field(default_factory=lambda: [0])

    @computed_field
    def is_far(self) -> bool:
        return len(self.stops) > 1


async def test_each_kind_of_field_reaches_the_state_as_its_own_type(open_tab, quick_engine):
    moves = []
    flow = Workflow("moves", Context[Move, None], output=lambda ctx: moves.append(ctx.state) or ctx.state.stops)
    flow.end("done", Status.COMPLETED)
    tokens = Tokens()
    async with serving(demo_app(await quick_engine(flow), tokens, opens_inputs=True)) as url:
        tab = await open_tab(f"{url}/chat#token={tokens.issue(READER)}", timezone_id="Asia/Tokyo")
        await tab.get_by_label("Size").select_option(label="2")
        await tab.get_by_label("By").select_option(label="Bike")
        await tab.get_by_label("Insured").select_option(label="No")
        typed = {"Client": "Zoë", "Price": "10.10", "Day": "2027-03-01", "At": "2027-03-01T09:30", "Gears": "7"}
        typed |= {"Serial": "9007199254740993", "Town": "Lyon", "Rooms": "{attic", "Note": ""}
        for label, text in typed.items():
            await tab.get_by_label(label, exact=True).fill(text)
        await tab.get_by_label("Then").check()
        await tab.get_by_label("Town").last.fill("Nice")
        await tab.get_by_role("button", name="Start").click()
        await expect(tab.get_by_label("Rooms")).to_be_focused()

        await tab.get_by_label("Rooms").fill('{"attic": 2}')
        await tab.get_by_role("button", name="Start").click()
        await expect(tab.get_by_label("Result").get_by_role("cell").first).to_have_text("Lyon")
    given = {"clientName": "Zoë", "price": "10.10", "day": "2027-03-01", "size": 2, "serial": 9007199254740993}
    given |= {"by": Bike(gears=7), "stops": [Stop(town="Lyon", then=Stop(town="Nice"))], "rooms": {"attic": 2}}
    assert moves == [Move(**given, at=datetime(2027, 3, 1, 0, 30, tzinfo=UTC), insured=False, note=None)]


async def test_a_run_goes_from_a_form_through_a_linked_approval_and_a_signal_to_its_output(open_tab, quick_engine):
    engine, tokens = await quick_engine(loans(), deps={}), Tokens()
    async with serving(demo_app(engine, tokens, opens_inputs=True)) as url:
        tab = await open_tab(f"{url}/chat#token={tokens.issue(READER)}", viewport={"width": 360, "height": 700})
        await tab.get_by_label("Title").fill(MARKUP)
        await tab.get_by_label("Rare").check()
        await tab.get_by_role("button", name="Start").press("Enter")
        await expect(tab.get_by_role("log")).to_contain_text("waiting for approval")

        [approval] = await engine.approvals(caller=LIBRARIAN)
        inbox = await open_tab(f"{url}/inbox#token={tokens.issue(LIBRARIAN)}")
        await inbox.goto(f"{url}/inbox#approval={approval.id}")
        await inbox.get_by_role("button", name="Approve").click()

        await tab.get_by_label("Signal").get_by_label("Branch").select_option("south")
        await tab.get_by_role("button", name="Send signal").click()
        await expect(tab.get_by_label("Result")).to_contain_text(f"BookTitle{MARKUP}Weeks2TagsNoneCollectedBranchsouth")
        await expect(tab.get_by_label("Signal")).to_be_hidden()
        assert await tab.evaluate("() => document.querySelector('main').scrollWidth <= innerWidth")
