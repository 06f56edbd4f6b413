"""Read a postal address, or a change of preference, from plain English."""

import re

from phasegate.graphs.refunds.policy import LANGUAGES, AddressChange, PreferenceChange
from phasegate.graphs.refunds.reading.countries import country_in
from phasegate.graphs.refunds.reading.text import any_of, fold

_UNIT = any_of(r"(apt|apartment|flat|suite|ste|unit|floor|room|building)\b.*|#.*")
_POSTAL = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}|\d{3,6}(?:-\d{3,4})?"
_PLACES = [
    re.compile(rf"(?P<city>\D+?),? (?:(?:zip|postal|post) ?(?:code)?:? )?(?P<code>{_POSTAL})\b", re.IGNORECASE),
    re.compile(r"(?P<code>\d{3,6}(?:-\d{3,4})?),? (?P<city>\D+)$"),
    re.compile(r"(?P<city>[^,]+), (?P<code>(?=.*\d)[A-Z\d -]{2,10})$", re.IGNORECASE),
]
_COURTESY = any_of(r"please|thanks|thank you")

_SET = r"(?:set|change|switch|update|make|turn) (?:my |the )?(?:preferred |account )?"
_TO = r"(?: preference| setting)? (?:to |= ?)?(?P<value>\w{1,30})"
_LANGUAGE = rf"(?P<value>{'|'.join(LANGUAGES)})"
_CHANNEL = r"(?P<value>e-?mail|phone|sms|text)(?: messages?)?"
_SWITCHES = {
    "marketing_emails": r"(?:marketing|promotional|promo)(?:[ _]e-?mails?)?|newsletters?",
    "paperless_receipts": r"paperless(?:[ _]receipts?)?",
}
_ON = r"(?:turn|switch) on|enable|activate|(?:subscribe|switch)(?: me)? to|opt(?: me)? in to|sign me up for|go|send me"
_OFF = (
    r"(?:turn|switch) off|disable|deactivate|unsubscribe(?: me)? from|opt(?: me)? out of|take me off|no more"
    r"|stop(?: sending(?: me)?)?|(?:don'?t|do not) send(?: me)?|i (?:don'?t|do not|no longer) want(?: to receive)?"
)

# Each entry is a preference's key, its value (or "" if the pattern captures it), and a pattern for the whole request.
_PREFERENCES = [
    ("language", "", rf"{_SET}language(?: from \w+)?{_TO}"),
    ("language", "", rf"(?:switch(?: me)? to|(?:write|speak|talk)(?: to me)? in|i prefer) {_LANGUAGE}"),
    ("contact_channel", "", rf"(?:(?:contact|reach) me|be contacted|i prefer) (?:by |via |through )?{_CHANNEL}"),
    ("contact_channel", "", rf"{_SET}contact(?:[ _](?:channel|method))?(?: from \w+)?{_TO}"),
    ("marketing_emails", "off", r"unsubscribe(?: me)?"),
    *(
        (key, value, pattern)
        for key, name in _SWITCHES.items()
        for value, pattern in [
            ("on", rf"(?:{_ON}|i want|i'd like) (?:the |my |your )?(?:{name})|(?:{name}) on"),
            ("off", rf"(?:{_OFF}) (?:the |my |your |all |any )?(?:{name})|(?:{name}) off"),
            ("", rf"{_SET}(?:{name}){_TO}"),
        ]
    ),
]
_SPELLINGS = {"text": "sms", "e-mail": "email"}

_PAPER = r"(?:paper|printed|printing|physical)\b"
_ARTICLE = r"(?:(?:me|a|my|the|any|more|those|these|your) ){0,3}"
_REFUSES_PAPER = any_of(
    r"(?:\b(?:no|stop|quit)|(?:n't|\bdont|\bnot|no longer|\bno) (?:want|need|send))"
    rf"(?: to (?:put|send|get|receive|include)| for| sending| putting| including)? {_ARTICLE}{_PAPER}"
)
_ASKS_FOR_PAPER = any_of(rf"(?:\bi (?:want|need|prefer)|'d (?:like|prefer)|(?:^|, |please )send) {_ARTICLE}{_PAPER}")


def wants_paper(message: str) -> bool | None:
    """Whether the message asks for paper receipts or refuses them. None unless it plainly does just one of these."""
    words = fold(message)
    refuses, asks = bool(_REFUSES_PAPER.search(words)), bool(_ASKS_FOR_PAPER.search(words))
    return None if refuses == asks else asks


def read_preference(request: str) -> PreferenceChange | None:
    """Parse a request that `clauses.core` has normalised. An invalid value is kept, so the policy can explain it."""
    for key, fixed, pattern in _PREFERENCES:
        if found := re.fullmatch(pattern, request):
            value = fixed or found["value"]
            return PreferenceChange(key=key, value=_SPELLINGS.get(value, value))
    return None


def read_address(text: str, order_id: str | None) -> AddressChange | None:
    """Parse a street, city and postal code, split by commas or lines. The country is "" if none follows them."""
    parts = [part.strip() for part in re.split(r"[,\n]", text[:1000].rstrip(".!"))]
    parts = [part for part in parts if part and not _COURTESY.fullmatch(part)]
    if len(parts) > 1 and (_UNIT.fullmatch(parts[0]) or _UNIT.fullmatch(parts[1]) or parts[1].isdigit()):
        parts[:2] = [f"{parts[0]}{', ' if f'{parts[0]},' in text else ' '}{parts[1]}"]
    for last in range(2, min(len(parts) + 1, 5)):
        place = ", ".join(parts[1:last])
        if len(parts[0] + place) <= 200 and (found := next(filter(None, (p.match(place) for p in _PLACES)), None)):
            country = next(filter(None, map(country_in, [place[found.end() :], *parts[last:]])), "")
            city, code = found["city"], found["code"]
            return AddressChange(line1=parts[0], city=city, postal_code=code, country=country, order_id=order_id)
    return None
