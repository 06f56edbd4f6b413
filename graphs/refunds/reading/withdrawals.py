"""Decides whether a message withdraws a refund that is waiting for a supervisor, or leaves it unchanged."""

import re
from typing import Literal

from phasegate.graphs.refunds.reading.text import any_of, fold

Stance = Literal["unchanged", "withdrawn", "unclear"]

_MAX_CHARS = 2_000  # A longer message is always treated as unclear.
_MAX_PLAIN_CHARS = 200

_DONT = r"(don'?t|do not|no longer)"
_IT = r"(it|this|that|(my|the|this|that) (refund request|refund|request|approval)( (for|on|of) (order )?it)?|order it)"
_LE = r"((le|mon|ce) remboursement|(la|ma|cette) demande( de remboursement)?)"
_IL = r"((il (mio )?)?rimborso|(la (mia )?)?richiesta( di rimborso)?)"
_O = r"((o |meu |o meu )?(reembolso|estorno|pedido de reembolso)|(a |minha |a minha )?solicitacao)"

# These phrases let the payment go ahead, so leave out any that can also mean "no need", such as "it's fine", "c'est
# bon" and "大丈夫です".
_UNCHANGED = any_of(
    # English
    r"(hi|hello|hey)( there| again)?|good (morning|afternoon|evening)|please|ok(ay)?|alright|great|perfect|yes",
    r"(many )?thanks( a lot| so much| again)?|thank you( (very|so) much)?|thx|cheers|got it|understood|sounds good",
    r"(thanks|thank you) for (the update|your help|letting me know|checking)",
    rf"((is there|are there|do you have) )?(any|an) (news|updates?|word|progress)( (on|about) {_IT})?( yet)?",
    rf"news|updates?|status( update)?|(what's|what is) the (status|latest)( (of|on) {_IT})?",
    rf"just (checking( in)?|following up)( on {_IT})?|(i'm |i am )?still waiting|are you (still )?there",
    r"(i'll|i will|i can) wait|take your time|no (rush|hurry)|keep me (posted|updated)|how's it going",
    rf"how (much )?long(er)?( (will|does) {_IT} take)?|(has|is|was) {_IT} (been )?approved( yet)?",
    rf"(where is|where's) {_IT}|when will (i (hear back|get {_IT})|{_IT} be approved)|i still want {_IT}",
    rf"(has|did) the supervisor (approved?|answer(ed)?|replied|reply|decided?)( {_IT})?( yet)?",
    # French
    r"bonjour|bonsoir|salut|merci( beaucoup| bien)?|d'accord|entendu|parfait|oui|s'il (vous|te) plait|svp",
    rf"((y a-t-il|avez-vous|vous avez) )?(des nouvelles|du nouveau)( (de|pour|sur|concernant) {_LE})?",
    rf"ou en est(-on| {_LE})|ca avance|j'attends( toujours)?|je patiente|(encore )?combien de temps",
    # Italian
    r"ciao|salve|buongiorno|buonasera|grazie( mille)?|d'accordo|perfetto|per favore|(resto|sono ancora) in attesa",
    r"(ci sono )?(novita|notizie|aggiornamenti)( sul (mio )?rimborso)?|qualche (novita|notizia|aggiornamento)",
    rf"a che punto (siamo|e {_IL})|aspetto|attendo|quanto (tempo )?(ci vuole|manca)",
    # Portuguese
    r"ola|oi|bom dia|boa (tarde|noite)|(muito )?obrigad[oa]|perfeito|entendi|sim|por favor|aguardo|fico no aguardo",
    rf"((ha|tem) )?(alguma (novidade|noticia|atualizacao)|novidades?|noticias)( sobre {_O})?",
    rf"(ainda )?estou (aguardando|esperando|a espera)|como esta {_O}|quanto tempo (falta|demora)",
    # Japanese
    r"こんにちは|こんばんは|すみません|はい|(どうも)?ありがとう(ございます|ございました)?|(よろしく)?お願いします",
    r"(了解|承知)(です|しました)?|(わ|分)かりました|(お待ちして|待って)(います|おります|ます)|待ちます|まだですか",
    r"(その後)?(何か)?(進捗|進展|状況|連絡|返金)は?(ありますか|ありましたか|(どう|いかが)(ですか|でしょうか)|まだですか)",
    r"(その後|返金は)?どうなりましたか|その後いかがですか",
    r"[👍🙏🙂😊]",
)

