"""Finds the workflow that a file of cases is about, with its model and the data that it runs against."""

import inspect
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from phasegate.core.errors import InvalidInput
from phasegate.core.text import listed
from phasegate.engine import setup
from phasegate.engine.engine import runtime_of
from phasegate.hosts.app import Flow, host_engine
from phasegate.hosts.cases.fixture import Fixture, Trial
from phasegate.hosts.cases.format import Case, Suite
from phasegate.hosts.importing import explained, import_object
from phasegate.hosts.model import prices
from phasegate.hosts.settings import Settings
from phasegate.hosts.shipped import SHIPPED
from phasegate.nodes.chat.models import ModelChoice


@dataclass(frozen=True)
class Subject:
    flow: Flow
    flows: Sequence[Flow]
    """All the workflows of its Engine, since it may start the others."""
    fixture: Fixture
    options: Mapping[str, Any]
    """The Engine's `mode` and `prices`."""
    is_shipped: bool
    model: "ModelChoice | None" = None
    """The model of the user's own Engine, which is used unless the settings name one."""


@asynccontextmanager
async def open_subject(suite: Suite, settings: Settings) -> AsyncIterator[Subject]:
    """Use the workflow of the settings' `app`, or else a shipped one. The database of neither is opened."""
    options = {"mode": settings.model.mode, "prices": prices(settings.model)}
    if settings.app and not _needs_shipped(suite):
        engine = host_engine(settings.app)
        if suite.workflow in engine.workflows or suite.workflow not in SHIPPED:
            if suite.workflow is None and len(engine.workflows) != 1:
                raise InvalidInput(f"The cases need a `workflow`. The app has {listed(engine.workflows)}.")
            flow = setup.find(engine.workflows, suite.workflow or next(iter(engine.workflows)))
            models, flows = runtime_of(engine).driver.models, [*engine.workflows.values()]
            is_set = settings.model.name or "mode" in settings.model.model_fields_set
            own = {
                "mode": options["mode"] if is_set else models.mode,
                "prices": {**models.prices, **prices(settings.model)},
            }
            yield Subject(flow, flows, _OwnFixture(settings.app, suite.deps, flows), own, False, models.default)
            return
    if (shipped := SHIPPED.get(suite.workflow or "")) is None:
        raise InvalidInput(
            "The cases' `workflow` is neither gifts nor refunds, and the settings have no `app`. For a workflow of "
            "your own, set `app: module:engine` in phasegate.yaml."
        )
    if suite.deps is not None:
        raise InvalidInput("`deps` is for a workflow of your own. Remove it, or set `app` in the settings.")
    flow = shipped.build(settings)
    async with shipped.open_fixture(settings, sample=suite.sample) as fixture:
        yield Subject(flow, [flow], fixture, options, True)


def _needs_shipped(suite: Suite) -> bool:
    """A user's workflow may have a shipped one's name. It is meant, unless the cases use what only ours has."""
    shipped = SHIPPED.get(suite.workflow or "")
    return shipped is not None and (suite.sample or any(case.keys & shipped.case_keys for case in suite.cases))


@dataclass(frozen=True)
class _OwnFixture:
    """Gives each attempt at the user's own workflow its deps, made afresh wherever a function makes them."""

    app: str
    deps: str | None
    flows: Sequence[Flow]

    def check(self, case: Case) -> None:
        if self.deps is not None and not callable(import_object(self.deps)):
            raise InvalidInput(
                f"`deps` must name a function or a class that makes the deps, and {self.deps} is not one."
            )

    @asynccontextmanager
    async def trial(self, case: Case) -> AsyncIterator[Trial]:
        if self.deps is None:
            by_name = runtime_of(host_engine(self.app)).driver.deps
            yield Trial({flow: by_name.get(flow.name) for flow in self.flows})
            return
        make: Any = import_object(self.deps)
        with explained(f"Calling {self.deps}"):
            deps = await made if inspect.isawaitable(made := make()) else made
        yield Trial(deps)
