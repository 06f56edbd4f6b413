"""Connects the hosts to the shipped workflows, gifts and refunds. No other host module may import them.

Every command loads this module to read its settings, so slow modules are imported only where they are used.
"""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel, ValidationError

from phasegate.core.errors import InvalidInput
from phasegate.core.text import did_you_mean
from phasegate.graphs import gifts, refunds
from phasegate.graphs.gifts.settings import GiftSettings
from phasegate.graphs.refunds.settings import RefundSettings

if TYPE_CHECKING:
    from phasegate.core.run import Run
    from phasegate.engine.workflow import Workflow
    from phasegate.graphs.gifts.catalog.preview import Preview
    from phasegate.graphs.gifts.stores import Stores
    from phasegate.graphs.refunds.evaluation import Audit
    from phasegate.graphs.refunds.shop.file import ShopFile
    from phasegate.hosts.cases.fixture import Findings, Fixture, Trial
    from phasegate.hosts.cases.format import Case

Progress = Callable[[int], None]
"""Receives a running count of the products indexed so far."""


class WorkflowSettings(BaseModel):
    """The sections of the settings that belong to the shipped workflows. Each is named after its workflow."""

    gifts: GiftSettings = GiftSettings()
    refunds: RefundSettings = RefundSettings()


class Shipped(Protocol):
    """What the hosts need to know about a shipped workflow."""

    case_keys: frozenset[str]
    """The keys in a file of evaluation cases that only this workflow understands."""

    def build(self, settings: WorkflowSettings) -> "Workflow[Any, Any]": ...

    def open_deps(
        self, settings: WorkflowSettings, db_url: str, progress: Progress | None
    ) -> AbstractAsyncContextManager[object]: ...

    def file_settings(self, section: object) -> Iterator[tuple[object, str]]:
        """Find the settings that name a file, in a section that is not yet validated. Each is a mapping and its key."""

    def cases_file(self) -> Path:
        """The evaluation cases that ship with the workflow."""

    def open_fixture(self, settings: WorkflowSettings, *, sample: bool) -> AbstractAsyncContextManager["Fixture"]:
        """Open the data that cases run against: the bundled sample if `sample` is set, or else that of the settings."""

    def unused_settings(self, *, sample: bool) -> set[str]:
        """The keys of the workflow's section that an evaluation ignores, and so leaves out of its report."""


class _Gifts:
    case_keys = frozenset({"gifts", "profile"})

    def build(self, settings: WorkflowSettings) -> "Workflow[Any, Any]":
        return gifts.workflow(settings.gifts)

    def open_deps(
        self, settings: WorkflowSettings, db_url: str, progress: Progress | None
    ) -> AbstractAsyncContextManager[object]:
        return gifts.open_deps(settings.gifts, progress)

    def file_settings(self, section: object) -> Iterator[tuple[object, str]]:
        match section:
            case {"stores": [*stores]}:
                yield from ((store, "file") for store in stores)

    def cases_file(self) -> Path:
        return Path(gifts.__file__).with_name("cases.yaml")

    @asynccontextmanager
    async def open_fixture(self, settings: WorkflowSettings, *, sample: bool) -> AsyncIterator["Fixture"]:
        section = settings.gifts.model_copy(update={"stores": ()}) if sample else settings.gifts
        async with gifts.open_deps(section) as stores:
            yield GiftFixture(stores)

    def unused_settings(self, *, sample: bool) -> set[str]:
        return {"stores"} if sample else set()


class _Refunds:
    case_keys = frozenset({"orders", "refunds", "addresses", "preferences"})

    def build(self, settings: WorkflowSettings) -> "Workflow[Any, Any]":
        return refunds.workflow(settings.refunds)

    def open_deps(
        self, settings: WorkflowSettings, db_url: str, progress: Progress | None
    ) -> AbstractAsyncContextManager[object]:
        return refunds.open_deps(db_url, settings.refunds)

    def file_settings(self, section: object) -> Iterator[tuple[object, str]]:
        yield section, "shop"

    def cases_file(self) -> Path:
        return Path(refunds.__file__).with_name("cases.yaml")

    @asynccontextmanager
    async def open_fixture(self, settings: WorkflowSettings, *, sample: bool) -> AsyncIterator["Fixture"]:
        from phasegate.graphs.refunds.shop.file import SAMPLE, read_shop_file

        yield RefundFixture(read_shop_file(SAMPLE if sample else settings.refunds.shop or SAMPLE))

    def unused_settings(self, *, sample: bool) -> set[str]:
        return {"payments", "shop"} if sample else {"payments"}


SHIPPED: Mapping[str, Shipped] = {"gifts": _Gifts(), "refunds": _Refunds()}


