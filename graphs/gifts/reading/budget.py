"""Decides which amount in a message is the budget, or gives the reason why that is in doubt."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from phasegate.graphs.gifts.profile import MAX_BUDGET
from phasegate.graphs.gifts.reading.amount_roles import Mention, Role, is_price_tag, mentions_of, role_of
from phasegate.graphs.gifts.reading.amounts import ANY_DOLLAR, UNKNOWN_CURRENCY, Amount, find_amounts
from phasegate.graphs.gifts.reading.numbers import find_numbers
from phasegate.graphs.gifts.reading.vocabulary import cues, names, table

Doubt = Literal[
    "several_amounts",  # More than one amount could be the budget.
    "unclear_amount",  # It may not be the budget, or is not usable: "a few hundred", "$0", "$10 more".
    "unclear_currency",  # "500 pesos"
    "per_person",  # The amount is per person, and the number of people is unknown.
    "no_ceiling",  # "at least $20", "money is no object"
]

_MOST_AMOUNTS = 60
_MOST_PEOPLE = 100
_OFFERED = (Role.CEILING, Role.PLAIN)


@dataclass(frozen=True)
class Budget:
    """What one message says of the budget."""

    high: Decimal | None = None
    low: Decimal | None = None
    currency: str | None = None
    doubt: Doubt | None = None


def read_budget(folded: str, *, expected: bool) -> Budget:
    """Find the budget in a message. Set `expected` when a bare number is likely to be the budget."""
    amounts = find_amounts(folded)
    if len(amounts) > _MOST_AMOUNTS:
        amounts = [amount for amount in amounts if amount.currency]
    if len(amounts) > _MOST_AMOUNTS:
        return Budget(doubt="several_amounts")
    by_role = _sort_by_role(mentions_of(folded, amounts), expected)
    floor = by_role[Role.FLOOR][-1].amount if by_role[Role.FLOOR] else None
    offers = by_role[Role.CEILING] or by_role[Role.PLAIN]
    if not offers:
        return _without_ceiling(folded, by_role, floor)
    offers = _narrow(offers, by_role[Role.PLAIN] + [one for one in by_role[Role.UNCLEAR] if not is_price_tag(one)])
    if len({mention.amount.value for mention in offers}) > 1:
        return Budget(doubt="several_amounts")
    return _from_offer(folded, offers[0], floor)


def settle_currency(stated: str | None, folded: str, so_far: str | None) -> str | None:
    """Resolve a currency to its ISO code.

    A plain "$" means the dollar that the customer names, or used before, or has in their country. Otherwise it is USD.
    """
    currencies, countries = names("money.currencies"), names("places.countries")
    if not stated and (apart := cues("money.currency_apart").search(folded)):
        name = currencies.phrases.after(folded, apart.end())
        stated = currencies.of(name) if name else None
    if stated != ANY_DOLLAR:
        return so_far if stated in (None, UNKNOWN_CURRENCY) else stated
    dollars: dict[str, str] = table("money")["dollars"]
    named = [currencies.of(found) for found in currencies.phrases.all(folded)]
    homes = (countries.phrases.after(folded, found.end()) for found in cues("places.home").all(folded))
    at_home = [dollars.get(countries.of(country)) for country in homes if country]
    return next(code for code in (*named, so_far, *at_home, "USD") if code in dollars.values())


def is_usable(value: Decimal | None) -> bool:
    return value is not None and 0 < value <= MAX_BUDGET and value == round(value, 2)


def _sort_by_role(mentions: list[Mention], expected: bool) -> dict[Role, list[Mention]]:
    """Group the mentions by role, leaving out those that the customer later corrects."""
    by_role: dict[Role, list[Mention]] = {role: [] for role in Role}
    last: Mention | None = None
    for mention in mentions:
        corrects = last is not None and bool(cues("money.correction").search(mention.gap[-60:]))
        role = role_of(mention, expected=expected or (corrects and len(mention.gap) < 50))
        if last and role in (*_OFFERED, Role.UNCLEAR) and not mention.amount.currency:
            mention = replace(mention, amount=replace(mention.amount, currency=last.amount.currency))
        if last and corrects and role in (*_OFFERED, Role.UNCLEAR):
            by_role[Role.CEILING], by_role[Role.PLAIN] = [], []
            if mention.amount.currency == ANY_DOLLAR and last.amount.currency in table("money")["dollars"].values():
                mention = replace(mention, amount=replace(mention.amount, currency=last.amount.currency))
        by_role[role].append(mention)
        if role in (*_OFFERED, Role.FLOOR, Role.UNCLEAR, Role.OTHER_MONEY):
            last = mention
    return by_role


def _narrow(offers: list[Mention], lesser: list[Mention]) -> list[Mention]:
    """Narrow down several possible budgets. A total beats a share, and "I could stretch to" beats an earlier sum."""
    everything = [*offers, *lesser]
    for cue in ("money.total", "money.stretch"):
        marked = [one for one in everything if cues(cue).search(one.before) or cues(cue).search(one.after)]
        if marked and (cue == "money.total" or marked[-1].amount.value == _highest(everything)):
            return marked
    limits = [one for one in offers if cues("money.firm_ceiling").search(f"{one.before[-24:]} {one.after[:12]}")]
    if limits and _highest(limits) == _highest(offers):
        offers = limits
    return [*offers, *(one for one in lesser if _may_replace(offers[-1], one))]


def _may_replace(offer: Mention, other: Mention) -> bool:
    """Whether `other` may be a change of mind, because it comes later and is not marked as a mere preference."""
    is_later = other.amount.start > offer.amount.start and other.amount.currency == offer.amount.currency
    return is_later and not cues("money.preference").search(other.before + other.after)


def _highest(mentions: list[Mention]) -> Decimal:
    return max(mention.amount.value or Decimal(0) for mention in mentions)


def _from_offer(folded: str, offer: Mention, floor: Amount | None) -> Budget:
    amount = offer.amount
    currency = amount.currency or (floor.currency if floor else None)
    low = amount.low or (floor.value if floor and floor.currency in (None, currency) else None)
    if currency == UNKNOWN_CURRENCY:
        return Budget(doubt="unclear_currency")
    people = _people_sharing(folded, offer)
    if people is None:
        return Budget(doubt="per_person")
    high, low = amount.value and amount.value * people, low and low * people
    if not high or not is_usable(high) or (low and low > high) or cues("money.minus").before(offer.before):
        return Budget(doubt="unclear_amount")
    return Budget(high, low if is_usable(low) else None, currency)


def _people_sharing(folded: str, offer: Mention) -> int | None:
    """Count the people who each pay this amount: 1 if it is not a share, and None if the message does not say."""
    each = cues("money.each")
    if not (each.search(offer.after[:24]) or each.search(offer.before)):
        return None if cues("money.divided").search(offer.after) else 1
    if not cues("money.pooling").search(folded):
        return 1  # Here "each" means each gift, not each person.
    counts = {
        int(number.value)
        for number in find_numbers(folded)
        if number.value and 1 < number.value <= _MOST_PEOPLE
        if cues("money.head_count_after").after(folded, number.end)
        or cues("money.head_count").before(folded[max(0, number.start - 16) : number.start])
    }
    return counts.pop() if len(counts) == 1 else None


def _without_ceiling(folded: str, by_role: dict[Role, list[Mention]], floor: Amount | None) -> Budget:
    if floor and is_usable(floor.value) and floor.currency != UNKNOWN_CURRENCY:
        return Budget(low=floor.value, currency=floor.currency, doubt="no_ceiling")
    if by_role[Role.UNCLEAR] or by_role[Role.CHANGE] or floor:
        return Budget(doubt="unclear_amount")
    return Budget(doubt="no_ceiling" if cues("money.unlimited").search(folded) else None)
