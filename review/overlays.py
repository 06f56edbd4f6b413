"""Builds the overlays that highlight a failed proof, or a set of changes, on a picture."""

from collections.abc import Sequence
from itertools import pairwise

from phasegate.core.text import count
from phasegate.review.design import Design
from phasegate.review.diff import Change
from phasegate.review.picture import Mark, Overlay, labels_by_pair

_MOST_REMARKS = 4


def gap_overlay(design: Design) -> Overlay:
    overlay = Overlay("" if design.is_proved else "the proof fails")
    for gap in design.gaps:
        overlay.phases |= dict.fromkeys(gap.path, "danger")
        overlay.edges |= dict.fromkeys(pairwise(gap.path), "danger")
        overlay.remarks.setdefault(gap.effect, []).append(f"reached without {gap.missing}")
    for gap in design.gaps:
        overlay.phases.setdefault(gap.missing, "changed")
        overlay.remarks.setdefault(gap.missing, ["can be bypassed"])
    for child in (each.workflow for each in design.children if each.gaps):
        for name in design.phases_that_start(child):
            overlay.phases[name] = "danger"
            overlay.remarks.setdefault(name, []).append(f"the proof of {child} fails")
    return overlay


def change_overlay(old: Design, new: Design, changes: Sequence[Change]) -> tuple[Design, Overlay]:
    """Return the new design with its removed phases put back so that they can be drawn, and the overlay for it."""
    before, after = old.by_name, new.by_name
    gains = [change for change in changes if change.gains_reach]
    summary = [f"{count(len(changes), 'change')}, {len(gains)} with a gain in reach"]
    overlay = Overlay("; ".join(summary + [change.what for change in changes if change.phase is None]))
    for name in after | before:
        if own := [change for change in changes if change.phase == name]:
            usual: Mark = "added" if name not in before else "removed" if name not in after else "changed"
            overlay.phases[name] = "danger" if any(change.gains_reach for change in own) else usual
            more = [f"and {len(own) - _MOST_REMARKS} more"] if len(own) > _MOST_REMARKS else []
            overlay.remarks[name] = [change.what for change in own[:_MOST_REMARKS]] + more
    was, now = labels_by_pair(old), labels_by_pair(new)
    overlay.edges |= {pair: "added" for pair, labels in now.items() if {*labels} - {*was.get(pair, ())}}
    for pair in was:
        if pair not in now:
            overlay.edges[pair], overlay.labels[pair] = "removed", "removed"
    for change in gains:
        overlay.edges |= dict.fromkeys(pairwise(change.path or ()), "danger")
    removed = [phase for phase in old.phases if phase.name not in after]
    return new.model_copy(update={"phases": [*new.phases, *removed]}), overlay
