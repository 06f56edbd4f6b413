"""Indexing and search at 10,000 and 100,000 products: `python benchmarks/catalog.py`.

Each size runs in a process of its own, so that its peak memory is its own. Exits 1 if a target is missed.
"""

import asyncio
import csv
import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from phasegate.graphs.gifts.catalog import CatalogStore, StoreSettings

SIZES = (10_000, 100_000)
THEMES = (
    "coffee tea hiking puzzle garden guitar painting yoga chess camping baking cycling fishing knitting astronomy "
    "photography wine travel reading running コーヒー 登山 パズル قهوة كتاب"
)
THINGS = "mug set kit book poster bag lamp journal socks print box bottle guide game cap"
QUERIES = (
    "puzzles",
    "coffee hiking",
    "gardening books",
    "chess wine travel photography",
    "コーヒー",
    "القهوة",
    "zebra",
)
BUDGETS = (Decimal(2), Decimal(30), Decimal(500))


class Figures(NamedTuple):
    file_mb: float
    index_seconds: float
    index_cpu_seconds: float
    peak_mb: float
    reopen_ms: float
    median_search_ms: float
    slowest_search_ms: float


def write_catalog(path: Path, size: int) -> None:
    """Made-up products. Each theme is in 4% of the titles, and about 12% of the descriptions."""
    dice = random.Random(size)
    themes, things = THEMES.split(), THINGS.split()
    words = ["".join(dice.choices("abcdefghiklmnoprstu", k=dice.randint(3, 10))) for _ in range(30_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "title", "description", "price", "currency", "category", "image_url", "url"])
        for number in range(size):
            theme = dice.choice(themes)
            title = f"{dice.choice(words)} {theme} {dice.choice(things)}"
            text = " ".join([*dice.choices(words, cum_weights=zipf, k=60), theme, *dice.sample(themes, 2)])
            price, link = Decimal(dice.randint(100, 20_000)) / 100, f"https://shop.example/{number}"
            rows.writerow([number, title, f"<p>{text}</p>", price, "USD", theme, f"{link}.jpg", link])


async def search_times(store: CatalogStore) -> list[float]:
    """For each query and budget, the median of five searches, in milliseconds."""

    async def once(query: str, budget: Decimal) -> float:
        start = time.perf_counter()
        await store.search(query, budget={"USD": budget}, limit=40)
        return (time.perf_counter() - start) * 1_000

    return [statistics.median([await once(query, most) for _ in range(5)]) for query in QUERIES for most in BUDGETS]


def measure(size: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        settings = StoreSettings(name="benchmark", file=Path(folder, "products.csv"))
        write_catalog(settings.file, size)
        start, cpu_start = time.perf_counter(), time.process_time()
        CatalogStore(settings, folder).prepare()
        built, cpu = time.perf_counter(), time.process_time() - cpu_start
        store = CatalogStore(settings, folder)
        store.prepare()
        reopened = time.perf_counter()
        searches = asyncio.run(search_times(store))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1_024)
        return Figures(
            file_mb=settings.file.stat().st_size / 1e6,
            index_seconds=built - start,
            index_cpu_seconds=cpu,
            peak_mb=peak / 1e6,
            reopen_ms=(reopened - built) * 1_000,
            median_search_ms=statistics.median(searches),
            slowest_search_ms=max(searches),
        )


def main() -> int:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = pool.map(measure, SIZES)
    print(f"{'products':20}{SIZES[0]:10,}{SIZES[1]:10,}")
    for name, *values in zip(Figures._fields, small, large, strict=True):
        print(f"{name.replace('_', ' '):20}{values[0]:10.1f}{values[1]:10.1f}")
    growth = large.index_cpu_seconds / small.index_cpu_seconds
    targets = {
        f"ten times the products take {growth:.1f} times the CPU (at most 13)": growth <= 13,
        "indexing stays under 500 MB": large.peak_mb < 500,
        "every search takes under 50 ms": large.slowest_search_ms < 50,
    }
    for target, met in targets.items():
        print("met:" if met else "MISSED:", target)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
