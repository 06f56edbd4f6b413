"""Keeps the tokens and the port of `phasegate serve` in a private file, so that its links outlive a restart."""

import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import dumps
from phasegate.hosts import local_server
from phasegate.hosts.cli.terminal import Terminal

FILE = Path(".phasegate", "serve.json")
MAX_BYTES = 1_000_000


class _Saved(BaseModel):
    port: int = Field(default=0, ge=0, le=65_535)
    tokens: dict[str, str] = {}


class SavedLinks:
    def __init__(self, folder: Path, warnings: Terminal, *, renew: bool) -> None:
        self.file, self._warnings = folder / FILE, warnings
        self._saved = self._read()
        if renew:
            self._saved.tokens = {}

    def listen(self, port: int) -> socket.socket:
        """Port 0 means any, so it is the last one again if that is free."""
        try:
            listener = local_server.listen(port or self._saved.port)
        except InvalidInput:
            if port:
                raise
            listener = local_server.listen(0)
        self._saved.port = listener.getsockname()[1]
        return listener

    def token(self, page: str, person: str, tenant: str | None) -> str:
        """Each person has their own, so that an old link never signs anyone in as someone else."""
        key = dumps([page, person, tenant])
        self._saved.tokens[key] = self._saved.tokens.get(key) or local_server.new_token()
        return self._saved.tokens[key]

    def save(self) -> None:
        try:
            self.file.parent.mkdir(mode=0o700, exist_ok=True)
            (self.file.parent / ".gitignore").write_text("*\n")
            descriptor, name = tempfile.mkstemp(dir=self.file.parent)  # Only its owner can read it.
            with os.fdopen(descriptor, "w", encoding="utf-8") as new:
                new.write(self._saved.model_dump_json())
            Path(name).replace(self.file)
        except OSError as error:
            self._warn(f"{self.file} cannot be written ({error.strerror}), so these links will not outlive a restart.")

    def _read(self) -> _Saved:
        with suppress(OSError, ValueError):
            found = self.file.stat()
            if os.name == "posix" and (found.st_mode & 0o077 or found.st_uid != os.getuid()):
                self._warn(f"Other users could read {self.file}, so its tokens are replaced. Use the new links.")
                return _Saved()
            if self.file.is_file() and found.st_size <= MAX_BYTES:
                return _Saved.model_validate_json(self.file.read_bytes())
        if os.path.lexists(self.file):
            self._warn(f"{self.file} cannot be read, so its tokens are replaced. Use the new links.")
        return _Saved()

    def _warn(self, text: str) -> None:
        self._warnings.line((text, "yellow"))
