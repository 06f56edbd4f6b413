import csv
import re
from decimal import Decimal
from importlib.resources import files

from phasegate.graphs.gifts.store import Product

STORES = {
    file.name.removesuffix(".csv"): list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))
    for file in (files("phasegate.graphs.gifts") / "sample").iterdir()
    if file.name.endswith(".csv")
}
ROWS = [row for rows in STORES.values() for row in rows]
EVERYDAY_INTERESTS = (
    "coffee, tea, hiking, camping, cooking, baking, gardening, music, book, movie, video game, board game, puzzle, "
    "yoga, running, cycling, football, sport, fitness, golf, travel, photography, art, craft, knitting, dog, cat, "
    "wine, beer, tech, audio, science, space, dinosaur, beauty, nail, fishing, car, motorcycle, chocolate, "
    "jewellery, barbecue, tool, fashion"
)
RARER_INTERESTS = (
    "plant, bird, horse, whisky, cocktail, candle, baby, basketball, baseball, tennis, swimming, climbing, history, "
    "mystery, sewing, manga, unicorn, truck, wizard, diy"
)


def prices_of(interest):
    return [Decimal(row["price"]) for row in ROWS if re.search(rf"(^|\|){interest}s?(\||$)", row["tags"])]


def test_an_everyday_interest_has_three_gifts_within_20_dollars_and_a_dearer_one():
    for interest in EVERYDAY_INTERESTS.split(", "):
        assert sum(price <= 20 for price in prices_of(interest)) >= 3, interest
        assert max(prices_of(interest)) > 30, interest


def test_a_rarer_interest_has_three_gifts_within_40_dollars():
    for interest in RARER_INTERESTS.split(", "):
        assert sum(price <= 40 for price in prices_of(interest)) >= 3, interest


def test_every_row_is_a_distinct_product_with_links_that_lead_nowhere():
    assert len(STORES) == 3
    assert len({row["id"] for row in ROWS}) == len({row["title"] for row in ROWS}) == len(ROWS) >= 200
    for store, rows in STORES.items():
        for row in rows:
            product = Product(**{**row, "purchase_url": row["url"], "ships_to": row["ships_to"].split("|")})
            assert product.purchase_url.startswith(f"https://{store}.example/")
            assert product.image_url.startswith(f"https://{store}.example/")
