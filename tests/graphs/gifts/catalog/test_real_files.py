"""Shops' own exports, against the counts and prices in truth.json."""

import json
from decimal import Decimal

import pytest

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog import CatalogStore, StoreSettings, read_catalog

FORMATS = {"shopify": "Shopify", "woo": "WooCommerce", "google": "Google", "etsy": "Etsy", "generic": "Generic"}


@pytest.mark.parametrize("kind", FORMATS)
def test_real_exports_give_their_known_products(shared, kind):
    folder = shared / "data/catalogues"
    files = json.loads((folder / "truth.json").read_text(encoding="utf-8"))["files"]
    truths = {name: truth for name, truth in files.items() if truth["format"] == kind and not truth["expect_error"]}
    assert truths
    for name, truth in truths.items():
        catalog = read_catalog(folder / name)
        assert catalog.format.startswith(FORMATS[kind]), name
        assert len(catalog.products) == truth["sellable_products"], name
        assert {code for product in catalog.products for code in product.ships_to} >= set(truth["ships_to"]), name
        read = {(product.title, product.price, product.currency) for product in catalog.products}
        for sample in truth["samples"]:
            assert (sample["title"], Decimal(sample["price"]), sample["currency"]) in read, name


def test_a_feed_that_was_published_malformed_gets_its_line_number(shared):
    with pytest.raises(InvalidInput, match=r"line 25: the XML is malformed \(mismatched tag\)"):
        read_catalog(shared / "data/catalogues/google_atom_m5zoon.xml")


async def test_a_real_toy_shop_has_puzzles_within_budget(shared, tmp_path):
    store = CatalogStore(StoreSettings(name="toys", file=shared / "data/catalogues/generic_amazon_toys.csv"), tmp_path)
    found = await store.search("puzzles", budget={"USD": Decimal(30)}, limit=10)
    assert len(found) == 10
    assert all("puzzle" in product.title.lower() and product.price <= 30 for product in found)
