"""Writes a Picture as Graphviz source, and has Graphviz render that as SVG or PNG."""

import html
import textwrap
import threading
from importlib.util import find_spec

from phasegate.core.errors import InvalidInput
from phasegate.core.extras import requirement
from phasegate.review.picture import FAINT, INK, LINE, Arrow, Node, Picture

INSTALL = f"Run `pip install '{requirement('draw')}'`."

_SHAPES = {
    "model": 'shape=box, margin="0.25,0.12"',
    "code": 'shape=box, margin="0.18,0.08"',
    "guard": 'shape=hexagon, margin="0.02,0"',
    "confirm": 'shape=polygon, sides=4, skew=0.12, margin="0,0"',
    "approval": 'shape=polygon, sides=4, distortion=-0.14, margin="0,0"',
    "wait": 'shape=note, margin="0.18,0.08"',
    "effect": 'shape=cylinder, margin="0.14,0.16"',
    "end": 'shape=ellipse, peripheries=2, margin="0.02,0.02"',
}
_FONT = 'fontname="Helvetica,Arial,sans-serif"'
_PNG_DPI, _PNG_INCHES = 144, 60
_MOST_CAREFUL = 50  # phases. With many more, curved arrows and a full search for a layout take minutes.
_graphviz = threading.Lock()  # Graphviz keeps its state in globals, so only one thread may use it at a time


def to_dot(picture: Picture) -> str:
    title = "<br/>".join(map(_text, textwrap.wrap(picture.title, 70)))
    if any(node.returns for node in picture.nodes):
        title += f'<br/> <br/><font point-size="11" color="{LINE}">↩ is an arrow back to an earlier phase</font>'
    lines = [
        "digraph workflow {",
        f'graph [label=<{title}<br/> >, labelloc=t, fontsize=14, {_FONT}, fontcolor="{INK}"]',
        "graph [bgcolor=white, pad=0.25, nodesep=0.35, ranksep=0.35]",
        *(["graph [nslimit=1, mclimit=0.1, splines=line]"] if len(picture.nodes) > _MOST_CAREFUL else []),
        f"node [fontsize=13, {_FONT}]",
        f"edge [fontsize=11, {_FONT}, arrowsize=0.75]",
        f'start [shape=point, width=0.14, color="{LINE}"]',
        *map(_node, picture.nodes),
        f'start -> {picture.nodes[0].id} [color="{LINE}"]',
        *map(_arrow, picture.arrows),
    ]
    return "\n    ".join(lines) + "\n}\n"


def can_render() -> bool:
    return find_spec("pygraphviz") is not None


def to_svg(picture: Picture) -> str:
    svg = _render(picture, "svg").decode()
    return svg[svg.index("<svg") :]  # drop the header, which links to a DTD


def to_png(picture: Picture) -> bytes:
    return _render(picture, "png", dpi=_PNG_DPI, size=_PNG_INCHES)


def _render(picture: Picture, format: str, **options: object) -> bytes:
    if not can_render():
        raise InvalidInput(f"{format.upper()} needs pygraphviz. {INSTALL} Mermaid, DOT and JSON need nothing more.")
    from pygraphviz import AGraph

    with _graphviz:
        graph = AGraph(string=to_dot(picture))
        graph.graph_attr.update(options)
        return bytes(graph.draw(format=format, prog="dot"))


def _node(node: Node) -> str:
    ink, soft = (FAINT, FAINT) if node.mark == "faded" else (INK, LINE)
    rows = [
        *(f"<b>{_text(line)}</b>" for line in textwrap.wrap(node.name, 40)),
        *(f'<font point-size="10.5" color="{soft}">{_text(line)}</font>' for line in node.caption),
        *(f'<font point-size="12">{_text(line)}</font>' for line in node.items),
        *(f'<font point-size="10.5" color="{soft}"><i>{_text(line)}</i></font>' for line in node.returns),
        *(f'<font point-size="11" color="{node.outline}"><b>{_text(line)}</b></font>' for line in node.remarks),
    ]
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    style = "filled" + (",rounded" if node.shape == "model" else "") + (",dashed" if node.mark == "removed" else "")
    return (
        f'{node.id} [{_SHAPES[node.shape]}, style="{style}", fillcolor="{node.fill}", color="{node.outline}", '
        f'fontcolor="{ink}", penwidth={3 if node.mark in ("current", "danger") else 1.2}, '
        f'label=<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>]'
    )


def _arrow(arrow: Arrow) -> str:
    stands_out = arrow.passes if arrow.mark is None else arrow.mark != "faded"
    options = [f'color="{arrow.colour}"', f"penwidth={2.2 if stands_out else 1}"]
    if lines := [_text(arrow.label)] * bool(arrow.label) + [f"<i>{_text(note)}</i>" for note in arrow.notes]:
        options += [f"label=< {' <br/> '.join(lines)} >", f'fontcolor="{arrow.colour if arrow.mark else LINE}"']
    if arrow.goes_back or arrow.mark == "removed":
        options.append("style=dashed")
    weight = 1 if arrow.goes_back else 50 if arrow.passes else 3  # a heavy edge is kept straight
    return f"{arrow.source} -> {arrow.target} [weight={weight}, {', '.join(options)}]"


def _text(text: str) -> str:
    # Even in an HTML label, Graphviz puts the node's name in place of \N.
    return html.escape(text).replace("\\", "\\\\")
