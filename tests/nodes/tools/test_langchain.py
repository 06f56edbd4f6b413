from datetime import date
from typing import Annotated

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import InjectedToolArg, InjectedToolCallId, StructuredTool, ToolException
from langchain_core.tools import tool as langchain_tool
from langgraph.prebuilt import InjectedState, ToolRuntime
from pydantic import BaseModel, ConfigDict, field_validator

from phasegate import Call, tool
from phasegate.errors import WorkflowError
from tests.support.tool_calls import call, desk


async def test_an_artifact_reaches_the_code_and_not_the_model():
    @langchain_tool(response_format="content_and_artifact")
    async def rooms(floors: list[int]):
        """List rooms."""
        return {"found": len(floors)}, ["door code 4711"]

    [result], [record] = await call([rooms], Call("rooms", floors="[1, 2]"))
    assert (result.value, result.artifact, "4711" in str(record)) == ({"found": 2}, ["door code 4711"], False)


class Stay(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date

    @field_validator("day")
    @classmethod
    def on_a_weekday(cls, day):
        if day.weekday() > 4:
            raise ValueError("we are closed at weekends")
        return day


async def test_the_model_is_told_what_the_tools_own_validators_say():
    def book(day):
        return day.isoformat()

    plain = StructuredTool.from_function(book, name="plain", description="Book.", args_schema=Stay)
    worded = StructuredTool.from_function(
        book, name="worded", description="Book.", args_schema=Stay, handle_validation_error="Pick again"
    )
    calls = Call("plain", day="2030-01-04"), Call("plain", day="2030-01-05"), Call("worded", day="2030-01-05")
    seen, _ = await call([plain, worded], *calls)
    assert [result.outcome for result in seen] == ["ok", "refused", "refused"]
    assert ("day: Value error, we are closed" in seen[1].text, "Pick again" in seen[2].text) == (True, True)


async def test_a_handled_error_is_a_failure_in_the_handlers_words():
    def book():
        raise ToolException("full")

    handled = StructuredTool.from_function(book, description="Book.", handle_tool_error=lambda error: f"It is {error}.")
    [result], _ = await call([handled], Call("book"))
    assert (result.outcome, result.text) == ("failed", "It is full.")


async def test_a_calls_id_is_injected_and_the_model_cannot_supply_an_injected_argument():
    @langchain_tool
    def ticket(call_id: Annotated[str, InjectedToolCallId], user: Annotated[str, InjectedToolArg] = "guest"):
        """Open a ticket."""
        return f"{user} {bool(call_id)}"

    seen, _ = await call([ticket], Call("ticket"), Call("ticket", user="boss"))
    assert (seen[0].value, seen[1].outcome) == ("guest True", "refused")


@pytest.mark.parametrize("hint", [ToolRuntime, Annotated[dict, InjectedState], Annotated[str, InjectedToolArg]])
@pytest.mark.parametrize("schema", [None, Stay])
def test_other_injected_arguments_are_refused_at_declaration(hint, schema):
    def book(day: date, given: hint):
        """Book."""

    with pytest.raises(WorkflowError, match=r"`given` to be injected.*ctx"):
        desk([langchain_tool(book, args_schema=schema)], [])


class Trace(BaseCallbackHandler):
    def __init__(self):
        self.names, self.parents, self.ends = {}, {}, []

    def on_chain_start(self, serialized, given, *, run_id, parent_run_id, name=None, **_):
        self.names[run_id] = name = name or serialized["name"]
        self.parents[name] = self.names.get(parent_run_id)

    on_tool_start = on_chain_start

    def on_tool_end(self, output, *, run_id, **_):
        self.ends.append((self.names[run_id], str(output)))

    on_tool_error = on_tool_end


async def test_each_call_reaches_the_callbacks_once_inside_its_phase():
    @tool
    def ours(floor: int):
        return RunnableLambda(lambda number: number + 1, name="inner").invoke(floor)

    @tool(retries=0)
    def broken():
        raise RuntimeError("password=hunter2")

    @langchain_tool
    def theirs():
        """Answer."""
        return "here"

    trace, calls = Trace(), (Call(ours, floor=1), Call(broken), Call("theirs"))
    await call([ours, broken, theirs], *calls, config={"callbacks": [trace]})
    [(_, failure), *others] = sorted(trace.ends)
    assert (others, "password=***" in failure) == ([("ours", "2"), ("theirs", "here")], True)
    assert [trace.parents[name] for name in ("ours", "theirs", "inner")] == ["assist", "assist", "ours"]
