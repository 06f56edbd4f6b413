"""Square writes a row for each variation. It exports no id for the item, so the item's name links the rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from phasegate.graphs.gifts.catalog.availability import flag, why_unlisted
from phasegate.graphs.gifts.catalog.text import key, positions

_CATEGORY_TOKEN = re.compile(r" \([A-Z0-9]{24}\)")  # Square adds this to categories that share a name.


@dataclass
class _Item:
    group: str
    state: dict[str, str]
    variations: set[str] = field(default_factory=set)


class Square:
    def __init__(self) -> None:
        self._items: dict[tuple[str, bool], _Item] = {}
        self._latest: dict[str, _Item] = {}
        self._group_of_token: dict[str, str] = {}
        self._count = 0

    @staticmethod
    def wrote(headings: set[str]) -> bool:
        return "squareonlineitemvisibility" in headings or {"token", "itemname", "variationname"} <= headings

    @staticmethod
    def columns(headings: Sequence[str]) -> dict[str, list[int]]:
        columns = {
            "id": positions(headings, "token"),
            "item": positions(headings, "itemname"),
            "shown_as": positions(headings, "customerfacingname"),
            "variation": positions(headings, "variationname"),
            "handle": positions(headings, "permalink"),
            "category": positions(headings, "categories", "category", "reportingcategory", "additionalcategories"),
            "sellable": positions(headings, "sellable"),
            "published": [],  # "Enabled" is about one location.
        }
        for at, heading in enumerate(headings):
            if found := re.fullmatch("(enabled|currentquantity)(.*)", heading):
                columns[f"{found[1]}:{found[2]}"] = [at]
        return columns

    def link(self, fields: dict[str, str]) -> None:
        name = fields.get("item") or fields.get("title", "")
        if "shown_as" in fields:
            fields["title"] = fields["shown_as"]
        if "category" in fields:
            fields["category"] = _CATEGORY_TOKEN.sub("", fields["category"])
        if key(fields.get("price", "")) == "variable":  # The seller types the price at the till.
            del fields["price"]
        _read_locations(fields)
        if (token := fields.get("id")) in self._group_of_token:  # The reader reports it as a duplicate.
            fields["group"] = self._group_of_token[fields["id"]]
        elif name:
            self._join(name, fields)
            if token:
                self._group_of_token[token] = self._latest[name].group

    def _join(self, name: str, fields: dict[str, str]) -> None:
        """Two items can share a name. They differ in visibility, or else the second repeats a variation's name."""
        variation, latest = key(fields.get("variation", "")), self._latest.get(name)
        if latest and variation not in latest.variations:
            fields.update(latest.state | fields)
        identity = name, why_unlisted(fields) is None
        if (item := self._items.get(identity)) and variation not in item.variations:
            fields["variant_of"] = item.group
        else:
            self._count += 1
            state: dict[str, str] = {each: fields[each] for each in ("visibility", "hidden") if each in fields}
            item = self._items[identity] = _Item(f"#{self._count}", state)
            fields["group"] = item.group
        item.variations.add(variation)
        self._latest[name] = item


def _read_locations(fields: dict[str, str]) -> None:
    """A variation is in stock if some location that sells it has any, or does not count its stock."""
    places = {name.partition(":")[2] for name in fields if name.startswith(("enabled:", "currentquantity:"))}
    selling = [place for place in places if flag(fields.get(f"enabled:{place}", "")) is not False]
    if flag(fields.get("sellable", "")) is False or (places and not selling):
        fields["withheld"] = "yes"
    counts = [fields.get(f"currentquantity:{place}", "") for place in selling]
    if counts and all(re.search(r"\d", count) and flag(count) is False for count in counts):
        fields.setdefault("quantity", "0")
