"""Silences the old Fontconfig in pygraphviz's wheels, which warns about every newer setting on the system."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2


@contextmanager
def quiet_fontconfig() -> Iterator[None]:
    """Drop only Fontconfig's warnings. C code writes them, so this redirects standard error for the whole process."""
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(_STDERR), "wb") as original:
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(original.fileno(), _STDERR)
            held.seek(0)
            original.writelines(line for line in held if not line.startswith(b"Fontconfig warning"))
