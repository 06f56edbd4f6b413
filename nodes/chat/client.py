"""One metered request to a model, with its retries."""

import asyncio
import random
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core import events, telemetry
from phasegate.core.jsontext import dumps
from phasegate.core.limits import Limits, Price
from phasegate.core.text import MAX_MESSAGE, clip, explain, redact
from phasegate.core.version import VERSION
from phasegate.gating.limits import room_to_answer
from phasegate.nodes.chat import failures, spans
from phasegate.nodes.chat.failures import ModelLate, ModelRejected, ModelUnavailable, Overflow
from phasegate.nodes.chat.messages import Answer, Request, Transport
from phasegate.nodes.chat.pricing import find_tariff

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Mode = Literal["tools", "schema"]

BACKOFF_SECONDS = (0.4, 0.8)
_SETTINGS = ("temperature", "top_p", "seed", "reasoning_effort")


@dataclass(frozen=True)
class Meter:
    """The run that a request counts against, and whose journal records it."""

    work: UnitOfWork
    limits: Limits
    version: int


class Client:
    def __init__(self, model: "BaseChatModel", prices: Mapping[str, Price]) -> None:
        names = (getattr(model, field, None) for field in ("model_name", "model", "model_id", "deployment_name"))
        self.name = next((name for name in names if name and isinstance(name, str)), type(model).__name__)
        self.tariff = find_tariff(self.name, prices.get(self.name))
        self.settings = {name: value for name, value in model if name in _SETTINGS and value is not None}
        self.transport = _transport(model)
        provider = type(model).__module__.partition(".")[0].removeprefix("langchain_")
        self._described = {"gen_ai.operation.name": "chat", "gen_ai.provider.name": provider}
        self._described["gen_ai.request.model"] = self.name
        self._secrets = [value.get_secret_value() for _, value in model if hasattr(value, "get_secret_value")]

    async def request(self, meter: Meter, request: Request, seconds: float, **about: Any) -> Answer:
        """`about` goes in the journal. Raises ModelUnavailable, ModelRejected, Overflow or LimitReached."""
        deadline = monotonic() + seconds
        for backoff in BACKOFF_SECONDS:
            try:
                return await self._attempt(meter, request, deadline, about)
            except ModelUnavailable as failure:
                pause = max(failure.retry_after, backoff * random.uniform(0.5, 1))
                if monotonic() + pause >= deadline:
                    raise
                await asyncio.sleep(pause)
        return await self._attempt(meter, request, deadline, about)

    async def _attempt(self, meter: Meter, request: Request, deadline: float, about: dict[str, Any]) -> Answer:
        limits, estimate, began = meter.limits, request.tokens, monotonic()
        prompt_cost = self.tariff(estimate, 0, 0) if self.tariff and limits.cost is not None else None
        max_tokens = room_to_answer(limits, meter.work.snapshot.usage, estimate, prompt_cost)
        answer, error = Answer(input_tokens=0, output_tokens=0), None
        with telemetry.span(f"chat {self.name}", self._described, remote=True) as span:
            try:
                async with asyncio.timeout(deadline - began) as clock:
                    answer = _counted(await self.transport.send(request, max_tokens), estimate)
                return answer
            except asyncio.CancelledError:
                error = "It was cut short."
                raise
            except Exception as failure:
                error = "It did not answer in time." if clock.expired() else redact(explain(failure), self._secrets)
                if clock.expired():
                    raise ModelLate from None
                return self._after_failure(failure, error)
            finally:
                read, written, seconds = answer.input_tokens or 0, answer.output_tokens or 0, monotonic() - began
                cost = self.tariff(read, written, answer.cached_tokens) if self.tariff else None
                spans.report(span, self._described, request, answer, cost, seconds)
                meter.work.add_usage(cost, model_calls=1, input_tokens=read, output_tokens=written)
                called = events.ModelCalled(
                    **about,
                    model=answer.served_by or self.name,
                    settings=self.settings | {"max_tokens": max_tokens},
                    versions={"workflow": meter.version, "phasegate": VERSION},
                    tokens=[read, written],
                    cost=f"{cost:f}" if cost else None,
                    ms=round(seconds * 1000),
                    text=answer.text or None,
                    fault=answer.fault,
                    error=error,
                )
                meter.work.record(called)

    def _after_failure(self, failure: Exception, error: str) -> Answer:
        match failures.classify(failure):
            case "passing":
                raise ModelUnavailable(error, failures.retry_after(failure)) from None
            case "overflow":
                raise Overflow from None
            case "malformed":
                return Answer(fault="Your answer could not be read. Try again.")
            case "rejected":
                advice = "Check its key, name and address, then resume the run."
                raise ModelRejected(f"The model {self.name!r} rejected the request. {error} {advice}") from None
            case "unexpected":
                raise ModelRejected(f"The model {self.name!r} failed. {error}") from None


class Models:
    """An Engine's model, and those that phases name for themselves."""

    def __init__(self, default: "BaseChatModel | None", mode: Mode, prices: Mapping[str, Price]) -> None:
        self.mode = mode
        self._default, self._prices = default, prices
        self.clients: dict[int, Client] = {}

    def client(self, model: "BaseChatModel | None" = None) -> Client | None:
        model = self._default if model is None else model
        if model is not None and id(model) not in self.clients:
            self.clients[id(model)] = Client(model, self._prices)
        return self.clients.get(id(model))


def _transport(model: "BaseChatModel") -> Transport:
    openai = sys.modules.get("langchain_openai.chat_models.base")  # a model of its kind has imported it already
    if openai and isinstance(model, openai.BaseChatOpenAI):
        from phasegate.nodes.chat.openai import OpenAITransport

        return OpenAITransport(model)
    from phasegate.nodes.chat.langchain import LangChainTransport

    return LangChainTransport(model)


def _counted(answer: Answer, estimate: int) -> Answer:
    """A server that reports no usage, or nonsense, still counts against the limits."""

    def count(reported: object, otherwise: int) -> int:
        return reported if isinstance(reported, int) and 0 < reported < 10**9 else otherwise

    written = (len(answer.text) + sum(len(dumps(call.arguments)) for call in answer.calls)) // 4 + 1
    return replace(
        answer,
        text=clip(answer.text, MAX_MESSAGE),
        input_tokens=count(answer.input_tokens, estimate),
        output_tokens=count(answer.output_tokens, written),
        cached_tokens=count(answer.cached_tokens, 0),
        served_by=answer.served_by[:200] if isinstance(answer.served_by, str) else None,
    )
