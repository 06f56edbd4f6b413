"""The README's commands, pasted into a real shell."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def paste(words, folder):
    """Run the block that has these words, less its installation, which CI tries apart."""
    blocks = re.findall(
        r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    [block] = [block for block in blocks if words in block]
    script = re.sub(r"python3 -m venv .*? pip install [^&\n]*(&&)?", "", block)
    (folder / "examples").symlink_to(ROOT / "examples")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["sh", "-c", script], cwd=folder, env=os.environ | path, capture_output=True, text=True)


def test_the_first_command_prints_gift_cards(tmp_path):
    done = paste("run gifts", tmp_path)
    assert (done.returncode, 3 <= done.stdout.count("https://") <= 5) == (0, True), done


def test_the_crash_and_the_resume_pay_once(tmp_path):
    done = paste("approve_and_die", tmp_path)
    before, _, after = done.stdout.partition("Now: kill -9.")
    assert ("needs_approval" in before, "completed" in after) == (True, True), done
    assert after.splitlines()[-1] == "[(35000,)]"
