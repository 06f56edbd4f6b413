"""The workflow's deps: the stores, asked all at once, and the exchange rates between their currencies."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from pydantic import ValidationError

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog import CatalogStore, StoreSettings
from phasegate.graphs.gifts.settings import GiftSettings
from phasegate.graphs.gifts.store import Product, Store

STORE_SECONDS = 4
SAMPLE = tuple(
    StoreSettings(name=name, file=Path(__file__).parent / "sample" / f"{name}.csv")
    for name in ("hearth-and-larder", "trail-and-tide", "curious-attic")
)

log = logging.getLogger("phasegate.gifts")


class Stores:
    """Where gifts come from. Pass one as the Engine's `deps`. `rates` are as in the settings."""

    def __init__(
        self, stores: Iterable[Store], *, rates: Mapping[str, Decimal | str] | None = None, sample: bool = False
    ) -> None:
        listed = [*stores]
        self._stores = {store.name: store for store in listed}
        if not listed or len(self._stores) < len(listed):
            raise InvalidInput("The gift finder needs at least one store, and each needs a name of its own.")
        try:
            self._rates = GiftSettings.model_validate({"rates": rates or {}}).rates
        except ValidationError as error:
            raise InvalidInput(f"The gift finder's `rates` are wrong: {error.errors()[0]['msg']}.") from None
        self.sample = sample

    @property
    def names(self) -> list[str]:
        return [*self._stores]

    @property
    def currencies(self) -> list[str]:
        return sorted({code for store in self._stores.values() for code in store.currencies})

    def convert(self, amount: Decimal, source: str, target: str) -> Decimal | None:
        """None if no rate joins the two currencies."""
        if source == target:
            return amount
        if rate := self._rates.get(f"{source}/{target}"):
            return amount * rate
        inverse = self._rates.get(f"{target}/{source}")
        return amount / inverse if inverse else None

    async def search(
        self, names: Sequence[str], queries: Sequence[str], *, budget: Mapping[str, Decimal], limit: int
    ) -> dict[str, list[Product] | None]:
        """Each named store's products, or None for one that failed or was late."""
        answers = await asyncio.gather(*(_ask(self._stores[name], queries, budget, limit) for name in names))
        return dict(zip(names, answers, strict=True))


async def _ask(store: Store, queries: Sequence[str], budget: Mapping[str, Decimal], limit: int) -> list[Product] | None:
    async def search(query: str) -> list[Product]:
        found = await store.search(query, budget=dict(budget), limit=limit)
        return [Product.model_validate(product) for product in found[:limit]]

    try:
        async with asyncio.timeout(STORE_SECONDS), asyncio.TaskGroup() as group:
            searches = [group.create_task(search(query)) for query in queries]
        return [product for each in searches for product in each.result()]
    except Exception as error:
        cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
        # Another library's message may hold an address with a key in it.
        why = cause if isinstance(cause, InvalidInput) else type(cause).__name__
        log.warning("The store %s gave no answer: %s", store.name, why)
        return None


@dataclass(frozen=True)
class _Unusable:
    """A store whose file could not be read. It stays in the list, so that results are known to be partial."""

    name: str
    cause: str
    currencies: Collection[str] = ()

    async def search(self, query: str, *, budget: Mapping[str, Decimal], limit: int) -> Sequence[Product]:
        raise InvalidInput(self.cause)


@asynccontextmanager
async def open_deps(
    settings: GiftSettings | None = None, progress: Callable[[int], None] | None = None
) -> AsyncIterator[Stores]:
    """The stores of the settings, or else the sample, indexed before any turn's clock starts.

    `progress` is called from another thread with a running count of the current store's products.
    """
    settings = settings or GiftSettings()
    stores = [await asyncio.to_thread(_prepared, each, progress) for each in settings.stores or SAMPLE]
    causes = [f"Store {store.name!r}: {store.cause}" for store in stores if isinstance(store, _Unusable)]
    if len(causes) == len(stores):
        raise InvalidInput("\n".join(["No store in `gifts.stores` can be used.", *causes]))
    yield Stores(stores, rates=settings.rates, sample=not settings.stores)


def _prepared(settings: StoreSettings, progress: Callable[[int], None] | None) -> Store:
    store = CatalogStore(settings)
    try:
        store.prepare(progress)
    except InvalidInput as error:
        return _Unusable(settings.name, str(error))
    return store
