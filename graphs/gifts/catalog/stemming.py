"""Turns text into stemmed search terms.

A query is too short to reveal its language, so each word is stemmed without regard to the others. For a word in Latin
script, we first normalise French, Italian and Portuguese plural and gender endings, and then apply the English stemmer.
"""

import re
import unicodedata
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found]

STEMMER_VERSION: str = Stemmer.version()

_HAN, _HIRAGANA, _KATAKANA = "\u3005\u3400-\u9fff", "\u3041-\u3096", "\u30a1-\u30fa\u30fc"
_JAPANESE = _HAN + _HIRAGANA + _KATAKANA
_WORD = re.compile(rf"[^\W_{_JAPANESE}]+|[{_HAN}]+|[{_KATAKANA}]+|[{_HIRAGANA}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_SILENT = re.compile("[\u00ad\u0307\u0640\u064b-\u065f\u0670]")  # soft hyphen, Turkish dot, Arabic vowel marks
_PARTICLES = re.compile(
    rf"(?<=[{_HAN}{_KATAKANA}])(?:への|[のをとやがはにでへも])|(?<=[{_HIRAGANA}]{{2}})[のをとやがはに](?![{_HIRAGANA}])"
)
_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_LETTERS = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "ى": "ي"})


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Stop words. We leave out any that is a noun in another of our languages, such as "car", "son" and "pet".
_STOP = _words("""
    a about all also an and any are as at be but by for from has have he her him his i if in into is it its me my no
    not of on or our she so some than that the their them they this to too very was we what who will with you your
    à au aux avec ce ces cette dans de des du elle en est et il la le les leur ma mes mon ou par pas pour qu que qui
    sa sans ses sur un une
    agli al alla alle che chi con da dal dalla degli dei del dell della delle di gli lo mia mio nel nella non per
    senza su sua suo sul sulla una uno
    ao aos com das do dos ela ele em meu minha na não nas nos os para por sem seu um uma
    في من على إلى الى عن مع أو او هذا هذه التي الذي
    です ます から まで など この その して ている しい きな きです ください ための
""")
# These words could describe any gift, so they do not help to choose one.
_FILLER = _words("""
    gift gifts present presents idea ideas love loves lover lovers like likes enjoys something someone good best under
    cadeau cadeaux idée aime adore regalo regali ama piace presente presentes gosta adora
    プレゼント ギフト 好 大好 贈 هدية هدايا يحب تحب
""")
# Exceptions to the rules below, which would separate these words from their other forms or merge them with unrelated
# ones ("anime" with "animal").
_IRREGULAR = {
    **{word: word for word in ("anime", "boxing", "matcha", "organic", "training", "wedding")},
    **dict.fromkeys(("fiore", "fiori"), "fior"),
    **dict.fromkeys(("chiave", "chiavi"), "chiav"),
    **dict.fromkeys(("pesce", "pesci"), "pesc"),
    **dict.fromkeys(("jewelry", "jewellery"), "jewelri"),
    "weddings": "wedding", "cani": "cane", "rosa": "rose", "rosas": "rose", "flores": "flor", "cores": "cor",
    "luzes": "luz", "knives": "knife", "scarves": "scarf", "shelves": "shelf", "wolves": "wolf", "leaves": "leaf",
    "men": "man", "women": "woman", "children": "child", "mice": "mous",
}  # fmt: skip
_ENDINGS = [
    (re.compile(ending), levelled)
    for ending, levelled in (
        (r"(?<=eau)x$|(?<=[eo]u)x$", ""),  # cadeaux, jeux
        (r"(?<=...)(aux|ais)$", "al"),  # animaux, animais
        (r"(?<=..)eis$", "el"),  # anéis
        (r"(?<=...)ois$", "ol"),  # lençóis
        (r"(?<=[aeio])(?<!ie)s$", ""),
        (r"(?<=.....)(aggio|agem|age)$", ""),  # giardinaggio, jardinagem, jardinage
        (r"(ao|oe|ae)$", "o"),  # botão, botões
        (r"(?<=[cg])hi$|(?<=..ic)he$", "i"),  # giochi, ceramiche
        (r"(?<=...)io$", "i"),  # orologio
        # In a long word, the last vowel marks only gender and number. In a short one, it separates mango from manga.
        (r"([aeiou][^aeiou]+[aeiou]+[^aeiou]+)[aio]$", r"\1e"),
        (r"(?<=..[^aeiou])o$", "i"),
        (r"(?<=[^aeiou]{2})a$", "e"),
    )
]


def terms(text: str) -> list[str]:
    """The normalised, stemmed terms of a text, in order, without stop words.

    A text mentions a phrase when it has all of the phrase's terms. One term is not enough in Japanese, where a
    word gives several: each pair of neighbouring characters, and each kanji.
    """
    return [term for word in _split(text) for term in _terms_of(word)]


def phrases(query: str) -> list[tuple[str, ...]]:
    """Split a query into alternative phrases. For a phrase to match, its terms must be next to each other."""
    words = [word for word in _split(_PARTICLES.sub(" ", query)) if _terms_of(word)]
    found: list[tuple[str, ...]] = []
    for word in [word for word in words if word not in _FILLER] or words:
        if _is_han(word):
            found += [(pair,) for pair in _pairs(word) or [word]]
        else:
            found.append(_terms_of(word))
    return list(dict.fromkeys(found))


def _split(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    # NFKC would turn the trade mark sign into "TM", attached to the word before it.
    return _WORD.findall(_SILENT.sub("", unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()))


@lru_cache(maxsize=100_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if word in _STOP:  # Check this before removing accents, because "thé" is not the stop word "the".
        return ()
    if _is_han(word):
        return (*word, *_pairs(word))
    if "\u3041" <= word[0] <= "\u30fc":
        return tuple(_pairs(word.translate(_TO_KATAKANA)))
    if len(word) > 50 or (len(word) == 1 and word < "\u1100" and not word.isdigit()):
        return ()
    if "\u0400" <= word[0] <= "\u04ff":
        return (_stem("russian", word),)
    plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)).translate(_LETTERS)
    if "\u0600" <= word[0] <= "\u06ff":
        return (_arabic_stem(plain),)
    return (_latin_stem(plain),)


def _latin_stem(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) > 3:
        for ending, levelled in _ENDINGS:
            word = ending.sub(levelled, word)
    return re.sub(r"(?<=...[ei])m$", "n", _stem("english", word))  # jardim, jardins


def _arabic_stem(word: str) -> str:
    """Remove the article and the regular endings. A root stemmer would merge the words for "book" and "desk"."""
    word = re.sub("^(?:[وبكف]?ال|لل)(?=..)", "", word)
    return re.sub("(?<=...)(?:ات|ون|ين|ان|ها|ية|ة|ه|ي)$|(?<=..)ة$", "", word)


def _stem(language: str, word: str) -> str:
    return str(Stemmer.Stemmer(language, 0).stemWord(word))  # A stemmer cannot be shared between threads.


def _is_han(word: str) -> bool:
    return word[0] == "\u3005" or "\u3400" <= word[0] <= "\u9fff"


def _pairs(word: str) -> list[str]:
    return [word[at : at + 2] for at in range(len(word) - 1)]
