"""Merges the rows of one product into a single listing."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import quote

from phasegate.graphs.gifts.catalog.availability import in_stock, why_unlisted
from phasegate.graphs.gifts.catalog.files.rows import Row
from phasegate.graphs.gifts.catalog.offers import Offer, Pricing, Unsellable
from phasegate.graphs.gifts.catalog.platforms import wix
from phasegate.graphs.gifts.catalog.settings import PLACEHOLDER, StoreSettings
from phasegate.graphs.gifts.catalog.text import first_link, key, labels, plain, quoted, slug, web_link

_REGIONS = {
    "UK": "GB", "UNITEDKINGDOM": "GB", "USA": "US", "UNITEDSTATES": "US", "CANADA": "CA", "FRANCE": "FR",
    "ITALY": "IT", "PORTUGAL": "PT", "BRAZIL": "BR", "JAPAN": "JP", "GERMANY": "DE", "SPAIN": "ES", "AUSTRALIA": "AU",
    "EU": "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK",
}  # fmt: skip
_TOTALS = ("total", "totals", "totale", "subtotal", "grandtotal", "sum", "summe", "итого", "合計")


@dataclass(frozen=True, slots=True)
class Listing:
    """A sellable product. It can go on a card once it has a currency, a link and an image."""

    id: str
    title: str
    price: Decimal
    currency: str | None
    description: str
    purchase_url: str | None
    image_url: str | None
    categories: tuple[str, ...]
    ships_to: tuple[str, ...]
    delivery_days: int | None
    line: int


def is_variation(row: Row, format_name: str) -> bool:
    if format_name == "woocommerce":
        return "variation" in row.fields.get("type", "").lower()
    return "variant_of" in row.fields


def names_of(row: Row, format_name: str) -> list[str]:
    """Return the ids that link a row to the other rows of its product. The first decides which product it joins."""
    fields = row.fields
    if is_variation(row, format_name):
        return [fields.get("variant_of", fields.get("parent", ""))]
    if "group" in fields:
        names = [fields["group"]]
    elif format_name == "woocommerce":
        names = [f"id:{fields['id']}" if "id" in fields else "", fields.get("sku", "")]
    elif format_name == "shopify":
        names = [fields.get("handle") or fields.get("id") or slug(fields.get("title", ""))]
    else:
        names = [_stated_id(fields, format_name)]
    return [name for name in names if name]


def listing_of(rows: Sequence[Row], pricing: Pricing) -> Listing:
    """Merge a product's rows, or raise Unsellable. The first row describes the product, and the rest are variants."""
    format_name, settings = pricing.source.format, pricing.source.settings
    head, fields = rows[0], rows[0].fields
    for row in rows:
        if row.fault:
            raise Unsellable("malformed row", row.fault, row.line)
    if is_variation(head, format_name):
        parent = fields.get("variant_of", fields.get("parent", ""))
        detail = quoted(parent) if parent else "if the rows have been sorted, export the file again"
        raise Unsellable("variation without its product", detail)
    title = plain(fields.get("title", ""), 300)
    if not title or ("url" not in fields and len(title) < 13 and key(title) in _TOTALS):
        raise Unsellable("no title")
    if state := why_unlisted(fields):
        raise Unsellable("not published", plain(state, 60))
    offer = _lowest_offer(rows, pricing)
    stated = fields.get("handle") if format_name == "shopify" else None
    product_id = plain(stated or _stated_id(fields, format_name), 2_000) or _derived_id(title, fields)
    product_id = product_id if len(product_id) <= 190 else _derived_id(product_id, {})
    values = {"id": product_id, "handle": fields.get("handle", ""), "sku": fields.get("sku", ""), "title": title}
    image = next(filter(None, (first_link(row.fields.get("image_url", "")) for row in rows)), None)
    described = rows if format_name == "square" else rows[:1]  # Square describes an item on just one of its rows.
    kinds = fields.get("type", "") if format_name != "woocommerce" else ""
    cells = f"{fields.get('category', '')}\0{kinds}{fields.get('tags', '')}".split("\0")
    return Listing(
        id=product_id,
        title=title,
        price=offer.price,
        currency=offer.currency,
        description=next(filter(None, (row.fields.get("description") for row in described)), ""),
        purchase_url=web_link(fields.get("url", "")) or _filled(settings.url if settings else None, values),
        image_url=image or _filled(settings.image if settings else None, values),
        categories=tuple(dict.fromkeys(name for cell in cells if cell for name in labels(cell)))[:40],
        ships_to=_countries(fields, format_name, settings),
        delivery_days=_delivery_days(fields, settings),
        line=head.line,
    )


