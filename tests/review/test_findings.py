from datetime import timedelta

import pytest

from phasegate import Status
from phasegate.engine.workflow import blueprint_of
from phasegate.review.design import describe
from phasegate.review.findings import proofs, warnings
from phasegate.review.review import Review
from tests.support.designs import blank, code, effect, hostile, model, thirty_phases
from tests.support.flows import payouts


def test_a_careful_workflow_has_its_proofs_in_words_and_no_warning():
    design = describe(blueprint_of(payouts()))
    assert "Every path to pay passes check, confirm and approve. Code may skip approve as not `needed`." in proofs(
        design
    )
    assert warnings(design) == []
    assert "No run reaches pay_car before it has passed identify." in proofs(describe(blueprint_of(thirty_phases())))


def test_a_guard_that_can_be_bypassed_is_not_called_proved():
    design = describe(blueprint_of(payouts(approval={"rejected": "pay", "amended": "refused"}), proved=False))
    assert not any("Every path" in line for line in proofs(design))
    assert "read -> check -> confirm -> approve -> pay" in Review(design).as_text()


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"lookup": None, "idempotent_for": None}, "pay has neither a lookup nor idempotency"),
        ({"approval": {"expires": None, "expired": None, "amended": "handed_off"}}, "approve never expires"),
        ({"lookup": None}, None),
        ({"idempotent_for": None}, None),
        ({"lookup": None, "idempotent_for": lambda ctx: None}, None),
    ],
)
def test_a_risk_is_warned_of(options, warning):
    found = warnings(describe(blueprint_of(payouts(**options))))
    assert [warning in line for line in found] == ([True] if warning else [])


def test_an_effect_with_no_guard_and_the_approval_that_it_forgot_are_warned_of():
    flow = blank()
    flow.approval("sign", of="one", role="boss", approved="pay", rejected="done", expires=timedelta(1), expired="done")
    effect(flow, "pay", guards=[], then="done", declined="done", idempotent_for=timedelta(1))
    flow.end("done", Status.COMPLETED)
    forgotten, unguarded = warnings(describe(blueprint_of(flow)))
    assert "No effect lists the approval sign" in forgotten
    assert "pay has no guard" in unguarded


@pytest.mark.parametrize(
    ("declare", "spins"),
    [
        (lambda flow: code(flow, "again", "work"), True),
        (lambda flow: flow.wait("again", then="work"), False),
        (lambda flow: flow.end("again", Status.REFUSED, reopen="work"), False),
        (lambda flow: flow.confirm("again", of="one", ask="?", yes="work", no="work", other="work"), False),
        (lambda flow: flow.confirm("again", of="one", ask="?", yes="work", no="done", other="done", needed=bool), True),
    ],
)
def test_a_cycle_is_warned_of_once_unless_it_must_wait(declare, spins):
    model(flow := blank(), "work", "again", "done")
    declare(flow)
    flow.end("done", Status.COMPLETED)
    found = warnings(describe(blueprint_of(flow)))
    assert [line.startswith("The cycle work -> again -> work has no wait") for line in found] == [True] * spins


def test_hostile_names_stay_text_in_markdown():
    from markdown_it import MarkdownIt

    review = Review(describe(blueprint_of(hostile())), describe(blueprint_of(payouts())))
    parsed = MarkdownIt().parse(review.as_markdown())
    inline = [child for token in parsed for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert {token.type for token in parsed if token.level > 1} == {"paragraph_open", "inline", "paragraph_close"}
    shown = "\n".join(token.content for token in inline)
    assert all(f"{name}: new" in shown for name in blueprint_of(hostile()).phases)
