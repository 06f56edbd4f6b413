from pathlib import Path

from phasegate.core.files import MAX_FILE_BYTES
from tests.support.cli import phasegate


def test_files_go_with_a_message_and_are_named_in_the_timeline(host):
    Path("scan.png").write_bytes(b"\xff\xd8\xff a JPEG under the wrong suffix")
    Path("notes.TXT").write_text("Hello")
    assert phasegate("run", "payouts", "--id", "r", "--file", "scan.png", "--file", "notes.TXT").code == 0
    assert phasegate("send", "r", "--file", "notes.TXT").code == 0
    journal = phasegate("show", "r", "--journal", "--json").json["journal"]
    types = [[file["media_type"] for file in each["data"]["files"]] for each in journal if each["kind"] == "message"]
    assert types == [["image/jpeg", "text/plain"], ["text/plain"]]
    assert "[scan.png] [notes.TXT]" in phasegate("show", "r").out


def test_a_file_that_cannot_be_sent_is_bad_input_and_creates_no_database():
    Path("empty.txt").touch()
    Path("large.txt").write_bytes(b"x" * (MAX_FILE_BYTES + 1))
    Path("sheet.xlsx").write_bytes(b"PK")
    causes = {"gone.png": "cannot be read", ".": "cannot be read", "empty.txt": "empty", "large.txt": "10,000,000"}
    for name, words in (causes | {"sheet.xlsx": "Convert it"}).items():
        refused = phasegate("run", "gifts", "Hello", "--file", name)
        assert (refused.code, name in refused.err, words in refused.err) == (2, True, True), refused.err
    assert not Path("phasegate.db").exists()
