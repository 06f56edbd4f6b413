"""Finds numbers, whether in digits, in words or in Chinese characters."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from text_to_num import text2num  # type: ignore[import-untyped]

from phasegate.graphs.gifts.reading.text import fold
from phasegate.graphs.gifts.reading.vocabulary import cues, names


@dataclass(frozen=True)
class Number:
    value: Decimal | None  # This is None for an ambiguous number, such as "1,2,3" or "two fifty".
    start: int
    end: int
    scale: int = 1  # The multiplier of its last word, such as 1000 in "2k".
    in_words: bool = False


_KANJI_DIGITS = str.maketrans("〇零一二两兩三四五六七八九", "0012223456789")
_KANJI_SCALES = {"十": 10, "百": 100, "千": 1_000, "万": 10_000}
_KANJI = "〇零一二两兩三四五六七八九十百千万"
_PIECE = re.compile(
    rf"(?P<kanji>(?:[0-9][0-9,.]{{0,9}})?[{_KANJI}](?:[0-9{_KANJI}]|,(?=[0-9]{{3}}))*)"
    r"|(?P<digits>[0-9]{1,3}(?:[ '][0-9]{3}){1,3}(?![0-9])(?:[.,][0-9]{1,2}(?![0-9]))?|[0-9]+(?:[.,][0-9]+)*)"
    r"|(?:a (?=hundred|thousand|couple|grand))?(?P<word>[a-zß]+)"
)
_MORE_WORDS = re.compile(r"(?:[ -][a-zß]+){0,8}")
_HUNDREDS = re.compile(r"(?: e (?=[0-9]{3}))?([0-9]{1,3})(?![0-9])")  # "1k5", "2 mil e 500"
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([.,' ])(?:[0-9]{2,3}\2)*[0-9]{3})(?:(?!\2)[.,]([0-9]{1,2}))?")
_ACCENTED = {fold(word): word for word in ("fünf", "zwölf", "dieciséis", "veintidós", "veintitrés", "veintiséis")}
_LONGEST = 24


def find_numbers(folded: str) -> list[Number]:
    numbers: list[Number] = []
    for found in _PIECE.finditer(folded):
        text, (start, end) = found[0], found.span()
        if numbers and start < numbers[-1].end:
            continue
        if found["kanji"]:
            numbers.append(Number(_parse_kanji(text), start, end, _KANJI_SCALES.get(text[-1], 1), text.isalpha()))
        elif found["digits"] or _spelled(found["word"]) or text == "a grand":
            value, end = (_parse_digits(text), end) if found["digits"] else _in_words(folded, found)
            times = 1
            if value and (scale := names("numbers.scales").phrases.after(folded, end)):
                times, rest = int(names("numbers.scales").of(scale)), _HUNDREDS.match(folded, scale.end())
                value, end = value * times + (int(rest[1].ljust(3, "0")) if rest else 0), (rest or scale).end()
            numbers.append(Number(value, start, end, times, in_words=not found["digits"]))
    return numbers


def _parse_digits(digits: str) -> Decimal | None:
    """Three digits after a separator are thousands, and one or two are decimals."""
    if len(digits) <= _LONGEST and (grouped := _GROUPED.fullmatch(digits)):
        return Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or ''}")
    return Decimal(digits.replace(",", ".")) if re.fullmatch(r"[0-9]{1,20}(?:[.,][0-9]{1,2})?", digits) else None


def _in_words(folded: str, first: re.Match[str]) -> tuple[Decimal | None, int]:
    """Read the longest run of words that is one number and does not run into another. Also return where it ends."""
    start, more = first.start("word"), _MORE_WORDS.match(folded, first.end())
    words = [*re.finditer("[a-zß]+", folded[start : more.end() if more else None])]
    counts = [bool(_spelled(word[0])) or word[0] in ("cents", "vingts") for word in words]
    for at in reversed(range(len(words))):
        runs_on = any(counts[at + 1 : at + 2]) and not names("numbers.slang").phrases.spells(first["word"])
        if counts[at] and not runs_on and (value := _spelled(words[at].string[: words[at].end()])):
            return Decimal(value), start + words[at].end()
    if first[0] == "a grand" or _spelled(first["word"]) == 1:  # "Un" and "uma" are also articles.
        return Decimal(1_000 if first[0] == "a grand" else 1), first.end()
    return None, start + words[[*counts, False].index(False) - 1].end()


@lru_cache(maxsize=10_000)
def _spelled(words: str) -> int | None:
    if len(words) > 4 * _LONGEST or cues("numbers.not_numbers").spells(words):
        return None
    if names("numbers.slang").phrases.spells(words):
        return int(names("numbers.slang").first(words) or 0)
    words = re.sub("|".join(_ACCENTED), lambda found: _ACCENTED[found[0]], words)
    for language in ("en", "fr", "it", "pt", "es", "de"):
        with suppress(ValueError):
            return int(text2num(words, language))
    return None


def _parse_kanji(word: str) -> Decimal | None:
    is_vague = re.search("[一二两三四五六七八九]{2}[十百千万]", word)  # 二三千 is "two or three thousand".
    if is_vague or len(word) > _LONGEST:
        return None
    if cut_short := re.search("([百千万])[一二三四五六七八九]$", word):  # 三千五 is 3,500.
        word += {"百": "十", "千": "百", "万": "千"}[cut_short[1]]
    total = group = Decimal(0)
    for digits, scale in re.findall(r"(?=.)([0-9,.]*)([十百千万]?)", word.translate(_KANJI_DIGITS)):
        if (value := _parse_digits(digits or "0")) is None:
            return None
        if scale == "万":
            total, group = (group + value or Decimal(1)) * _KANJI_SCALES[scale], Decimal(0)
        else:
            group += (value or 1) * _KANJI_SCALES[scale] if scale else value
    return total + group
