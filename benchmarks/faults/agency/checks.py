"""The promises about many writes, checked against the bank's ledger and the tables. Nothing here asks the engine."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import psycopg
from psycopg.rows import dict_row

from benchmarks.faults.agency.bank import Entry
from benchmarks.faults.agency.people import Hold, Story
from benchmarks.faults.agency.plan import CAP_CENTS, CAPPED, TRIP, UNDO, WORKFLOW_OF
from benchmarks.faults.checks import grouped

ENDED = {"completed", "refused", "handed_off", "cancelled"}


@dataclass
class Case:
    """All the evidence on one errand. Its own run comes first, and then its children."""

    story: Story
    entries: list[Entry]
    runs: list[dict]
    journal: list[dict]
    inputs: list[dict]
    operations: list[dict]

    @property
    def status(self) -> str:
        return self.runs[0]["status"] if self.runs else "missing"

    @property
    def standing(self) -> list[Entry]:
        undone = {(each.effect, each.line["ref"]) for each in self.entries if each.was_made}
        made = [each for each in self.entries if each.was_made and not each.effect.startswith(UNDO)]
        return [each for each in made if (UNDO + each.effect, each.line["ref"]) not in undone]

    def undo_of(self, entry: Entry) -> Entry | None:
        return next((e for e in self.entries if (e.effect, e.line) == (UNDO + entry.effect, entry.line)), None)


@dataclass
class Evidence:
    cases: list[Case]
    holds: list[Hold]
    books: set[str]
    unreported: set[str]
    """The bank's writes that no run made, and that reconciling did not report."""
    has_operator_sent: bool
    """Whether the process that only gives inputs and reconciles has sent a write."""

    @property
    def entries(self) -> Iterator[tuple[Case, Entry]]:
        return ((case, entry) for case in self.cases for entry in case.entries)


def gather(url: str, stories: list[Story], ledger: list[Entry]) -> list[Case]:
    with psycopg.connect(url, row_factory=dict_row) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        query = "SELECT *, coalesce(parent, thread) AS family FROM phasegate_runs ORDER BY parent NULLS FIRST"
        families = grouped(connection.execute(query), "family")
        tables = {
            name: grouped(connection.execute(f"SELECT * FROM phasegate_{name} ORDER BY {order}"), "thread")
            for name, order in {"journal": "seq", "inputs": "number", "operations": "position"}.items()
        }
    entries = defaultdict(list)
    for entry in ledger:
        entries[entry.errand].append(entry)

    def case(story: Story) -> Case:
        runs = families[story.errand.id]
        own = {name: [row for run in runs for row in rows[run["thread"]]] for name, rows in tables.items()}
        return Case(story, entries[story.errand.id], runs, **own)

    return [*map(case, stories)]


def _written_once(evidence: Evidence) -> Iterator[str]:
    for (effect, ref), times in Counter((e.effect, e.line["ref"]) for _, e in evidence.entries).items():
        if times > 1:
            yield f"{ref}: its {effect} was sent under {times} ids"


def _consented_to(evidence: Evidence) -> Iterator[str]:
    for case, entry in evidence.entries:
        story = case.story
        if story.consented_at is None or entry.sent_at[0] < story.consented_at:
            yield f"{entry.line['ref']}: its {entry.effect} was sent with no consent"
        elif (entry.effect.removeprefix(UNDO), entry.line) not in story.errand.writes:
            yield f"{entry.line['ref']}: the consent was not for {entry.effect} {entry.line}"


def _cancels_took_effect(evidence: Evidence) -> Iterator[str]:
    for case in evidence.cases:
        cancels = {row["thread"]: row["after_seq"] for row in case.inputs if row["kind"] == "cancel"}
        if case.story.is_cancelled and case.story.errand.id not in cancels:
            yield f"{case.story.errand.id}: its cancel was accepted, and is not stored"
        writes, marked = {each.id for each in case.entries if not each.effect.startswith(UNDO)}, set()
        for row in (row for row in case.journal if row["kind"] == "operation"):
            if (told := json.loads(row["data"]))["status"] == "unknown" and told["id"] in writes - marked:
                marked.add(told["id"])
                if row["seq"] > cancels.get(row["thread"], row["seq"]):
                    yield f"{row['thread']}: {told['id']} was first sent after the cancel had been accepted"


