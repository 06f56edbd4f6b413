"""A picture as a Mermaid flowchart."""

import re

from phasegate.review.picture import FAINT, INK, Arrow, Node, Picture

_SHAPES = {
    "model": ("(", ")"),
    "code": ("[", "]"),
    "guard": ("{{", "}}"),
    "confirm": ("[/", "/]"),
    "approval": ("[/", "\\]"),
    "wait": (">", "]"),
    "effect": ("[(", ")]"),
    "end": ("([", "])"),
}
# Mermaid reads HTML, Markdown and maths in a label, and takes any line with `direction LR` in it as a command.
_SYNTAX = re.compile(r"[^\w ,()↩“”×·…:.-]|(?<![^\W_])[_.:-]|[_.-](?![^\W_])|:(?! )|(?<=direction) |(?<=^\d)\)")


def to_mermaid(picture: Picture) -> str:
    lines = ["flowchart TD", f"accTitle: {_text(picture.title)}", "start((start))"]
    lines += [*map(_node, picture.nodes), *map(_arrow, picture.arrows), f"start --> {picture.nodes[0].id}"]
    lines += [f"style start fill:#ffffff,stroke:{FAINT},color:{INK}"]
    lines += [f"style {node.id} {_style(node)}" for node in picture.nodes]
    for number, arrow in enumerate(picture.arrows):
        if arrow.mark:
            lines.append(f"linkStyle {number} stroke:{arrow.colour},stroke-width:{1 if arrow.mark == 'faded' else 3}px")
    return "\n    ".join(lines) + "\n"


def _node(node: Node) -> str:
    lines = [
        f"<b>{_text(node.name)}</b>",
        *(f"<small>{_text(line)}</small>" for line in node.caption),
        *map(_text, node.items),
        *(f"<small><i>{_text(line)}</i></small>" for line in node.returns),
        *(f"<b>{_text(line)}</b>" for line in node.remarks),
    ]
    left, right = _SHAPES[node.shape]
    return f'{node.id}{left}"{"<br>".join(lines)}"{right}'


def _arrow(arrow: Arrow) -> str:
    line = "-.->" if arrow.goes_back or arrow.mark == "removed" else "==>" if arrow.passes else "-->"
    lines = [_text(arrow.label)] * bool(arrow.label) + [f"<i>{_text(note)}</i>" for note in arrow.notes]
    label = f'|"{"<br>".join(lines)}"|' if lines else ""
    return f"{arrow.source} {line}{label} {arrow.target}"


def _style(node: Node) -> str:
    extra = {"current": ",stroke-width:4px", "danger": ",stroke-width:3px", "removed": ",stroke-dasharray:5 4"}
    ink = FAINT if node.mark == "faded" else INK
    return f"fill:{node.fill},stroke:{node.outline},color:{ink}{extra.get(node.mark or '', '')}"


def _text(text: str) -> str:
    parted = re.sub(r"\$(?=\$)", "$\u2060", text)  # `$$` opens maths even when it is escaped
    return _SYNTAX.sub(lambda found: f"#{ord(found[0])};", parted)