_WITHDRAWN = any_of(
    # English
    rf"never ?mind( {_IT})?|nvm|forget( about)? {_IT}|scratch that|call it off|stop|(i've |i have |i )?changed my mind",
    rf"((i want to|i'd like to|i would like to|(can|could) you( please)?|you can|let's) )?"
    rf"(cancel|withdraw|stop|drop)( {_IT})?|i withdraw {_IT}|don'?t bother",
    rf"(i )?{_DONT} (want|need) (the|a|my) (refund|money( back)?)( for it)?( any ?more| after all)?",
    rf"({_DONT}|no need to) (refund|pay|process|send|issue)( me| {_IT})?|no (need for a )?refund( needed)?",
    r"(you can )?keep (the|your) money|(i'll|i will|i want to|i've decided to|i decided to) keep it|i'm keeping it",
    # French
    rf"laisse[rz]? tomber|oublie[rz]?( ca| {_LE})?|j'ai change d'avis|gardez (l'|votre )argent|ne me remboursez pas",
    rf"((je (veux|voudrais|souhaite)|pouvez-vous|vous pouvez|veuillez) |j')?annule[rz]?(-l[ea]| ca| tout| {_LE})?",
    rf"je retire {_LE}|(je ne veux plus|(je n'ai )?plus besoin) ((de|du) remboursement|etre rembourse?e)",
    # Italian
    rf"lascia(te|mo)? (stare|perdere)|non importa|ho cambiato idea|ritiro {_IL}",
    r"(tenete|tieni|tenetevi)( pure)? i soldi",
    rf"((voglio|vorrei|puoi|potete) )?(annull|cancell)(a|i|ate|are)(l[oa]| tutto| {_IL})?",
    rf"non (voglio|mi serve)( piu)? {_IL}|non rimborsa(re|te)(mi)?",
    # Portuguese
    rf"deixa (pra|para) la|esquec[ea]( isso| {_O})?|mudei de ideia|desist[io]( do reembolso)?",
    rf"((quero|gostaria de|pode|podem) )?cancel(a|e|em|ar)( isso| tudo| {_O})?|(pode ficar|fique) com o dinheiro",
    rf"(ja )?nao (quero|preciso)( mais)? (d[oe] reembolso|{_O})",
    # Japanese
    r"(返金|申請|依頼|それ)?[はを]?(キャンセル|中止|撤回)(して(ください|下さい)?|します|したいです|で|を)?",
    r"(返金|申請|依頼|それ)?[はを]?(取り消|取消)(し|して(ください|下さい)?|します)",
    r"(返金[はを])?やめ(ます|て(ください)?|ておきます)",
    r"返金は?(もう)?(不要|結構|けっこう|いりません|要りません|いらない|必要ありません)(です)?|返金しないで(ください)?",
    r"気が変わりました|もういいです",
)

_LEAD_IN = any_of(
    r"actually|oh|no|sorry|just|so|and|wait|on second thoughts?|i found it",
    r"en fait|finalement|non|in realta|anzi|na verdade|afinal|nao|やっぱり|やはり|いいえ",
)

# Beside a withdrawal, these show a condition, a second thought or another request.
_DOUBT = any_of(
    r"\b(but|if|unless|until|still|instead|only|maybe|kidding|joking|not sure|or not|go ahead|proceed|continue)\b",
    r"\b(mais|si|sauf|toujours|plutot|peut-etre|ma|se|ancora|invece|forse|mas|ainda|talvez)\b",
    r"cancel|withdraw|annul|refund|money|rembours|rimbors|reembols|\d|^no?n?$|^nao$",
    r"キャンセル|取り?消|返金|でも|けど|なら|場合|冗談",
)

_PIECE = re.compile(r"([^.,!?;:…。、—–\n]+)(\?)?")
_POLITE_QUESTION = any_of(r"\b((can|could) you|pouvez-vous|puoi|potete|podem?)\b")


def stance(message: str, order_id: str | None = None) -> Stance:
    """Classify a message. It is "unchanged" only if it consists of known phrases, which may name `order_id`."""
    if len(message) > _MAX_CHARS:
        return "unclear"
    text = fold(message).replace(" - ", ", ")
    if order_id:
        text = re.sub(rf"(?<![\w-]){re.escape(fold(order_id))}(?![\w-])", "it", text)
    pieces = [(words.strip(), bool(mark)) for words, mark in _PIECE.findall(text) if words.strip()]
    if len(text) <= _MAX_PLAIN_CHARS and pieces and all(_made_of(words, _UNCHANGED) for words, _ in pieces):
        return "unchanged"
    withdrawn = doubted = False
    for words, asked in pieces:
        if withdraws(words) and (not asked or _POLITE_QUESTION.search(words)):
            withdrawn = True
        elif _DOUBT.search(words) and (withdrawn or not _made_of(words, _LEAD_IN)):
            doubted = True
    return "withdrawn" if withdrawn and not doubted else "unclear"


def withdraws(words: str) -> bool:
    """Whether these folded words, with no punctuation, take a request back and say nothing else."""
    return (
        bool(_WITHDRAWN.search(words))
        and _made_of(words, _WITHDRAWN, _UNCHANGED, _LEAD_IN)
        and not _made_of(words, _UNCHANGED, _LEAD_IN)
        and not re.search(r"\b(no|non|nao) (cancel|annul|stop|lascia|deixa|esquec|desist)", words)
    )


def _made_of(words: str, *phrases: re.Pattern[str]) -> bool:
    """Whether the words consist only of these phrases. Japanese has no spaces, so it may be split anywhere."""
    if len(words) > _MAX_PLAIN_CHARS:
        return False
    starts = [0]
    for end in range(1, len(words) + 1):
        if end < len(words) and words[end] != " " and words[end - 1 : end + 1].isascii():
            continue
        if any(phrase.fullmatch(words, start, end) for start in starts[-8:] for phrase in phrases):
            starts.append(end + words.startswith(" ", end))
    return starts[-1] == len(words)
