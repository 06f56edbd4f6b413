"""What a notice says about a run."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import digest
from phasegate.core.run import Run, Status
from phasegate.core.text import clip

MAX_URL = 2_000
MAX_VALUE = 1_000
MAX_WRITES = 100  # a batch may have thousands

_HEADLINES = {
    Status.NEEDS_APPROVAL: "a request needs approval",
    Status.HANDED_OFF: "a run was handed to a person",
    Status.OUTCOME_UNKNOWN: "nobody knows yet whether a write happened",
    Status.ERROR: "a run has failed",
    Status.LIMIT_REACHED: "a run has reached a limit",
}
_SHARED = {"id", "workflow", "version", "status", "phase", "tenant", "caller_id", "reply", "error", "limit", "approval"}
_SHARED |= {"alerts"}
_PLACEHOLDER = re.compile(r"\{(run|approval|tenant)\}")


@dataclass(frozen=True)
class Notice:
    run: Run
    link: str

    @property
    def id(self) -> str:
        """It is the same each time that the notice is delivered, by any process."""
        return f"msg_{digest(self.run.model_dump(mode='json'))}"

    @property
    def title(self) -> str:
        """It holds no text from a customer, since it becomes a heading or the subject of an e-mail."""
        return f"{self.run.workflow}: {_HEADLINES.get(self.run.status, 'a run needs attention')}"

    @property
    def text(self) -> str:
        run, approval = self.run, self.run.approval
        facts: dict[str, object] = {"Run": run.id, "Tenant": run.tenant, "Caller": run.caller_id, "Phase": run.phase}
        facts["Alerts"] = run.alerts or None
        if approval is not None:
            expires = approval.expires_at and approval.expires_at.isoformat(" ", "minutes")
            facts |= {"For the role": approval.role, "Request": approval.payload, "Expires": expires}
            if approval.approvals > 1:
                facts["Approvals"] = f"{sum(vote.approve for vote in approval.votes)} of {approval.approvals}"
        else:
            facts["The caller was told"] = run.reply or None
        unsettled = [each.description for each in run.operations if not each.settled]
        facts |= {"Unsettled writes": unsettled or None, "Limit": run.limit, "Error": run.error}
        # The link comes first, so that nothing which a customer wrote can pose as it or push it out of a short message.
        return "\n".join([self.link, *(f"{name}: {_quoted(fact)}" for name, fact in facts.items() if fact is not None)])

    @property
    def data(self) -> dict[str, Any]:
        """The body of a webhook. The run's state is left out."""
        unsettled = [each.model_dump(mode="json") for each in self.run.operations if not each.settled][:MAX_WRITES]
        data = self.run.model_dump(mode="json", include=_SHARED) | {"unsettled": unsettled, "link": self.link}
        return {"type": f"run.{self.run.status}", "timestamp": self.run.updated_at.isoformat(), "data": data}


def require_link(link: object) -> None:
    is_address = isinstance(link, str) and len(link) <= MAX_URL and re.fullmatch(r"https?://[^\s/]\S*", link)
    if not is_address or {"{", "}"} & set(_PLACEHOLDER.sub("", str(link))):
        raise InvalidInput(
            "A notice's link must be the address of phasegate's pages, such as https://example.com/help, or an "
            f"address of your own with {{run}}, {{approval}} or {{tenant}} in it. It has up to {MAX_URL:,} characters."
        )


def link_to(run: Run, link: str) -> str:
    values = {"run": run.id, "approval": run.approval.id if run.approval else "", "tenant": run.tenant or ""}
    if not _PLACEHOLDER.search(link):
        link = link.rstrip("/") + ("/inbox#approval={approval}" if run.approval else "/console#run={run}")
    return _PLACEHOLDER.sub(lambda found: quote(values[found[1]], safe=""), link)


def _quoted(value: object) -> str:
    """Write a value as one line of JSON, in which nothing can start a new line, reorder the text or ping a channel."""
    text = clip(json.dumps(value, ensure_ascii=False), MAX_VALUE)
    text = "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
    return re.sub(r"(?<=<)(?=[@!#])|(?<=@)(?=(?:everyone|here|channel|all|room)\b)", "\u2060", text)
