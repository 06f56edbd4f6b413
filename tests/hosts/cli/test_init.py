"""CI runs each variant from the built wheel, with `.ci/starter_job.py`, and tests/test_tutorial.py changes one."""

from pathlib import Path

import pytest

from tests.support.cli import phasegate


def contents(folder):
    return {path: path.read_text() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("flags", [[], ["--fastapi"], ["--django"]], ids=str)
def test_it_writes_the_files_that_it_lists_with_nothing_left_to_fill_in(flags):
    listed = phasegate("init", "new/my project", *flags, "--json").json["files"]
    written = contents("new")
    assert set(written) == {Path("new/my project", name) for name in listed}
    assert {"workflow.py", "phasegate.yaml", "cases.yaml", "README.md", ".gitignore"} <= set(listed)
    assert [path for path, text in written.items() if "@PHASEGATE@" in text or "@SECRET@" in text] == []


def test_it_joins_a_folder_that_has_other_files():
    Path(".gitignore").write_text("mine")
    assert (phasegate("init", ".").code, Path(".gitignore").read_text(), Path("app.py").exists()) == (0, "mine", True)


@pytest.mark.parametrize("taken", ["workflow.py", "tests"])
def test_a_file_in_the_way_is_kept_and_nothing_is_left_beside_it(taken):
    Path(taken).write_text("mine")
    outcome = phasegate("init", ".")
    assert (outcome.code, taken in outcome.err, contents(".")) == (2, True, {Path(taken): "mine"})


def test_it_does_not_write_through_a_link_that_leads_nowhere():
    Path("app.py").symlink_to("elsewhere.py")
    assert (phasegate("init", ".").code, Path("elsewhere.py").exists()) == (2, False)


@pytest.mark.parametrize("arguments", [["x" * 300], ["a", "--fastapi", "--django"]], ids=["long", "both"])
def test_bad_usage_exits_2_and_writes_nothing(arguments):
    assert (phasegate("init", *arguments).code, contents(".")) == (2, {})
