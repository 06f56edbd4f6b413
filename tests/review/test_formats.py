import json
import re
import socket
import sys
from xml.etree import ElementTree

import pytest

from phasegate import McpServer, Status
from phasegate.engine.graph import compile_graph
from phasegate.engine.workflow import blueprint_of
from phasegate.errors import InvalidInput
from phasegate.graphs import gifts, refunds
from tests.support.designs import HOSTILE, blank, code, effect, hostile, model, thirty_phases
from tests.support.flows import library, payouts
from tests.support.mermaid import mermaid_script

FORMATS = ["mermaid", "dot", "svg", "png", "html", "json"]
FLOWS = [gifts.workflow, refunds.workflow, thirty_phases, payouts]
SVG = "{http://www.w3.org/2000/svg}"


def shapes(svg, kind):
    """Each node's or edge's lines of text, by its id."""
    groups = (group for group in ElementTree.fromstring(svg).iter(f"{SVG}g") if group.get("class") == kind)
    return {
        g.findtext(f"{SVG}title"): [text.text.replace("\xa0", " ") for text in g.iter(f"{SVG}text")] for g in groups
    }


@pytest.fixture
def no_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)


@pytest.mark.parametrize("make", FLOWS)
def test_every_format_has_the_nodes_and_edges_of_the_compiled_graph(make):
    flow = make()
    compiled = compile_graph(blueprint_of(flow), None).get_graph()
    nodes = set(compiled.nodes) - {"__start__", "__end__"}
    edges = {(edge.source, edge.target) for edge in compiled.edges if {edge.source, edge.target} <= nodes}

    phases = json.loads(flow.draw("json"))["phases"]
    assert {phase["name"] for phase in phases} == nodes
    assert {(phase["name"], edge["target"]) for phase in phases for edge in phase["edges"]} == edges

    svg, mermaid = flow.draw("svg"), flow.draw()
    in_svg = {id: " ".join(lines) for id, lines in shapes(svg, "node").items() if id != "start"}
    in_mermaid = dict(re.findall(r'^ +(p_\w+)\W+"(<b>.*)"', mermaid, re.MULTILINE))
    for boxes, arrows in (
        (in_svg, re.findall(r"p_(\w+)->p_(\w+)", " ".join(shapes(svg, "edge")))),
        (in_mermaid, re.findall(r"p_(\w+) [-=.]+>(?:\|.*\|)? p_(\w+)", mermaid)),
    ):
        written = [(id[2:], target) for id, text in boxes.items() for target in re.findall(r"↩ (\w+)", text)]
        assert {id[2:] for id in boxes} == nodes
        assert sorted(arrows + written) == sorted(edges)


def test_kinds_differ_in_shape_and_not_only_in_colour():
    flow = thirty_phases()
    samples = ["intake", "route", "check_car", "confirm_car", "approve_car", "ask", "pay_car", "done"]
    in_mermaid = {re.search(rf'p_{name}(\W+)"<b>.*"(.*)', flow.draw()).groups() for name in samples}
    in_dot = {re.search(rf'p_{name} \[(.*?), margin.*?style="(.*?)"', flow.draw("dot")).groups() for name in samples}
    assert len(in_mermaid) == len(in_dot) == len(samples)


def test_a_picture_tells_of_tools_waits_guards_effects_and_statuses():
    svg = thirty_phases().draw("svg")
    boxes = shapes(svg, "node")
    assert len(boxes) == 30 + 1
    assert boxes["p_assess_car"][-2:] == ["read_car_report", "estimate"]
    assert "waits for a signal, up to 7 days" in boxes["p_papers_for_car"]
    assert "waits 7 days" in boxes["p_cool_off"]
    assert "guard: adjuster approves" in boxes["p_approve_car"]
    assert "guards: check_car, confirm_car, approve_car after: identify" in " ".join(boxes["p_pay_car"])
    assert "end: refused" in boxes["p_closed"]
    assert shapes(svg, "edge")["p_approve_car->p_pay_car"][0].strip() == "approved"


@pytest.mark.parametrize("make", FLOWS)
def test_the_way_to_each_effect_reads_downwards(make):
    flow = make()
    groups = ElementTree.fromstring(flow.draw("svg")).iter(f"{SVG}g")
    depth = {g.findtext(f"{SVG}title"): float(t.get("y")) for g in groups if (t := g.find(f"{SVG}text")) is not None}
    start = blueprint_of(flow).start.name
    assert min((id for id in depth if re.fullmatch(r"p_\w+", id)), key=depth.get) == f"p_{start}"
    for write in blueprint_of(flow).writes:
        way = [depth[f"p_{name}"] for name in (start, *write.guards, write.phase)]
        assert way == sorted(set(way))