def _undone_rightly(evidence: Evidence) -> Iterator[str]:
    for case in evidence.cases:
        name, story = case.story.errand.id, case.story
        undone = [(entry, undo) for entry in case.entries if (undo := case.undo_of(entry))]
        if sum(entry.was_made for entry, _ in undone) < sum(each.effect.startswith(UNDO) for each in case.entries):
            yield f"{name}: an undo was sent for a write that was not made"
        for (_, earlier), (later, undo) in pairwise(undone):
            if later.effect in TRIP and earlier.sent_at[0] < (undo.decided_at or float("inf")):
                yield f"{name}: {earlier.effect} did not wait for {undo.effect}"
        if undone and case.status == "completed":
            yield f"{name}: completed, with writes undone"
        is_unfinished = len(case.standing) < len(story.errand.writes) or story.errand.cancelled_by == "operator"
        must_undo = case.status == "cancelled" and story.errand.workflow != "claims" and is_unfinished
        must_undo |= story.errand.workflow == "trips" and case.status in ("refused", "handed_off")
        if must_undo and not all(map(case.undo_of, case.standing)):
            yield f"{name}: is {case.status}, and made no attempt to undo a write"


def _children_are_whole(evidence: Evidence) -> Iterator[str]:
    for case in evidence.cases:
        errand, children = case.story.errand, case.runs[1:]
        started = sorted(json.loads(child["snapshot"])["state"]["lines"][0]["ref"] for child in children)
        is_spared = not children and (errand.workflow != "claims" or case.status in ("refused", "cancelled"))
        if not is_spared and started != sorted(line["ref"] for line in errand.lines):
            yield f"{errand.id}: has {len(errand.lines)} lines, and started children for {started}"
        if case.status in ENDED and any(child["status"] not in ENDED for child in children):
            yield f"{errand.id}: ended before its children"


def _keys_were_exclusive(evidence: Evidence) -> Iterator[str]:
    by_payee = defaultdict(list)
    for _, entry in evidence.entries:
        by_payee[entry.line["payee"]] += [entry] * entry.effect.endswith("wage")
    for payee, entries in by_payee.items():
        for first, second in pairwise(sorted(entries, key=lambda each: each.sent_at[0])):
            if second.sent_at[0] < (first.decided_at or float("inf")):
                yield f"{payee}: {second.id} was sent while {first.id} was open"


def _within_the_cap(evidence: Evidence) -> Iterator[str]:
    """A write that bounced gives its room back, and one that was made after all counts whether or not it fits."""
    written, asked = Counter(), Counter()
    for case in evidence.cases:
        errand = case.story.errand
        asked[errand.firm] += sum(line["cents"] for line in errand.lines)
        counting = [each for each in case.entries if each.effect in CAPPED and each.was_made and not each.afterthought]
        written[errand.firm] += sum(each.line["cents"] for each in counting)
    yield from (f"{firm}: wrote {cents} cents" for firm, cents in written.items() if cents > CAP_CENTS)
    for case in evidence.cases:
        if any(run["phase"] == "capped" for run in case.runs) and asked[case.story.errand.firm] <= CAP_CENTS:
            yield f"{case.story.errand.id}: was capped, though its firm asked for less than the cap in all"


def _pauses_held(evidence: Evidence) -> Iterator[str]:
    for _, entry in evidence.entries:
        effect = entry.effect.removeprefix(UNDO)
        for hold in evidence.holds:
            applies = hold.workflow == WORKFLOW_OF[effect] and hold.effect in (None, effect)
            if applies and any(hold.began < at < hold.ended for at in entry.sent_at):
                yield f"{entry.line['ref']}: its {entry.effect} left during a pause"


