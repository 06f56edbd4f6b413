"""Recognises the plainest messages about a request that is waiting. Any unknown word makes a message unclear."""

import re
from collections.abc import Iterable
from typing import Literal

from phasegate.graphs.refunds.reading.text import any_of, fold

Stance = Literal["unchanged", "withdrawn", "unclear"]

_MAX_CHARS = 300
_IT = r"(it|this|that|(my|the|this|that) (refund request|refund|request|approval)( (for|on|of) (my |the )?it)?)"

# These let a payment go ahead, so leave out any that can also mean "no need", such as "it's fine" and "大丈夫です".
_COURTESY = (
    r"(hi|hello|hey)( there| again)?|good (morning|afternoon|evening)|please|ok(ay)?|alright|great|perfect|yes|cheers"
    r"|(many )?(thanks|thank you)( a lot| (very|so) much| again| for (the update|your help))?|thx|got it|sounds good"
    r"|bonjour|merci( beaucoup)?|oui|ciao|buongiorno|grazie( mille)?|ola|bom dia|obrigad[oa]|sim|por favor|hola|gracias"
    r"|hallo|danke|こんにちは|はい|ありがとう(ございます)?|(よろしく)?お願いします|(了解|承知)(です|しました)?|[👍🙏🙂😊]"
)
_WAITING = (
    rf"i still (want|need) {_IT}|(i'll|i will|i can) wait|take your time|no (rush|hurry)|keep me (posted|updated)"
    r"|(avez-vous )?(des nouvelles|du nouveau)|(ci sono )?(novita|notizie)|(alguma )?novidades?|(hay )?novedades"
    r"|(gibt es )?neuigkeiten|(進捗|進展|状況)は(ありますか|(どう|いかが)ですか)|まだですか"
)
# A request for news has one of the first words, and otherwise only words that cannot add up to a withdrawal.
_NEWS = any_of(
    r"\b(news|updates?|status|progress|word|latest|heard?|long(er)?|when|where('s)?|waiting|yet|happening|going|eta"
    r"|checking|following|decided|decision|approved|still (no|nothing)|(can't|cannot|haven't) (get|got|had|received))\b"
)
_HARMLESS = re.compile(
    r"(?:(?:no refund(?= (?:received )?yet)|"
    r"(?:hear|heard|get|money) back|(?:still )?no (?:news|word|updates?)|still no|not (?:heard|yet)|let me know|nothing"
    r"|any(?:one|thing)?|an?|the|my|me|i|i'm|am|you|your|it|this|that|there|is|are|was|has|have|haven't|had|been|be|do"
    r"|does|did|will|would|can|can't|cannot|could|should|how|how's|what|what's|much|more|on|about|of|for|from|with|at|in"
    r"|up|to|so|and|just|still|now|please|tell|give|know|wondering|curious|if|whether|expect|take|taking|get|got|looked"
    rf"|received|refund|request|approval|money|supervisor|manager|some(?:one|body)|chance|idea|{_NEWS.pattern}) )+"
)
_WITHDRAWN = (
    rf"never ?mind( {_IT})?|nvm|forget( about)? {_IT}|scratch that|call it off|(i've |i have |i )?changed my mind"
    rf"|(i want to |i'd like to |i would like to |(can|could) you (please )?|i )?(cancel|withdraw|stop|drop)( {_IT})?"
    r"|(i )?(don'?t|do not|no longer) (want|need) (the|a|my) (refund|money( back)?)"
    r"( for (my |the )?it)?( any ?more| after all)?"
    rf"|(don'?t|do not|no need to) (refund|pay|process)( me| {_IT})?|no (need for a refund|refund needed)"
    r"|(you can )?keep (the|your) money|(i'll|i will|i want to|i've decided to) keep it|i'm keeping it"
    r"|laissez? tomber|annulez?( ma demande| le remboursement)?|lascia (stare|perdere)|non voglio piu il rimborso"
    r"|annulla( il rimborso)?|deixa pra la|nao quero mais o reembolso|cancel[ae]r?( (o|el) reembolso)?"
    r"|(返金[はを])?キャンセル(してください|します)|返金は(もう)?(不要|結構)です|返金しないでください"
)
_REASON = r"actually|oh|no|sorry|on second thoughts?|i found it|it works now|finalement|non|nao|やっぱり"

_PIECE = re.compile(r"([^.,!?;:…。、—–\n]+)(\?)?")
_UNCHANGED = re.compile(rf"(?:(?:{_COURTESY}|{_WAITING})(?![a-z]) ?){{1,6}}")
_ASIDE = rf"(?:(?:{_COURTESY}|{_REASON})(?![a-z]) ?){{0,3}}"
_WITHDRAWAL = re.compile(rf"(?!no cancel|no stop|non annul|nao cancel){_ASIDE}(?:(?:{_WITHDRAWN}) ?){{1,2}}{_ASIDE}")


def stance(message: str, names: Iterable[str] = ()) -> Stance:
    """Classify a message. `names` are the waiting order's id and item, which the message may mention."""
    if len(message) > _MAX_CHARS:
        return "unclear"
    text = fold(message).replace(" - ", ", ")
    for name in names:
        text = re.sub(rf"(order )?(?<![\w-]){re.escape(fold(name))}(?![\w-])", "it", text)
    pieces = [(words.strip(), mark) for words, mark in _PIECE.findall(text) if words.strip()]
    if pieces and all(_UNCHANGED.fullmatch(words) or _asks_for_news(words) for words, _ in pieces):
        return "unchanged"
    # "Cancel?" only asks, while "Can you cancel?" is a request.
    rest = [words for words, mark in pieces if not (withdraws(words) and (not mark or " you " in words))]
    is_alone = all(re.fullmatch(f"{_ASIDE}|any news", words) for words in rest)
    return "withdrawn" if is_alone and len(rest) < len(pieces) else "unclear"


def withdraws(words: str) -> bool:
    """Whether these folded words, with no punctuation, take a request back and say nothing else."""
    return len(words) <= _MAX_CHARS and bool(_WITHDRAWAL.fullmatch(words))


def _asks_for_news(words: str) -> bool:
    known = not _HARMLESS.sub("", f"{words} ")
    return known and bool(_NEWS.search(words)) and not re.search(r"\b(got|have|received) (the|my) money", words)
