import subprocess
import sys
from pathlib import Path

PROGRAM = """
from typing import Literal
from pydantic import BaseModel
from phasegate import Caller, Context, Engine, Receipt, Results, Workflow, tool

class State(BaseModel):
    count: int = 0

class Other(BaseModel):
    pass

Ctx = Context[State, list[str]]
flow = Workflow("typed", Ctx)

@tool(timeout=4)
async def names(ctx: Ctx) -> list[str]:
    return ctx.deps

@tool
def plain(word: str) -> int:
    return len(word)

@tool
def foreign(ctx: Context[Other, list[str]]) -> int:
    return 1

@flow.model(prompt="", tools=[names, plain])
def good(ctx: Ctx, results: Results) -> Literal["done"] | None:
    ctx.state.count = results.of(plain)[0]
    ctx.state.count = results.of(names)[0]  # wrong
    ctx.state.missing  # wrong
    return "dome"  # wrong

flow.model(prompt="", tools=[foreign])  # wrong

@flow.code  # wrong
def other_state(ctx: Context[Other, list[str]]) -> Literal["done"]:
    return "done"

@flow.code(passes="done")  # wrong
async def other_deps(ctx: Context[State, int]) -> Literal["done"]:
    return "done"

@flow.effect(of="count", guards=[], then="done", declined="done")  # wrong
async def no_receipt(ctx: Ctx, count: int, operation_id: str) -> str:
    return ""

async def main() -> None:
    engine = Engine("sqlite:///x.db", [flow], deps=["a"])
    Engine("sqlite:///x.db", [flow], deps=3)  # wrong
    await engine.start(flow, state=State(), caller=Caller("ana", roles={"a"}))
    await engine.start(flow, state=Other(), caller=Caller("ana"))  # wrong
"""


def test_wrong_state_deps_and_result_types_fail_under_mypy(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    cache = Path(__file__).parents[2] / ".mypy_cache"
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", cache, program.name]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    flagged = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert flagged == {number for number, line in enumerate(PROGRAM.splitlines(), 1) if "# wrong" in line}, report