def _statuses_are_true(evidence: Evidence) -> Iterator[str]:
    for case in (each for each in evidence.cases if each.status in ENDED):
        name, stored = case.story.errand.id, {row["id"]: row["status"] for row in case.operations}
        if case.story.ending not in (None, case.status):
            yield f"{name}: ended as {case.story.ending}, and then became {case.status}"
        elif not _could_end_so(case):
            yield f"{name}: cannot be {case.status}, with {len(case.standing)} writes standing"
        for entry in (each for each in case.entries if not each.afterthought):
            undo = case.undo_of(entry)
            true = "undone" if undo and undo.was_made else "done" if entry.was_made else "declined"
            if stored.get(entry.id) != true or (entry.id in evidence.books) != entry.was_made:
                yield f"{name}: {entry.id} is {stored.get(entry.id)}, booked {entry.id in evidence.books}; not {true}"
        for id in stored.keys() - {each.id for each in case.entries}:
            if stored[id] != "never_sent":
                yield f"{name}: {id} is {stored[id]}, and the bank never saw it"


def _could_end_so(case: Case) -> bool:
    """Every ending but `completed` needs a reason, so an engine that writes nothing does not pass."""
    story, standing = case.story, case.standing
    has_failed = not all(each.was_made for each in case.entries) or any(run["phase"] == "capped" for run in case.runs)
    match case.status:
        case "completed":
            return len(standing) == len(story.errand.writes)
        case "refused":
            return not standing and (has_failed or story.consented_at is None)
        case "cancelled":
            return story.is_cancelled and bool(standing) == ("already been done" in story.reply)
    return has_failed or any(child["status"] == "cancelled" for child in case.runs[1:])


def _reconciled(evidence: Evidence) -> Iterator[str]:
    for case, entry in (each for each in evidence.entries if each[1].afterthought):
        found = [row["status"] for row in case.operations if row["id"] == entry.id], entry.id in evidence.books
        if found != ((["done"], True) if entry.status == "made" else (["reversed"], False)):
            yield f"{entry.errand}: {entry.id} was {entry.afterthought}, and its status and booking are {found}"
    yield from (f"{reference}: no run made it, and it was not reported" for reference in evidence.unreported)
    if evidence.has_operator_sent:
        yield "reconciling sent a write"


def _nothing_stuck(evidence: Evidence) -> Iterator[str]:
    for case in evidence.cases:
        name = case.story.errand.id
        if case.story.crash or case.status not in ENDED:
            yield f"{name}: is {case.status}, and its people gave up with {case.story.crash}"
        elif any(run["holder"] for run in case.runs) or any(row["held_key"] for row in case.operations):
            yield f"{name}: is {case.status}, and still holds a lease or a key"
        elif any(row["data"] for row in case.inputs):
            yield f"{name}: is {case.status}, with an input unread"


def _journals_are_whole(evidence: Evidence) -> Iterator[str]:
    for case in evidence.cases:
        journals = grouped(case.journal, "thread")
        for run in case.runs:
            if [row["seq"] for row in journals[run["thread"]]] != [*range(1, run["seq"] + 1)]:
                yield f"{run['id']}: counts {run['seq']} events, and its journal has {len(journals[run['thread']])}"


PROMISES = {
    "double write": _written_once,
    "write with no consent": _consented_to,
    "write after a cancel": _cancels_took_effect,
    "wrong or missing undo": _undone_rightly,
    "lost or doubled child": _children_are_whole,
    "two writes on one key": _keys_were_exclusive,
    "over the cap": _within_the_cap,
    "write during a pause": _pauses_held,
    "false status": _statuses_are_true,
    "not reconciled": _reconciled,
    "stuck": _nothing_stuck,
    "journal gap": _journals_are_whole,
}


def violations(evidence: Evidence) -> dict[str, list[str]]:
    return {promise: [*check(evidence)] for promise, check in PROMISES.items()}
