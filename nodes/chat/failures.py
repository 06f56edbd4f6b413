"""What a failed model call means."""

import re
import time
from email.utils import parsedate_to_datetime
from typing import Literal

from phasegate.core.errors import PhasegateError

Kind = Literal["passing", "overflow", "malformed", "rejected", "unexpected"]

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|exceed_context|too many tokens|(prompt|input) is too long", re.IGNORECASE
)
_UNPARSED = re.compile("tool_use_failed|Failed to parse input")  # the server could not read its own model
_PASSING = re.compile("Connect|Timeout|Transport|RateLimit|ModelAPIError")


class ModelUnavailable(PhasegateError):
    """No answer could be had in time. A fallback may stand in."""

    why = "the model could not be reached"

    def __init__(self, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(f"{self.why.capitalize()}. {detail}".strip())
        self.retry_after = retry_after


class ModelLate(ModelUnavailable):
    why = "the model did not answer in time"


class ModelRejected(PhasegateError):
    """The key, the model's name or the request is wrong. Falling back would hide it."""


class Overflow(Exception):
    """The request does not fit the model's context."""


def classify(error: Exception) -> Kind:
    """By status code and class name, which mean the same in every provider's SDK."""
    status = status_of(error)
    names = " ".join(kind.__name__ for kind in type(error).__mro__)
    if status != 429 and ("ContextOverflow" in names or (status and _OVERFLOW.search(str(error)[:5_000]))):
        return "overflow"
    if status is not None and status >= 400:
        if _UNPARSED.search(str(error)[:5_000]):
            return "malformed"
        return "overflow" if status == 413 else "passing" if status in (408, 409, 429) or status >= 500 else "rejected"
    if _PASSING.search(names):
        return "passing"
    if re.search("Model(Authentication|PermissionDenied|NotFound|InvalidRequest)", names):
        return "rejected"
    unreadable = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
    return "malformed" if isinstance(error, unreadable) or "ResponseValidation" in names else "unexpected"


def status_of(error: Exception) -> int | None:
    status = getattr(error, "status_code", None) or getattr(getattr(error, "response", None), "status_code", None)
    return status if isinstance(status, int) else None


def retry_after(error: Exception) -> float:
    """The seconds that the server asked for, or 0."""
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    try:
        if "retry-after-ms" in headers:
            return max(0, float(headers["retry-after-ms"]) / 1000)
        asked = headers.get("retry-after", "0")
        return max(0, parsedate_to_datetime(asked).timestamp() - time.time() if ":" in asked else float(asked))
    except ValueError:
        return 0
