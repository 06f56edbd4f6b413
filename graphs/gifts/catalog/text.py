"""Converts the cells of a catalogue to plain text, lists, links and dates."""

import html
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import permutations

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_INLINE = "a|b|i|u|em|strong|span|font|sup|sub|small|mark"
_BLOCK = "p|br|div|h[1-6]|li|ul|ol|img|script|style"
# These find a "<" that is ordinary text, because it starts no tag at all or no common tag.
_NOT_A_TAG = re.compile(r"<(?!!--|[/!?]?[A-Za-z][^<>]*>)")
_NOT_A_COMMON_TAG = re.compile(rf"<(?!!--|/?(?:{_INLINE}|{_BLOCK})(?:[\s/][^<>]*)?>)", re.I)
_BETWEEN_WORDS = re.compile(rf"<(?!/?(?:{_INLINE})[\s/>])", re.I)
_PACKAGING = re.compile(r"<!\[CDATA\[|\]\]>|;base64,[A-Za-z0-9+/=]+")
_NOT_SHOWN = {"script", "style", "title", "noscript", "iframe"}
_MAX_HTML = 100_000
_MAX_TAGS = 1_000
# Terminal controls, overrides of text direction, and the lone surrogates that JSON can hold.
_CONTROL = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_NEXT_LINK = re.compile(r"\s*\||[,;\s]\s*(?=(?:https?:)?//)|,\s", re.I)
_LINK = re.compile(r"https?://[^\s/?#<>\"\\]+(?:[/?#]\S*)?", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ESCAPES = str.maketrans({" ": "%20", '"': "%22", "<": "%3C", ">": "%3E"})


def plain(text: str, limit: int, *, any_tag: bool = False) -> str:
    """Return one line of at most `limit` characters, with no HTML.

    Only common tags are removed unless `any_tag` is set, so that a title such as "Mug <Blue>" keeps its colour.
    """
    for _ in range(2):  # Feeds often escape their text twice.
        if "&" in text:
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = " ".join(text.split())
    if not text.isprintable():
        text = " ".join(_CONTROL.sub("", text).split())
    if "<" in text:
        text = " ".join(_without_html(text, _NOT_A_TAG if any_tag else _NOT_A_COMMON_TAG).split())
    text = unicodedata.normalize("NFC", text)
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _without_html(text: str, literal_bracket: re.Pattern[str]) -> str:
    import nh3

    # The parser's time grows with the square of the nesting, and only the start of the text is kept anyway.
    text = _PACKAGING.sub("", text)[:_MAX_HTML]
    text = literal_bracket.sub("&lt;", text.replace("&", "&amp;"))
    text = "<".join(text.split("<")[: _MAX_TAGS + 1])
    # nh3 leaves nothing in a tag's place, which would join the words of two paragraphs.
    return html.unescape(nh3.clean(_BETWEEN_WORDS.sub(" <", text), tags=set(), clean_content_tags=_NOT_SHOWN))


def quoted(text: str) -> str:
    """Shorten and quote a piece of a file, for use in an error message."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def key(text: str) -> str:
    """Normalise a heading or a keyword by removing its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def positions(headings: Sequence[str], *wanted: str) -> list[int]:
    """Find the columns that have the wanted headings, in the order in which those are given."""
    return [at for name in wanted for at, heading in enumerate(headings) if heading == name]


def slug(text: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFD", text.lower()) if not "\u0300" <= c <= "\u036f")
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", bare)).strip("-")


def labels(cell: str) -> list[str]:
    """Split a list of tags or a category path into its names."""
    cell = plain(cell, 4_000)
    parts = re.split(r"[|>]" if "|" in cell else r"(?<!\\),|[;>、]", cell)
    names = (part.replace("\\,", ",").replace("_", " ").strip(" []'\"") for part in parts)
    return [name[:100] for name in names if name and not name.isdigit()]


def web_link(text: str) -> str | None:
    """Return the text as an http or https address, or None if it is not one."""
    link = ("https:" + text if text.startswith("//") else text).replace("&amp;", "&").translate(_ESCAPES)
    return link if len(link) <= 2_000 and link.isprintable() and _LINK.fullmatch(link) else None


def first_link(cell: str) -> str | None:
    parts = _NEXT_LINK.split(" ".join(cell[:10_000].split()))
    return next(filter(None, (web_link(part.strip(" []'\",")) for part in parts)), None)


def moments(text: str, *, end: bool) -> list[datetime]:
    """List every moment that a date can mean. 03/04/2026 gives two, and text that is not a date gives none.

    With `end`, a date that has no time means the end of that day.
    """
    found = []
    for spelling in _iso_spellings(text):
        try:
            moment = datetime.fromisoformat(spelling)
            moment += timedelta(days=1 if end and len(spelling) <= 10 else 0)
        except (ValueError, OverflowError):
            continue
        found.append(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return found


def _iso_spellings(text: str) -> list[str]:
    if re.fullmatch(r"[3-9]\d{4}(?:[.,]\d+)?", text):  # Spreadsheets store a date as a number of days.
        return [str(date(1899, 12, 30) + timedelta(days=int(text[:5])))]
    if named := re.match(r"(?:(\d\d?)[ -])?([a-z]{3})[a-z]*\.?[ -](?:(\d\d?),? )?(\d{4}|\d\d)\b", text.lower()):
        day, year = named[1] or named[3], _year(named[4])
        return [f"{year}-{_MONTHS.index(named[2]) + 1:02}-{day:0>2}"] if day and named[2] in _MONTHS else []
    if local := re.match(r"(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b", text):
        return [f"{_year(local[3])}-{month:0>2}-{day:0>2}" for month, day in permutations(local.group(1, 2))]
    return [re.sub(r"(?<!\d)(?<!\d\.)(\d)(?=[-:T ]|$)", r"0\1", text.replace("/", "-"))]


def _year(digits: str) -> str:
    return digits if len(digits) == 4 else f"20{digits}"
