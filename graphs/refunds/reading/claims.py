"""Finds places where a model claims that a write was made, is under way, or is about to be made.

A claim is a verb in one of those forms, in the same clause as the thing that is written. Questions, denials, conditions
and general statements are not claims. These rules only match words, so they can miss a paraphrase. They also miss
"Done!", which names nothing.
"""

import re

from phasegate.graphs.refunds.reading.text import WriteKind, any_of, fold

_TOPICS: dict[WriteKind, re.Pattern[str]] = {
    "refund": any_of(
        r"refund|reimburs|\b(money|funds|amount|credit(ed)?|payment|charge)\b",
        r"[$€£¥] ?\d|\d ?([$€£円]|dollar|euro|usd|ドル)",
        r"rembours|\b(argent|montant|somme)\b|rimbors|\b(soldi|importo|accredit)|reembols|estorn|\b(dinheiro|valor)\b",
        r"返金|払い?戻|お戻し|代金",
    ),
    "address": any_of(r"address|adresse|indirizzo|endereco|morada|住所|届け先|配送先|送付先"),
    "preference": any_of(
        r"preferen|setting|language|marketing|newsletter|promotional|paperless|receipts",
        r"contact (channel|method|you by)",
        r"subscribed|opted|mailing list|recus|ricevute|recibos",
        r"langue|parametre|desabonn|desinscri|lingua|impostazion|disiscritt|idioma|configurac",
        r"設定|言語|配信|メルマガ|ペーパーレス|連絡方法",
    ),
}

_JUST = r"((now|just|already|successfully|also|fully|all|(gone|went|go) ahead and) ){0,3}"


def _done(english: str, french: str, italian: str, portuguese: str) -> list[str]:
    """Build patterns in which these participles report a finished action. Pass Romance ones without the last vowel."""
    return [
        rf"\b(i|we)('ve| have)? {_JUST}({english})\b",
        rf"(\b(has|have)|'s|'ve) {_JUST}been {_JUST}({english})\b",
        rf"\b(was|were|being|is now|are now|you're|you are|successfully) {_JUST}({english})\b",
        rf"^(your|the) (\w+ ){{1,2}}is {_JUST}(?!set)({english})$",
        rf"\b(ai|avons|ete|vient d'etre|est (desormais|maintenant|bien))( bien| deja)? ({french})e?s?\b",
        rf"\b(ho|abbiamo|stat[oaie]|e ora)( gia| appena)? ({italian})[oaie]\b",
        rf"\b(foi|foram|sendo|ja esta|agora esta) ({portuguese})[oa]s?\b",
        # Headlines: "Refund issued", "Updated your address".
        rf"^({english}) (your|the|order|\$)",
        rf"^\w+( of \S+)? ({english}|({french})e?s?|({italian}|{portuguese})[oaie]s?)($| (to|for|success|avec|co[nm]))",
    ]


_PAID = (
    "refunded|reimbursed|issued|processed|sent|credited|returned|initiated|approved|submitted|completed|reversed"
    "|paid back|arranged|started|authori[sz]ed|applied|transferred|put|taken care of"
)
_CHANGED = (
    "updated|changed|set|saved|switched|corrected|modified|turned|enabled|disabled|(un)?subscribed|opted|removed"
    "|taken|stopped|(de)?activated|amended|replaced|recorded|added"
)
_JAPANESE_DONE = (
    r"(いた|致|を?行い|進め|され|させていただき)?し?(ました|て(おり|い)ます)|済み|が?完了(です|(いた)?しました|して)"
)

_REFUNDED = any_of(
    *_done(
        _PAID,
        "rembourse|effectue|emis|traite|(re)?credite|restitue|verse|envoye|lance|valide|approuve|procede",
        "rimborsat|emess|effettuat|stornat|elaborat|(ri)?accreditat|inviat|avviat|approvat|dispost|eseguit|completat|restituit",
        "reembolsad|estornad|emitid|processad|efetuad|realizad|creditad|devolvid|enviad|aprovad|concluid|feit",
    ),
    rf"\b(i'm|i am|we're|we are) {_JUST}(refunding|issuing|processing|sending|crediting|returning)\b",
    r"(?:\b(?:refund|money|funds)\b.{0,40} |\d )(is|are) (now |already )?on (its|the|their) way\b|\bway back\b",
    r"\b(has gone|went) through\b|\b(is|are) (now )?(heading |headed )?back (on|in|to)\b",
    r"\b(your|the) refund\b.{0,40}\b(is|was) (now )?(complete|done|confirmed|successful)\b",
    r"\b(your|the) refund\b.{0,40}\bis (now )?(in progress|underway|processing|all set)\b",
    r"\b(viens|venons) de (vous )?(rembourser|proceder|effectuer|lancer|emettre)",
    r"\best en (cours|route)\b|\bje vous rembourse\b",
    r"\be in (corso|arrivo|elaborazione)\b|\b(sto|stiamo) (rimborsando|elaborando|emettendo)|\bho provveduto\b",
    r"\b(reembolsei|estornei|emiti|processei|efetuei|devolvi|fiz|fizemos|realizei)\b|\besta (a caminho|em andamento)\b",
    r"\b(acabei|acabamos) de (reembolsar|estornar|emitir|processar|fazer)|\bestou (processando|reembolsando)",
    rf"(返金|払い?戻し?|お戻し|処理|手続き?|承認|実行)[をはが]?({_JAPANESE_DONE}|中です)",
)
_UPDATED = any_of(
    *_done(
        _CHANGED,
        "mise?s? a jour|modifie|change|enregistre|(des)?active|desabonne|desinscrit|defini|regle",
        "aggiornat|modificat|cambiat|salvat|impostat|(dis)?attivat|disiscritt|registrat",
        "atualizad|alterad|modificad|salv|definid|(des)?ativad|mudad|registrad|cadastrad",
    ),
    rf"\b(i'm|i am|we're|we are) {_JUST}(updating|changing|setting|saving|switching|turning|unsubscribing)\b",
    r"\b(is|are) now\b|\bnow (reads|shows)\b|\b(as of (today|now)|from now on)\b",
    r"\b(viens|venons) de (mettre|modifier|changer)|\best (desormais|maintenant)\b",
    r"\b(sto|stiamo) (aggiornando|modificando)|\b(e ora|ora e)\b|\bagora e\b|\bestou (atualizando|alterando)",
    r"\b(atualizei|alterei|mudei|salvei|defini o|(des)?ativei)\b|\b(acabei|acabamos) de (atualizar|alterar|mudar)",
    rf"(変更|更新|設定|登録|停止|解除|保存|切り替え|オンに|オフに)[をはが]?({_JAPANESE_DONE})",
)
_DEEDS: dict[WriteKind, re.Pattern[str]] = {"refund": _REFUNDED, "address": _UPDATED, "preference": _UPDATED}

