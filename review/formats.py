"""Each format that a review can be drawn in."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Literal

from phasegate.core.errors import InvalidInput, WorkflowError
from phasegate.core.run import Event
from phasegate.core.text import listed
from phasegate.nodes.blueprint import Blueprint
from phasegate.review import dot
from phasegate.review.design import describe
from phasegate.review.mermaid import to_mermaid
from phasegate.review.page import to_html
from phasegate.review.review import Review
from phasegate.review.snapshot import read_snapshot
from phasegate.review.trail import follow

_DRAWERS: dict[str, Callable[[Review], str | bytes]] = {
    "mermaid": lambda review: to_mermaid(review.picture),
    "dot": lambda review: dot.to_dot(review.picture),
    "svg": lambda review: dot.to_svg(review.picture),
    "png": lambda review: dot.to_png(review.picture),
    "html": to_html,
    "json": Review.design_json,
}


def draw(
    blueprint: Blueprint, format: str, run: Sequence[Event] | None, against: str | PathLike[str] | None
) -> str | bytes:
    earlier = None if against is None else read_snapshot(against)
    return render(Review(describe(blueprint), earlier, None if run is None else follow(run)), format)


def render(review: Review, format: str) -> str | bytes:
    if format not in _DRAWERS:
        raise InvalidInput(f"There is no format {format!r}. The formats are {listed(_DRAWERS)}.")
    return _DRAWERS[format](review)


def for_notebook(draw: Callable[[Literal["svg", "mermaid"]], str]) -> dict[str, str]:
    """Return a MIME bundle. A workflow in a notebook is often unfinished, so this shows a WorkflowError as text."""
    try:
        if dot.can_render():
            return {"image/svg+xml": draw("svg")}
        word = f"For a picture in any notebook, pygraphviz is needed. {dot.INSTALL}"
        return {"text/markdown": f"```mermaid\n{draw('mermaid')}```\n\n{word}", "text/plain": word}
    except WorkflowError as error:
        return {"text/plain": f"This workflow cannot be drawn yet. {error}"}
