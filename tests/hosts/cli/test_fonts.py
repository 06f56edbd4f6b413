import os

from phasegate.hosts.cli.fonts import quiet_fontconfig
from tests.support.cli import phasegate_process


def test_drawing_prints_no_warning_about_the_systems_fonts(tmp_path):
    (settings := tmp_path / "fonts.conf").write_text("<fontconfig><from-a-later-version/></fontconfig>")
    drawn = phasegate_process("graph", "gifts", "--format", "svg", cwd=tmp_path, env={"FONTCONFIG_FILE": str(settings)})
    assert (drawn.code, drawn.err) == (0, "")
    assert drawn.out.startswith("<svg")


def test_other_warnings_still_get_through(capfd):
    with quiet_fontconfig():
        os.write(2, b"Fontconfig warning: unknown element\nError: no layout\n")
    assert capfd.readouterr().err == "Error: no layout\n"
