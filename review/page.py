"""The review as one HTML page, with no script and nothing to fetch. `Markup.format` escapes its arguments."""

import json
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files

from markupsafe import Markup, escape

from phasegate.core.text import count, encodable, listed, span
from phasegate.nodes.description import Computed, Description, ToolDescription
from phasegate.review import dot
from phasegate.review.design import Design
from phasegate.review.endings import endings
from phasegate.review.findings import BLIND_SPOT
from phasegate.review.mermaid import to_mermaid
from phasegate.review.review import Review

_PAGE = Markup("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name}: design review</title>
<style>{style}</style>
</head>
<body>
<header><h1>{name}</h1><p>Version {version}, {size}: <strong class="{tone}">{verdict}</strong>.</p><nav>{links}</nav></header>
<main>
{sections}
</main>
</body>
</html>
""")  # noqa: E501
_LIMITS = {
    "steps": "Steps in a turn",
    "seconds": "Seconds of work in a turn",
    "calls": "Tool calls in a step",
    "output_tokens": "Tokens in one answer",
    "result_chars": "Characters of a tool's result that the model sees",
    "context_tokens": "Tokens in a request before the conversation is summarised",
    "tokens": "Tokens in a run",
    "cost": "US dollars in a run",
}
_LEGEND = (
    "Read it from the top. A thick arrow passes a guard, and a dashed one goes back. "
    "A line with ↩ is a way back too, written in the phase that it leaves to keep the picture clear. "
    "An arrow into an end says which earlier writes are undone there, and which a failure leaves standing."
)


def to_html(review: Review) -> str:
    design = review.design
    parts = {"findings": ("Findings", _findings(review)), **_parts(review)}
    if design.children:
        parts["children"] = ("Child workflows", _join(map(_child, review.children)))
    section = Markup('<section id="{}"><h2>{}</h2>\n{}</section>')
    page = _PAGE.format(
        name=design.workflow,
        version=design.version,
        size=count(len(design.phases), "phase"),
        tone="good" if review.passed else "bad",
        verdict=review.verdict,
        style=Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
        links=_join(Markup('<a href="#{}">{}</a>').format(key, title) for key, (title, _) in parts.items()),
        sections=_join(section.format(key, title, body or _note("None.")) for key, (title, body) in parts.items()),
    )
    return encodable(str(page))


def _parts(review: Review) -> dict[str, tuple[str, Markup]]:
    design = review.design
    return {
        "diagram": ("Diagram", _diagram(review)),
        "tools": ("Tools by phase", _matrix(design)),
        "effects": ("Effects", _effects(design)),
        **({"failing": ("Failing paths", table)} if (table := _failing_paths(design)) else {}),
        "approvals": ("Who approves what", _approvals(design)),
        "prompts": ("Prompts and schemas", _join(map(_model_phase, _models(design)))),
        "limits": ("Limits", _limits(design)),
    }


def _child(review: Review) -> Markup:
    parts = (Markup("<h4>{}</h4>{}").format(title, body) for title, body in _parts(review).values() if body)
    article = Markup("<article><h3>{}, version {}</h3>{}</article>")
    return article.format(review.design.workflow, review.design.version, _join(parts))


def _findings(review: Review) -> Markup:
    group = Markup('<div class="finding {}"><h3>{}</h3>{}</div>')
    found = (group.format(each.key, each.heading, _list(each.lines)) for each in review.sections if each.lines)
    return _join([*found, _note(BLIND_SPOT)])


def _diagram(review: Review) -> Markup:
    if dot.can_render():
        return Markup("<figure>{}</figure>{}").format(Markup(dot.to_svg(review.picture)), _note(_LEGEND))
    why = _note(f"The picture needs pygraphviz. {dot.INSTALL} Here is the same diagram as Mermaid text.")
    return why + Markup("<pre>{}</pre>").format(to_mermaid(review.picture))


def _matrix(design: Design) -> Markup:
    shown = {phase.name: {tool.name: tool for tool in phase.facts.tools} for phase in _models(design)}

    def cell(tool: ToolDescription | None) -> str:
        return "" if tool is None else "✓ at times" if tool.when else "✓"

    names = dict.fromkeys(name for tools in shown.values() for name in tools)
    rows = [[name, *(cell(tools.get(name)) for tools in shown.values())] for name in names]
    key = "A tool is neither shown nor run outside its phases. “At times” means only while its `when` holds."
    return _table(["Tool", *shown], rows) + _note(key) if rows else Markup()


def _effects(design: Design) -> Markup:
    rows = [
        [name, f"state.{write.of}", *map(_list, (write.safeguards, write.recovery, write.afterwards))]
        for name, write in design.writes.items()
    ]
    return _table(["Effect", "Writes", "Before the write", "If the reply is lost", "Afterwards"], rows)


def _failing_paths(design: Design) -> Markup:
    rows = [
        [each.source, each.label, each.end, *(", ".join(map(str, fates)) for fates in (each.undone, each.standing))]
        for each in endings(design)
        if each.fails
    ]
    return _table(["From", "Edge", "To the end", "Undone, newest first", "Left standing"], rows)


def _approvals(design: Design) -> Markup:
    rows = []
    for name, phase in design.by_name.items():
        if consent := phase.facts.consent:
            guarded = listed(effect for effect, write in design.writes.items() if name in (*write.guards, *write.after))
            guarded += ", all on one pass" * (len(phase.covers) > 1)
            asked = "If needed" if consent.skippable else "Always"
            rows.append([name, consent.who, f"state.{consent.of}", guarded, asked, consent.expiry])
    return _table(["Phase", "Who", "What", "For the effect", "Asked", "Expires"], rows)


def _model_phase(phase: Description) -> Markup:
    if isinstance((facts := phase.facts).prompt, Computed):
        prompt = _note(f"The prompt is made by the function {facts.prompt.function}, so it cannot be shown.")
    else:
        prompt = Markup("<pre>{}</pre>").format(facts.prompt)
    article = Markup("<article><h3>{}</h3><p>{}</p>{}{}</article>")
    return article.format(phase.name, " ".join(facts.notes), prompt, _join(map(_tool, facts.tools)))


def _tool(tool: ToolDescription) -> Markup:
    terms = _note(f"Timeout: {span(tool.timeout_seconds)}. Retries: {tool.retries}.")
    details = Markup("<details><summary><code>{}</code> {}</summary>{}{}</details>")
    if tool.parameters is None:
        return details.format(tool.name, "On an MCP server, which describes it when a run needs it.", terms, "")
    schema = Markup("<pre>{}</pre>").format(json.dumps(tool.parameters, indent=2, ensure_ascii=False))
    signature = f"{tool.name}({', '.join(tool.parameters.get('properties', ()))})"
    return details.format(signature, tool.description, terms, schema)


def _limits(design: Design) -> Markup:
    rows = [
        [name, "No limit" if value is None else f"{value:,}", _LIMITS.get(name, "")]
        for name, value in design.limits.items()
    ]
    return _table(["Limit", "Value", "Meaning"], rows)


def _models(design: Design) -> list[Description]:
    return [phase for phase in design.phases if phase.facts.tools]


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup:
    if not rows:
        return Markup()
    head = _join(Markup('<th scope="col">{}</th>').format(heading) for heading in headings)
    row, cell = Markup('<tr><th scope="row">{}</th>{}</tr>'), Markup("<td>{}</td>")
    body = _join(row.format(first, _join(map(cell.format, rest))) for first, *rest in rows)
    table = Markup('<div class="wide"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>')
    return table.format(head, body)


def _list(items: Iterable[str]) -> Markup:
    return Markup("<ul>{}</ul>").format(_join(map(Markup("<li>{}</li>").format, map(_prose, items))))


def _note(text: str) -> Markup:
    return Markup('<p class="note">{}</p>').format(_prose(text))


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([a-z_]+)`", r"<code>\1</code>", escape(text)))


def _join(parts: Iterable[Markup]) -> Markup:
    return Markup("\n").join(parts)
