"""The fields that other providers add to /chat/completions, which ChatOpenAI neither reads nor sends."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self

from pydantic import BaseModel

_REASONING = ("reasoning_content", "reasoning")
_WHOLE = ("extra_content", "provider_specific_fields")
_GROWING = ("text", "summary")


class Tap:
    """Stands in for the SDK's `chat.completions` during one request, as ChatOpenAI's `async_client`.

    Args:
        completions: The SDK's own resource, which does the sending.
        edit: Changes the request's body in place.
    """

    def __init__(self, completions: Any, edit: Callable[[dict[str, Any]], None]) -> None:
        self._completions, self.edit = completions, edit
        self.is_answered, self.refusal = False, ""
        self._message: dict[str, Any] = {}
        self._calls: list[dict[str, Any]] = []
        self._places: dict[int, dict[str, Any]] = {}

    def kept(self) -> dict[str, Any]:
        """What to add to this answer's message, and to each of its calls, when it is sent back."""
        return {"message": self._message, "calls": self._calls} if self._message or any(self._calls) else {}

    async def create(self, **body: Any) -> Any:
        self.edit(body)
        return self.watch(await self._completions.create(**body), is_stream=bool(body.get("stream")))

    @property
    def with_raw_response(self) -> "_RawResponse":
        return _RawResponse(self)

    async def create_raw(self, body: dict[str, Any]) -> Any:
        self.edit(body)
        response = await self._completions.with_raw_response.create(**body)
        self.is_answered = True
        return response

    def watch(self, result: Any, *, is_stream: bool) -> Any:
        self.is_answered = True
        if is_stream:
            return _Stream(result, self)
        self.take(result, "message")
        return result

    def take(self, result: Any, part: str) -> None:
        """Note the extras in a whole answer or in one chunk. If it is malformed, ChatOpenAI will say so."""
        with suppress(AttributeError, LookupError, TypeError):
            message = getattr(result.choices[0], part)
            extras = message.model_extra or {}
            for name in (name for name in _REASONING if isinstance(extras.get(name), str)):
                self._message[name] = self._message.get(name, "") + extras[name]
            self._message |= {name: extras[name] for name in _WHOLE if extras.get(name)}
            for detail in extras.get("reasoning_details") or ():
                _add_detail(self._message.setdefault("reasoning_details", []), detail, is_piece=part == "delta")
            self.refusal += message.refusal or ""
            for call in message.tool_calls or ():
                self._take_call(call, call.index if part == "delta" else None)

    def _take_call(self, call: Any, place: int | None) -> None:
        if place is None or place not in self._places or (call.id and call.function.name):
            self._calls.append({})
            self._places[-1 if place is None else place] = self._calls[-1]
        extras = call.model_extra or {}
        self._places[-1 if place is None else place] |= {name: extras[name] for name in _WHOLE if extras.get(name)}


_current: ContextVar[Tap | None] = ContextVar("tap", default=None)


class Tapped:
    """Leads to the Tap of the request in hand, so that many requests can share one copy of the model."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_current.get(), name)


@contextmanager
def tapping(tap: Tap | None) -> Iterator[None]:
    token = _current.set(tap)
    try:
        yield
    finally:
        _current.reset(token)


def _add_detail(details: list[dict[str, Any]], detail: dict[str, Any], *, is_piece: bool) -> None:
    """OpenRouter streams one block of reasoning as many pieces, and wants the whole block back."""
    last = details[-1] if details else {}
    goes_on = (
        is_piece and all(last.get(name) == detail.get(name) for name in ("type", "index")) and "data" not in detail
    )
    if not (details and goes_on):
        details.append({**detail})
        return
    for name, value in detail.items():
        if value:
            last[name] = (last.get(name) or "") + value if name in _GROWING else value


def _subtract_earlier(usage: Any, counted: dict[str, Any]) -> None:
    """Some servers put the running totals in every chunk, and LangChain adds up what the chunks say."""
    for name, total in [*usage] if isinstance(usage, BaseModel) else ():
        if isinstance(total, int):
            setattr(usage, name, total - counted.get(name, 0))
            counted[name] = total
        elif isinstance(total, BaseModel):
            _subtract_earlier(total, counted.setdefault(name, {}))


class _RawResponse:
    """The SDK's `with_raw_response`, and then the response that it gives."""

    def __init__(self, tap: Tap) -> None:
        self._tap, self._is_stream = tap, False
        self._response: Any = None

    async def create(self, **body: Any) -> Self:
        self._response, self._is_stream = await self._tap.create_raw(body), bool(body.get("stream"))
        return self

    def parse(self) -> Any:
        return self._tap.watch(self._response.parse(), is_stream=self._is_stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._response, name)


class _Stream:
    def __init__(self, stream: Any, tap: Tap) -> None:
        self._stream, self._tap = stream, tap
        self._counted: dict[str, Any] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stream.close()

    def __aiter__(self) -> AsyncIterator[Any]:
        return self

    async def __anext__(self) -> Any:
        self._tap.take(chunk := await anext(self._stream), "delta")
        if (usage := getattr(chunk, "usage", None)) is not None:
            _subtract_earlier(usage, self._counted)
        return chunk

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
