"""What a failed model call means. Each failure is passing, a setup mistake, a refused message or an unusable answer."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from json import JSONDecodeError
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from phasegate.core.errors import PhasegateError
from phasegate.core.jsontext import parse

Kind = Literal["passing", "setup", "refused", "refused file", "unusable", "overflow", "unexpected"]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    "context[ _](length|size|window)|exceed_context|too many (input )?tokens|(prompt|input) is too long",
    "maximum model length|exceeds the maximum number of tokens|input tokens exceed|ContextWindowExceeded",
)
# Gemini's ordinary rate limit also says "exceeded your current quota", so those words prove nothing.
_UNPAID = _any_of(
    "insufficient[ _](quota|balance|credits|funds)|credit[ _]balance|billing_(hard_limit|not_active|error)",
    "credits are depleted|spend(ing)?[ _](limit|cap)|specified API usage limits|budget_exceeded",
)
_FILTERED = _any_of(
    "content[ _](filter|policy|management policy)|ContentPolicyViolation|ResponsibleAIPolicy|invalid_prompt",
    "was flagged|content exists risk|data_inspection_failed|PROHIBITED_CONTENT|(cyber|bio)_policy",
)
_FILTERED_ANSWER = _any_of("output blocked by content filter")
_ABOUT_FILES = _any_of(
    r"(?<![a-z])(images?|vision|multi-?modal|pdf|documents?|files?|media|mime|inline_?data|blocks? of type)(?![a-z])",
    "content.{0,40}(must|should) be a( valid)? string|content.{0,20}type|type.{0,20}content",
)
_UNPARSED = _any_of("tool_use_failed|Failed to parse input|error parsing tool call|invalid sequence as part of ToolUse")
_BUSY = _any_of(
    "overloaded|rate[ _]limit|throttl|server_?error|api_error|service_?unavailable|timed? ?out|try again",
    "internalServer|modelStreamError|ModelNotReady",
)
_GARBLED = _any_of("NoneType|no (data|generation)|no choices|null value for|unexpected response")
_NO_KEY = _any_of("api[ _-]?key|authentication|credentials|unauthori[sz]ed|security token")
_CONNECTION = re.compile("Connect|Timeout|Transport|RateLimit|ModelAPIError|IncompleteStream|Protocol|NoResponse")
_SETUP = re.compile("Model(Authentication|PermissionDenied|NotFound|InvalidRequest)|Credentials|ParamValidation")
_NEVER_SENT = re.compile("LocalProtocolError|UnsupportedProtocol|InvalidURL")  # an empty key, or a broken address
_RELAYED = re.compile("Received AWS exception|API returned an error")
_OTHER_LOOP = _any_of("event loop is closed|different (event )?loop")
_STATUS_IN_WORDS = re.compile(r"\(code: (\d{3})\)")
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]{1,12})s")


class ModelUnavailable(PhasegateError):
    """No answer could be had in time. A backup or a fallback may stand in."""

    why = "the model could not be reached"

    def __init__(self, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(f"{self.why.capitalize()}. {detail}".strip())
        self.retry_after = retry_after


class ModelLate(ModelUnavailable):
    why = "the model did not answer in time"


class ModelRejected(PhasegateError):
    """The key, the model's name or another setting is wrong. Falling back would hide it."""


class MessageRefused(Exception):
    """The model or its provider will not take what it was sent, and would refuse it again."""

    def __init__(self, words: str = "", *, for_files: bool = False) -> None:
        self.words, self.for_files = words, for_files
        self.why = "the model could not read an attached file" if for_files else "the model refused the message"


class Overflow(Exception):
    """The request does not fit the model's context."""


class SendAgain(Exception):
    """A transport has changed how it asks, because of the failure that caused this."""


class Unreadable(Exception):
    """The server answered, and the client could not read it."""


class BrokenConnection(Exception):
    """The answer stopped before its end, through no choice of the model's."""


def classify(error: Exception, *, has_files: bool = False) -> Kind:
    """By status code, class name and wording, since each provider's SDK has exceptions of its own."""
    status, words, names = status_of(error), words_of(error), _names(error)
    if isinstance(error, Unreadable) or _UNPARSED.search(words) or _FILTERED_ANSWER.search(words):
        return "unusable"
    if status == 402 or _UNPAID.search(words) or any(_NEVER_SENT.search(_names(each)) for each in _chain(error)):
        return "setup"
    if status in (408, 429) or (status is None and _CONNECTION.search(names)):
        return "passing"
    if _FILTERED.search(words) or "ModelRefusal" in names:
        return "refused"
    if "ContextOverflow" in names or status == 413 or ((status or is_from_server(error)) and _OVERFLOW.search(words)):
        return "overflow"
    if has_files and _is_about_files(status, words):
        return "refused file"
    if status is not None:
        return "passing" if status in (409, 424) or status >= 500 else "setup"
    return _without_status(error, words, names)


def _is_about_files(status: int | None, words: str) -> bool:
    if status is not None and status >= 500:  # llama.cpp and Ollama report a model with no eyes as their own failure
        return bool(_ABOUT_FILES.search(words) and re.search("support|missing data|decode|format", words))
    return status == 415 or (status != 401 and bool(_ABOUT_FILES.search(words)))


