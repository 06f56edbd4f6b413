"""Finds numbers, whether in digits, in words or in kanji."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache

from text_to_num import text2num  # type: ignore[import-untyped]

from phasegate.graphs.gifts.reading.vocabulary import split, table


@dataclass(frozen=True)
class Number:
    value: Decimal | None  # This is None for an ambiguous number, such as "1,2,3" or "two fifty".
    start: int
    end: int
    scale: int = 1  # The multiplier of its last word, such as 1000 in "2k".
    in_words: bool = False


_DIGITS = r"[0-9]{1,3}(?:[ '][0-9]{3}){1,3}(?![0-9])(?:[.,][0-9]{1,2}(?![0-9]))?|[0-9]+(?:[.,][0-9]+)*"
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_KANJI_SCALES = {"十": 10, "百": 100, "千": 1_000, "万": 10_000}
_PIECE = re.compile(
    r"(?P<kanji>(?:[0-9][0-9,.]{0,9})?[〇一二三四五六七八九十百千万](?:[0-9〇一二三四五六七八九十百千万]|,(?=[0-9]{3}))*)"
    rf"|(?P<digits>{_DIGITS})|quatre[- ]vingts?|(?:a )?couple(?: of)?(?= hundred| thousand| grand)|[a-z]+"
)
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([.,' ])(?:[0-9]{2,3}\2)*[0-9]{3})(?:(?!\2)[.,]([0-9]{1,2}))?")
_PLAIN = re.compile(r"([0-9]+)(?:[.,]([0-9]{1,2}))?")
_LANGUAGES = ("en", "fr", "it", "pt")  # text2num has no Japanese, so `_parse_kanji` reads that.
_CONJUNCTIONS = (" and ", " et ", " e ", "-et-")
_ALSO_WORDS = ("un", "une", "uno", "una", "um", "uma", "sei")  # These are also ordinary words.
_ONLY_SCALES = ("k", "grand")  # These multiply a number, but are not one by themselves.
_LONGEST = 24
_ONE = Decimal(1)


def find_numbers(folded: str) -> list[Number]:
    pieces = list(_pieces(folded))
    numbers, index = [], 0
    while index < len(pieces):
        number, index = _join(folded, pieces, index)
        numbers.append(number)
    return numbers


def parse_digits(digits: str) -> Decimal | None:
    """Parse digits in any of the five languages. Three after a separator are thousands, and one or two are decimals."""
    if len(digits) > _LONGEST:
        return None
    if grouped := _GROUPED.fullmatch(digits):
        return Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or ''}")
    if plain := _PLAIN.fullmatch(digits):
        return Decimal(f"{plain[1]}.{plain[2] or ''}")
    return None


def _pieces(folded: str) -> Iterator[Number]:
    last_end = None
    for found in _PIECE.finditer(folded):
        word, (start, end) = found[0], found.span()
        if found["kanji"]:
            yield Number(_parse_kanji(word), start, end, _KANJI_SCALES.get(word[-1], 1), in_words=word.isalpha())
        elif found["digits"]:
            yield Number(parse_digits(word), start, end)
        else:
            value = _word_value(word)
            multiplies = last_end in (start, start - 1) or folded[max(0, start - 3) : start] in (" a ", "a ")
            if value is None or (word in _ONLY_SCALES and not multiplies):
                continue
            is_scale = value in (100, 1_000, 10**6, 10**9)
            yield Number(Decimal(value), start, end, value if is_scale else 1, in_words=True)
        last_end = end


def _join(folded: str, pieces: list[Number], index: int) -> tuple[Number, int]:
    """Combine pieces into one number, as in "two hundred and five". Also return the index of the next unused piece."""
    first = last = pieces[index]
    if first.value is None:
        return first, index + 1
    total, group, room = Decimal(0), first.value, _room(first)
    while (index := index + 1) < len(pieces) and (value := pieces[index].value) is not None:
        piece, gap = pieces[index], folded[last.end : pieces[index].start]
        adjacent = gap in ("", " ", "-")
        if not piece.in_words and not (last.scale > 1 and gap in ("", " e ")):
            break
        if adjacent and piece.scale > 1 and group % 1_000 < piece.scale and piece.scale != last.scale:
            rest = group % 1_000 if piece.scale == 100 else group
            total, group = total + group - rest, (rest or _ONE) * piece.scale
        elif not gap and last.scale == 1_000 and value < 10:  # "1k5"
            group += value * 100
        elif (adjacent or gap in _CONJUNCTIONS) and value < room and not _starts_anew(pieces, index, room):
            group += value
        elif gap == " " and last.in_words and folded[first.start : last.end] not in _ALSO_WORDS:
            return Number(None, first.start, piece.end, in_words=True), index + 1
        else:
            break
        last, room = piece, _room(piece)
    return Number(total + group, first.start, last.end, last.scale, first.in_words), index


def _room(piece: Number) -> int:
    """A following word can be added to this piece only if it is below the result: 10 after "twenty", for example."""
    value = int(piece.value or 0)
    if not piece.in_words:
        return 0
    if value in (60, 80):  # French counts up to 19 after these, as in "soixante-quinze".
        return 20
    return next((size for size in (1_000, 100, 10) if value % size == 0), 0)


def _starts_anew(pieces: list[Number], index: int, room: int) -> bool:
    """Whether this piece starts a new number, like the "two" in "between one hundred and two hundred"."""
    following = pieces[index + 1 : index + 2]
    return any(piece.scale == room and piece.start == pieces[index].end + 1 for piece in following)


@lru_cache(maxsize=10_000)
def _word_value(word: str) -> int | None:
    """The value of one word. `_join` puts words together, since text2num cannot mix them with digits as in "2 mil"."""
    if word in _extra_words():
        return _extra_words()[word]
    if len(word) > 2 * _LONGEST:
        return None
    for language in _LANGUAGES:
        if value := _text2num(word, language):
            # text2num ignores a plural ending, but "the blue ones" and "hundreds" state no amount.
            is_plural = language in ("en", "fr") and word.endswith("s") and _text2num(word[:-1], language)
            return None if is_plural else value
    return None


def _text2num(word: str, language: str) -> int | None:
    try:
        return int(text2num(word, language))
    except ValueError:
        return None


@cache
def _extra_words() -> dict[str, int | None]:
    """Map the words that text2num does not know to their values, and those that it mistakes for numbers to None."""
    numbers = table("numbers")
    known = {word: int(value) for value, words in numbers["words"].items() for word in split(words)}
    return {**known, **dict.fromkeys(split(numbers["not_numbers"]))}


def _parse_kanji(word: str) -> Decimal | None:
    if len(word) > _LONGEST or re.search(
        "[一二三四五六七八九]{2}[十百千万]", word
    ):  # 二三千 is "two or three thousand"
        return None
    total = group = Decimal(0)
    for digits, scale in re.findall(r"(?=.)([0-9,.]*)([十百千万]?)", word.translate(_KANJI_DIGITS)):
        value = parse_digits(digits) if digits else Decimal(0)
        if value is None:
            return None
        if scale == "万":
            total, group = (group + value or _ONE) * _KANJI_SCALES[scale], Decimal(0)
        else:
            group += (value or 1) * _KANJI_SCALES[scale] if scale else value
    return total + group
