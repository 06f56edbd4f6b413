"""Works out from a header row which shop platform wrote the file, and which column holds each field."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from phasegate.graphs.gifts.catalog import currencies
from phasegate.graphs.gifts.catalog.headings import KNOWN
from phasegate.graphs.gifts.catalog.platforms import PLATFORMS
from phasegate.graphs.gifts.catalog.settings import StoreSettings
from phasegate.graphs.gifts.catalog.text import key, plain, quoted

PRICES = ("sale_price", "price", "max_price", "list_price")
_MAX_CELL = 10_000
_IDS = ("id", "parent")
_LISTS = ("category", "tags")
_NULLS = frozenset({"", "null", "none", "nan", "n/a", "#n/a", "na", "-", "--", "—", "–", "\\n", "undefined"})
_CENTS = re.compile(r"(in)?(cents?|pence|centavos|centimes|centesimi|minor(units?)?)$")
_PRICE_WORD = re.compile("price|prix|prezzo|preco|precio|preis|prijs|цена|価格|discount|rebate")
# WooCommerce translates its headings, but a full export keeps the columns in a fixed order. These are the offsets of
# the other columns from the name column and from the price column.
_AFTER_NAME = {"published": 1, "visibility": 3, "sale_starts": 6, "sale_ends": 7, "availability": 10}
_AFTER_PRICE = {"sale_price": -1, "category": 1, "tags": 2, "image_url": 4, "parent": 7, "url": 11}


@dataclass
class Layout:
    header: Sequence[str]
    format: str = "generic"
    columns: dict[str, list[int]] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    """The unit that the heading of a price column states, by column number: a currency sign, or "cents"."""
    fault: str | None = None
    """Why the columns cannot be used as they are."""

    @property
    def missing(self) -> list[str]:
        priced = any(name in self.columns for name in PRICES if name != "max_price")
        return [name for name, found in (("title", "title" in self.columns), ("price", priced)) if not found]

    @property
    def unread_prices(self) -> list[str]:
        """Headings that look like a price, and are not used."""
        used = {at for positions in self.columns.values() for at in positions}
        return [name for at, name in enumerate(self.header) if at not in used and _PRICE_WORD.search(key(name))]

    def fields(self, cells: Sequence[str]) -> dict[str, str]:
        """Extract a row's fields. Each comes from the most preferred of its columns that is not empty."""
        found: dict[str, str] = {}
        for name, positions in self.columns.items():
            for at in positions:
                if at >= len(cells) or not (cell := _value(name, cells[at])):
                    continue
                if name in _LISTS:
                    found[name] = f"{found.get(name, '')}\0{cell}"
                    continue
                found[name] = cell
                if at in self.units:
                    found[f"{name}_unit"] = self.units[at]
                break
        if "on_sale" in self.columns:  # Where a column marks the sales, an empty cell means that there is none.
            found.setdefault("on_sale", "no")
        return found


def _value(name: str, cell: str) -> str:
    if name == "description":  # WooCommerce writes a line break as a backslash and an n.
        return plain(_bare(cell).replace("\\n", " "), 1_000, any_tag=True)
    cell = _bare(cell)[:_MAX_CELL]
    # Data frame libraries write 12 as 12.0 when a column has empty cells.
    return cell[:-2] if name in _IDS and re.fullmatch(r"\d+\.0", cell) else cell


def _bare(cell: str) -> str:
    """Strip a cell's padding, and the marks that stop a spreadsheet from treating it as a formula."""
    cell = cell.strip()
    if len(cell) < 10 and cell.lower() in _NULLS:
        return ""
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and re.fullmatch(r"'(?:[-+=@].*|[\d.,]+)", cell, re.S) else cell