def test_every_format_renders_with_no_network_and_no_program(monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        raise AssertionError("Drawing reached for the network.")

    started = tmp_path / "started"
    server = McpServer(command=[sys.executable, "-c", f"open({str(started)!r}, 'w')"])
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setenv("PATH", "")
    drawn = {format: library(tools=[server.tool("remote")]).draw(format) for format in FORMATS}
    assert drawn.pop("png").startswith(b"\x89PNG")
    assert all("remote" in text for text in drawn.values())
    assert not started.exists()


def test_hostile_names_stay_text_in_svg():
    svg = hostile().draw("svg")
    assert [lines[0] for lines in shapes(svg, "node").values() if lines and lines[0] in HOSTILE] == HOSTILE
    assert {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(svg).iter()} <= {
        *("svg", "g", "title", "text", "path", "polygon", "ellipse")
    }
    assert hostile().draw("png").startswith(b"\x89PNG")


async def test_mermaid_itself_draws_each_workflow_with_its_names_as_text(page, tmp_path):
    (old := tmp_path / "old.json").write_text(thirty_phases().draw("json"))
    await page.add_script_tag(path=mermaid_script())
    render = "async text => { document.body.innerHTML = (await mermaid.render('g' + Date.now(), text)).svg }"
    for flow in (refunds.workflow(), hostile()):
        await page.evaluate(render, flow.draw())
        names = await page.locator(".node b").all_text_contents()
        assert [name.replace("\N{WORD JOINER}", "") for name in names] == [*blueprint_of(flow).phases]
    assert await page.locator("body :is(img, script, a, code, em, strong, li)").count() == 0
    for text in (gifts.workflow().draw(), thirty_phases().draw(), hostile().draw(against=old)):
        assert await page.evaluate("text => mermaid.parse(text)", text)


def test_a_failed_proof_is_drawn_with_its_path():
    flow = blank()
    code(flow, "read", "check", "pay")
    code(flow, "check", "pay", passes="pay")
    effect(flow, "pay", guards=["check"], then="done", declined="done")
    flow.end("done", Status.COMPLETED)
    drawn = flow.draw("dot")
    assert re.findall(r'(\w+ -> \w+) .*color="#cf222e"', drawn) == ["p_read -> p_pay"]
    assert "reached without check" in drawn


def test_a_notebook_shows_a_picture_and_the_workflow_can_still_grow():
    flow = blank()
    code(flow, "read", "done")
    assert "cannot be drawn yet" in flow._repr_mimebundle_(include=None, exclude=None)["text/plain"]
    flow.end("done", Status.COMPLETED)
    assert "p_done" in shapes(flow._repr_mimebundle_()["image/svg+xml"], "node")
    model(flow, "later", "done")


def test_without_graphviz_each_format_works_or_says_what_to_install(no_graphviz):
    flow = library()
    for format in ("svg", "png"):
        with pytest.raises(InvalidInput, match=r"needs pygraphviz.*phasegate\[draw\]"):
            flow.draw(format)
    for text in (flow.draw("html"), flow._repr_mimebundle_()["text/markdown"]):
        assert "phasegate[draw] @ " in text
        assert "flowchart TD" in text
    assert flow.draw("dot").startswith("digraph")


def test_an_unknown_format_is_told_the_known_ones():
    with pytest.raises(InvalidInput, match="mermaid, dot, svg, png, html and json"):
        library().draw("pdf")


@pytest.mark.parametrize("package", [gifts, refunds])
def test_the_committed_diagrams_are_fresh(package, pytestconfig):
    """Words and arrows are compared. Positions depend on the machine's fonts."""
    flow = package.workflow()
    file = f"docs/diagrams/{flow.name}.svg"
    committed, fresh = (pytestconfig.rootpath / file).read_text(encoding="utf-8"), flow.draw("svg")
    for kind in ("graph", "node", "edge"):
        was, now = ({id: sorted(lines) for id, lines in shapes(svg, kind).items()} for svg in (committed, fresh))
        assert was == now, f"{file} is stale. Refresh it with: phasegate graph {flow.name} -o {file}"
