import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from phasegate.hosts.cli import execute
from tests.support.cli import phasegate

REPLY = "Two and two \\x1b[2J [red]is\nfour.\n"


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def _tutor(monkeypatch, sqlite_url):
    monkeypatch.setenv("PHASEGATE_APP", "tests.support.tutor:engine")
    monkeypatch.setenv("TUTOR_DB", sqlite_url)
    monkeypatch.setenv("TERM", "dumb")
    Path("phasegate.yaml").write_text("model: {stream: true}")


def test_a_terminal_gets_the_reply_as_it_comes_once_and_as_plain_text():
    with redirect_stdout(screen := Screen()), ThreadPoolExecutor(1) as thread:
        assert thread.submit(execute, ["run", "tutor", "2+2"]).result() == 0
    withdrawn = "A wrong start\n(That unfinished reply was withdrawn.)\n"
    assert screen.getvalue().partition("\nRun ")[0] == f"Welcome.\n\n{withdrawn}{REPLY}"


def test_a_pipe_gets_only_the_finished_reply():
    assert phasegate("run", "tutor", "2+2").out.partition("\nRun ")[0] == f"Welcome.\n\n{REPLY}"