def layout_of(header: Sequence[str], settings: StoreSettings | None) -> Layout:
    layout = Layout(header)
    ranked: dict[str, list[tuple[int, bool, int]]] = {}
    # In a Shopify export, a heading such as "Price / EUR" is the price in another market, which we ignore.
    has_markets = any(heading.strip().lower() in ("handle", "url handle") for heading in header)
    for at, heading in enumerate(header):
        if has_markets and " / " in heading:
            continue
        name, unit = _heading(heading[:200])
        if unit:
            layout.units[at] = unit
        if name in KNOWN:
            foreign = not (settings and settings.currency in currencies.meanings(unit))
            ranked.setdefault(KNOWN[name][0], []).append((KNOWN[name][1], foreign, at))
    layout.columns = {name: [at for *_, at in sorted(found)] for name, found in ranked.items()}
    mapped = settings.columns if settings else {}
    for name in ("price", "sale_price"):
        best = sorted(ranked.get(name, []))[:2]
        if len(best) == 2 and best[0][:2] == best[1][:2] and name not in mapped:
            both = " and ".join(quoted(header[at]) for *_, at in best)
            layout.fault = f"{both} could both be the {name}. Remove one, or name one in the store's `columns` setting."
    _apply_map(layout, mapped)
    layout.format = _format_of(layout)
    if layout.format == "woocommerce":
        _fill_by_position(layout)
    elif layout.format in PLATFORMS:
        own = PLATFORMS[layout.format].columns([key(heading[:200]) for heading in header])
        columns = layout.columns | {name: found for name, found in own.items() if name not in mapped}
        layout.columns = {name: found for name, found in columns.items() if found}
    return layout


@lru_cache(maxsize=5_000)
def _heading(heading: str) -> tuple[str, str]:
    """Return the normalised heading and, if it is a price with a unit, that unit."""
    heading = re.sub(r"(?i)^\W*g:", "", unicodedata.normalize("NFKC", heading)).strip()
    name = key(heading)
    if cents := _CENTS.search(name):
        return name[: cents.start()], "cents"
    words = re.findall(r"[^\s_()\[\],:/-]+", re.sub(r"(?<=[a-z])(?=[A-Z$€£¥])", " ", heading))
    for unit, rest in ((words[-1:], words[:-1]), (words[:1], words[1:])):
        stem = key("".join(rest).removesuffix("in").removesuffix("en"))
        if unit and rest and currencies.meanings(unit[0]):
            if KNOWN.get(stem, ("",))[0] in PRICES:
                return stem, unit[0]
            if name not in KNOWN:
                return name, unit[0]
    # Ignore brackets in headings such as Google's "shipping(country:price)" and WooCommerce's "Name (en)". Keep them
    # for prices, because "Price (old)" is not the price.
    short = key(re.sub(r"[(\[].*", "", heading))
    if name not in KNOWN and short in KNOWN and (KNOWN[short][0] not in PRICES or "税込" in heading):
        return short, ""
    return name, ""


def _apply_map(layout: Layout, mapped: dict[str, str]) -> None:
    header = layout.header
    chosen: dict[str, int] = {}
    for name, wanted in mapped.items():
        found = [at for at, heading in enumerate(header) if heading.strip() == wanted]
        found = found or [at for at, heading in enumerate(header) if key(heading) == key(wanted)]
        if found:
            chosen[name] = found[0]
        else:
            layout.fault = f"there is no column {quoted(wanted)}. Correct `columns.{name}` in the store's settings."
    for name, positions in list(layout.columns.items()):
        layout.columns[name] = [at for at in positions if at not in chosen.values()]
    layout.columns = {name: found for name, found in layout.columns.items() if found}
    layout.columns |= {name: [at] for name, at in chosen.items()}


def _format_of(layout: Layout) -> str:
    names, fields = {_heading(heading[:200])[0] for heading in layout.header}, layout.columns.keys()
    if platform := next((name for name, rules in PLATFORMS.items() if rules.wrote(names)), None):
        return platform
    if "variantprice" in names or ("handle" in fields and names & {"urlhandle", "option1name", "option1value"}):
        return "shopify"
    if "type" in fields and ("published" in fields or "parent" in fields or _is_full_woo_export(layout)):
        signs = {"parent", "visibility"} & fields or "regularprice" in names
        if signs or _is_full_woo_export(layout):
            return "woocommerce"
    if "imagelink" in names and "id" in names:
        return "google"
    if "currency" in fields and "quantity" in fields and "id" not in fields and any(n.endswith("10") for n in names):
        return "etsy"  # Etsy numbers its image columns up to ten in every language.
    return "generic"


def _is_full_woo_export(layout: Layout) -> bool:
    name, price = (layout.columns.get(field, [0])[0] for field in ("title", "price"))
    return layout.columns.get("type") == [name - 2 - (name == 4)] and price - name in (21, 22)


def _fill_by_position(layout: Layout) -> None:
    if not _is_full_woo_export(layout):
        return
    for anchor, offsets in (("title", _AFTER_NAME), ("price", _AFTER_PRICE)):
        for name, offset in offsets.items():
            layout.columns.setdefault(name, [layout.columns[anchor][0] + offset])
