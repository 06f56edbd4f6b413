"""A run's state as the workflow's code sees it, kept in step with the JSON in the run's snapshot."""

from collections.abc import Collection
from copy import deepcopy
from typing import Any

from pydantic import BaseModel

from phasegate.checkpoints.snapshot import ApprovalRequest, Pass, Snapshot, Unfinished
from phasegate.checkpoints.work.codec import Data, StateCodec
from phasegate.core.errors import Incompatible, WorkflowError
from phasegate.core.fidelity import first_change
from phasegate.core.jsontext import digest


class RunState:
    """Loads the state on first use, so that a run whose state is broken can still be cancelled.

    A guard's pass is bound to the `fingerprint` of a payload: a hash of all its stored JSON, defaults included. That
    tells any two payloads apart, because a payload is stored only if it comes back unchanged.
    """

    def __init__(self, codec: StateCodec, snapshot: Snapshot, misfit: str | None = None) -> None:
        self._codec, self._snapshot, self._misfit = codec, snapshot, misfit
        self._value: BaseModel | None = None
        self._stored_payloads: dict[str, Any] = {}
        self._verified: set[str] = set()
        self.is_exposed = False
        """Whether the workflow's code has had the chance to change it since it was last stored."""
        self.changed_by_deploy: set[str] = set()
        """The payloads that today's code read as something other than what was stored."""

    @property
    def value(self) -> BaseModel:
        if self._misfit is not None:
            raise Incompatible(self._misfit)
        if self._value is None:
            try:
                self._value = self._keep(self._codec.load(self._snapshot.state))
                self._follow_deploy(self._value)
            except ValueError as error:
                raise WorkflowError(f"The stored state is no longer valid: {error}.") from None
        return self._value

    def payload(self, field: str) -> Any:
        """The field's value, once it is known to survive storage unchanged."""
        self.settle(verify=[field])
        if (value := getattr(self.value, field)) is None:
            phase = self._snapshot.visit.phase
            raise WorkflowError(f"Phase {phase!r} needs state.{field}, which is None. Set it before going there.")
        return value

    def fingerprint(self, field: str) -> str:
        if self._misfit is None:
            self.value  # noqa: B018 - loading brings the stored fingerprints up to date
        return digest(field, self._snapshot.state.get(field))

    def holds(self, field: str, payload: object) -> bool:
        """Whether the field now holds the payload that was stored earlier as this JSON."""
        try:
            earlier = self._codec.load_field(field, payload, self._snapshot.state)
        except ValueError:
            return False
        return first_change(earlier, getattr(self.value, field), field) is None

    def replace(self, data: Data) -> None:
        """Go on with another state, given as JSON. Raises ValueError, and changes nothing, if it does not fit."""
        changed = [name for name in self._codec.payloads if data.get(name) != self._snapshot.state.get(name)]
        loaded, self._snapshot.state = self._codec.store(self._codec.load(data), changed)
        self._value, self._verified = self._keep(loaded), set(changed)

    def settle(self, verify: Collection[str] = ()) -> None:
        """Store what the code has changed, and go on with the state as it will be read back.

        So a run behaves the same with or without a crash. Payloads that the code set, and those in `verify`, must
        come back unchanged.
        """
        if self._misfit is not None and not verify:
            return
        value, old, self.is_exposed = self.value, self._snapshot.state, False
        try:
            data = self._codec.dump(value)
            changed = {name for name, was in self._stored_payloads.items() if _differ(was, getattr(value, name))}
            if data == old and not changed and self._verified.issuperset(verify):
                return
            loaded, stored = self._codec.store(value, changed.union(verify), data)
        except ValueError as error:
            phase = self._snapshot.visit.phase
            raise WorkflowError(f"Phase {phase!r} left a state that cannot be stored: {error}.") from None
        if data == old and not changed:
            self._verified.update(verify)
            return
        for name, was in self._stored_payloads.items():
            if stored.get(name) != old.get(name) and not _differ(was, getattr(loaded, name)):
                self._rebind(name, stored.get(name))  # the same value in other JSON, such as 1.5 and 1.50
        self._value, self._verified, self._snapshot.state = self._keep(loaded), changed.union(verify), stored

    def _keep(self, value: BaseModel) -> BaseModel:
        self._stored_payloads = {name: deepcopy(getattr(value, name)) for name in self._codec.payloads}
        return value

    def _follow_deploy(self, value: BaseModel) -> None:
        """Keep passes and approvals valid if today's model only adds optional fields to their payloads."""
        snapshot = self._snapshot
        if not (names := [name for name in self._codec.payloads if snapshot.state.get(name) is not None]):
            return
        self._add_fingerprints(value)
        data = self._codec.dump(value)
        for name in data.keys() & names:
            if self._codec.reads_the_same(name, snapshot.state[name], getattr(value, name), data[name]):
                self._rebind(name, data[name])
            else:  # a new validator or type has changed it, so nobody has passed what it is now
                snapshot.passes = [each for each in snapshot.passes if each.field != name]
                self.changed_by_deploy.add(name)
            snapshot.state = snapshot.state | {name: data[name]}

    def _add_fingerprints(self, value: BaseModel) -> None:
        """The first release stores none, and drops those that it finds."""
        requests = self._snapshot.requests
        for request in (each for each in requests if each.fingerprint is None):
            field, shown = request.field, request.approval.payload
            is_current = field in self._codec.payloads and self.holds(field, shown)
            request.fingerprint = self.fingerprint(field) if is_current else digest(field, shown)
        approved = {request.approval.phase: request.fingerprint for request in requests if request.in_force}
        for each in self._snapshot.passes:
            if each.fingerprint is None and each.guard in approved and not each.skipped:
                each.fingerprint = approved[each.guard]
            elif each.fingerprint is None and each.digest == loose_digest(each.field, value):
                each.fingerprint = self.fingerprint(each.field)

    def _rebind(self, field: str, payload: object) -> None:
        old, new = self.fingerprint(field), digest(field, payload)
        snapshot = self._snapshot
        bound: list[Pass | ApprovalRequest | Unfinished] = [
            *snapshot.passes,
            *snapshot.requests,
            *snapshot.unfinished.values(),
        ]
        for each in bound:
            if each.fingerprint == old:
                each.fingerprint = new


def loose_digest(field: str, state: BaseModel) -> str:
    """The first release's hash of a payload, which leaves defaults out. Operation ids and older processes use it."""
    return digest(field, getattr(state, field, None))


def _differ(one: object, other: object) -> bool:
    return first_change(one, other, "") is not None
