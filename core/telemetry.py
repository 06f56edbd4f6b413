"""OpenTelemetry spans and metrics. They cost next to nothing until the host sets a provider."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from opentelemetry import metrics, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from phasegate.core.jsontext import dumps, jsonable

CAPTURE_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"

_INSTRUMENTS = {
    "phasegate.stops": ("counter", "{stop}", "Turns that ended, by status."),
    "phasegate.wait.duration": ("histogram", "s", "How long runs stood still, by the status that they had."),
    "phasegate.cost": ("counter", "USD", "What model calls cost."),
    "gen_ai.client.token.usage": ("histogram", "{token}", "Tokens in each model call."),
    "gen_ai.client.operation.duration": ("histogram", "s", "How long model calls took."),
    "gen_ai.client.operation.time_to_first_chunk": ("histogram", "s", "How long streamed calls took to begin."),
}
# The SDK's default buckets suit milliseconds, so nearly every model call would fall in the first two.
_CALL_SECONDS = [0.01 * 2**power for power in range(14)]
_BUCKETS: dict[str, list[float]] = {
    "phasegate.wait.duration": [1, 5, 15, 60, 300, 900, 3_600, 14_400, 86_400, 259_200, 604_800, 2_592_000],
    "gen_ai.client.token.usage": [4**power for power in range(14)],
    "gen_ai.client.operation.duration": _CALL_SECONDS,
    "gen_ai.client.operation.time_to_first_chunk": _CALL_SECONDS,
}
_UNTRACED = nullcontext(trace.INVALID_SPAN)

Attributes = dict[str, Any]


def span(name: str, attributes: Attributes, *, remote: bool = False) -> AbstractContextManager[Span]:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return _UNTRACED
    return _span(name, attributes, SpanKind.CLIENT if remote else SpanKind.INTERNAL)


@contextmanager
def _span(name: str, attributes: Attributes, kind: SpanKind) -> Iterator[Span]:
    # An exception's words may hold a secret or a customer's text, so only its type is recorded.
    with trace.get_tracer("phasegate").start_as_current_span(
        name, kind=kind, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            fail(current, type(error).__name__)
            raise


def fail(current: Span, kind: str) -> None:
    current.set_attribute("error.type", kind)
    current.set_status(StatusCode.ERROR)


def add_content(current: Span, name: str, value: object) -> None:
    """Attach text or arguments, only if the host has asked for them."""
    if current.is_recording() and os.environ.get(CAPTURE_CONTENT, "").lower() in (
        "true",
        "span_only",
        "span_and_event",
    ):
        current.set_attribute(name, dumps(jsonable(value)))


def measure(name: str, amount: float, attributes: Attributes) -> None:
    _instrument(name)(amount, attributes)


@cache
def _instrument(name: str) -> Any:
    kind, unit, description = _INSTRUMENTS[name]
    meter = metrics.get_meter("phasegate")
    if kind == "counter":
        return meter.create_counter(name, unit, description).add
    return meter.create_histogram(name, unit, description, explicit_bucket_boundaries_advisory=_BUCKETS[name]).record
