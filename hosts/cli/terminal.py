"""Writes to a terminal or a pipe. Control characters are escaped, so that untrusted text cannot drive the terminal."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import RenderableType

# These are control characters, characters that change the direction of text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Escape every character that a terminal would interpret instead of showing."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else f"{line[: limit - 3]}..."


class Terminal:
    """One output stream. Styles are Rich's, and apply only on a terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Write a line whose parts are text or (text, style). It is not wrapped, so links and commands copy whole."""
        styled = [(safe(part), "") if isinstance(part, str) else (safe(part[0]), part[1]) for part in parts]
        if not self.stream.isatty():
            return self.write("".join(text for text, _ in styled) + "\n")
        from rich.text import Text

        return self._render(Text.assemble(*styled))

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Write a table with one line for each row. Cells are never truncated."""
        from rich.cells import cell_len

        lines = [[safe(one_line(cell)) for cell in row] for row in (headings, *rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for place, cells in enumerate(lines):
            padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
            self.line(("  ".join(padded).rstrip(), "" if place else "bold"))

    def write(self, text: str) -> None:
        """Write trusted text without escaping it. If the pipe has been closed, the command still carries on."""
        encoding = self.stream.encoding or "utf-8"
        try:
            self.stream.write(text.encode(encoding, "replace").decode(encoding))
            self.stream.flush()
        except BrokenPipeError:
            self.discard()

    def discard(self) -> None:
        """Send further output to the null device, including what Python would otherwise fail to flush at exit."""
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, self.stream.fileno())
        os.close(nowhere)

    def _render(self, renderable: "RenderableType") -> None:
        from rich.console import Console

        console = Console(file=self.stream, soft_wrap=True)
        with console.capture() as captured:
            console.print(renderable)
        self.write(captured.get())