def _without_status(error: Exception, words: str, names: str) -> Kind:
    if _SETUP.search(names) or isinstance(error, NotImplementedError):
        return "setup"
    if is_from_server(error):
        is_mistake = re.search("invalid_request|not_found|permission|validationException", words) or _NO_KEY.search(
            words
        )
        return "setup" if is_mistake and not _BUSY.search(words) else "passing"
    if isinstance(error, ValidationError):
        return "unusable" if "Message" in error.title or "Response" in error.title else "setup"
    if isinstance(error, LookupError | AttributeError | RecursionError | JSONDecodeError):
        return "unusable"
    if re.search("ResponseValidation|OutputParser|UnknownApiResponse", names) or _GARBLED.search(words):
        return "unusable"
    # This is how a client turns down its own settings, before it has sent anything.
    return "setup" if isinstance(error, ValueError | TypeError) else "unexpected"


def remedy(error: Exception, key: str | None) -> str:
    """What to change after a setup mistake. `key` is the environment variable that the provider's client reads."""
    status, words = status_of(error), words_of(error)
    if status == 402 or _UNPAID.search(words):
        return "Its account has no credit left. Add some, or check its billing limits"
    if status in (401, 403) or _NO_KEY.search(words):
        return f"Check its key ({key})" if key else "Check its key or credentials"
    if "reasoning_effort" in words or "/responses" in words:
        return (
            "Set `model.api` to `responses` (use_responses_api=True on the model), "
            "or change `model.reasoning_effort` (reasoning_effort=)"
        )
    if "temperature" in words:
        return "Change or remove `model.temperature` (temperature= on the model)"
    if isinstance(error, NotImplementedError) or re.search("not support tool|tool.choice|support tool use", words):
        return "If it cannot call tools, set `model.mode` to `schema` (mode= on the Engine)"
    return "Check its key, name and address (`model.name`, or the Engine's model=)"


def is_from_another_loop(error: Exception) -> bool:
    """Whether the client picked a pooled connection that another event loop had opened."""
    return any(isinstance(each, RuntimeError) and _OTHER_LOOP.search(str(each)) for each in _chain(error))


def status_of(error: Exception) -> int | None:
    for each in _chain(error, implicit=False):
        response = getattr(each, "response", None)
        in_words = _STATUS_IN_WORDS.search(words_of(each))
        candidates = (
            getattr(each, "status_code", None),
            getattr(response, "status_code", None),
            _aws(each).get("HTTPStatusCode"),
            getattr(each, "code", None),
            body_of(each).get("code"),
            in_words and in_words[1],
        )
        for status in map(str, candidates):
            if re.fullmatch("[45][0-9][0-9]", status):
                return int(status)
    return None


def is_from_server(error: Exception) -> bool:
    """Whether it passes on an error that a server put inside a 200, or in the middle of a stream."""
    return bool(body_of(error) or "ResponseError" in _names(error) or _RELAYED.search(words_of(error)))


def body_of(error: BaseException) -> Mapping[str, Any]:
    """The error object that a server sent, wherever the client put it."""
    for body in (getattr(error, "body", None), getattr(error, "response", None), *error.args[:1]):
        if isinstance(body := body.model_dump() if isinstance(body, BaseModel) else body, Mapping):
            inner = body.get("error") or body.get("Error")
            return inner if isinstance(inner, Mapping) else body
    # OpenRouter's client fails to read an error inside a 200 as an answer, and keeps the body as text.
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        if isinstance(inner := parse(getattr(error, "body", ""))["error"], Mapping):
            return inner
    return {}


def words_of(error: BaseException) -> str:
    try:
        return f"{str(error)[:5_000]} {str(getattr(error, 'body', None) or '')[:5_000]}"
    except Exception:  # a broken `__str__`
        return ""


def requests_behind(error: Exception) -> int:
    """How many requests the client made before it gave up."""
    return 1 + int(_aws(error).get("RetryAttempts", 0))


def retry_after(error: Exception) -> float:
    """The seconds that the server asked for, or 0."""
    for each in _chain(error, implicit=False):
        response = getattr(each, "response", None) or getattr(each, "raw_response", None)
        headers = getattr(response, "headers", None) or _aws(each).get("HTTPHeaders") or {}
        with suppress(ValueError):
            if "retry-after-ms" in headers:
                return max(0, float(headers["retry-after-ms"]) / 1000)
            if asked := headers.get("retry-after"):
                return max(0, parsedate_to_datetime(asked).timestamp() - time.time() if ":" in asked else float(asked))
            if found := _RETRY_DELAY.search(words_of(each)):  # Gemini says it in the body
                return float(found[1])
    return 0


def _aws(error: BaseException) -> Mapping[str, Any]:
    response = getattr(error, "response", None)
    return response.get("ResponseMetadata", {}) if isinstance(response, Mapping) else {}


def _names(error: BaseException) -> str:
    return " ".join(kind.__name__ for kind in type(error).__mro__)


def _chain(error: BaseException, *, implicit: bool = True) -> Iterator[BaseException]:
    """The error and its causes. Some LangChain clients leave the status on the SDK's error, which they wrap."""
    each: BaseException | None = error
    for _ in range(8):
        if each is not None:
            yield each
            each = each.__cause__ or (each.__context__ if implicit else None)
