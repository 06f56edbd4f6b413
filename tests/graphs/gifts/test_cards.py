from types import SimpleNamespace

from phasegate.graphs.gifts import Product
from phasegate.graphs.gifts.cards import cards_for


def test_a_card_skips_the_boilerplate_before_a_marketplaces_selling_points():
    links = {"image_url": "https://shop.example/1.jpg", "purchase_url": "https://shop.example/1"}
    description = "Check your model number. | A puzzle of the woods | 100 pieces"
    product = Product(id="1", title="Forest Puzzles", description=description, price=9, currency="USD", **links)
    [card] = cards_for([SimpleNamespace(product=product, store="shop")])
    assert card.short_description == "A puzzle of the woods. 100 pieces."
