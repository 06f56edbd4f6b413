import os
import signal
import subprocess
import sys
import tempfile
import time
from decimal import Decimal

import pytest

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog import CatalogStore, StoreSettings

SHOP = """id,title,description,price
1,Wooden tray,Keeps a puzzle tidy.,10
2,Harbour puzzle,A thousand pieces.,45
3,Forest puzzle,Five hundred pieces.,20
4,Coffee flask for hiking,Stays hot.,25
5,Coffee spoon,Steel.,5
6,有田焼のコーヒーカップ,登山にも使える。,30
7,فنجان للقهوة العربية,من الخزف,15
"""
# Prints "building" and waits for a line once a build has begun; then prints the count of products.
PREPARE = """
import sys
from phasegate.graphs.gifts.catalog import CatalogStore, StoreSettings
store = CatalogStore(StoreSettings.model_validate_json(sys.argv[1]), sys.argv[2])
store.prepare(lambda count: print(count) if count else input("building\\n"))
"""


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP, encoding="utf-8")
    links = {"url": "https://shop.example/{id}", "image": "https://shop.example/{id}.jpg"}
    return StoreSettings(name="shop", file=tmp_path / "shop.csv", currency="USD", **links)


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def store(settings, cache):
    return CatalogStore(settings, cache)


async def found(store, query, **budget):
    return [product.id for product in await store.search(query, budget=budget, limit=10)]


def builds(store):
    counts = []
    store.prepare(counts.append)
    return counts[0] == 0


def start_preparing(settings, cache):
    command = [sys.executable, "-c", PREPARE, settings.model_dump_json(), cache]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


async def test_a_title_outranks_a_description_and_two_words_outrank_one(store):
    assert (await found(store, "puzzles"))[2:] == ["1"]
    assert await found(store, "hikes and coffee") == ["4", "5"]


async def test_matches_within_budget_come_first(store):
    assert await found(store, "puzzles", USD=Decimal(20)) == ["3", "1", "2"]
    assert await found(store, "puzzles", EUR=Decimal(20)) == await found(store, "puzzles")


@pytest.mark.parametrize(("query", "product"), [("コーヒーが好き", "6"), ("登山", "6"), ("القهوة", "7")])
async def test_japanese_and_arabic_are_searched(store, query, product):
    assert await found(store, query) == [product]


@pytest.mark.parametrize("query", ["", "the", '" OR * NEAR(', "title:\0\ud800", "x " * 50_000], ids=range(5))
async def test_a_query_is_never_syntax(store, query):
    assert await found(store, query) == []
    assert await found(store, f"spoon {query}") == ["5"]


async def test_the_index_is_kept_until_the_file_or_the_settings_change(store, settings, cache):
    assert builds(store)
    assert not builds(CatalogStore(settings, cache))
    before = settings.file.stat()
    settings.file.write_text(SHOP.replace("spoon", "scoop"), encoding="utf-8")
    os.utime(settings.file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert await found(store, "scoop") == ["5"]
    assert list(CatalogStore(settings.model_copy(update={"currency": "EUR"}), cache).currencies) == ["EUR"]
    assert len(list(cache.glob("*.sqlite"))) == 1


def test_the_index_is_rebuilt_once_a_sale_ends(store, settings, monkeypatch):
    settings.file.write_text("title,price,sale price,sale ends\nKite,8,6,2099-01-01\n")
    assert builds(store)
    assert not builds(store)
    monkeypatch.setattr(time, "time", lambda: 5e9)
    assert builds(store)


def test_a_long_build_reports_progress(store, settings):
    settings.file.write_text("id,title,price\n" + "".join(f"{number},Kite,8\n" for number in range(1_001)))
    counts = []
    store.prepare(counts.append)
    assert counts == [0, 1_000, 1_000, 1_001]


def test_a_store_with_nothing_for_a_card_names_the_missing_setting(settings, cache):
    with pytest.raises(InvalidInput, match="Set the store's `url`"):
        CatalogStore(settings.model_copy(update={"url": None}), cache).prepare()


async def test_a_damaged_index_is_rebuilt(store, settings, cache):
    store.prepare()
    next(cache.glob("*.sqlite")).write_bytes(b"damaged")
    assert await found(CatalogStore(settings, cache), "spoon") == ["5"]


async def test_a_cache_that_cannot_be_written_is_no_obstacle(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert await found(CatalogStore(settings, settings.file / "under-a-file"), "spoon") == ["5"]


def test_processes_that_start_together_build_once(settings, cache):
    processes = [start_preparing(settings, cache) for _ in range(2)]
    for process in processes:
        process.stdin.write("\n")
        process.stdin.flush()
    assert sorted(process.communicate()[0] for process in processes) == ["7\n", "building\n7\n"]


async def test_a_build_that_is_killed_leaves_nothing_in_the_way(store, settings, cache):
    with start_preparing(settings, cache) as process:
        assert process.stdout.readline() == "building\n"
        process.send_signal(signal.SIGKILL)
    assert builds(store)
    assert await found(store, "spoon") == ["5"]
