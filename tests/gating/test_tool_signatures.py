"""Tools as people write them. The annotations in this module are all strings."""

from __future__ import annotations

from contextlib import contextmanager
from datetime import date
from enum import Enum
from functools import partial
from inspect import Parameter, Signature
from itertools import count
from typing import TYPE_CHECKING, Annotated

import pytest
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, field_validator

from phasegate import Call, Caller, Context, tool
from phasegate.errors import WorkflowError
from phasegate.gating.calls import read_call
from phasegate.gating.gate import admit
from phasegate.testing import Harness
from tests.support.tool_calls import Empty, call, desk

if TYPE_CHECKING:
    from collections.abc import Iterator
    from sqlite3 import Connection

Ctx = Context[Empty, "Connection"]
PHOTO = b"\x89PNG\xff\xfe\xfb"


def run(the_tool, **arguments):
    [verdict] = admit([Call(the_tool, **arguments)], {the_tool.name: the_tool}, limit=1)
    return verdict.text if hasattr(verdict, "text") else verdict.function()


@tool
def declared_early(room: Room) -> str:
    return room.name


class Room(BaseModel):
    name: str


def test_an_argument_may_name_a_type_that_is_defined_later_or_locally():
    class Desk(BaseModel):
        number: int

    @tool
    def book(desk: Desk) -> Connection:
        return desk.number

    assert (run(declared_early, room={"name": "Oak"}), run(book, desk={"number": 4})) == ("Oak", 4)


def test_a_type_that_is_never_defined_stops_the_workflow_from_building():
    @tool
    def query(db: Connection): ...

    with pytest.raises(WorkflowError, match=r"'query'.*Connection.*TYPE_CHECKING"):
        Harness(desk([query], []))


async def test_the_context_may_name_types_that_are_not_imported():
    def aliased(context: Ctx):
        return context.deps

    def spelled_out(context: Context[Empty, Connection]):
        return context.deps

    def unknown(ctx: Connection):
        return ctx.deps

    tools = [tool(aliased), tool(spelled_out), tool(unknown)]
    seen, _ = await call(tools, *map(Call, tools), deps="the deps")
    assert [result.value for result in seen] == ["the deps"] * 3


def test_a_plain_string_describes_an_argument_unless_a_field_does():
    @tool
    def book(
        hours: Annotated[int, "Whole hours."],
        room: Annotated[Room, "Where."],
        note: Annotated[str, "For the porter."] | None = None,
        seats: Annotated[int, Field(description="Seats."), "Ignored."] = 1,
    ): ...

    described = [each["description"] for each in book.parameters["properties"].values()]
    assert described == ["Whole hours.", "Where.", "For the porter.", "Seats."]


class Layout(Enum):
    ROWS = "rows"


