"""Classifies an amount by the words around it, as a maximum, a minimum, some other money, or not money at all."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from phasegate.graphs.gifts.reading.amounts import Amount
from phasegate.graphs.gifts.reading.text import SENTENCE_END
from phasegate.graphs.gifts.reading.vocabulary import cues, names

_REACH = 120
_LETTER = re.compile(r"[^\W\d_]")


class Role(Enum):
    CEILING = auto()  # "up to $50"
    FLOOR = auto()  # "at least $20"
    PLAIN = auto()  # "around $50", or an amount by itself
    UNCLEAR = auto()  # It is money, but nothing shows whether it is the budget.
    CHANGE = auto()  # "$10 more"
    OTHER_MONEY = auto()  # "last year I spent $200"
    NUMBER = auto()  # It is a number, but nothing shows that it is money.
    NOT_MONEY = auto()  # "8 years old"


@dataclass(frozen=True)
class Mention:
    """An amount and the words around it, up to the neighbouring amounts."""

    amount: Amount
    gap: str  # The text since the previous amount, which may span sentences.
    last_sentence: str  # The sentence before the one that holds the amount.
    sentence_before: str
    before: str  # `before` and `after` stay within the amount's clause.
    after: str
    sentence_after: str


def mentions_of(folded: str, amounts: list[Amount]) -> list[Mention]:
    money = [amount for amount in amounts if amount.currency]
    mentions = []
    for index, amount in enumerate(amounts):
        start = max([0, amount.start - _REACH, *(other.end for other in money if other.end <= amount.start)])
        end = min([amount.end + _REACH, *(other.start for other in money if other.start >= amount.end)])
        *earlier, before = SENTENCE_END.split(re.sub(r"\b(max|min|approx|env)\.", r"\1", folded[start : amount.start]))
        after = SENTENCE_END.split(folded[amount.end : end])[0]
        clause_end = cues("money.clause_end")
        clause_start = max((found.end() for found in clause_end.all(before)), default=0)
        stop = clause_end.search(after)
        gap = folded[amounts[index - 1].end : amount.start] if index else ""
        clause = before[clause_start:], after[: stop and stop.start()]
        mentions.append(Mention(amount, gap, "".join(earlier[-1:]), before, *clause, after))
    return mentions


def role_of(mention: Mention, *, expected: bool) -> Role:
    """Classify a mention. Set `expected` if the budget was asked for or is being corrected, so a number is money."""
    if not mention.amount.currency and (role := _if_not_money(mention, expected)):
        return role
    if _is_other_money(mention):
        return Role.OTHER_MONEY
    if _is_change(mention):
        return Role.CHANGE
    lead = _lead(mention)
    if _is_limit(mention, lead):
        return Role.CEILING
    if _is_floor(mention, lead):
        return Role.FLOOR
    if cues("money.negation").before(lead) or cues("money.rejected_after").after(mention.after):
        return Role.OTHER_MONEY
    if cues("money.budget").search(mention.before) or cues("money.budget").search(mention.after):
        return Role.UNCLEAR if _is_negated(mention) else Role.CEILING
    return Role.PLAIN if _is_plain(mention, lead) else Role.UNCLEAR


def _lead(mention: Mention) -> str:
    """Return the clause before the amount, without a trailing "about" or "maybe"."""
    lead = mention.before
    for _ in range(4):
        if hedge := cues("money.hedge").before(lead):
            lead = lead[: hedge.start()]
    return lead.rstrip()


def _if_not_money(mention: Mention, expected: bool) -> Role | None:
    """For a number with no currency, return a role that keeps it from being the budget, or None if it may be."""
    lead, after, number = _lead(mention), mention.after, mention.amount.number
    about_money = bool(cues("money.budget").search(mention.before))
    if cues("money.unit").after(after) or re.search(r"[a-z/#]$|[0-9][:-]$", mention.before):
        return Role.NOT_MONEY
    if not about_money and _is_age(mention, lead):
        return Role.NOT_MONEY
    if number.in_words and number.value is not None and number.value < 5:
        return Role.NOT_MONEY  # Small number words are mostly articles and pronouns.
    if _runs_on(mention):
        return Role.NUMBER
    if cues("money.budget_next").before(lead) or cues("money.ceiling_after").after(after):
        return None
    if cues("money.ceiling").before(lead) or cues("money.floor").before(lead):
        return None
    if number.scale == 10_000:  # Japanese often leaves out the yen, as in "2万".
        return None
    if expected and (not _LETTER.search(lead) or cues("money.offer").before(lead)):
        return None
    hedged = lead != mention.before.rstrip() or mention.amount.low
    return Role.UNCLEAR if about_money or (hedged and not lead) else Role.NUMBER


def _is_age(mention: Mention, lead: str) -> bool:
    limit = cues("money.ceiling").before(lead) or cues("money.floor").before(lead)
    subject = lead[: limit.start()] if limit else lead  # "she is under 10", "kids over 8"
    if cues("recipient.age_before").before(subject):
        return True
    return bool(limit and cues("recipient.age_group").before(subject) and (mention.amount.value or 0) <= 18)


def _is_other_money(mention: Mention) -> bool:
    """Whether the amount is a price, a past gift or someone's wage. The nearest cue before it decides."""
    before, lead = mention.before, _lead(mention)
    other, ours = _last_end("money.other", before), _last_end("money.budget", before)
    if not _is_tacked_on(mention, lead):
        other = max(other, _last_end("money.other_if_joined", before))
    now, past = _last_end("money.now", mention.sentence_before), _last_end("money.past", mention.sentence_before)
    limited = _is_limit(mention, lead)
    turned = cues("money.contrast").search(mention.sentence_before[max(past, 0) :])
    if past > now and not turned and (cues("money.past").search(before) or (ours < 0 and not limited)):
        return True
    if cues("money.other_after").after(mention.after):
        return True
    if other > max(ours, now - len(mention.sentence_before) + len(before)):
        return not limited or bool(cues("money.spent").search(before))
    is_price = cues("money.is").before(lead) and not cues("money.limit").search(before)
    return ours < 0 and not limited and bool(is_price or cues("money.too_much").search(mention.sentence_after))


