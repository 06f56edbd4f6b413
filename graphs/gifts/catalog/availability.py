"""Decides whether a row is published and in stock, following the rules of the file's format."""

import re
from functools import lru_cache

from phasegate.graphs.gifts.catalog.text import key


def _keys(words: str) -> frozenset[str]:
    return frozenset(key(word) for word in words.split(","))


_YES = _keys("true, yes, y, x, vrai, oui, vero, sì, sim, verdadeiro, verdadero, wahr, ja, waar, истина, да, はい, نعم")
_NO = _keys("false, no, n, f, off, faux, non, falso, não, falsch, nein, nee, onwaar, ложь, нет, いいえ, なし, لا")
_UNLISTED = _keys("""draft, archived, unlisted, inactive, disabled, hidden, private, pending, unpublished, deleted,
    trash, expired, future, not visible individually, brouillon, archivé, inactif, bozza, archiviato, rascunho,
    arquivado, inativo, borrador, inactivo, entwurf, черновик, 下書き, 非公開""")
_SOLD_OUT = re.compile(
    "|".join(
        _keys("""out of stock, sold out, not in stock, no stock, unavailable, not available, discontinued, épuisé,
        rupture, indisponible, non disponible, hors stock, esaurito, non disponibile, esgotado, indisponível,
        fora de estoque, sem estoque, sem stock, agotado, sin stock, no disponible, ausverkauft, nicht auf lager,
        nicht vorrätig, nicht verfügbar, uitverkocht, niet op voorraad, нет в наличии, 在庫なし, 在庫切れ, 売り切れ,
        品切れ, 完売, غير متوفر""")
    )
    + "|^sold$"
)


def why_unlisted(fields: dict[str, str]) -> str | None:
    """Return the reason why the shop does not show this product, or None if it does."""
    for name in ("status", "visibility", "published"):
        if key(fields.get(name, "")[:100]) in _UNLISTED:
            return fields[name].lower()
    if key(fields.get("visibility", "")[:100]) in ("unavailable", "unindexed"):  # As a status, it means sold out.
        return fields["visibility"].lower()
    if flag(fields.get("published", "")) is False:
        return "unpublished"
    if flag(fields.get("status", "")) is False and not _SOLD_OUT.search(key(fields["status"])):
        return "inactive"
    return "hidden" if flag(fields.get("hidden", "")) else None


def in_stock(fields: dict[str, str], format_name: str) -> bool:
    oversell = fields.get("oversell", "")
    count = "" if key(oversell) in ("continue", "notify") or flag(oversell) else fields.get("quantity", "")
    if format_name == "shopify":  # Shopify ignores the quantity unless inventory is tracked.
        return key(fields.get("tracker", "")) in ("", "nottracked") or flag(count) is not False
    if flag(fields.get("sold_out", "")) or flag(fields.get("status", "")) is False:
        return False
    stated = fields.get("availability") or count
    return any(flag(part) is not False for part in stated.split("|"))


@lru_cache(maxsize=1_000)
def flag(cell: str) -> bool | None:
    """Read a word, a quantity or a stock status as yes or no. Return None if it means neither."""
    if re.fullmatch(r"[-−(]?\d[\d.,]{0,20}[-)]?", cell):
        return cell == cell.strip("-−()") and bool(cell.strip("0.,"))
    word = key(cell[:100])
    return True if word in _YES else False if word in _NO or _SOLD_OUT.search(word) else None
