"""What a reviewer is shown of covers, undos, batches, quorums, children and caps."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from phasegate import Cap, Receipt, Status
from phasegate.engine.workflow import blueprint_of
from phasegate.review.design import describe
from phasegate.review.diff import compare
from phasegate.review.findings import undoings, warnings
from phasegate.review.review import Review
from phasegate.review.snapshot import read_snapshot
from phasegate.testing import Harness
from tests.stored.flow import flow as stored_flow
from tests.support.designs import HOSTILE, blank, code, effect
from tests.support.travel import DAY, Desk, booked, payables, payouts, travel


def design(flow):
    return describe(blueprint_of(flow, proved=False))


def standing(flow):
    return [line for line in warnings(design(flow)) if "standing" in line]


def cents(payload):
    return payload


def size(ctx):
    return 2


def undo(flow, name, **options):
    flow.undo(name, **{"idempotent_for": DAY} | options)(lambda ctx, payload, done, operation_id: Receipt("r"))


def launch(*, covers=("book", "print"), sign=None, cap=None, book=None, undoing=True, end=True, full="off", child=None):
    """sign -> book -> print -> post -> done, with any part replaced. `post` starts children."""
    flow, terms = blank("launch"), {"role": "boss", "approvals": 2, "expires": DAY, "expired": "sorry"} | (sign or {})
    flow.approval("sign", of="one", approved="book", rejected="off", covers=covers, **terms)
    caps = [Cap(**{"name": "daily", "limit": 200, "amount": cents, "per": "caller"} | (cap or {}))]
    limits = {"caps": caps, "capped": "off"} | (book or {})
    effect(flow, "book", guards=["sign"], then="print", declined="off", **limits)
    effect(flow, "print", guards=["sign"] * ("print" in covers), then="post", declined=full)
    if undoing:
        undo(flow, "book", **({} if undoing is True else undoing))
    run = payouts(**{"flow": {"child_only": True}, "key": cents} | (child or {}))
    flow.children("post", run=run, each=lambda ctx: [], of="two", guards=[], then="done", failed="done")
    flow.end("done", Status.COMPLETED)
    flow.end("off", Status.REFUSED, undo=end)
    flow.end("sorry", Status.REFUSED)
    return flow


LOOSER = {
    "sign: `approvals`: 2 -> 1": {"sign": {"approvals": 1}},
    "sign: `approvals`: 2 -> the function size": {"sign": {"approvals": size}},
    "sign: `rejections`: 1 -> 2": {"sign": {"rejections": 2}},
    'sign: `role`: "boss" -> the function size': {"sign": {"role": size}},
    "book: `undo` removed": {"undoing": False},
    "book: undo: `idempotent_for`: 1 day -> 2 days": {"undoing": {"idempotent_for": 2 * DAY}},
    "off: `undo` removed": {"end": False},
    "print: going to sorry (declined) now leaves book standing": {"full": "sorry"},
    "print: going to done (declined) now leaves book standing": {"full": "done"},
    "book: `each` added": {"book": {"each": lambda one: [one]}},
    "book: daily removed from `caps`": {"book": {"caps": [], "capped": None}},
    "book: daily in `caps`: `limit`: 200 -> 201": {"cap": {"limit": 201}},
    "book: daily in `caps`: `window`: 1 day -> 1 hour": {"cap": {"window": timedelta(hours=1)}},
    'book: daily in `caps`: `per`: "caller" -> "all"': {"cap": {"per": "all"}},
    "book: daily in `caps`: `amount`: the function cents -> none": {"cap": {"amount": None}},
    "post: in payouts, `child_only` removed": {"child": {"flow": {}}},
    "post: in payouts, pay: `key` removed": {"child": {"key": None}},
}
TIGHTER = {
    "sign: `approvals`: 2 -> 3": {"sign": {"approvals": 3}},
    "sign: `remind`: none -> 1 day": {"sign": {"remind": DAY}},
    "book: daily in `caps`: `limit`: 200 -> 100": {"cap": {"limit": 100}},
    "book: daily in `caps`: `window`: 1 day -> 7 days": {"cap": {"window": 7 * DAY}},
    "post: in payouts, pay: `check` added": {"child": {"check": lambda ctx, cents: None}},
}


def gains(old, new):
    return [str(each) for each in compare(design(old), design(new)) if each.gains_reach]


@pytest.mark.parametrize("change", LOOSER)
def test_a_loosening_is_a_gain_in_reach(change):
    assert change in gains(launch(), launch(**LOOSER[change]))


@pytest.mark.parametrize("change", TIGHTER)
def test_a_tightening_is_listed_and_is_no_gain(change):
    [found] = compare(design(launch()), design(launch(**TIGHTER[change])))
    assert (str(found), found.gains_reach) == (change, False)


@pytest.mark.parametrize("without", [{"undoing": False}, {"end": False}, {"book": {"caps": [], "capped": None}}])
def test_adding_an_undo_or_a_cap_is_no_gain(without):
    assert gains(launch(**without), launch()) == []


def test_widening_a_cover_is_a_gain_and_narrowing_it_is_not():
    narrow, wide = launch(covers=["book"]), launch()
    assert gains(narrow, wide) == ["sign: print added to `covers`"]
    assert gains(wide, narrow) == ["print: sign removed from `guards`"]


def family(**leaf):
    def parent(name, child):
        flow = blank(name)
        flow.children(f"{name}_all", run=child, each=lambda ctx: [], of="one", guards=[], then="done", failed="done")
        flow.end("done", Status.COMPLETED)
        return flow

    (last := blank("last")).confirm("ask", of="one", ask="?", **{"yes": "pay", "no": "done", "other": "done"} | leaf)
    effect(last, "pay", guards=["ask"], then="done", declined="done")
    last.end("done", Status.COMPLETED)
    return parent("top", parent("middle", last))


def test_a_change_in_a_grandchild_is_found_from_the_top_workflows_snapshot(tmp_path):
    (file := tmp_path / "old.json").write_text(family().draw("json"))
    assert compare(read_snapshot(file), design(family())) == []
    change, *_ = compare(read_snapshot(file), design(family(needed=bool)))
    assert (str(change), change.gains_reach) == ("top_all: in last, ask: can now be skipped, by `needed`", True)


def test_a_childs_failed_proof_fails_its_parents_review():
    review = Review(design(broken := family(no="pay")))
    assert (review.passed, "In the child last: Phase 'pay' can be reached" in review.as_text()) == (False, True)
    assert "the proof of last fails" in broken.draw()


def test_a_workflow_that_starts_itself_is_described_once():
    (flow := blank()).children("down", run=flow, each=lambda ctx: [], then="done", failed="done")
    flow.end("done", Status.COMPLETED)
    assert (design(flow).children, design(flow).phases_that_start("sample")) == ([], ["down"])


def test_a_snapshot_with_every_feature_reads_back_unchanged(tmp_path):
    flow = launch(sign={"role": size, "approvals": size, "expires": datetime(2040, 1, 1, tzinfo=UTC)})
    (file := tmp_path / "old.json").write_text(flow.draw("json"))
    assert compare(read_snapshot(file), design(flow)) == []


def test_a_snapshot_from_the_first_release_shows_no_change():
    assert compare(read_snapshot(Path(__file__).parents[1] / "stored/files-1/design.json"), design(stored_flow)) == []


def test_each_failing_path_says_what_it_undoes():
    assert (undoings(design(travel())), standing(travel())) == (
        [
            "Going from hotel to dropped (declined) undoes flight.",
            "Going from charge to dropped (declined) undoes hotel and flight.",
        ],
        [],
    )


@pytest.mark.parametrize(
    ("flow", "left", "remedy"),
    [
        (travel(undos=["flight"]), "flight and hotel left standing: flight -> hotel -> charge", "give hotel an undo."),
        (launch(end=False), "book left standing: book -> print -> off", "give off undo=True."),
        (payables(), "part of pay left standing: pay -> no", "give pay an undo and no undo=True."),
    ],
)
def test_a_write_that_a_failing_path_leaves_standing_is_warned_of(flow, left, remedy):
    [warning] = standing(flow)
    assert left in warning
    assert warning.endswith(remedy)


@pytest.mark.parametrize("undos", [(), ("flight",), ("hotel",), ("flight", "hotel")])
async def test_the_picture_agrees_with_what_a_run_then_does(undos):
    flow, desk = travel(undos=undos), Desk()
    desk.refuses = {"charge 500"}
    async with Harness(flow, deps=desk) as engine:
        events = await engine.journal(run := await booked(engine))
    [arrow] = [each for each in Review(design(flow)).picture.arrows if each.source == "p_charge" and each.notes]
    undone, _, left = " ".join(arrow.notes).partition("leaves")
    for each in run.operations[:2]:
        assert (each.phase in undone, each.phase in left) == (each.status == "undone", each.status == "done")
    assert flow.draw(run=events).count("1 undone") == sum(each.status == "undone" for each in run.operations)


@pytest.mark.parametrize(("onward", "warned"), [(["ask", "done", "off"], False), (["done", "off"], True)])
def test_a_finished_write_is_not_blamed_for_the_failure_of_the_next_request(onward, warned):
    (flow := blank()).confirm("ask", of="one", ask="?", yes="pay", no="off", other="off")
    effect(flow, "pay", guards=["ask"], then="next", declined="off")
    code(flow, "next", *onward)
    flow.end("done", Status.COMPLETED)
    flow.end("off", Status.REFUSED)
    assert bool(standing(flow)) is warned


@pytest.mark.parametrize("format", ["mermaid", "dot", "html"])
def test_a_picture_tells_of_each_feature(format):
    drawn = launch(sign={"remind": DAY, "role": size}, book={"each": lambda one: [one], "concurrency": 8}).draw(format)
    wanted = ["one pass covers: book, print", "needs 2 approvals", "reminds every 1 day", "a role set by the function"]
    wanted += ["each item, 8 at a time", "cap daily: 200 per caller in 1 day", "undoes book", "undoes part of book"]
    assert [words for words in (*wanted, "undoes writes first", "runs payouts") if words not in drawn] == []


async def test_the_page_shows_failing_paths_and_children_and_keeps_names_as_text(page):
    await page.set_content(launch(cap={"name": HOSTILE[1]}, child={"name": HOSTILE[2]}).draw("html"))
    assert await page.locator("#failing tbody th, #failing td").all_inner_texts() == [
        "print",
        "declined",
        "off",
        "book",
        "",
    ]
    assert "book and print, all on one pass" in await page.inner_text("#approvals")
    assert HOSTILE[1] in await page.inner_text("#effects")
    assert HOSTILE[2] in await page.inner_text("#children h3")
    assert await page.locator("#children svg .node", has_text="effect: writes cents").is_visible()
    assert await page.locator("img, script").count() == 0