def _last_end(cue: str, text: str) -> int:
    return max((found.end() for found in cues(cue).all(text)), default=-1)


def _is_tacked_on(mention: Mention, lead: str) -> bool:
    """Whether the amount is just appended to its sentence, as in "dad was a pilot and loves planes $40"."""
    if not mention.amount.currency or cues("money.article").before(mention.before) or _runs_on(mention):
        return False
    return not any(cues(f"money.{cue}").before(lead) for cue in ("joins", "is", "other_if_joined"))


def _runs_on(mention: Mention) -> bool:
    """Whether the next word is one that would not follow a budget, as in "$8 lattes"."""
    return bool(_LETTER.search(mention.after)) and not cues("money.may_follow").after(mention.after)


def _is_limit(mention: Mention, lead: str) -> bool:
    if cues("money.ceiling").before(lead) or cues("money.ceiling_after").after(mention.after):
        return True
    return _is_floor(mention, lead) and _is_negated(mention)  # "not more than"


def _is_change(mention: Mention) -> bool:
    return bool(cues("money.change").before(mention.before) or cues("money.change_after").after(mention.after))


def _is_floor(mention: Mention, lead: str) -> bool:
    if mention.amount.low:
        return False
    return bool(cues("money.floor").before(lead) or cues("money.floor_after").after(mention.after))


def _is_negated(mention: Mention) -> bool:
    if cues("money.firm_floor").before(_lead(mention)):
        return False
    near = " ".join(mention.before.split()[-8:])
    return bool(cues("money.negation").search(near) or cues("money.negation_after").search(mention.after))


def is_price_tag(mention: Mention) -> bool:
    """Whether the amount is the price of something other than the gift, as in "a $500 drone" or "a watch for $300"."""
    if cues("money.gift").after(mention.after) or cues("money.seeking").search(mention.before + mention.after):
        return False
    priced = cues("money.thing_priced")
    if thing := priced.before(mention.before) or priced.before(_lead(mention)):
        return not cues("money.gift").search(thing[0])
    if cues("money.wish").search(mention.sentence_before) and not cues("money.own").search(mention.before):
        return True
    if thing := cues("money.thing_bracketed").before(mention.sentence_before):
        return not (cues("money.gift").search(thing[0]) or names("recipient.relationships").first(thing[0]))
    if _stands_apart(mention):
        return True
    if mention.amount.low or not _runs_on(mention):
        return False
    return bool(cues("money.article").before(mention.before) or mention.after.startswith("の"))


def _stands_apart(mention: Mention) -> bool:
    """Whether a price is set apart from its object, as in "I saw a telescope. $400!" or "his savings, $3000, on"."""
    if _LETTER.search(mention.before + mention.after) or mention.amount.low:
        return False
    if _LETTER.search(mention.sentence_before):
        spent = cues("money.spent").search(mention.sentence_before)
        return bool(spent and cues("money.spent_on").after(mention.sentence_after.lstrip(",) ")))
    return bool(cues("money.came_across").search(mention.last_sentence))


def _is_plain(mention: Mention, lead: str) -> bool:
    if is_price_tag(mention):
        return False
    if mention.amount.low or cues("money.gift").after(mention.after) or cues("money.gift").search(mention.before):
        return True
    if not _LETTER.search(lead) or cues("money.offer").before(lead) or cues("money.hedge_after").after(mention.after):
        return True
    if names("recipient.relationships").phrases.spells(lead):  # "mom $30 gardening"
        return True
    last_words = lead.rpartition(" and ")[2].split()[-4:] or [lead]
    if cues("money.own").search(" ".join(last_words)) or cues("money.own_after").search(mention.after):
        return True
    return _is_tacked_on(mention, lead) or (not _runs_on(mention) and bool(cues("money.about").before(mention.before)))
