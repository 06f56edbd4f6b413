"""Whether a text is a whole quotation of a message, give or take case and spacing."""

import re
import unicodedata
from itertools import pairwise

MOST_PLACES = 1_000  # in one message, and fewer for a long quotation, so that repetitive text stays quick

_PLAIN = str.maketrans("‘’ʼ“”‐‑‒–—−⁄\u066b\u066c", "'''\"\"------/.,")
_FOLDED = re.compile("[^²³¹¼-¾⁰-₉⅐-⅟①-⓿]+")  # folding these would make "102" of "10²"
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
# These scripts put no space between words, or join small words to the one before.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬億亿兆만천백억"
_LETTER = re.compile(f"[^\\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff]")
_NUMBER_GOES_ON = re.compile(rf"[.,:/'][0-9]| [0-9]{{3}}(?![0-9\w])|[{_NUMERALS}]")
_NUMBER_HAD_BEGUN = re.compile(rf"(?:[0-9][,:/']|(?<![^\W\d])\.|(?<![0-9])-|[{_NUMERALS}])\Z")


def normal(text: str) -> str:
    text = _FOLDED.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
    return " ".join(_OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text).casefold().translate(_PLAIN).split())


def find_quotation(quotation: str, message: str) -> int | None:
    """Where the quotation starts in the message, if it is there whole. Both must be `normal`."""
    wanted, packed, at = quotation.replace(" ", ""), message.replace(" ", ""), -1
    if wanted not in packed or not any(unicodedata.category(char)[0] in "LNS" for char in wanted):
        return None
    places = [place for place, char in enumerate(message) if char != " "]
    for _ in range(max(MOST_PLACES // (1 + len(wanted) // 20), 1)):
        if (at := packed.find(wanted, at + 1)) < 0:
            break
        start, end = places[at], places[at + len(wanted) - 1] + 1
        if _is_whole(message, start, end) and _numbers(message[start:end]) == _numbers(quotation):
            return start
    return None


def _numbers(text: str) -> list[str]:
    """Spacing matters inside a number: "1 5" is not "15", "1, 50" is not "1,50", and "- 5" is not "-5"."""
    return re.findall(r"(?:^[-.,])?\d+(?:[.,]\d+)*", text)


def _is_whole(message: str, start: int, end: int) -> bool:
    before, words, after = message[max(start - 4, 0) : start], message[start:end], message[end : end + 5]
    if any(_joins(left[-1:], right[:1]) for left, right in pairwise((before, words, after))):
        return False
    if words[-1].isdigit() and _NUMBER_GOES_ON.match(after):
        return False
    if re.search(r"\d[.,:/']\Z", words[-2:]) and after[:1].isdigit():  # the "5." of "5.50"
        return False
    if before[-1:].isdigit() and re.match(r"[-.,:/']\d", words):
        return False
    is_last_group = re.search(r"\d \Z", before) and re.match(r"\d{3}(?!\w)", words)  # the "500" of "1 500"
    if words[0].isdigit() and (_NUMBER_HAD_BEGUN.search(before) or is_last_group):
        return False
    return not re.match(r"'t\b", after)  # "can" is no quotation of "can't"


def _joins(left: str, right: str) -> bool:
    is_one_number = left != "" and right != "" and left in _NUMERALS and (right in _NUMERALS or right.isdigit())
    return is_one_number or bool(_LETTER.match(left) and _LETTER.match(right))
