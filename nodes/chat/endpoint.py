"""One attempt at a request to one model: inside the limits, counted, traced and journalled."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from time import monotonic
from typing import TYPE_CHECKING, Any

from phasegate.core import events, telemetry
from phasegate.core.jsontext import dumps, jsonable
from phasegate.core.limits import Price
from phasegate.core.text import MAX_MESSAGE, clip, explain, redact
from phasegate.core.version import VERSION
from phasegate.gating.calls import UnreadableCall
from phasegate.gating.limits import room_to_answer
from phasegate.nodes.chat import failures, spans
from phasegate.nodes.chat.failures import MessageRefused, ModelLate, ModelRejected, ModelUnavailable, SendAgain
from phasegate.nodes.chat.messages import UNREADABLE, Answer, Listener, Request, Transport
from phasegate.nodes.chat.meter import Meter
from phasegate.nodes.chat.pricing import find_tariff, given_price

if TYPE_CHECKING:
    from phasegate.nodes.chat.langchain import LangChainTransport


class Endpoint:
    """One model at one address, with its price."""

    def __init__(self, model: "LangChainTransport", prices: Mapping[str, Price]) -> None:
        self._model, self.name = model, model.name
        self.transport: Transport = model
        self.tariff = find_tariff(self.name, given_price(self.name, prices), model.provider)
        self._described = spans.describe(model.provider or "", self.name, model.address)

    @property
    def no_price(self) -> str:
        return (
            f"the price of {self.name!r} is not known. Set it (model.price in the settings, or "
            f"prices={{{self.name!r}: Price(...)}}), or limit tokens instead."
        )

    async def attempt(self, meter: Meter, request: Request, deadline: float, about: dict[str, Any]) -> Answer:
        """Raises SendAgain, as well as all that `Client.request` raises."""
        max_tokens, began = self._room(meter, request), monotonic()
        settings = self._model.settings | {"max_tokens": max_tokens}
        progress = _Progress(request.listener) if request.listener else None
        sent = replace(request, listener=progress) if progress else request
        answer, error, error_type = Answer(input_tokens=0, output_tokens=0), None, None
        attributes = self._described | spans.of_request(request, settings, meter.work.row.id)
        with telemetry.span(f"chat {self.name}", attributes, remote=True) as span:
            try:
                async with asyncio.timeout(deadline - began) as clock:
                    answer = _counted(await self.transport.send(sent, max_tokens), request.tokens)
            except asyncio.CancelledError:
                error, error_type = "It was cut short.", "CancelledError"
                raise
            except Exception as raised:
                failure = raised.__cause__ if isinstance(raised, SendAgain) else raised
                assert isinstance(failure, Exception)
                error, error_type = redact(explain(failure), self._model.secrets), type(failure).__name__
                answer = replace(answer, requests=failures.requests_behind(failure))
                if clock.expired():
                    error = "It did not answer in time."
                    raise ModelLate from None
                if isinstance(raised, SendAgain) or (progress and raised is progress.failure):
                    raise
                telemetry.fail(span, error_type)
                return self._after_failure(failure, error, request)
            else:
                if answer.is_broken:
                    error, error_type = "The server failed in the middle of its answer.", "BrokenConnection"
                    raise ModelUnavailable(error)
                if answer.refusal is not None:
                    raise MessageRefused(clip(answer.refusal, MAX_MESSAGE))
                return answer
            finally:
                if progress and progress.began and not answer.input_tokens:  # the tokens of a broken stream are billed
                    answer = replace(answer, input_tokens=request.tokens, output_tokens=progress.chars // 4 + 1)
                cost, seconds = self._cost(answer), monotonic() - began
                first_chunk = progress.began - began if progress and progress.began else None
                spans.report(span, self._described, request, answer, cost, (seconds, first_chunk), error_type)
                self._record(meter, answer, cost, about | {"settings": settings, "ms": round(seconds * 1000)}, error)

    def _room(self, meter: Meter, request: Request) -> int:
        limits = meter.limits
        if limits.cost is not None and self.tariff is None:  # the Engine could not check a model that a function gives
            raise ModelRejected(f"The workflow has a cost limit, but {self.no_price}")
        prompt_cost = self.tariff(request.tokens, 0) if self.tariff and limits.cost is not None else None
        usage = meter.work.snapshot.usage
        return room_to_answer(limits, usage, request.tokens, prompt_cost, self._model.thinking_budget)

    def _cost(self, answer: Answer) -> Decimal | None:
        if answer.is_free or self.tariff is None:
            return Decimal(0) if answer.is_free else None
        return self.tariff(
            answer.input_tokens or 0, answer.output_tokens or 0, answer.cached_tokens, answer.cache_writes
        )

    def _record(self, meter: Meter, a: Answer, cost: Decimal | None, about: dict[str, Any], error: str | None) -> None:
        read, written = a.input_tokens or 0, a.output_tokens or 0
        meter.work.add_usage(cost, model_calls=a.requests, input_tokens=read, output_tokens=written)
        details = {"cache_read": a.cached_tokens, "cache_write": a.cache_writes[0], "reasoning": a.reasoning_tokens}
        # A phase's calls are events of their own. Those that `ctx.model` asks for are run by the workflow's code.
        calls = [call for call in a.calls if "purpose" in about and not isinstance(call, UnreadableCall)]
        called = events.ModelCalled(
            **about | {"settings": jsonable(about["settings"])},
            model=a.served_by or self.name,
            versions={"workflow": meter.version, "phasegate": VERSION},
            tokens=[read, written],
            token_details={name: count for name, count in details.items() if count} or None,
            requests=a.requests if a.requests > 1 else None,
            cost=f"{cost:f}" if cost else None,
            text=a.text or None,
            calls=[{"tool": call.tool, "arguments": call.arguments} for call in calls] or None,
            fault=a.fault,
            error=error,
        )
        meter.work.record(called)

    def _after_failure(self, failure: Exception, error: str, request: Request) -> Answer:
        match kind := failures.classify(failure, has_files=bool(request.files)):
            case "passing":
                raise ModelUnavailable(error, failures.retry_after(failure)) from None
            case "overflow":
                raise failures.Overflow from None
            case "refused" | "refused file":
                raise MessageRefused(for_files=kind == "refused file") from None
            case "unusable":
                return Answer(fault=UNREADABLE, ending="error")
            case "setup":
                advice = f"{failures.remedy(failure, self._model.key_variable)}, then resume the run."
                cause = clip(error, 600).rstrip(".")
                raise ModelRejected(f"The model {self.name!r} rejected the request. {cause}. {advice}") from None
            case "unexpected":
                raise ModelRejected(f"The model {self.name!r} failed. {error}") from None


class _Progress:
    """Notes how much of a stream has arrived, and tells a listener's failure from the model's."""

    def __init__(self, listener: Listener) -> None:
        self._listener, self.chars = listener, 0
        self.began: float | None = None
        self.failure: Exception | None = None

    async def add(self, text: str) -> None:
        self.began, self.chars = self.began or monotonic(), self.chars + len(text)
        try:
            if text:
                await self._listener.add(text)
        except Exception as failure:
            self.failure = failure
            raise

    async def discard(self) -> None:
        await self._listener.discard()


def _counted(answer: Answer, estimate: int) -> Answer:
    """A server that reports no usage, or nonsense, still counts against the limits."""
    written = (len(answer.text) + sum(len(dumps(call.arguments)) for call in answer.calls)) // 4 + 1
    return replace(
        answer,
        text=clip(answer.text, MAX_MESSAGE),
        input_tokens=answer.input_tokens or estimate,
        output_tokens=answer.output_tokens or written,
        served_by=answer.served_by[:200] if isinstance(answer.served_by, str) else None,
        id=answer.id[:200] if isinstance(answer.id, str) else None,
    )
