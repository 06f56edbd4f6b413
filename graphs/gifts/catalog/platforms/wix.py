"""Wix gives each row a type: product, variant or media. The rows of one product share a handle."""

import re
from collections.abc import Sequence

from phasegate.graphs.gifts.catalog.text import key, positions, web_link

_MEDIA = "https://static.wixstatic.com/media/"
_IMAGE_ID = re.compile(r"(?:wix:image://v1/)?([\w~-]+\.(?:jpe?g|png|gif|webp|avif))(?:[/#].*)?", re.I)


class Wix:
    @staticmethod
    def wrote(headings: set[str]) -> bool:
        return "fieldtype" in headings and bool({"handleid", "handle"} & headings)

    @staticmethod
    def columns(headings: Sequence[str]) -> dict[str, list[int]]:
        return {
            "id": positions(headings, "handleid", "handle"),
            "parent": positions(headings, "handleid", "handle"),
            "row_type": positions(headings, "fieldtype"),
            "description": positions(headings, "description", "plaindescription"),
            "image_url": positions(headings, "productimageurl", "media"),
            "category": positions(headings, "collection", "categoryslugs"),
            "surcharge": positions(headings, "surcharge"),
            "discount": positions(headings, "discountvalue"),
            "discount_mode": positions(headings, "discountmode"),
            "oversell": positions(headings, "preorderenabled"),
        }

    def link(self, fields: dict[str, str]) -> None:
        row_type = key(fields.get("row_type", "")) or ("product" if "title" in fields else "variant")
        if row_type == "product":
            fields["group"] = fields.get("parent", "")
            fields.pop("surcharge", None)
        else:
            fields["variant_of"] = fields.get("parent", "")
        fields["row_type"] = row_type
        if fields.get("handle", "").lower().startswith("product_"):  # A generated handle is not in the page's address.
            del fields["handle"]
        if "image_url" in fields:
            fields["image_url"] = "|".join(_address(each.strip()) for each in fields["image_url"].split(";"))


def variant_fields(product: dict[str, str], variant: dict[str, str]) -> dict[str, str]:
    """Complete a variant with what only its product's row says. A surcharge is always on the product's price."""
    shared = ("price", "price_unit", "currency", "discount", "discount_mode", "quantity", "oversell")
    inherited = {name: product[name] for name in shared if name in product}
    binding = ("discount", "discount_mode", *(["price"] if "surcharge" in variant else []))
    return inherited | variant | {name: product[name] for name in binding if name in product}


def _address(image: str) -> str:
    """An export names an image by its id in Wix's media library."""
    found = None if web_link(image) else _IMAGE_ID.fullmatch(image)
    return _MEDIA + found[1] if found else image
