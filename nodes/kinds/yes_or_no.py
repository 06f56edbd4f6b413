"""Reading a plain yes or no, in English, French, Italian, Portuguese and Japanese."""

import re
import unicodedata

_YES = (
    "yes|yeah|yep|yup|y|ok|okay|sure|confirm|confirmed|i confirm|correct|that's right|that's correct|go ahead|do it"
    "|please do|proceed|absolutely|of course"
    "|oui|ouais|d'accord|je confirme|allez-y|vas-y|bien sûr|tout à fait"
    "|sì|si|sí|certo|confermo|va bene|d'accordo|procedi|proceda"
    "|sim|confirmo|claro|pode ser|pode sim|com certeza|está bem|tá bom"
    "|はい|ええ|うん|お願いします|おねがいします|それでお願いします|お願いいたします|そうです|了解です|承知しました|okです"
)
_NO = (
    "no|nope|nah|n|cancel|don't|do not|stop|non|annulez|annuler|annulla|não|nao|cancelar|いいえ|いや|やめます|結構です"
)
_POLITE = (
    "please|thanks|thank you|merci|s'il vous plaît|s'il vous plait|s'il te plaît|svp|grazie|per favore"
    "|por favor|obrigado|obrigada|ありがとうございます|ありがとう|どうぞ"
)
_GAP = r"[\s.,!。、👍🙏]"  # no question mark: "yes?" is not an answer
_LONGEST = 80


def _only(words: str) -> re.Pattern[str]:
    """At least one of the words, and otherwise nothing but courtesy."""
    word, polite = (rf"(?:{choices})(?![a-z]){_GAP}*" for choices in (words, _POLITE))
    return re.compile(rf"{_GAP}*(?:{polite})*{word}(?:{word}|{polite}){{0,4}}")


_PLAIN = ((True, _only(_YES)), (False, _only(_NO)))


def read_answer(text: str) -> bool | None:
    """True for a plain yes, False for a plain no, and None for anything else, such as "yes, but only half"."""
    text = unicodedata.normalize("NFKC", text.strip()).casefold().replace("’", "'")
    if len(text) > _LONGEST:
        return None
    return next((answer for answer, pattern in _PLAIN if pattern.fullmatch(text)), None)