def _variants(rows: Sequence[Row], format_name: str) -> list[Row]:
    """The rows that a customer can choose between. On some platforms, the first row only describes the others."""
    head, *rest = rows
    if format_name == "wix":
        rest = [row for row in rest if row.fields.get("row_type") != "media"]
        variants = [row._replace(fields=wix.variant_fields(head.fields, row.fields)) for row in rest] or [head]
    else:
        shown = [row for row in rest if not why_unlisted(row.fields)]
        variants = shown if format_name == "woocommerce" and shown else [head, *shown]
    return [row for row in variants if "withheld" not in row.fields and not why_unlisted(row.fields)]


def _lowest_offer(rows: Sequence[Row], pricing: Pricing) -> Offer:
    format_name = pricing.source.format
    if not (variants := _variants(rows, format_name)):
        raise Unsellable("not published", "none of its variants is for sale")
    offers = [(offer, row) for row in variants if (offer := pricing.offer(row))]
    if not offers:
        raise Unsellable("no price")
    if not any(in_stock(row.fields, format_name) for _, row in offers):
        raise Unsellable("sold out")
    if len({offer.currency for offer, _ in offers}) > 1:
        raise Unsellable("conflicting currencies", "its variants are not all in one currency")
    return min((offer for offer, _ in offers), key=lambda offer: offer.price)


def _stated_id(fields: dict[str, str], format_name: str) -> str:
    if format_name == "etsy":  # On Etsy a SKU is optional, and several listings may share one.
        return ""
    stated = fields.get("id") or fields.get("sku") or fields.get("handle", "")
    # A spreadsheet shortens long numbers to 8.5E+12, which no longer tells products apart.
    return "" if re.fullmatch(r"\d(?:[.,]\d+)?E\+\d\d", stated) else stated


def _derived_id(title: str, fields: dict[str, str]) -> str:
    """Derive an id that stays the same when the file is sorted or its prices change."""
    identity = "\n".join((title, fields.get("url", ""), fields.get("image_url", "")))
    return f"{slug(title)[:40].strip('-')}-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:8]}"


def _filled(template: str | None, values: dict[str, str]) -> str | None:
    if not template:
        return None
    if "{handle}" in template and not values["handle"]:
        values = values | {"handle": slug(values["title"])}
    if not all(values[name] for name in PLACEHOLDER.findall(template)):
        return None
    return web_link(PLACEHOLDER.sub(lambda found: quote(values[found[1]], safe="", errors="replace"), template))


def _countries(fields: dict[str, str], format_name: str, settings: StoreSettings | None) -> tuple[str, ...]:
    codes: list[str] = []
    if "ships_to" in fields:
        names = [key(name).upper() for name in re.split(r"[|,;/]|(?<=\b[A-Z]{2}) (?=[A-Z]{2}\b)", fields["ships_to"])]
        if {"WORLDWIDE", "WORLD", "ALL", "GLOBAL", "INTERNATIONAL"}.intersection(names):
            return ()
        codes = [code for name in names for code in _REGIONS.get(name, name).split() if re.fullmatch("[A-Z]{2}", code)]
    if format_name == "google":
        codes += re.findall(r"(?:^|,)\s*([A-Z]{2}):", fields.get("shipping", ""))
    # A Google feed's shipping countries add to those of the merchant's account, so the settings add to them too.
    if settings and (format_name == "google" or not codes):
        codes += settings.ships_to
    return tuple(dict.fromkeys(codes))


def _delivery_days(fields: dict[str, str], settings: StoreSettings | None) -> int | None:
    def longest(name: str) -> int | None:
        pattern = r"(?:\d{1,3} ?(?:-|–|to) ?)?(\d{1,3})(?:[.,]0+)?(?: ?(?:business |working )?days?)?"
        found = re.fullmatch(pattern, fields[name].lower()) if name in fields else None
        return int(found[1]) if found else None

    if (days := longest("delivery_days")) is not None:
        return days
    if (transit := longest("transit_days")) is not None:
        return transit + (longest("handling_days") or 0)
    return settings.delivery_days if settings else None
