"""Reads a simple refund request in French, Italian, Portuguese or Japanese, by translating it into English."""

import re
from collections.abc import Sequence

from phasegate.graphs.refunds.reading.mentions import OrderFinder
from phasegate.graphs.refunds.reading.requests import Request, Unclear, read_requests
from phasegate.graphs.refunds.reading.text import any_of, fold, tidy
from phasegate.graphs.refunds.reading.withdrawals import withdraws
from phasegate.graphs.refunds.records import Order

_MAX_CHARS = 2_000  # A longer message is never a simple request.

_BREAK = re.compile(r" ?(?:[.,](?!\d)|[!?;:。、\n]|\b(?:car|parce qu\w*|perche|porque|pois)\b)+ ?")
_JAPANESE = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]+")
_REFUND = any_of(r"rembours|rimbors|reembols|estorn|返金|払い戻")
_ASKS = any_of(
    # French
    r"^(bonjour |s'il (vous|te) plait |svp )?(rembourse[rz]?(-moi)?|remboursement)\b",
    r"\b(veuillez|merci de|(pouvez|pourriez)-vous|peux-tu) (me )?rembourser\b",
    r"\b(je (veux|voudrais|souhaite(rais)?|demande)|j'aimerais|puis-je) (obtenir |avoir |demander )?"
    r"((un|le) remboursement|(etre|me faire) rembourse[er]?)\b",
    # Italian
    r"^(ciao |per favore )?(rimbors(a|ate)(mi)?|rimborsi|rimborso)\b|\b(puoi|puo|potete|potreste) rimborsar(e|mi)\b",
    r"\b(voglio|vorrei|desidero|chiedo|richiedo|posso) (avere |ricevere |(ri)?chiedere )?"
    r"((un|il) rimborso|essere rimborsat[oa])\b",
    # Portuguese
    r"^(ola |por favor )?(reembols|estorn)(e|em|ar?|o)(-me)?\b|\b(voce )?(podem?|poderia) (me )?(reembols|estorn)ar\b",
    r"\b(eu )?(quero|queria|gostaria d[eo]|preciso d[eo]|solicito) (pedir |solicitar |receber )?"
    r"((um |o )?(reembolso|estorno)|ser reembolsad[oa])\b",
    # Japanese
    r"(返金|払い戻し?)を?(して(ください|下さい|ほしい|欲しい|(いただ|もら)けますか|もらえますか)?|(お願い|希望)(します|いたします|したい))(です)?$",
)
# The words that may accompany a request, each with its English. Any other word could change the meaning.
_GLOSSARY = [
    (re.compile(pattern), english)
    for pattern, english in [
        (r"\b(dollari|dolares)\b|ドル", "dollars"),
        (r"円", "yen"),
        (r"s'il (vous|te) plait|\b(svp|merci|per favore|grazie|por favor|obrigad[oa])\b", ""),
        (r"\b(complet|integral|completo|totale?|numero)\b|\bn[°º]|全額", ""),
        (r"\b(de|du|des|la|le|les|ma|mon|mes|pour|sur|di|del|degli|il|gli|mio|per|su|d?os?|no|meus?|para)\b", ""),
        (r"\b(dell|sull|l)'|[のをに]|ご?注文(番号)?|\b(commandes?|ordin[ei]|pedidos?|encomendas?)\b", ""),
        (r"(?<!\S)(et|e|と)(?!\S)", "&"),
    ]
]
_ONLY_DETAILS = re.compile(r"[#$& ]*")
# In a neighbouring clause, these show a condition, a second thought or a part of the total.
_DOUBT = any_of(
    r"\b(si|sauf|mais|seulement|moitie|partie\w*|se|ma solo|solo|meta|parte|parzial\w*|mas|so|apenas|metade|parcial)\b",
    r"^(non?|nao|いいえ)$|%|半[分額]|一部|だけ|なら|場合",
)


def read_foreign_refunds(message: str, orders: Sequence[Order]) -> list[Request]:
    """Return the refunds that the message asks for, if any, or `Unclear("refund")` if that would take a guess."""
    clauses = _BREAK.split(_fold_words(message)) if len(message) <= _MAX_CHARS else []
    if not any(map(_ASKS.search, clauses)):
        return []
    finder = OrderFinder(orders)
    english = []
    for clause in filter(None, clauses):
        if _ASKS.search(clause):
            details = _translate(_ASKS.sub("", clause))
            if not _ONLY_DETAILS.fullmatch(finder.scan(details).rest):
                return [Unclear("refund")]
            english.append(f"refund {details}")
        elif _REFUND.search(clause) or _DOUBT.search(clause) or withdraws(clause):
            return [Unclear("refund")]
        else:
            english.append(_translate(clause))
    return read_requests(", ".join(english), orders)


def _fold_words(message: str) -> str:
    """Fold every word except ids and amounts, and put spaces between those and any Japanese around them."""
    spaced = tidy(_JAPANESE.sub(r" \g<0> ", message))
    return re.sub(r"\S+", lambda word: word[0] if re.search(r"\d", word[0]) else fold(word[0]), spaced)


def _translate(words: str) -> str:
    for pattern, english in _GLOSSARY:
        words = " ".join(pattern.sub(f" {english} ", words).split())
    return words
