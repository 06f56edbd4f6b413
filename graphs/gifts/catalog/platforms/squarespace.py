"""Squarespace writes a product and its first variant on one row, and its other variants on untitled rows below."""

from collections.abc import Sequence

from phasegate.graphs.gifts.catalog.text import key, positions

_OWN = {"productidnoneditable", "variantidnoneditable"}
_SIGNS = {"variantid", "productpage", "hostedimageurls", "optionname1", "optionvalue1"}


class Squarespace:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._above: dict[str, str] = {}

    @staticmethod
    def wrote(headings: set[str]) -> bool:
        return bool(_OWN & headings or ("onsale" in headings and _SIGNS & headings))

    @staticmethod
    def columns(headings: Sequence[str]) -> dict[str, list[int]]:
        return {
            "handle": positions(headings, "producturl"),
            "page": positions(headings, "productpage"),
            "category": positions(
                headings, "categories", "category"
            ),  # Product Type only says "physical" or "service".
            "option": positions(headings, "optionname1"),
        }

    def link(self, fields: dict[str, str]) -> None:
        if "category" in fields:
            fields["category"] = fields["category"].replace("/", ",")
        if "/" in fields.get("handle", ""):
            fields["handle"] = fields["handle"].rstrip("/").rpartition("/")[2]
        address = f"{fields.get('page', '')}/{fields['handle']}" if "handle" in fields else ""
        stated, above = fields.get("id") or address, self._above
        if stated and (stated in self._seen or ("title" not in fields and "id" in fields)):
            fields["variant_of"] = stated
        elif "title" not in fields:
            # All variants have the same options, so a row with others has been sorted away from its product.
            belongs = "option" not in fields or key(fields["option"]) == key(above.get("option", ""))
            fields["variant_of"] = above.get("group", "") if belongs else ""
        elif not stated and "option" in fields and fields["title"] == above.get("title"):
            fields["variant_of"] = above["group"]
        else:
            fields["group"] = stated or f"#{len(self._seen)}"
            self._seen.add(fields["group"])
            self._above = fields
