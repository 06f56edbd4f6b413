import io
import json
import os
import pty
import re
import select
from pathlib import Path

import pytest

from phasegate.hosts.cli.terminal import Terminal
from tests.support.cli import finish, phasegate, phasegate_process, spawn

HOSTILE = "[red]x[/] :smile: \x1b]0;title\x07\x9b2J\r\u202e\ud800"
SHOWN = r"[red]x[/] :smile: \x1b]0;title\x07\x9b2J\r\u202e\ud800"

NOISY = """
import atexit, os
from phasegate import Engine
from tests.support.flows import Bank, payouts

print("on import")
os.write(1, b"past sys.stdout")
atexit.register(print, "at exit")
engine = Engine("sqlite:///runs.db", [payouts()], deps=Bank())
"""


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [io.StringIO, Screen])
def test_text_is_shown_and_never_obeyed(stream):
    Terminal(screen := stream()).line(HOSTILE)
    assert screen.getvalue() == SHOWN + "\n"


def test_a_runs_text_stays_text_in_every_view(host):
    phasegate("run", "filing", HOSTILE, "--id", "r", "--state", json.dumps({"name": HOSTILE[:-1]}))
    for arguments in (["signal", "r", "papers"], ["show", "r"], ["show", "r", "--journal"], ["show", HOSTILE]):
        shown = phasegate(*arguments)
        assert "[red]x[/]" in shown.out + shown.err
        assert (shown.out + shown.err).replace("\n", "").isprintable()
    assert phasegate("show", "r", "--journal", "--json").out.isascii()


def test_json_is_alone_on_standard_output_whatever_a_host_prints():
    Path("noisy.py").write_text(NOISY)
    listed = phasegate_process("list", "--json", env={"PHASEGATE_APP": "noisy:engine"})
    assert (listed.code, listed.out) == (0, "[]\n")
    assert all(words in listed.err for words in ("on import", "past sys.stdout", "at exit"))


def test_reading_imports_no_model_stack_and_survives_an_ascii_terminal():
    phasegate("run", "gifts", "コーヒー", "--id", "r", "--background")
    for arguments, told in ((["show", "r"], "????"), (["list"], "running")):
        shown = phasegate_process(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "ascii"})
        assert shown.code == 0
        assert told in shown.out
        assert "sqlalchemy" in shown.err
        assert not re.search(r"\| +(langgraph|langchain|langsmith|openai|alembic)", shown.err)


def test_help_imports_nothing_heavy():
    helped = phasegate_process("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "resume" in helped.out
    assert not re.search(r"\| +(sqlalchemy|rich|yaml|asyncio|langgraph|pydantic)\b", helped.err)


@pytest.mark.parametrize(("group", "listed"), [([], "worker"), (["db"], "prune")])
def test_help_cuts_no_summary_short(group, listed, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = phasegate(*group, "--help").out.partition("Commands:")[2]
    assert listed in commands
    assert "..." not in commands


def test_usage_brackets_an_optional_argument_once():
    for name in ("run", "signal", "resume", "mcp"):
        assert re.search(r" \[[A-Z]+\]$", phasegate(name, "--help").out.splitlines()[0])


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (["--help"], ["--version"], ["--version", "--json"]):
        ended = finish(spawn(*arguments, stdout=writer))
        assert (ended.code, ended.err) == (0, "")
    os.close(writer)


def test_on_a_terminal_run_is_a_chat():
    keyboard, terminal = pty.openpty()
    process = spawn("run", "gifts", "A gift", "--id", "r", stdin=terminal, stdout=terminal)

    def answer(text):
        seen = b""
        while not seen.endswith(b"> "):
            assert select.select([keyboard], [], [], 100)[0], seen
            seen += os.read(keyboard, 65_536)
        os.write(keyboard, text.encode() + b"\n")
        return seen.decode()

    try:
        assert "budget" in answer("She loves coffee. Up to $60.")
        assert "https://" in answer("")
    finally:
        ended = finish(process)
        os.close(keyboard)
        os.close(terminal)
    assert ended.code == 0
    assert phasegate("show", "r", "--json").json["status"] == "completed"
