"""The review as one HTML page, with no script and nothing to fetch. `Markup.format` escapes all that it is given."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from markupsafe import Markup, escape

from phasegate.core.text import encodable, listed
from phasegate.engine.review import dot
from phasegate.engine.review.design import Approval, Computed, Confirm, Design, Effect, Model, Tool
from phasegate.engine.review.findings import BLIND_SPOT
from phasegate.engine.review.mermaid import to_mermaid
from phasegate.engine.review.review import Review
from phasegate.engine.review.wording import count, span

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
    "A line with ↩ is a way back too, written in the phase that it leaves to keep the picture clear."
)


def to_html(review: Review) -> str:
    design = review.design
    parts = {
        "findings": ("Findings", _findings(review)),
        "diagram": ("Diagram", _diagram(review)),
        "tools": ("Tools by phase", _matrix(design)),
        "effects": ("Effects", _effects(design)),
        "approvals": ("Who approves what", _approvals(design)),
        "prompts": ("Prompts and schemas", _join(map(_model_phase, _models(design)))),
        "limits": ("Limits", _limits(design)),
    }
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
    shown = {phase.name: {tool.name: tool for tool in phase.tools} for phase in _models(design)}

    def cell(tool: Tool | None) -> str:
        return "" if tool is None else "✓ at times" if tool.when else "✓"

    names = dict.fromkeys(name for tools in shown.values() for name in tools)
    rows = [[name, *(cell(tools.get(name)) for tools in shown.values())] for name in names]
    key = "A tool is neither shown nor run outside its phases. “At times” means only while its `when` holds."
    return _table(["Tool", *shown], rows) + _note(key) if rows else Markup()


def _effects(design: Design) -> Markup:
    rows = [
        [effect.name, f"state.{effect.of}", _list(_safeguards(effect)), _list(_recovery(effect))]
        for effect in design.effects
    ]
    return _table(["Effect", "Writes", "Before the write", "If the reply is lost"], rows)


def _safeguards(effect: Effect) -> Iterator[str]:
    yield f"Guards: {listed(effect.guards)}."
    if effect.after:
        yield f"Once in the run: {listed(effect.after)}."
    yield "One write at a time holds its key." if effect.key else "It has no key, so runs can write at the same time."
    yield "Its check runs just before sending." if effect.check else "It has no last check."


def _recovery(effect: Effect) -> Iterator[str]:
    yield f"An attempt is waited for up to {span(effect.timeout_seconds)}."
    yield "It is looked up at the provider." if effect.lookup else "It cannot be looked up."
    match effect.idempotent_for_seconds:
        case None:
            yield "It is never sent again."
        case Computed(function=function):
            yield f"It is sent again, with the same id, for as long as the function {function} allows."
        case seconds:
            yield f"It is sent again, with the same id, for {span(seconds)}."
    yield "Failing that, the run is outcome_unknown until it is settled."
    if effect.record:
        yield "Once done, it is recorded."


def _approvals(design: Design) -> Markup:
    rows = []
    for phase in design.phases:
        if isinstance(phase, Approval):
            others = "".join(f", nor whoever decided {name}" for name in phase.distinct_from)
            who = f"Someone with the role {phase.role}; never the requester{others}"
            expiry = "Never" if phase.expires_seconds is None else f"After {span(phase.expires_seconds)}"
        elif isinstance(phase, Confirm):
            who, expiry = "The caller, with a plain yes", "Never"
        else:
            continue
        guarded = listed(effect.name for effect in design.effects if phase.name in (*effect.guards, *effect.after))
        rows.append([phase.name, who, f"state.{phase.of}", guarded, "If needed" if phase.needed else "Always", expiry])
    return _table(["Phase", "Who", "What", "For the effect", "Asked", "Expires"], rows)


def _model_phase(phase: Model) -> Markup:
    facts = [
        "The model talks to the caller." if phase.talks else "The model only calls tools.",
        "Code sees each reply first." if phase.reply else "",
        f"Tries: {phase.tries}.",
        "Rules stand in when the model fails." if phase.fallback else "There is no fallback.",
        "It has a model of its own." if phase.own_model else "",
    ]
    if isinstance(phase.prompt, Computed):
        prompt = _note(f"The prompt is made by the function {phase.prompt.function}, so it cannot be shown.")
    else:
        prompt = Markup("<pre>{}</pre>").format(phase.prompt)
    article = Markup("<article><h3>{}</h3><p>{}</p>{}{}</article>")
    return article.format(phase.name, " ".join(filter(None, facts)), prompt, _join(map(_tool, phase.tools)))


def _tool(tool: Tool) -> Markup:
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


def _models(design: Design) -> list[Model]:
    return [phase for phase in design.phases if isinstance(phase, Model)]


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
