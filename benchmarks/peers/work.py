"""The run that every contender makes: one prompt, four model calls and four tool calls, with all four tools shown."""

import json
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable

MODEL = "gpt-4o-mini"  # one with a known price, so that cost is metered
PROMPT = (
    "You handle refunds for a homeware shop. Find the order, read the policy, propose a refund that the policy allows, "
    "and draft a reply. Never propose more than the customer paid. Keep the reply short, plain and polite, and do not "
    "promise a date on which the money will arrive."
)
MESSAGE = "The teapot in order A-1001 arrived cracked. Please refund it."
POOL = 10
IN_PROCESS = "http://in-process.invalid"  # in place of the stub's address

Runner = Callable[[str], Awaitable[object]]
"""Makes one whole run under the given id."""

calls = Counter[str]()


def _result(tool: str, order_id: str, amount_cents: int, note: str) -> str:
    calls[tool] += 1
    return json.dumps({"order": order_id, "cents": amount_cents, "note": note, "reference": secrets.token_hex(16)})


async def find_order(order_id: str, amount_cents: int, note: str) -> str:
    """Find an order."""
    return _result("find_order", order_id, amount_cents, note)


async def read_policy(order_id: str, amount_cents: int, note: str) -> str:
    """Read the refund policy."""
    return _result("read_policy", order_id, amount_cents, note)


async def propose_refund(order_id: str, amount_cents: int, note: str) -> str:
    """Propose a refund."""
    return _result("propose_refund", order_id, amount_cents, note)


async def draft_reply(order_id: str, amount_cents: int, note: str) -> str:
    """Draft the reply."""
    return _result("draft_reply", order_id, amount_cents, note)


TOOLS = [find_order, read_policy, propose_refund, draft_reply]
