"""Text that comes from outside: names, messages, and the words of errors."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches

from phasegate.core.errors import InvalidInput, PhasegateError

MAX_NAME = 200
MAX_MESSAGE = 32_000
MAX_REASON = 2_000

_SURROGATE = re.compile("[\ud800-\udfff]")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_SECRET = re.compile(
    r"(?<=://)(?P<user>[^\s:/@]{0,200}:)\S{1,500}(?=@)"
    r"|(?P<field>(?i:password|api[_-]?key|token|secret)=|Bearer )[^\s&]+"
    r"|\b[sr]k[-_][\w*-]{6,}"
)


def is_name(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip()) and len(text) <= MAX_NAME and text.isprintable()


def require_name(what: str, text: str) -> None:
    if not is_name(text):
        raise InvalidInput(f"{what} must be text of 1 to {MAX_NAME} printable characters.")


def require_message(text: str, *, has_files: bool = False) -> None:
    if not isinstance(text, str) or not (text.strip() or has_files):
        raise InvalidInput("The message is empty. Send some text.")
    if len(text) > MAX_MESSAGE:
        raise InvalidInput(f"The message has {len(text):,} characters, and the limit is {MAX_MESSAGE:,}. Shorten it.")


def require_reason(text: str | None) -> None:
    if text is not None and len(text) > MAX_REASON:
        raise InvalidInput(f"The reason has {len(text):,} characters, and the limit is {MAX_REASON:,}. Shorten it.")


def encodable(text: str) -> str:
    """The text without lone surrogates, which no HTTP client can send."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_sendable(text: str) -> bool:
    """Whether a path or a URL can hold it: it has no NUL, and no lone surrogate."""
    return "\0" not in text and not _SURROGATE.search(text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... [{len(text) - limit:,} more characters cut]"


def listed(names: Iterable[str]) -> str:
    """`a, b and c`."""
    *first, last = [*names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name[:MAX_NAME], [*known], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Hide passwords and keys, known by their shape or by their presence in the environment."""
    in_environment = (value for name, value in os.environ.items() if len(value) >= 8 and _SECRET_NAME.search(name))
    for secret in (*secrets, *in_environment):
        text = text.replace(secret, "***") if secret else text
    return _SECRET.sub(lambda found: f"{found['user'] or found['field'] or ''}***", text)


def explain(error: BaseException) -> str:
    """An error in one short passage that is safe to store and show."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        words = str(error)
    except Exception:  # a broken `__str__`
        words = ""
    if not isinstance(error, PhasegateError):
        words = f"{type(error).__name__}: {words}".removesuffix(": ")
    return clip(redact(words[:20_000]), 1_000)


def count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """`2 days`, in the largest unit that divides it."""
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= size and seconds % size == 0:
            return count(seconds // size, unit)
    return count(seconds, "second")
