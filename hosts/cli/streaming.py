"""Prints a model's reply to a terminal as it is written."""

from phasegate.core.run import Event
from phasegate.hosts.cli.terminal import Terminal, safe


class ReplyPrinter:
    """Prints a turn's deltas, and remembers what it has printed so that the finished reply is not printed twice."""

    def __init__(self, out: Terminal) -> None:
        self._out = out
        self._printed: list[str] = []
        self._waiting: list[str] = []
        self._draft = ""

    def show(self, event: Event) -> None:
        if event.kind == "delta":
            self._add(event.data["text"])
        elif event.kind == "discard":
            self.withdraw()
        elif event.kind == "reply":
            self._finish(event.data["text"])

    def withdraw(self) -> None:
        """Mark unfinished text as withdrawn. It cannot be erased reliably once it has wrapped or scrolled."""
        if self._draft.strip():
            self._out.line()
            self._out.line(("(That unfinished reply was withdrawn.)", "yellow"))
        self._draft = ""

    def rest_of(self, reply: str) -> str:
        """Return the part of a turn's reply that has not been printed, and get ready for the next turn."""
        for paragraph in self._printed:
            reply = reply.replace(paragraph, "", 1).strip("\n")
        self._printed, self._waiting = [], []
        return reply

    def _add(self, text: str) -> None:
        for paragraph in self._waiting:  # The workflow's code said these first.
            self._out.line(paragraph, "\n")
        self._printed, self._waiting = self._printed + self._waiting, []
        # Space is held back until text follows it, since a reply is trimmed and "\r\n" may come in two pieces.
        shown, self._draft = len(self._draft.strip()), self._draft + text
        self._out.write(safe(self._draft.strip()[shown:]))

    def _finish(self, reply: str) -> None:
        if (shown := self._draft.strip()) and reply.startswith(shown):
            self._out.line(reply[len(shown) :])
            self._printed.append(reply)
            self._draft = ""
        else:
            self._waiting.append(reply)
