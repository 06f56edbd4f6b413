"""Follows the tutorial in an empty folder: it runs each command, and makes each change."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.cli import phasegate

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")
STARTER_MODULES = ("app", "bank", "workflow")


def command(*arguments):
    try:
        return phasegate(*arguments)
    finally:
        for name in STARTER_MODULES:  # The next command must see the files as they are then.
            sys.modules.pop(name, None)


def side(diff, dropped):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != dropped)


def test_the_tutorial_leads_to_a_changed_workflow_whose_tests_and_cases_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("DATABASE_URL", raising=False)
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        kind, text = block.groups()
        if kind == "sh":
            for program, *arguments in map(shlex.split, text.splitlines()):
                if program == "cd":
                    monkeypatch.chdir(*arguments)
                elif program == "phasegate":
                    assert (outcome := command(*arguments)).code == 0, outcome
        elif kind == "text":
            assert ((failed := command("check")).code, text.strip() in failed.out + failed.err) == (1, True), failed
        elif kind == "diff":
            source = (file := Path("workflow.py")).read_text()
            assert source.count(side(text, "+")) == 1
            file.write_text(source.replace(side(text, "+"), side(text, "-")))
        else:
            file = Path(re.findall(r"to the end of `(.*?)`", PAGE[: block.start()])[-1])
            file.write_text(f"{file.read_text()}\n{text}")
    assert "7 of 7" in outcome.out
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    tests = subprocess.run([sys.executable, "-m", "pytest", "-k", "not crash"], capture_output=True, text=True)
    assert "4 passed, 1 deselected" in tests.stdout, tests.stdout
