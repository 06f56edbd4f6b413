"""Decides which amount in a message is the budget, or gives the reason why that is in doubt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from typing import Literal

from phasegate.graphs.gifts.profile import MAX_BUDGET
from phasegate.graphs.gifts.reading.amounts import Amount, find_amounts, is_ambiguous
from phasegate.graphs.gifts.reading.recipient import is_age
from phasegate.graphs.gifts.reading.text import LETTER, SENTENCE_END
from phasegate.graphs.gifts.reading.vocabulary import Phrases, cues

Doubt = Literal[
    "several_amounts",  # More than one amount could be the budget.
    "unclear_amount",  # It may not be the budget, or is not usable: "a few hundred", "$0", "$10 more".
    "unclear_currency",  # "500 pesos"
    "per_person",  # Several people each pay the amount.
    "no_ceiling",  # "at least $20", "money is no object"
]

_MOST_AMOUNTS = 60
_MOST_PEOPLE = 30
_REACH = 120
_BRIEF = 24  # A message this short says little besides its amount.


@dataclass(frozen=True)
class Budget:
    """What one message says of the budget. The currency is as it was written, so it may still be a plain "$"."""

    high: Decimal | None = None
    low: Decimal | None = None
    currency: str | None = None
    is_firm: bool = False  # The words leave no room for the amount to be anything else.
    doubt: Doubt | None = None
    maybe: Sequence[Amount] = ()  # The amounts that the customer can be asked to choose between.


class _Role(Enum):
    CEILING = auto()  # "up to $50"
    FLOOR = auto()  # "at least $20"
    PLAIN = auto()  # "around $50", or an amount by itself
    UNSURE = auto()  # It is money, but nothing shows whether it is the budget.
    PRICE = auto()  # "a $500 drone", which is probably not the budget
    OTHER = auto()  # "last year I spent $200"


@dataclass(frozen=True)
class _Mention:
    amount: Amount
    gap: str  # The text since the previous amount.
    opening: str  # The sentence up to the amount. If the amount opens it, this is the sentence before.
    before: str  # `before` and `after` stay within the amount's clause.
    after: str
    closing: str

    @property
    def lead(self) -> str:
        """The clause before the amount, without a trailing "about" or "maybe"."""
        lead = self.before
        while hedge := _cue("hedge").before(lead):
            lead = lead[: hedge.start()]
        return lead.rstrip()


def read_budget(folded: str, *, expected: bool, is_legible: bool = True) -> Budget:
    """Find the budget. Set `expected` if a bare number is likely to be it, and `is_legible` if we know the language."""
    amounts = find_amounts(folded)
    if len(amounts) > _MOST_AMOUNTS and len(amounts := [each for each in amounts if each.currency]) > _MOST_AMOUNTS:
        return Budget(doubt="several_amounts")
    found = _sort_by_role(_mentions(folded, amounts), expected, is_legible)
    floor = found[_Role.FLOOR][-1].amount if found[_Role.FLOOR] else None
    if not (offers := found[_Role.CEILING] or found[_Role.PLAIN]):
        if floor and is_usable(floor.value) and not is_ambiguous(floor.currency):
            return Budget(low=floor.value, currency=floor.currency, doubt="no_ceiling")
        if unsure := found[_Role.UNSURE] or found[_Role.PRICE]:
            return Budget(doubt="unclear_amount", maybe=[each.amount for each in unsure if not _is_change(each)])
        return Budget(doubt="no_ceiling" if floor or _cue("unlimited").search(folded) else None)
    offer, amount = offers[-1], offers[-1].amount
    # A later sum in the same currency may be a change of mind.
    later = [each for each in found[_Role.PLAIN] + found[_Role.UNSURE] if each.amount.start > amount.start]
    rivals = [each.amount for each in offers] + [
        each.amount for each in later if each.amount.currency == amount.currency and not _has("preference", each)
    ]
    if len({each.value for each in rivals}) > 1:
        return Budget(doubt="several_amounts", maybe=rivals)
    currency = amount.currency or (floor.currency if floor else None)
    low = amount.low or (floor.value if floor and floor.currency in (None, currency) else None)
    if _cue("each").search(f"{offer.before} {offer.after[:24]}") and _cue("pooling").search(folded):
        heads = [each.value for each in amounts if not each.currency and each.value and 1 < each.value <= _MOST_PEOPLE]
        return Budget(doubt="per_person", maybe=[replace(amount, value=(amount.value or 0) * each) for each in heads])
    if not amount.value or not is_usable(amount.value) or (low or 0) > amount.value:
        return Budget(doubt="unclear_amount")
    if is_ambiguous(currency):
        return Budget(doubt="unclear_currency", maybe=[amount])
    is_firm = bool(found[_Role.CEILING]) or (len(folded) <= _BRIEF and "?" not in folded and not runs_on(offer.after))
    return Budget(amount.value, low if is_usable(low) else None, currency, is_firm)


def is_usable(value: Decimal | None) -> bool:
    return value is not None and 0 < value <= MAX_BUDGET and value == round(value, 2)


def runs_on(after: str) -> bool:
    """Whether the text after an amount starts with a word that would not follow a budget, as in "$8 lattes"."""
    return bool(LETTER.search(after)) and not _cue("may_follow").after(after)


def _cue(name: str) -> Phrases:
    return cues(f"money.{name}")


def _has(cue: str, mention: _Mention) -> bool:
    return bool(_cue(cue).search(mention.before) or _cue(cue).search(mention.after))


def _last(cue: str, text: str) -> int:
    return max((found.end() for found in _cue(cue).all(text)), default=-1)


def _mentions(folded: str, amounts: Sequence[Amount]) -> Iterator[_Mention]:
    money = [amount for amount in amounts if amount.currency]
    for index, amount in enumerate(amounts):
        if not amount.currency and (is_age(folded, amount) or _cue("unit").after(folded, amount.end)):
            continue
        start = max([0, amount.start - _REACH, *(other.end for other in money if other.end <= amount.start)])
        end = min([amount.end + _REACH, *(other.start for other in money if other.start >= amount.end)])
        *earlier, opening = SENTENCE_END.split(re.sub(r"\b(max|min|ca|env)\.", r"\1", folded[start : amount.start]))
        closing = SENTENCE_END.split(folded[amount.end : end])[0]
        before, stop = opening[max(_last("clause_end", opening), 0) :], _cue("clause_end").search(closing)
        gap = folded[amounts[index - 1].end : amount.start] if index else ""
        opening = opening if LETTER.search(opening + closing) else "".join(earlier[-1:])
        yield _Mention(amount, gap, opening, before, closing[: stop and stop.start()], closing)


def _sort_by_role(mentions: Iterator[_Mention], expected: bool, is_legible: bool) -> dict[_Role, list[_Mention]]:
    """Group the mentions of money by role, leaving out those that the customer later corrects."""
    found: dict[_Role, list[_Mention]] = {role: [] for role in _Role}
    last: Amount | None = None
    for mention in mentions:
        corrects = last is not None and bool(_cue("correction").search(mention.gap[-50:]))
        if not mention.amount.currency and not _is_money(mention, expected or corrects):
            continue
        role = _role(mention)
        if role is _Role.PLAIN and not (is_legible or expected):
            role = _Role.UNSURE
        if last and not mention.amount.currency:
            mention = replace(mention, amount=replace(mention.amount, currency=last.currency))
        if corrects and role in (_Role.CEILING, _Role.PLAIN, _Role.UNSURE):
            found[_Role.CEILING], found[_Role.PLAIN] = [], []
        found[role].append(mention)
        last = mention.amount
    return found


def _is_money(mention: _Mention, expected: bool) -> bool:
    """Whether a number that has no currency is a sum of money."""
    lead, number = mention.lead, mention.amount.number
    is_article = number.in_words and (number.value or 0) < 5
    if is_article or runs_on(mention.after) or re.search(r"[a-z/#]$|[0-9][:-]$", mention.before):
        return False
    if limit := _cue("ceiling").before(lead) or _cue("floor").before(lead):
        return not cues("recipient.age_before").before(lead[: limit.start()])  # "she is under 10"
    if _cue("budget").search(mention.before) or _cue("ceiling_after").after(mention.after) or number.scale == 10_000:
        return True  # Japanese often leaves out the yen, as in "2万".
    return expected and (not LETTER.search(lead) or bool(_cue("offer").before(lead)))


def _is_change(mention: _Mention) -> bool:
    return bool(_cue("change").before(mention.before) or _cue("change_after").after(mention.after))


def _role(mention: _Mention) -> _Role:
    lead, before, after = mention.lead, mention.before, mention.after
    is_floor = not mention.amount.low and (_cue("floor").before(lead) or _cue("floor_after").after(after))
    is_negated = _cue("negation").search(" ".join(before.split()[-8:])) or _cue("negation_after").search(after)
    is_limit = _cue("ceiling").before(lead) or _cue("ceiling_after").after(after) or (is_floor and is_negated)
    ours, is_past = _last("budget", before), _last("past", mention.opening) > _last("now", mention.opening)
    is_past = is_past and bool(_cue("past").search(before) or (ours < 0 and not is_limit))
    if is_past or _cue("other_after").after(after) or (_last("other", before) > ours and not is_limit):
        return _Role.OTHER
    if _is_change(mention):
        return _Role.UNSURE
    if is_limit or is_floor:
        return _Role.CEILING if is_limit and not re.search("not (?:under|below|less than)$", lead) else _Role.FLOOR
    if _cue("negation").before(lead):
        return _Role.OTHER
    if _has("budget", mention):
        return _Role.UNSURE if is_negated else _Role.CEILING
    if _is_price(mention):
        return _Role.PRICE
    is_own = _cue("own").search(" ".join(lead.split()[-4:])) or _cue("own").search(after[:16])
    if mention.amount.low or is_own or not LETTER.search(lead) or _cue("offer").before(lead):
        return _Role.PLAIN
    return _Role.UNSURE if runs_on(after) or _cue("joins").before(lead) else _Role.PLAIN  # "he loves planes $40"


def _is_price(mention: _Mention) -> bool:
    if mention.amount.low or _has("gift", mention):
        return False
    if (_cue("article").before(mention.before) and runs_on(mention.after)) or mention.after.startswith("の"):
        return True
    is_hinted = _cue("for_sale").search(mention.opening) or _cue("too_much").search(mention.closing)
    return bool(_cue("priced").before(mention.before) or (is_hinted and not _cue("own").search(mention.before)))
