"""Fills in the templates and writes them, without ever replacing a file."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal

from phasegate.core.errors import InvalidInput
from phasegate.core.extras import requirement
from phasegate.core.text import listed

Variant = Literal["plain", "fastapi", "django"]

_TEMPLATES = Path(__file__).with_name("templates")


def create(folder: Path, variant: Variant) -> list[str]:
    """Write the project and return its files' names. If that fails, the files that were written are removed."""
    files, written = _files(variant), list[Path]()
    if os.path.lexists(folder / ".gitignore"):  # A new repository often has one, and the project does not need ours.
        del files[".gitignore"]
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise InvalidInput(f"{folder} already has {listed(taken)}, so nothing was written. Name another folder.")
    try:
        for name, text in files.items():
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
    except OSError as error:
        for path in written:
            with suppress(OSError):
                path.unlink()
        raise InvalidInput(
            f"{error.filename or folder} cannot be made ({error.strerror}). Name another folder."
        ) from None
    return [*files]


def _files(variant: Variant) -> dict[str, str]:
    """Where both folders have a file of one name, the variant's text is added to the end."""
    files: dict[str, str] = {}
    for source in (_TEMPLATES / "common", _TEMPLATES / variant):
        for template in sorted(source.rglob("*.tmpl")):
            name = template.relative_to(source).with_suffix("").as_posix().replace("gitignore", ".gitignore")
            text = template.read_text(encoding="utf-8").replace("@PHASEGATE@", requirement("http"))
            files[name] = files.get(name, "") + text.replace("@SECRET@", secrets.token_urlsafe(40))
    return dict(sorted(files.items()))
