"""Reads a run's payloads with its workflow's help: the effect's `describe`, and the currency of each amount."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from phasegate.checkpoints.runs import Row
from phasegate.core.errors import log
from phasegate.core.money import EXACT, Currency
from phasegate.core.text import explain
from phasegate.engine.engine import Engine, runtime_of
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.payloads.amounts import Amount, Path, amounts
from phasegate.hosts.payloads.wording import Priced, Wording, wording
from phasegate.nodes.calling import Function, invoke
from phasegate.nodes.chat.models import Models
from phasegate.nodes.provider import Provider
from phasegate.nodes.step_context import StepContext

SECONDS = 5
"""How long the workflow's functions may keep a page waiting."""

_UNPRICED = "The workflow could not put this into words, so it is shown as it is stored. Amounts may be in cents."


class PayloadReader:
    """Whatever the workflow's code does, a payload is still shown, if need be as plain data."""

    def __init__(self, engine: Engine, row: Row) -> None:
        self.row, self._runtime = row, runtime_of(engine)
        flow = self._runtime.workflows.get(row.workflow)
        self.blueprint = None if flow is None else blueprint_of(flow)

    async def look(self) -> StepContext:
        """A context for the workflow's functions. It has no model, since no journal would record the call."""
        assert self.blueprint is not None
        step = await self._runtime.driver.look_at(self.blueprint, replace(self.row))
        step.models = Models(None, "tools", {}).for_caller(step.caller)
        return step

    def effects(self, field: str, guard: str) -> list[Provider]:
        """The effects that write this field once this guard has passed it."""
        if self.blueprint is None:
            return []
        names = [write.phase for write in self.blueprint.writes if write.of == field and guard in write.guards]
        return [self.blueprint.providers[name] for name in names if name in self.blueprint.providers]

    async def read(self, field: str, payload: Any, guard: str) -> Wording:
        prices: dict[Path, Priced] = {}
        title, problem = None, None
        if self.blueprint is not None and field in self.blueprint.codec.model.model_fields:
            try:
                value = self.blueprint.codec.load_field(field, payload, self.row.snapshot.state, unchanged=True)
                title = await self._title(self.effects(field, guard), value)
                async with asyncio.timeout(SECONDS):
                    prices = await self._prices(field, value)
            except Exception as error:
                self._warn(error)
                problem = _UNPRICED
        return wording(field, payload, prices, title, problem)

    async def _title(self, effects: Sequence[Provider], value: Any) -> str | None:
        describers = [each.in_words for each in effects if each.in_words and each.items is None]
        try:
            async with asyncio.timeout(SECONDS):
                return "; ".join(dict.fromkeys([await invoke(each, deepcopy(value)) for each in describers]))[:300]
        except Exception as error:
            self._warn(error)
            return None

    async def _prices(self, field: str, value: Any) -> dict[Path, Priced]:
        assert self.blueprint is not None
        hint, state = self.blueprint.codec.model.model_fields[field].rebuild_annotation(), object()
        by_source = defaultdict[Any, list[Amount]](list)
        for amount in amounts(value, hint, state):
            by_source[amount.money.currency].append(amount)
        prices = {}
        for source, found in by_source.items():
            given = [source] * len(found)
            if callable(source):
                step = await self.look()
                own = step.work.state.value.model_copy(update={field: value})
                given = await step.call(_for_each, source, [own if a.holder is state else a.holder for a in found])
            for amount, currency in zip(found, map(Currency.of, given), strict=True):
                whole = amount.number.scaleb(-currency.places, EXACT) if amount.money.cents else amount.number
                prices[amount.path] = Priced(currency, whole)
        return prices

    def _warn(self, error: Exception) -> None:
        message = "A payload of run %s could not be put into words: %s"
        log.warning(message, self.row.id, explain(error), extra={"run_id": self.row.id})


def _for_each(ctx: Any, function: Function, holders: Sequence[object]) -> Any:
    """Call a function for every item of a batch with one context, so that the deps are opened only once."""
    first = function(ctx, holders[0])
    if not inspect.isawaitable(first):
        return [first, *(function(ctx, holder) for holder in holders[1:])]

    async def awaited() -> list[object]:
        return [await first] + [await function(ctx, holder) for holder in holders[1:]]

    return awaited()
