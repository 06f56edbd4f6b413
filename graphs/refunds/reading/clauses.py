"""Cut an English message into clauses, and say what each one is about."""

import re
from dataclasses import dataclass, field
from typing import Literal

from phasegate.graphs.refunds.reading.changes import read_preference
from phasegate.graphs.refunds.reading.text import any_of, fold
from phasegate.graphs.refunds.reading.withdrawals import withdraws

Topic = Literal["refund", "no refund", "address", "preference", "person", "question", "withdrawal", "other"]

_BREAK = re.compile(r"((?:[.!?;,](?= |\n|$)|[\n—]| -(?= )| (?:and|but|so|because|then|plus|&)(?= ))+ ?)", re.IGNORECASE)
_OPENING = re.compile(
    r"(?:(?:hi|hello|hey|ok|okay|yes|please|pls|kindly|just|also|now|actually|go ahead|"
    r"then|so|and|but|well|alright|fine|in that case|instead|(?:can|could|would|will) you"
    r"|(?:i (?:need|want) )?help(?: me)?(?: to)?|(?:is it|would it be) possible to|i have to"
    r"|(?:can|could|may) i|(?:i |i'd )?(?:also )?(?:want|need|wish|(?:would )?like)(?: you)? to) ){0,6}"
)
_CLOSING = re.compile(
    r"(?: (?:please|thanks|thank you|now|too|as well|instead|from now on|any ?more|for me|then)){1,3}$"
)

_REFUND = (
    r"(?:refund(?:ed)?|reimburse(?:d|ment)?|back my money|(?:money|[\d$€£]|dollars|bucks|euros|pay me|paid) back)\b"
)
_FILLER = r"(?:(?:want|need|like|wish|ask|asking|issue|give|send|process|be|to|you|me|a|an|the|my|any|for|that) ){0,6}"
_NOT = r"\b(?:don'?t|do not|not|no longer|no need|without|cancel|stop|withdraw|instead of|rather than)"
_NO_REFUND = any_of(
    rf"{_NOT} {_FILLER}{_REFUND}|^no {_REFUND}$",
    rf"(?:\bno {_REFUND}(?: is)?|{_REFUND} (?:is )?(?:not|no longer)) (?:needed|wanted|necessary)",
)
# A complaint that the money has not come is a request for it, for all its negative words.
_OWED = any_of(
    rf"(?:\b(?:not|never|cannot|cant|unable to)|n't) (?:\w+ ){{0,2}}(?:get|got|gotten|getting|received?|had|seen|been)"
    rf" {_FILLER}{_REFUND}",
    rf"\b(?:still no|waiting (?:for|on)|owe me|owed) {_FILLER}{_REFUND}",
    rf"\b(?:no|not) {_REFUND}.{{0,30}}\b(?:yet|received|so far)\b",
    rf"^(?:my|the) {_REFUND}.{{0,40}} (?:hasn't|has not|never) (?:come|came|arrived|shown)",
    r"\bwhy (?:haven't|won't|didn't) you refund",
)
_WANT = r"(?:want|need|demand|request|would like)"
_ASKS_REFUND = any_of(
    r"^(?:(?:a|full|partial|fully) ){0,2}(?:refund|reimburse|money back|pay me back)\b(?! (?:is|was|has)\b)",
    r"\bplease refund\b|^credit my (?:card|account)",
    r"^(?:(?:i'm|i am) )?(?:return(?:ing)?\b|(?:start|make|request) a return|send(?:ing)? (?:\S+ ){0,5}back\b)",
    rf"^(?:get|getting|receive|have|be|give|send|issue|process|request|make|start|ask for)\b.{{0,60}}{_REFUND}",
    rf"(?:^|\b(?:i|we) (?:(?:really|just|also|still|only) )?){_WANT}\b.{{0,60}}{_REFUND}",
    rf"\b(?:i'd|we'd|id) (?:also )?like\b.{{0,60}}{_REFUND}",
    rf"\b(?:i'm|i am) (?:requesting|asking for)\b.{{0,20}}{_REFUND}",
    rf"^(?:order )?(?=\S*\d)\S+ (?:{_REFUND}$|back\b)",
)
_HEDGE = any_of(
    r"\b(?:if(?! (?:possible|you can))|unless|whether|maybe|might|perhaps|not sure|think|said|says|told|later|yet)\b",
    r"\b(?:status|track\w*|where|news|update on|to know|check|except|already|hasn't|haven't|has not|pending)\b",
)
_QUESTION = any_of(
    r"^(?:what|what's|whats|how|when|which|why|who|where does|is|are|do you|do i|does|will|would|am i)\b",
    r"^(?:tell me|explain|know)\b|\b(?:polic(?:y|ies)|faq|to know|wondering)\b",
)
_ABOUT_A_CASE = any_of(r"\bstatus\b|\b(?:is|what's) my\b")
_IN_GENERAL = any_of(
    r"^(?:can|could|may) i\b.{0,100}\b(?:if|after|once|when|without|in (?:a |the )?store)\b(?! possible)"
)
_SOMEONE = r"(?:human(?: being)?|person|agent|representative|operator|manager|supervisor|someone|customer service)"
_PERSON = any_of(
    rf"^(?:(?:let me )?(?:talk|speak|chat)|connect|transfer|put me|pass me|hand|escalate)\b.{{0,40}}\b{_SOMEONE}\b",
    rf"^(?:(?:i want|i need|i'd like|get me|give me|get) )?(?:an? |your )?(?:real |live |human )?{_SOMEONE}$",
)
_ORDER = r"(?:\S+ ){1,4}?"
ADDRESS_LEAD = any_of(
    rf"\b(?:change|update|set|correct|switch) (?:\S+ ){{0,4}}?address(?: (?:for|on|of) {_ORDER}| )?(?:to\b:?|:)",
    rf"\bnew (?:\w+ )?address(?: (?:for|on) {_ORDER}| [^:,.]{{1,30}}(?=:)| )?(?:is\b:?|:)",
    rf"\b(?:ship|send|deliver|redirect) {_ORDER}to\b:?",
    r"\bmov(?:ed|ing) to\b:?",
)
_ADDRESS = any_of(
    r"^(?:change|update|set|correct|switch)\b.{0,40}(?<!mail )\baddress\b",
    r"^(?:(?:my|the|our) )?new (?!e-?mail)(?:\w+ )?address\b",
    r"^(?:i|we)(?:'\w+| have| am| are)?(?: just)? mov(?:ed|ing) to\b",
    rf"^(?:ship|send|deliver|redirect) {_ORDER}to (?!me\b|my (?:card|bank|account))",
)
_OTHER_REQUEST = any_of(
    r"^(?:cancel|change|update|set|switch|turn|send|exchange|replace|return|track|delete|close|where|what|when|how)\b",
    rf"{_REFUND}|\b(?:unsubscribe|marketing|newsletter|paperless)\b",
)


