"""Turns an error into one message and an exit code."""

import logging
import os
import traceback

from typer import Abort, TyperException

from phasegate.core.errors import InvalidInput, PhasegateError, Refused, WorkflowError
from phasegate.core.text import clip, explain, redact
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import Terminal

FAILED, BAD_INPUT, REFUSED, UNFINISHED, INTERRUPTED = 1, 2, 3, 4, 130


def report(cli: Invocation, error: BaseException) -> int:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if os.environ.get("PHASEGATE_DEBUG"):
        cli.err.line(redact("".join(traceback.format_exception(error))))
    code, message = _describe(error)
    message = redact(clip(message, 10_000))
    cli.result = {"error": message, "kind": "Usage" if isinstance(error, TyperException) else type(error).__name__}
    cli.err.line(("Error: ", "bold red") if code != INTERRUPTED else "\n", message)
    return code


def _describe(error: BaseException) -> tuple[int, str]:
    match error:
        case KeyboardInterrupt() | Abort():
            return INTERRUPTED, "Interrupted. Every finished step is kept: `phasegate resume RUN` continues a run."
        case TyperException():
            context = getattr(error, "ctx", None)
            usage = f"\n{context.get_usage()}\n`{context.command_path} --help` says more." if context else ""
            return BAD_INPUT, error.format_message() + usage
        case InvalidInput() | WorkflowError():
            return BAD_INPUT, str(error)
        case Refused():
            return REFUSED, str(error)
        case PhasegateError():
            return FAILED, str(error)
        case _:
            return FAILED, f"{explain(error)}. Set PHASEGATE_DEBUG=1 to see where it came from."


class PlainLog(logging.Handler):
    """Prints log records that no other handler takes, each as one line with secrets redacted."""

    def __init__(self, terminal: Terminal, level: int = logging.WARNING) -> None:
        super().__init__(level)
        self._terminal = terminal

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record) if os.environ.get("PHASEGATE_DEBUG") else record.getMessage().partition("\n")[0]
        self._terminal.line((redact(text), "yellow" if record.levelno >= logging.WARNING else ""))
