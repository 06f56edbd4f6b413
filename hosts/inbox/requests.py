"""The inbox's lists, and one request in full."""

from dataclasses import asdict, dataclass, field
from typing import Any

from phasegate.checkpoints import approval_lists, runs
from phasegate.checkpoints.approval_lists import Listed
from phasegate.checkpoints.snapshot import ApprovalRequest
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import Incompatible, NotFound
from phasegate.core.run import Approval
from phasegate.core.text import is_name, require_name
from phasegate.engine.admission import no_such_approval
from phasegate.engine.engine import Engine, runtime_of
from phasegate.hosts.inbox import amendments
from phasegate.hosts.inbox.outcomes import outcome
from phasegate.hosts.input_schemas import schema_of
from phasegate.hosts.payloads.reader import PayloadReader
from phasegate.hosts.payloads.wording import changes, wording

PAGE = 25
MOST_REMEMBERED = 2_000

Json = dict[str, Any]

_LARGE = {"payload", "amendment", "sources"}


@dataclass(frozen=True)
class Inbox:
    engine: Engine
    _headlines: dict[tuple[str, bool], Json] = field(default_factory=dict)
    """A payload is frozen, so a list that is polled need not ask the workflow for its words again."""

    async def waiting(self, caller: Caller, after: str | None) -> Json:
        found = await self.engine.approvals(caller=caller, after=after, limit=PAGE + 1)
        return {"items": [await self.line(each, caller.tenant) for each in found[:PAGE]], "more": len(found) > PAGE}

    async def history(self, caller: Caller, about: str | None, after: str | None) -> Json:
        """The closed requests, after those that have the caller's vote and are waiting for others."""
        db, last = runtime_of(self.engine).db, None if after is None else await self._find(caller, after)
        if about is not None:
            require_name("A requester's or a run's id", about)
        found = await approval_lists.history(db, caller, about=about, before=last, limit=PAGE + 1)
        voted = [] if last else await approval_lists.voted_on(db, caller, limit=4 * PAGE)
        voted = [each for each in voted if about in (None, each.approval.requested_by, each.approval.run_id)]
        return {
            "items": [await self._past(each, caller) for each in (*voted, *found[:PAGE])],
            "more": len(found) > PAGE,
        }

    async def standing(self, caller: Caller, approval_id: str) -> Json:
        """All that can change about a request."""
        found = await self._find(caller, approval_id)
        approval, now = found.approval, await runtime_of(self.engine).db.clock()
        is_open = approval.status == "open" and (approval.expires_at is None or now < approval.expires_at)
        return await self._past(found, caller) | {"may_decide": is_open and caller.id not in found.barred}

    async def content(self, caller: Caller, approval_id: str) -> Json:
        """The payload in words, where its values came from, and what a form needs to amend it."""
        approval = (await self._find(caller, approval_id)).approval
        if (stored := await self._stored(approval, caller.tenant)) is None:
            return {"before": asdict(wording("request", approval.payload, {}, None, None)), "sources": approval.sources}
        reader, request = stored
        before = await reader.read(request.field, approval.payload, approval.phase)
        earlier = [each.approval for each in reader.row.snapshot.requests if each.approval.status == "amended"]
        amender = next((each.decided_by for each in earlier if each.amendment == approval.payload), None)
        found: Json = {"before": asdict(before), "sources": approval.sources, "amended_by": amender}
        if approval.status == "amended":
            after = await reader.read(request.field, approval.amendment, approval.phase)
            found |= {"after": asdict(after), "changes": changes(before.shown, after.shown)}
        declared = reader.blueprint and reader.blueprint.codec.model.model_fields.get(request.field)
        if approval.status == "open" and approval.amendable and declared:
            schema = schema_of(declared.rebuild_annotation(), by_alias=False)
            found["form"] = {"name": request.field, "schema": schema, "value": approval.payload}
        return found

    async def preview(self, caller: Caller, approval_id: str, amend: object) -> Json:
        if (stored := await self._stored((await self._find(caller, approval_id)).approval, caller.tenant)) is None:
            raise NotFound(f"The run of approval {approval_id} cannot be read. Ask an operator.")
        return await amendments.preview(*stored, amend)

    async def line(self, approval: Approval, tenant: str | None) -> Json:
        """Who, what, how much and since when."""
        line = approval.model_dump(exclude=_LARGE) | await self._headline(approval, tenant, is_amended=False)
        if approval.status == "amended":
            line["amended_to"] = await self._headline(approval, tenant, is_amended=True)
        return line

    async def _headline(self, approval: Approval, tenant: str | None, *, is_amended: bool) -> Json:
        if (known := self._headlines.get((approval.id, is_amended))) is not None:
            return known
        payload, stored = approval.amendment if is_amended else approval.payload, await self._stored(approval, tenant)
        if stored is None:
            return {"title": wording("request", payload, {}, None, None).title, "amount": None}
        words = await stored[0].read(stored[1].field, payload, approval.phase)
        headline = {"title": words.title, "amount": words.amount}
        if words.problem is None:
            self._headlines[approval.id, is_amended] = headline
            if len(self._headlines) > MOST_REMEMBERED:
                del self._headlines[next(iter(self._headlines))]
        return headline

    async def _past(self, found: Listed, caller: Caller) -> Json:
        line = await self.line(found.approval, caller.tenant)
        line["closed_at"] = found.approval.decided_at or (found.at if found.at != found.approval.requested_at else None)
        if (stored := await self._stored(found.approval, caller.tenant)) is not None:
            line |= {"outcome": outcome(*stored), "run_status": stored[0].row.status}
        return line

    async def _find(self, caller: Caller, approval_id: str) -> Listed:
        found = is_name(approval_id) and await approval_lists.find(runtime_of(self.engine).db, caller, approval_id)
        if not found:
            raise no_such_approval(approval_id)
        return found

    async def _stored(self, approval: Approval, tenant: str | None) -> tuple[PayloadReader, ApprovalRequest] | None:
        """None if the run has just been removed or is damaged, which must not spoil a list."""
        row = await runs.find(runtime_of(self.engine).db, thread_of(tenant, approval.run_id))
        try:
            request = row and next((each for each in row.snapshot.requests if each.approval.id == approval.id), None)
        except Incompatible:
            return None
        return (PayloadReader(self.engine, row), request) if row and request else None