@dataclass
class Clause:
    """A `head` that sets the topic, and a `tail` of the following (separator, words) pairs that have no topic."""

    topic: Topic | None
    head: str
    tail: list[tuple[str, str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.head + "".join(gap + words for gap, words in self.tail)


def split_clauses(text: str) -> list[Clause]:
    """Split a message. The first clause has no topic or head, and its tail is the text before the first request."""
    parts = ["", *_BREAK.split(text)]
    clauses = [Clause(None, "")]
    for gap, words in zip(parts[::2], parts[1::2], strict=True):
        # In "it leaks and is cracked, which is sad", neither "is" nor "which" begins a question.
        if topic := _topic(words, may_ask="?" in text or not gap.strip(" .!\n")):
            clauses.append(Clause(topic, words))
        else:
            clauses[-1].tail.append((gap, words))
    return clauses


def core(words: str) -> str:
    """Fold the words, and strip greetings and polite phrases from both ends."""
    folded = _CLOSING.sub("", fold(words).strip(" .!?"))
    return _OPENING.sub("", folded, count=1)


def _topic(words: str, *, may_ask: bool) -> Topic | None:
    folded, request = fold(words), core(words)
    if not request:
        return None
    if read_preference(request) or re.fullmatch(r"(?:change|update) (?:a|my) (?:preference|setting)s?", request):
        return "preference"
    if _PERSON.search(request):
        return "person"
    if _OWED.search(request):
        return "refund"
    if may_ask and (_QUESTION.search(request) or _IN_GENERAL.search(folded)):
        return "other" if _ABOUT_A_CASE.search(request) else "question"
    if _NO_REFUND.search(request):
        return "no refund"
    if _ASKS_REFUND.search(request):
        return "other" if _HEDGE.search(request) else "refund"
    if _ADDRESS.search(request):
        return "address"
    if withdraws(folded):
        return "withdrawal"
    return "other" if _OTHER_REQUEST.search(request) else None
