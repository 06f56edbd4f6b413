import sys
from types import ModuleType
from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Context, Engine, Status, Workflow
from tests.support.flows import Bank, payouts


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


class Papers(BaseModel):
    pages: int = 0


class Case(BaseModel):
    papers: Papers | None = None
    name: str = ""


def filing(host):
    """Waits for a signal, and then fails for as long as `host.broken`."""
    flow = Workflow("filing", Context[Case, None], output=lambda ctx: ctx.state.model_dump())
    flow.wait("papers", signal=Papers, into="papers", then="file")

    @flow.code(label="filing it")
    def file(ctx) -> Literal["done"]:
        print("A host's own print.")
        if host.broken:
            raise OSError("The disk is full.")
        return "done"

    flow.end("done", Status.COMPLETED, reply=lambda ctx: f"Filed {ctx.state.name}")
    return flow


@pytest.fixture
def host(monkeypatch, sqlite_url):
    """A module with an Engine of its own, named by PHASEGATE_APP."""
    module = ModuleType("hostapp")
    module.bank, module.broken, module.url, module.effect = Bank(), False, sqlite_url, {}

    def engine():
        paying = payouts(**module.effect)
        return Engine(module.url, [paying, filing(module)], deps={paying: module.bank})

    module.engine = engine
    monkeypatch.setitem(sys.modules, "hostapp", module)
    monkeypatch.setenv("PHASEGATE_APP", "hostapp:engine")
    return module
