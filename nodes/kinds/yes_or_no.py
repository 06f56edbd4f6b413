"""Reading a plain yes or no, in the commonest languages. A condition, a question or a change makes it neither."""

import re
import unicodedata

_YES = (
    "yes|yess+|yeah|yea|yep|yup|y|aye|ok|okay|okey|sure|sure thing|for sure|confirm|confirmed|i confirm|correct"
    "|(?:that's|thats|that is|it's|all) (?:right|correct)|go ahead|go for it|(?:let's |just )?do it|do that|do so"
    "|please do|proceed|absolutely|definitely|certainly|exactly|indeed|of course|agreed|i agree|alright|all right"
    "|(?:that )?(?:sounds|looks) (?:good|great|right|fine|perfect)|that works|works for me|fine by me|i do|i'm sure"
    "|oui|ouais|d'accord|je confirme|allez-y|vas-y|bien sûr|bien sur|tout à fait|c'est (?:bon|ça|exact)|volontiers"
    "|sì|si|sí|certo|certamente|confermo|va bene|d'accordo|procedi|proceda|esatto"
    "|sim|confirmo|claro|pode ser|pode sim|com certeza|está bem|tá bom|isso mesmo"
    "|vale|de acuerdo|adelante|por supuesto|claro que s[íi]|correcto|está bien|hazlo|hágalo|dale"
    "|ja|jawohl|klar|ja klar|genau|einverstanden|in ordnung|gerne?|richtig|stimmt|bestätigt|ich bestätige|natürlich"
    "|akkoord|graag|zeker|jazeker|klopt|evet|kyllä|да|так|ναι|نعم|כן|हाँ|हां|네|예"
    "|是|是的|对|对的|對|好|好的|可以|确认|確認|同意"
    "|はい|ええ|うん|お願いします|おねがいします|それでお願いします|お願いいたします|そうです|了解です|承知しました|okです"
    "|👍|👌|✅|✔"
)
_NO = (
    "no|nope|nah|n|cancel|don't|do not|stop|no way|never mind|non|annulez|annuler|annulla|não|nao|cancelar|nein|nee"
    "|nej|nie|hayır|нет|不|不要|不是|取消|아니요|いいえ|いや|やめます|結構です|👎|❌"
)
_POLITE = (
    "please|pls|plz|(?:many )?thanks(?: a lot| a million| again| so much| very much)?|thx|cheers|(?:much )?appreciated"
    "|thank you(?: so much| very much| kindly)?|great|perfect|lovely|sir|madam|oh"
    "|merci(?: beaucoup| bien)?|s'il vous plaît|s'il vous plait|s'il te plaît|svp|parfait|grazie(?: mille)?|per favore"
    "|perfetto|por favor|(?:muito )?obrigad[oa]|perfeito|(?:muchas )?gracias|perfecto|bitte|danke(?: ?schön| sehr)?"
    "|vielen dank|perfekt|bedankt|dank je|dank u|alstublieft|спасибо|пожалуйста|谢谢|謝謝|감사합니다"
    "|ありがとうございます|ありがとう|どうぞ"
)
_GAP = r"[\s.,!¡。、–—🙏🙂😊❤\ufe0f\U0001f3fb-\U0001f3ff-]"  # no question mark: "yes?" is not an answer
_LONGEST = 80


def _only(words: str) -> re.Pattern[str]:
    """At least one of the words, and otherwise nothing but courtesy."""
    word, polite = (rf"(?:{choices})(?![a-z]){_GAP}*" for choices in (words, _POLITE))
    return re.compile(rf"{_GAP}*(?:{polite})*{word}(?:{word}|{polite}){{0,4}}")


_PLAIN = ((True, _only(_YES)), (False, _only(_NO)))


_OFFER = (
    r"(?:shall|should|can|may) (?:i|we)|(?:do you want|would you like|want|are you sure you want)(?: me| us)? to"
    r"|(?:is it )?(?:ok|okay|ready) to|voulez-vous|dois-je|puis-je|vuoi|vuole|devo|posso|quer|deseja"
)
_ASKS = re.compile(rf"(?:(?:{_OFFER}) )?(?:go ahead and |now |please )?([^\W\d_]+)(.*)")
_INTENDS = re.compile(r"\b(?:i|we)(?:'ll| will| can| am about to|'m about to) (?:now )?([^\W\d_]+)()")
_NO_VERB = "is|are|was|do|does|did|don't|not|never|no|ok|okay|go|proceed|confirm|continue|correct|right|sure|all|the"
_PRONOUN = r"(?:[ -](?:it|them|that|this|those|these|le|la|les|o|a|os|as|lo|li))?(?: all)?(?: now)?"


def read_answer(text: str, question: str = "") -> bool | None:
    """True for a plain yes, False for a plain no, and None for anything else, such as "yes, but only half".

    A yes may repeat the question's own verb, as "Yes, book it" does for "Shall I book the trip?".
    """
    # Repeating an emoji changes nothing.
    if len(text := re.sub(r"([👍👌✅])(?:[\ufe0f\U0001f3fb-\U0001f3ff]?\1)+", r"\1", _normal(text))) > _LONGEST:
        return None
    if (plain := next((answer for answer, pattern in _PLAIN if pattern.fullmatch(text)), None)) is not None:
        return plain
    if (echo := _echo(_normal(question))) is None:
        return None
    rest, found = re.subn(rf"(?<![^\s.,!])(?:and )?{echo}(?![^\s.,!])", "", text, count=1)
    return True if found and _PLAIN[0][1].fullmatch(rest) else None


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text.strip()).casefold().replace("’", "'")


def _echo(question: str) -> str | None:
    """A pattern for the question's verb, alone, with a pronoun, or with all the rest of its sentence."""
    sentences = re.split(r"(?<=[.!?:])\s+", question[-2_000:])
    asked = [each.rstrip("? ") for each in sentences if each.endswith("?")]
    if len(asked) != 1 or re.search(r"\b(?:or|ou|oppure)\b", asked[0]):  # with a choice, a verb picks only one side
        return None
    found = _ASKS.fullmatch(asked[0])
    if found is None or re.fullmatch(_NO_VERB, found[1]):  # as in "I will book it. Is that right?"
        intents = [*_INTENDS.finditer(question)]
        found = intents[0] if len(intents) == 1 else None
    if found is None or re.fullmatch(_NO_VERB, found[1]):
        return None
    stem = re.fullmatch(r"(\w{3,}?)(?:er|are|ere|ar)", found[1])  # a Romance infinitive comes back as an imperative
    verb = f"(?:{found[1]}|{stem[1]}(?:ez|a|e|i)(?:l[oaie])?)" if stem else found[1]
    return rf"{verb}(?:{re.escape(found[2]) or '(?!)'}|{_PRONOUN})"
