"""Choices, sources and answers from staff, on the command line. And the file that keeps the links of `serve`."""

import io
import stat
import sys
from types import ModuleType

import pytest

from phasegate import Engine
from phasegate.hosts.cli import chat
from phasegate.hosts.cli.choices import chosen
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.saved_links import SavedLinks
from phasegate.hosts.cli.terminal import Terminal
from tests.support.cli import phasegate
from tests.support.expenses import People, expenses, model_options, permits
from tests.support.travel import Desk


@pytest.fixture
def office(monkeypatch, sqlite_url):
    module = ModuleType("office")
    module.engine = lambda: Engine(sqlite_url, [expenses(), permits()], deps=Desk(), **model_options())
    monkeypatch.setitem(sys.modules, "office", module)
    monkeypatch.setenv("PHASEGATE_APP", "office:engine")
    return module


async def test_typing_a_choices_number_sends_its_text(office, monkeypatch):
    assert "  [1] Parking\n  [2] <b>Roof</b> access\n" in phasegate("run", "permits", "--id", "r").out
    phasegate("send", "r", "1")
    assert "message    Parking" in phasegate("show", "r").out

    monkeypatch.setattr(chat, "_ask", lambda: "2")
    async with office.engine() as engine:
        ana = People().ana
        run = await chat.chat(Invocation(), engine, await engine.start("permits", caller=ana), ana)
        said = [each.data["text"] async for each in engine.events(run.id, caller=ana) if each.kind == "message"]
    assert said == ["<b>Roof</b> access"]


@pytest.mark.parametrize(
    ("choices", "typed", "sent"), [(["a", "b"], "3", "3"), (["2", "4"], "2", "2"), (["25", "50"], "2", "50")]
)
def test_a_number_is_never_taken_for_another_choice(choices, typed, sent):
    assert chosen(choices, typed) == sent


def test_an_approver_is_told_which_message_gave_the_amount(office):
    phasegate("run", "expenses", "The hotel was $350, sorry", "--id", "r")
    phasegate("send", "r", "yes")
    source = 'amount of propose is "$350": message 2 said "The hotel was $350, sorry"'
    assert source in phasegate("show", "r").out
    assert source in phasegate("approve", "r", "--as", "ben", "--role", "manager").out


def test_staff_find_answer_and_close_a_hand_off(office):
    assert "phasegate answer r --close" in phasegate("run", "expenses", "Help", "--id", "r").out
    assert [run["id"] for run in phasegate("list", "--flagged", "--json").json] == ["r"]
    assert phasegate("answer", "r").code == 2
    assert phasegate("answer", "r", "Hello", "--as", "kim", "--json").json["staff"] == "kim"
    phasegate("answer", "r", "--close", "--as", "kim", "--reason", "by phone")
    shown = phasegate("show", "r").out
    assert ("from kim: Hello" in shown, "closed by kim, by phone" in shown) == (True, True)
    assert phasegate("list", "--flagged", "--json").json == []


def token(folder, person="ana", *, renew=False):
    saved = SavedLinks(folder, Terminal(warnings := io.StringIO()), renew=renew)
    made = saved.token("chat", person, None)
    saved.save()
    return made, warnings.getvalue()


def test_a_token_lasts_until_it_is_renewed_and_belongs_to_one_person(tmp_path):
    first = token(tmp_path)
    assert stat.S_IMODE((tmp_path / ".phasegate/serve.json").stat().st_mode) == 0o600
    assert token(tmp_path, "bo") != first == token(tmp_path)
    assert first != token(tmp_path, renew=True) == token(tmp_path)


@pytest.mark.parametrize("spoil", [lambda file: file.chmod(0o644), lambda file: file.write_text("[")])
def test_tokens_that_others_could_read_or_that_are_damaged_are_replaced(tmp_path, spoil):
    first, _ = token(tmp_path)
    spoil(tmp_path / ".phasegate/serve.json")
    second, warning = token(tmp_path)
    assert (second != first, "are replaced" in warning, token(tmp_path)) == (True, True, (second, ""))


def test_a_folder_that_cannot_keep_the_tokens_gives_a_warning(tmp_path):
    (tmp_path / ".phasegate").write_text("")
    assert "will not outlive a restart" in token(tmp_path)[1]
