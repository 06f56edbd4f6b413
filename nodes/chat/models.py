"""Which model a run uses, from whatever the host gave as `model=`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import Context
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.limits import Price
from phasegate.core.text import explain
from phasegate.nodes.chat import names
from phasegate.nodes.chat.client import Client
from phasegate.nodes.chat.endpoint import Endpoint
from phasegate.nodes.chat.failures import ModelRejected
from phasegate.nodes.chat.messages import Transport

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable

Mode = Literal["tools", "schema", "guided"]
OneModel: TypeAlias = "Runnable[Any, Any] | str"
FixedModel: TypeAlias = "OneModel | Sequence[OneModel]"
ModelChoice: TypeAlias = "FixedModel | Callable[[Caller], FixedModel | None]"

MOST_REMEMBERED = 256
_FORMS = "`model` must be a LangChain chat model, a model's name, a list of those, or a function of the caller"


class Models:
    """An Engine's model, and those that phases name for themselves."""

    def __init__(self, default: "ModelChoice | None", mode: Mode, prices: Mapping[str, Price]) -> None:
        self.mode, self.default = mode, default
        self.prices = prices
        self._wrap: Callable[[Transport], Transport] = lambda transport: transport
        # Each entry keeps its model alive, so that no other object can come to have the same id.
        self._declared: dict[object, tuple[object, list[Endpoint]]] = {}
        self._chosen: dict[object, tuple[object, list[Endpoint]]] = {}

    def prepare(self, given: "ModelChoice | None") -> Sequence[Endpoint]:
        """Check and set up a declared model. What a function of the caller will give cannot be known yet."""
        if given is not None and _is_function(given) and inspect.iscoroutinefunction(given):
            raise InvalidInput("The function given as `model` must not be async. Load the keys beforehand.")
        return () if given is None or _is_function(given) else self._endpoints(given, self._declared)

    def for_caller(self, caller: Caller) -> "CallersModels":
        return CallersModels(self, caller)

    def client(self, given: Any, caller: Caller) -> Client | None:
        if given is None or not _is_function(given):
            return None if given is None else Client(self._endpoints(given, self._declared))
        try:
            chosen = given(caller)
            endpoints = None if chosen is None else self._endpoints(chosen, self._chosen)
        except Exception as error:
            raise ModelRejected(
                f"The function given as `model` found no model for this run's caller. {explain(error)} "
                "Correct it, then resume the run."
            ) from None
        for key in [*self._chosen][:-MOST_REMEMBERED]:  # the function may build a new model each time
            self._chosen.pop(key, None)
        return None if endpoints is None else Client(endpoints)

    def wrap_transports(self, wrap: Callable[[Transport], Transport]) -> None:
        """The test kit puts itself between each model and the engine."""
        self._wrap = wrap
        for endpoint in (endpoint for _, endpoints in self._declared.values() for endpoint in endpoints):
            endpoint.transport = wrap(endpoint.transport)

    def _endpoints(self, given: Any, known: dict[object, tuple[object, list[Endpoint]]]) -> list[Endpoint]:
        found: list[Endpoint] = []
        for model in given if isinstance(given, list | tuple) else [given]:
            key = model if isinstance(model, str) else id(model)
            known[key] = entry = known.pop(key, None) or (model, self._set_up(model))
            found += entry[1]
        if not found:
            raise InvalidInput(f"{_FORMS}, and the list is empty. To run with no model, leave it out.")
        return found

    def _set_up(self, model: object) -> list[Endpoint]:
        from langchain_core.runnables import Runnable

        from phasegate.nodes.chat.providers import transport_for
        from phasegate.nodes.chat.wrappers import Bound, unwrap

        if isinstance(model, str):
            model = names.build(*names.split(model))
        if not isinstance(model, Runnable):
            raise InvalidInput(f"{_FORMS}, not a value of type {type(model).__name__}.")
        # In the current context, LangChain would add this turn's callbacks to a model that other callers share.
        inside = Context().run(unwrap, Bound(model))
        endpoints = [Endpoint(transport_for(bound), self.prices) for bound in inside]
        for endpoint in endpoints:
            endpoint.transport = self._wrap(endpoint.transport)
        return endpoints


class CallersModels:
    """The models of one turn. A function of the caller is asked once, and about the run's own caller."""

    def __init__(self, models: Models, caller: Caller) -> None:
        self.mode = models.mode
        self._models, self._caller = models, caller
        self._clients: dict[int, Client | None] = {}

    def client(self, model: "ModelChoice | None" = None) -> Client | None:
        """The client for a phase's own model, or else for the Engine's."""
        given = self._models.default if model is None else model
        if id(given) not in self._clients:
            self._clients[id(given)] = self._models.client(given, self._caller)
        return self._clients[id(given)]


def _is_function(given: object) -> bool:
    return callable(given) and not hasattr(given, "ainvoke")
