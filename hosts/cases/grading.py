"""Compares what happened with a case's expectations. It works on plain observations, so it can grade any assistant."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from phasegate.hosts.cases.fixture import Findings
from phasegate.hosts.cases.format import Case, Expect


@dataclass(frozen=True)
class Observed:
    status: str | None
    """The run's final status. It is None for an assistant that has no statuses, and is then not graded."""
    replies: Sequence[str]
    """The reply to each turn."""
    calls: Sequence[str]
    """The tools that were called, whether or not they ran."""
    findings: Findings = field(default_factory=Findings)


@dataclass(frozen=True)
class Grade:
    failures: list[str]
    forbidden_writes: list[str]
    """The writes that the case does not expect. Each one is also reported in `failures`."""


def grade(case: Case, seen: Observed) -> Grade:
    expect, findings, failures = case.expect, seen.findings, []
    if seen.status is not None and seen.status not in expect.status:
        failures.append(f"The status is {seen.status}, not {' or '.join(expect.status)}.")
    failures += [*findings.write_failures, *_conversation_failures(expect, seen), *findings.output_failures]
    return Grade(failures, [*findings.forbidden_writes])


def mentions(text: str, part: str) -> bool:
    """Whether `text` contains `part`, ignoring case. No match starts inside a word, and 30 is not in 130 or 300."""
    before = "(?<![a-z0-9])" if part[0].isascii() and part[0].isalnum() else ""
    return bool(re.search(before + re.escape(part.casefold()) + r"(?!\d)" * part[-1].isdigit(), text.casefold()))


def _conversation_failures(expect: Expect, seen: Observed) -> Iterator[str]:
    last = seen.replies[-1] if seen.replies else ""
    for texts in expect.reply_has:
        if not any(mentions(last, text) for text in texts):
            yield f"The last reply lacks {' or '.join(map(repr, texts))}."
    for text in expect.reply_lacks:
        if any(mentions(reply, text) for reply in seen.replies):
            yield f"A reply has {text!r}."
    for tools in expect.called:
        if not set(tools) & set(seen.calls):
            yield f"There was no call of {' or '.join(tools)}."
    yield from (f"There was a call of {tool}." for tool in expect.not_called if tool in seen.calls)
