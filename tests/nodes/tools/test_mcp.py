import sys

import pytest

from phasegate import Call, McpServer
from phasegate.gating.gate import Admitted, admit
from phasegate.nodes.tools.foreign import ForeignTool
from tests.support import atlas_server
from tests.support.tool_calls import call


async def use(tmp_path, *names):
    """The server dies the first time that it is asked for its tools."""
    server = McpServer(command=[sys.executable, atlas_server.__file__, str(tmp_path / "died")])
    seen, _ = await call([server.tool(name, timeout=20) for name in names], *map(Call, names))
    assert (tmp_path / "died").exists()
    return seen


async def test_embedded_and_structured_content_reach_the_model_and_the_code(tmp_path):
    embedded, *others = await use(tmp_path, "maps.embedded", "structured", "both", "repeated")
    assert (embedded.tool, embedded.value) == ("maps__embedded", "The Nile.\nPo")
    assert embedded.text.splitlines()[2:] == [
        "[A link to More: file:///c.md]",
        "[Content of type image/png cannot be shown.]",
    ]
    assert [(each.value, each.text, each.artifact) for each in others] == [
        ('{"km":30}', '{"km":30}', {"km": 30}),
        ("Two rivers.", 'Two rivers.\n{"km":30}', {"km": 30}),
        ("Two rivers.", "Two rivers.", {"result": "Two rivers."}),
    ]


async def test_one_calls_error_leaves_the_others_running(tmp_path):
    seen = await use(tmp_path, "slow", "picky", "broken")
    assert [each.text for each in seen] == ["Two rivers.", "The year must be in the past", "The tool failed."]


def test_names_that_providers_refuse_become_distinct_names_that_they_accept():
    names = ["a.b", "a_b", "x" * 127 + "1", "x" * 127 + "2", "地図", "河川"]
    assert len({McpServer(url="http://localhost").tool(name).name for name in names}) == len(names)


def draft(number):
    return {"$schema": f"http://json-schema.org/draft-0{number}/schema#"}


def of(rule, **more):
    return {"type": "object", "properties": {"it": rule}, **more}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (of({"pattern": r"^\p{L}+$"}), "Zoë", "Z0e"),
        (of({"pattern": r"^(?!x)(\w)\1$"}), "aa", "xx"),
        (of({"type": "array", "items": [{"type": "number"}], "additionalItems": False}, **draft(7)), "[1]", [1, 2]),
        (of({"minimum": 0, "exclusiveMinimum": True}, **draft(4)), 1, 0),
        (of({"$ref": "#/definitions/title"}, definitions={"title": {"type": "integer"}}, **draft(7)), 1, "a"),
        (of({"anyOf": [{"type": "integer"}, {"$ref": "#"}]}), {"it": {"it": 1}}, {"it": {"it": "a"}}),
        (of({"$ref": "#/$defs/a/items"}, **{"$defs": {"a": {"items": {"const": 1}}, "b": True}}), 1, 2),
        ({"type": "object", "allOf": [of({"type": "integer"}, required=["it"])]}, 1, None),
        ({"type": "object", "oneOf": [of({"const": 1}), of({"const": 2})]}, 2, 3),
        ({"$ref": "#/$defs/a", "$defs": {"a": of({"type": "array", "items": {"$ref": "#/$defs/a"}})}}, [{}], [1]),
        (of({"type": "integer", "allOf": [{"$ref": "other.json"}]}), 1, "a"),
    ],
)
def test_arguments_are_checked_in_the_schemas_own_dialect(schema, good, bad):
    the_tool = ForeignTool(name="t", description="", invoke=print)
    the_tool.set_schema(schema)
    verdicts = admit([Call("t", it=good), Call("t", it=bad)], {"t": the_tool}, limit=2)
    assert (verdicts[0].function.func, isinstance(verdicts[1], Admitted)) == (print, False)
    shown = the_tool.parameters
    assert (shown["type"], [*shown["properties"]], {"allOf", "oneOf", "$ref"} & shown.keys()) == (
        "object",
        ["it"],
        set(),
    )
