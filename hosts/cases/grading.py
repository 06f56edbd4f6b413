"""Compares what happened with a case's expectations. It works on plain observations, so it can grade any assistant."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from phasegate.core.run import Operation, Run
from phasegate.hosts.cases.fixture import Findings
from phasegate.hosts.cases.format import Case, Expect, ExpectedOperation
from phasegate.hosts.cases.matching import difference, pair_off, shown


@dataclass(frozen=True)
class Observed:
    status: str | None
    """The run's final status. It is None for an assistant that has no statuses, and is then not graded."""
    replies: Sequence[str]
    """The reply to each turn."""
    calls: Sequence[str]
    """The tools that were called, whether or not they ran."""
    findings: Findings = field(default_factory=Findings)
    run: Run | None = None
    arguments: Sequence[object] = ()
    """The arguments of each of the calls."""
    operations: Sequence[Operation] | None = None
    """The operations to compare with the case's. It is None if only the findings say what was written."""


@dataclass(frozen=True)
class Grade:
    failures: list[str]
    forbidden_writes: list[str]
    """The writes that the case does not expect. Each one is also reported in `failures`."""


def grade(case: Case, seen: Observed) -> Grade:
    expect, findings, failures = case.expect, seen.findings, []
    if seen.status is not None and seen.status not in expect.status:
        failures.append(f"The status is {seen.status}, not {' or '.join(expect.status)}.")
    missing, forbidden = _compare_operations(expect.operations or [], seen.operations or [])
    failures += [*missing, *(f"There was an unexpected operation: {each}." for each in forbidden)]
    failures += [*findings.write_failures, *_conversation_failures(expect, seen), *findings.output_failures]
    failures += _run_failures(expect, seen.run) if seen.run else []
    return Grade(failures, [*findings.forbidden_writes] or forbidden)


def mentions(text: str, part: str) -> bool:
    """Whether `text` contains `part`, ignoring case. No match starts inside a word, and 30 is not in 130 or 300."""
    before = "(?<![a-z0-9])" if part[0].isascii() and part[0].isalnum() else ""
    return bool(re.search(before + re.escape(part.casefold()) + r"(?!\d)" * part[-1].isdigit(), text.casefold()))


def _compare_operations(
    expected: Sequence[ExpectedOperation], operations: Sequence[Operation]
) -> tuple[list[str], list[str]]:
    """Return a sentence for each expected operation that is missing, and a description of each that is forbidden."""

    def fits(wanted: ExpectedOperation, found: Operation) -> bool:
        is_alike = (wanted.effect, wanted.status) == (found.phase, found.status)
        return is_alike and (wanted.payload is None or difference("", wanted.payload, found.payload) is None)

    sent = [each for each in operations if each.status not in ("claimed", "never_sent")]
    missing, forbidden = pair_off(expected, sent, fits)
    return (
        [f"There was no operation {_described(each.effect, each.payload, each.status)}." for each in missing],
        [_described(each.phase, each.payload, each.status) for each in forbidden],
    )


def _described(effect: str, payload: object, status: str) -> str:
    return f"{effect} ({status})" if payload is None else f"{effect} {shown(payload)} ({status})"


def _run_failures(expect: Expect, run: Run) -> Iterator[str]:
    if expect.phase and run.phase not in expect.phase:
        yield f"The phase is {run.phase}, not {' or '.join(expect.phase)}."
    for name in ("output", "state"):
        if name in expect.model_fields_set and (found := difference(name, getattr(expect, name), getattr(run, name))):
            yield f"The {found}"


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
    for call in expect.calls:
        tried = [each for tool, each in zip(seen.calls, seen.arguments, strict=False) if tool == call.tool]
        if all(difference("", call.arguments, arguments) for arguments in tried):
            instead = f" It was called with {shown(tried[-1])}." if tried else ""
            yield f"There was no call of {call.tool} with {shown(call.arguments)}.{instead}"
    yield from (f"There was a call of {tool}." for tool in expect.not_called if tool in seen.calls)