class Booking(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date
    layout: Layout
    hours: tuple[int, int]


def test_a_strict_model_takes_json_and_stays_strict():
    @tool
    def book(booking: Booking):
        return booking

    given = {"day": "2030-01-02", "layout": "rows", "hours": [9, 11]}
    assert run(book, booking=given) == Booking(day=date(2030, 1, 2), layout=Layout.ROWS, hours=(9, 11))
    assert "booking.hours.0: Input should be a valid integer." in run(book, booking=given | {"hours": ["9", 11]})


class Scan(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    data: bytes
    source: object = None


async def test_a_result_may_hold_bytes_and_objects_that_json_cannot():
    scans = {"first": [Scan(data=PHOTO, source=Caller)]}
    [result], _ = await call([tool(name="scan")(lambda: scans)], Call("scan"))
    assert (result.value, result.text) == (scans, '{"first":[{"data":"iVBOR__--w==","source":"<type>"}]}')


def test_a_function_made_at_run_time_may_keep_its_types_apart_from_its_signature():
    def echo(**arguments):
        return arguments

    echo.__signature__ = Signature([Parameter("day", Parameter.KEYWORD_ONLY)])
    echo.__annotations__ = {"day": date}
    assert run(tool(echo), day="2027-01-02") == {"day": date(2027, 1, 2)}


def test_bytes_reach_a_tool_unchanged():
    class Page(BaseModel):
        data: bytes

    @tool
    def store(raw: bytes, coded: Base64Bytes, page: Page):
        return raw, coded, page.data

    assert run(store, raw=PHOTO, coded=PHOTO, page=Page(data=PHOTO)) == (PHOTO,) * 3


def test_lists_and_objects_are_decoded_from_strings_at_any_depth_but_text_is_not():
    class Floor(BaseModel):
        rooms: list[Room]

    @tool
    def plan(floor: Floor, note: str | list[str], tags: list[str] | None = None):
        return floor.rooms, note, tags

    assert run(plan, floor={"rooms": '["{\\"name\\": \\"[1]\\"}"]'}, note='["a"]', tags="null") == (
        [Room(name="[1]")],
        '["a"]',
        None,
    )
    assert "floor: Input should be" in run(plan, floor="{broken", note="")
    assert read_call("plan", '"{\\"note\\": \\"a\\"}"') == Call("plan", note="a")


def test_the_model_can_neither_see_nor_replace_what_a_partial_fixes():
    def free_rooms(building: str, day: date, tenant: str):
        """List the free rooms."""
        return building, day, tenant

    fixed = tool(partial(free_rooms, "north", tenant="acme"))
    assert (fixed.name, fixed.description, [*fixed.parameters["properties"]]) == (
        "free_rooms",
        "List the free rooms.",
        ["day"],
    )
    assert run(fixed, day="2030-01-02") == ("north", date(2030, 1, 2), "acme")
    assert "tenant: Extra inputs" in run(fixed, day="2030-01-02", tenant="other")


async def test_bound_methods_and_callable_objects_are_tools():
    class Porter:
        def find(self, ctx: Ctx, room: Room):
            return f"{room.name} for {ctx.caller.id}"

        async def __call__(self, floor: int):
            """Go to a floor."""
            return floor

    tools = [tool(Porter().find), tool(Porter())]
    seen, _ = await call(tools, Call("find", room={"name": "Oak"}), Call("Porter", floor=2))
    assert ([result.value for result in seen], tools[1].description) == (["Oak for ana", 2], "Go to a floor.")


class Lobby:
    def method(self, room: str): ...


def context_second(room: str, ctx: Ctx): ...


@pytest.mark.parametrize(
    ("function", "remedy"),
    [(Lobby.method, r"tool\(instance.method\)"), (context_second, "first positional"), ("name", "name=")],
)
def test_what_cannot_be_a_tool_is_refused_with_the_remedy(function, remedy):
    with pytest.raises(WorkflowError, match=remedy):
        tool(function)


async def test_a_generator_is_read_to_its_end_while_its_deps_are_open():
    @contextmanager
    def deps(caller):
        rooms = ["Oak", "Elm"]
        yield rooms
        rooms.clear()

    @tool
    def plain(ctx: Ctx) -> Iterator[str]:
        yield from ctx.deps

    @tool
    async def awaited(ctx: Ctx):
        for room in ctx.deps:
            yield room

    endless = tool(name="endless")(lambda: count())
    seen, _ = await call([plain, awaited, endless], Call(plain), Call(awaited), Call(endless), deps=deps)
    assert [(result.value, result.text) for result in seen[:2]] == [(["Oak", "Elm"], '["Oak","Elm"]')] * 2
    assert (seen[2].outcome, "10,000 items" in seen[2].text) == ("failed", True)


async def test_a_bug_in_a_validator_fails_the_call_and_not_the_run():
    class Badge(BaseModel):
        number: int

        @field_validator("number")
        @classmethod
        def known(cls, number):
            return {}[number]

    @tool(retries=0)
    def enter(badge: Badge): ...

    _, [record] = await call([enter], Call(enter, badge={"number": 7}))
    assert (record["result"], record["error"].startswith("KeyError: 7")) == ("The tool failed.", True)