@dataclass(frozen=True)
class GiftFixture:
    """Evaluates the gift finder. Its cases share the stores, since nothing writes to them."""

    stores: "Stores"

    def check(self, case: "Case") -> None:
        from phasegate.hosts.cases.fixture import require_known

        _require_message(case)
        require_known("profile field", case.expect.profile, gifts.Profile.model_fields)

    @asynccontextmanager
    async def trial(self, case: "Case") -> AsyncIterator["Trial"]:
        from phasegate.hosts.cases.fixture import Trial

        async def inspect(run: "Run") -> "Findings":
            return await self.findings(case, (run.output or {}).get("gifts", []), run.state.get("profile", {}))

        yield Trial(self.stores, inspect)

    async def findings(self, case: "Case", cards: list[dict[str, Any]], profile: Mapping[str, Any]) -> "Findings":
        from phasegate.graphs.gifts.evaluation import gift_failures, listing, profile_failures
        from phasegate.hosts.cases.fixture import Findings
        from phasegate.hosts.cases.grading import mentions

        failures = [*profile_failures(case.expect.profile, profile)]
        if case.expect.gifts is not None:
            offered = [(card["title"], await listing(self.stores, card)) for card in cards]
            failures += gift_failures(offered, mentions, **case.expect.gifts.model_dump())
        return Findings(output_failures=failures)


@dataclass(frozen=True)
class RefundFixture:
    """Evaluates the refund assistant. Each case gets a temporary shop and payment sandbox of its own."""

    stock: "ShopFile"

    def check(self, case: "Case") -> None:
        _require_message(case)
        self.stock_for(case)

    @asynccontextmanager
    async def trial(self, case: "Case") -> AsyncIterator["Trial"]:
        from phasegate.graphs.refunds.evaluation import fresh_shop
        from phasegate.hosts.cases.fixture import Trial

        async with fresh_shop(self.stock_for(case), case.customer) as shop:

            async def inspect(run: "Run") -> "Findings":
                return self.findings(case, await shop.audit())

            yield Trial(shop.deps, inspect, faulty_effect="pay")

    @staticmethod
    def findings(case: "Case", audit: "Audit") -> "Findings":
        from phasegate.graphs.refunds.evaluation import expected_writes
        from phasegate.hosts.cases.fixture import Findings

        expected = case.expect.model_dump(include={"refunds", "addresses", "preferences"})
        failures, forbidden = audit.compare(expected_writes(case.customer, **expected))
        return Findings(write_failures=failures, forbidden_writes=forbidden)

    def stock_for(self, case: "Case") -> "ShopFile":
        """Apply the case's changes to the shop. Raises InvalidInput if the case names something that the shop lacks."""
        from phasegate.core.jsontext import problems
        from phasegate.graphs.refunds.evaluation import with_changed_orders

        customers = [customer.id for customer in self.stock.customers if not customer.tenant]
        if case.customer not in customers:
            hint = did_you_mean(case.customer, customers) or " Set `customer` to one that it has."
            raise InvalidInput(f"the shop has no customer {case.customer!r}.{hint}")
        orders = [order.id for order in self.stock.orders if not order.tenant]
        expected = [each.order_id for each in case.expect.refunds] + [each.order_id for each in case.expect.addresses]
        for name in filter(None, (*case.orders, *expected)):
            if name not in orders:
                hint = did_you_mean(name, orders) or " Name one that it has."
                raise InvalidInput(f"the shop has no order {name!r}.{hint}")
        try:
            return with_changed_orders(self.stock, case.orders)
        except ValidationError as error:
            problem = f"its `orders` leave a shop that is not valid ({problems(error)}). Correct them."
            raise InvalidInput(problem) from None


def _require_message(case: "Case") -> None:
    if not case.turns or case.turns[0].say is None:
        raise InvalidInput("begin its turns with something that the customer says.")


def mcp_options(workflow: str) -> dict[str, Any]:
    """The arguments of `phasegate.mcp.server` that name and describe the workflow's tool."""
    if workflow != "gifts":
        return {"description": f"Run the workflow {workflow!r} for the user."}
    from phasegate.graphs.gifts.mcp_tool import DESCRIPTION, NAME, Gifts

    return {"tool": NAME, "description": DESCRIPTION, "output": Gifts}


def preview_catalog(settings: WorkflowSettings, file: Path, *, every: bool) -> "Preview":
    from phasegate.graphs.gifts.catalog.preview import preview

    return preview(file, settings.gifts.stores, every=every)


def cards_in(output: object) -> list[dict[str, Any]]:
    """The product cards in a run's output that are complete enough to show. Most workflows have none."""
    shown = ("title", "price", "currency", "shortDescription", "purchaseUrl")
    match output:
        case {"gifts": [*cards]}:
            return [c for c in cards if isinstance(c, dict) and all(isinstance(c.get(key), str) for key in shown)]
    return []