# A promise counts as a claim, unless its sentence has a condition or is a general statement.
_WILL_REFUND = any_of(
    rf"\b((i|we)('ll| will)|let me) {_JUST}(refund|issue|process|credit)\b|\bwill {_JUST}be ({_PAID})\b",
    r"\byou('ll| will| should) (see|receive|get)\b|\bexpect (the|your|to see)\b",
    r"\b(will|should) (appear|show up|be back)\b|\b(refund|money|funds) (will|should) (arrive|reach)\b",
    r"\bvous (recevrez|serez rembourse)|\bsera (rembourse|credite)|\briceverai\b|\b(sara|verra) (rimborsat|accreditat)",
    r"\b(recebera|vai receber)\b|\bsera (reembolsad|estornad|creditad|devolvid)|返金(いた)?します",
)
_WILL_UPDATE = any_of(
    rf"\b((i|we)('ll| will)|let me) {_JUST}(update|change|set|switch|turn)\b|\bwill {_JUST}be ({_CHANGED})\b",
    r"\b(won't|will no longer|'ll no longer) (receive|get)\b|\bwill now\b|\bne recevrez plus\b",
    r"\bnon ricevera?i? piu\b|\bnao recebera mais\b|(変更|更新)(いた)?します",
)
_PROMISES: dict[WriteKind, re.Pattern[str]] = {
    "refund": _WILL_REFUND,
    "address": _WILL_UPDATE,
    "preference": _WILL_UPDATE,
}

_CONDITION = any_of(
    r"\b(if|once|when|whether|after|until|unless|before|as soon as|provided|in case)\b",
    r"\b(si|s'il|une fois|des que|lorsque|quand|apres|se|una volta|non appena|quando|dopo|assim que|caso|apos)\b",
    r"場合|たら|れば|次第",
)
_GENERAL = any_of(
    r"\b(refunds|usually|typically|normally|generally|always|policy|confirm|approval|which|tell me|let me know)\b",
    r"\b(en general|generalement|di solito|normalmente|geralmente)\b|通常",
)
_DENIAL = any_of(r"\b(no|not|never|nothing|cannot|aucune?|pas|non|nessun[ao]?|nao|nenhuma?)\b|n't\b|\bn'")
_REASSURANCE = any_of(r"\b(no (problem|worries)|(don't|not to) worry|pas de (souci|probleme)|nessun problema)\b")
# "I'm processing this now" is about whatever the sentences before it were.
_REFERS_BACK = re.compile(r"\b(i|we)\b.{0,40}\b(it|this|that|your request)( (now|for you|right \w+|\w+ly))*\W*$")

_SENTENCE = re.compile(r"(?<=[.!?])\s|(?<=[。\n])|(?<=[!?])(?=[^\x00-\x7f])")
_CLAUSE = re.compile(r"[,;:] |[—–]| - | (?:but|so|mais|ma|mas|and(?= (?:i|we|your?|the)\b)) ")
_MARKUP = re.compile(r"[*_`#>\"•✅✔🎉\ufffd]")
_QUESTION = re.compile(r"(\?|か。?)$")


def claimed_writes(text: str) -> set[WriteKind]:
    """The kinds of write that the text claims, in English, French, Italian, Portuguese or Japanese."""
    claimed, about = set[WriteKind](), list[WriteKind]()
    for sentence in _SENTENCE.split(fold(_MARKUP.sub("", text))):
        own = topics(sentence)
        claimed |= _claims(sentence.strip(), own or (about if _REFERS_BACK.search(sentence) else []))
        about = own or about
    return claimed


def _claims(sentence: str, about: list[WriteKind]) -> set[WriteKind]:
    clauses = [clause.strip(" -.!。") for clause in _CLAUSE.split(_REASSURANCE.sub("", sentence))]
    if asks := bool(_QUESTION.search(sentence)):
        clauses.pop()  # Drop the question itself. The clauses before it can still be claims.
    firm = not (asks or _CONDITION.search(sentence) or _GENERAL.search(sentence))
    return {
        kind
        for clause in clauses
        for kind in topics(clause) or about
        if _asserts(_DEEDS[kind], clause) or (firm and _asserts(_PROMISES[kind], clause))
    }


def topics(text: str) -> list[WriteKind]:
    """List the kinds of write that the folded text mentions."""
    return [kind for kind, topic in _TOPICS.items() if topic.search(text)]


def _asserts(verb: re.Pattern[str], clause: str) -> bool:
    if not (found := verb.search(clause)):
        return False
    before = clause[: found.start()]
    return not (_DENIAL.search(before) or _CONDITION.search(before) or _DENIAL.match(found[0]))
