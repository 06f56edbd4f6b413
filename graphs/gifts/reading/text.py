"""Normalises text. `clean` gives the form that the rules quote from, and `fold` the form that they match on."""

import re
import unicodedata

MAX_LENGTH = 32_000
JAPANESE = re.compile(r"[ぁ-ヿ一-鿿]")
LETTER = re.compile(r"[^\W\d_]")
SENTENCE_END = re.compile(r"[!?;\n。؟।]|\.(?!\w)")
CLAUSE_END = re.compile(rf"{SENTENCE_END.pattern}|[,、]| (?:but|mais|mas|pero|aber) ")

_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]")
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_PLAIN_MARKS = str.maketrans("’‘`“”«»–—−〜٫٬،萬¿¡", '\'\'\'""""---~.,,万  ')
_KOREAN_SUM = re.compile("[일이삼사오육칠팔구십백천만][0-9일이삼사오육칠팔구십백천만]{0,12}(?= ?(?:원|달러|유로|엔))")
_KOREAN_NUMERALS = str.maketrans("일이삼사오육칠팔구십백천만", "一二三四五六七八九十百千万")
_BASE_LETTERS = {
    code: unicodedata.normalize("NFD", chr(code))[0].lower() for code in (*range(0x41, 0x5B), *range(0xC0, 0x250))
} | {code: chr(code).lower() for code in range(0x386, 0x530)}


def clean(text: str) -> str:
    """Return printable text with plain digits, quotes and spaces. Anything past `MAX_LENGTH` is dropped."""
    text = _INVISIBLE.sub("", _UNPRINTABLE.sub(" ", text[:MAX_LENGTH]))
    # Normalising takes quadratic time on a run of combining marks, and can make text many times longer.
    text = re.sub(r"[^\w\s]{200,}", " ", text)
    text = unicodedata.normalize("NFKC", text)[: 2 * MAX_LENGTH].translate(_PLAIN_MARKS)
    text = re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
    text = _KOREAN_SUM.sub(lambda number: number[0].translate(_KOREAN_NUMERALS), text)
    return re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", text).strip()


def fold(text: str) -> str:
    """Put text in lower case without accents. The length stays the same, so positions still apply to `text`."""
    return text.translate(_BASE_LETTERS)
