"""The gift finder's deps: the stores that it searches concurrently, and the rates between their currencies."""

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
# Round figures for one US dollar. They let anyone try the sample in their own currency, and are no market's rates.
_SAMPLE_RATES = {
    "EUR": "0.9", "GBP": "0.8", "JPY": "150", "CAD": "1.4", "AUD": "1.5", "NZD": "1.7", "CHF": "0.85", "BRL": "5.5",
    "MXN": "19", "ARS": "1200", "CLP": "950", "COP": "4000", "PEN": "3.6", "CNY": "7", "HKD": "7.8", "TWD": "31",
    "KRW": "1400", "SGD": "1.3", "INR": "85", "PKR": "280", "IDR": "16000", "MYR": "4.3", "PHP": "57", "THB": "33",
    "VND": "26000", "SEK": "10", "NOK": "10", "DKK": "6.7", "PLN": "3.8", "CZK": "22", "HUF": "350", "RON": "4.5",
    "RUB": "85", "UAH": "42", "TRY": "40", "ILS": "3.5", "AED": "3.7", "SAR": "3.75", "EGP": "50", "ZAR": "18",
    "NGN": "1500",
}  # fmt: skip

log = logging.getLogger("phasegate.gifts")


class Stores:
    """The stores that gifts come from. Pass an instance as the Engine's `deps`.

    Args:
        stores: At least one store, each with a different name.
        rates: Exchange rates. `{"EUR/USD": "1.08"}` says that 1 EUR is 1.08 USD.
        sample: Whether these are sample products, which each run then says in its notes. A currency that `rates`
            lacks is then converted to US dollars at a sample rate, and the reply says so.

    Raises:
        InvalidInput: If there is no store, if two share a name, or if a rate is not valid.
    """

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
        """The stores' names, in the order given."""
        return [*self._stores]

    @property
    def currencies(self) -> list[str]:
        """Every currency that any store has prices in."""
        return sorted({code for store in self._stores.values() for code in store.currencies})

    def convert(self, amount: Decimal, source: str, target: str) -> Decimal | None:
        """Convert an amount between currencies. Return None if there is no rate between the two.

        Args:
            amount: The amount to convert.
            source: The code of its currency, such as EUR.
            target: The code of the currency to convert it to.
        """
        if source == target:
            return amount
        if rate := self._rates.get(f"{source}/{target}"):
            return amount * rate
        if inverse := self._rates.get(f"{target}/{source}"):
            return amount / inverse
        if not uses_sample_rate(self, source, target):
            return None
        return amount * Decimal(_SAMPLE_RATES[target]) if source == "USD" else amount / Decimal(_SAMPLE_RATES[source])

    async def search(
        self, names: Sequence[str], queries: Sequence[str], *, budget: Mapping[str, Decimal], limit: int
    ) -> dict[str, list[Product] | None]:
        """Run every query on the named stores. Map each name to its products, or to None if it failed or timed out.

        Args:
            names: The stores to search.
            queries: The queries, each a string of keywords.
            budget: The most that the customer will pay, in each currency.
            limit: The most products from one store for one query.
        """
        answers = await asyncio.gather(*(_ask(self._stores[name], queries, budget, limit) for name in names))
        return dict(zip(names, answers, strict=True))


def uses_sample_rate(stores: Stores, one: str, other: str) -> bool:
    is_set = {f"{one}/{other}", f"{other}/{one}"} & stores._rates.keys()  # noqa: SLF001 - not a public name
    return stores.sample and not is_set and "USD" in (one, other) and not _SAMPLE_RATES.keys().isdisjoint((one, other))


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
        # Log only the type of another library's error, since its message may contain a URL with an API key.
        why = cause if isinstance(cause, InvalidInput) else type(cause).__name__
        log.warning("The store %s gave no answer: %s", store.name, why)
        return None


@dataclass(frozen=True)
class _Unusable:
    """Stands in for a store whose file could not be read, so that replies can say that the results are partial."""

    name: str
    cause: str
    currencies: Collection[str] = ()

    async def search(self, query: str, *, budget: Mapping[str, Decimal], limit: int) -> Sequence[Product]:
        raise InvalidInput(self.cause)


@asynccontextmanager
async def open_deps(
    settings: GiftSettings | None = None, progress: Callable[[int], None] | None = None
) -> AsyncIterator[Stores]:
    """Open the stores and build their indexes now, so that indexing does not count against a turn's time limit.

    Args:
        settings: Names the stores. If it names none, the sample stores are used.
        progress: Is called from another thread with a running count of the current store's products.

    Raises:
        InvalidInput: If none of the stores can be read.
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
