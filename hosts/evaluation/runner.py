"""Playing one case: its turns, its faults, and a look at what came of them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from time import monotonic
from typing import Any

from langchain_core.language_models import BaseChatModel

from phasegate.core.errors import InvalidInput
from phasegate.core.run import Event, Run, Usage
from phasegate.core.text import did_you_mean, is_name, listed
from phasegate.engine import setup
from phasegate.gating.tools import Tool
from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.store import Product
from phasegate.graphs.gifts.stores import Stores, open_deps
from phasegate.graphs.refunds.shop.file import SAMPLE, ShopFile, read_shop_file
from phasegate.hosts.app import Flow, workflows
from phasegate.hosts.evaluation.cases import Case, Suite
from phasegate.hosts.evaluation.conversation import Conversation
from phasegate.hosts.evaluation.grading import Observed, grade
from phasegate.hosts.evaluation.shop import Audit, fresh_shop, stocked
from phasegate.hosts.model import prices
from phasegate.hosts.settings import Settings
from phasegate.nodes.model.phase import Model
from phasegate.nodes.phase import Phase
from phasegate.testing import Harness
from phasegate.testing.process import change_phases


@dataclass(frozen=True)
class Attempt:
    """One playing of one case."""

    case: str
    failures: list[str]
    forbidden_writes: list[str]
    used_fallback: bool
    has_model: bool
    seconds: float
    run: Run

    @property
    def is_right(self) -> bool:
        return not self.failures

    @property
    def passed(self) -> bool:
        """A fallback cannot lend a model its passes. With no model, the fallbacks are what is being graded."""
        return self.is_right and not (self.has_model and self.used_fallback)

    @property
    def usage(self) -> Usage:
        return self.run.usage


@dataclass(frozen=True)
class Runner:
    flow: Flow
    settings: Settings
    data: ShopFile | Stores

    async def play(
        self, case: Case, model: BaseChatModel | None, *, fallbacks: bool = True, trace: Path | None = None
    ) -> Attempt:
        """On a database and a shop of the case's own. `trace` is a file for the run and its journal."""
        async with AsyncExitStack() as stack:
            shop = None
            if isinstance(self.data, ShopFile):
                shop = await stack.enter_async_context(fresh_shop(self.data, case))
            options: dict[str, Any] = {"mode": self.settings.model.mode, "prices": prices(self.settings.model)}
            engine = Harness(self.flow, model=model, deps=shop.deps if shop else self.data, **options)
            talk = Conversation(await stack.enter_async_context(engine), case, fallbacks=fallbacks)
            stack.callback(change_phases, engine, _without_tools)  # their servers stay up for the next case
            if model is not None:
                await self._load_tools()
            engine.graph(self.flow)
            began = monotonic()
            run = await talk.hold(self.flow)
            seconds = monotonic() - began
            audit = await shop.audit() if shop else Audit()
            graded = grade(case, await self._observe(run, talk.replies, await engine.journal(run, "call"), audit))
            if trace is not None:
                await engine.save(run, trace)
            missed = [*["crash"] * len(engine._doom), *(shop.payments.faults if shop else ())]
            engine._doom.clear()
        failures = [*talk.failures, *graded.failures] or [f"The fault `{fault}` was never met." for fault in missed]
        return Attempt(case.id, failures, graded.forbidden_writes, talk.used_fallback, model is not None, seconds, run)

    async def _observe(self, run: Run, replies: list[str], calls: Sequence[Event], audit: Audit) -> Observed:
        cards = (run.output or {}).get("gifts", [])
        gifts = [(card["title"], await listing(self.data, card)) for card in cards if isinstance(self.data, Stores)]
        tools = [call.data["tool"] for call in calls]
        return Observed(run.status.value, replies, tools, audit, gifts, run.state.get("profile", {}))

    async def _load_tools(self) -> None:
        """Starting a tool's server is no part of a case's time. If it fails, each run says so in its notes."""
        unloaded = (tool for tool in _tools(self.flow) if tool.parameters is None)
        await asyncio.gather(*(tool._load(60) for tool in unloaded), return_exceptions=True)


@asynccontextmanager
async def open_runner(suite: Suite, settings: Settings) -> AsyncIterator[Runner]:
    """The suite's shipped workflow, as the settings shape it. Their `db`, `app` and `payments` are never used."""
    flow = workflows(settings.model_copy(update={"app": None}), [suite.workflow])[suite.workflow]
    async with AsyncExitStack() as stack:
        data: ShopFile | Stores
        if suite.workflow == "refunds":
            data = read_shop_file(SAMPLE if suite.sample else settings.refunds.shop or SAMPLE)
        else:
            gifts = settings.gifts.model_copy(update={"stores": ()}) if suite.sample else settings.gifts
            data = await stack.enter_async_context(open_deps(gifts))
        for case in suite.cases:
            try:
                _check(case, flow, data)
            except InvalidInput as error:
                raise InvalidInput(f"Case {case.id!r}: {error}") from None
        stack.push_async_callback(setup.close_tools, [flow._blueprint])
        yield Runner(flow, settings, data)


async def listing(stores: Stores, card: dict[str, Any]) -> Product | None:
    """The store's own entry for a card, if it has the card's price and link."""
    answers = await stores.search(stores.names, [card["title"]], budget={}, limit=300)
    offered = (Decimal(card["price"]), card["currency"], card["purchaseUrl"])
    products = (product for found in answers.values() for product in found or ())
    return next(
        (p for p in products if card["id"].endswith(p.id) and (p.price, p.currency, p.purchase_url) == offered), None
    )


def _check(case: Case, flow: Flow, data: ShopFile | Stores) -> None:
    """A misspelt name would make an expectation that can never fail, or never hold."""
    tools = [*case.expect.not_called, *(tool for tools in case.expect.called for tool in tools)]
    for what, names, known in (
        ("tool", tools, [tool.name for tool in _tools(flow)]),
        ("profile field", [*case.expect.profile], [*Profile.model_fields]),
    ):
        for name in (name for name in names if name not in known):
            raise InvalidInput(f"there is no {what} {name!r}.{did_you_mean(name, known) or f' Use {listed(known)}.'}")
    if not is_name(case.customer):
        raise InvalidInput("`customer` has a character that cannot be printed. Remove it.")
    if isinstance(data, ShopFile):
        stocked(data, case)


def _tools(flow: Flow) -> list[Tool[Any, Any]]:
    return [tool for phase in flow._blueprint.phases.values() if isinstance(phase, Model) for tool in phase.tools]


def _without_tools(phase: Phase) -> Phase:
    return replace(phase, tools=()) if isinstance(phase, Model) else phase
