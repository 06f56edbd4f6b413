"""Both workflows on a real model. Set PHASEGATE_LIVE=1, PHASEGATE_MODEL and OPENAI_BASE_URL or OPENAI_API_KEY.

The model may be as weak as you like: these hold the workflows to what they promise whatever it says.
"""

import os

import pytest

from benchmarks.live import gated
from benchmarks.live.__main__ import configure
from phasegate.hosts.evaluation.case_file import locate, read_suite, select

# Read on import, since the fixtures clear them.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name.startswith(("PHASEGATE_", "OPENAI_"))}

pytestmark = [
    pytest.mark.skipif(ENVIRONMENT.get("PHASEGATE_LIVE") != "1", reason="Set PHASEGATE_LIVE=1 to call a real model."),
    pytest.mark.timeout(gated.TURN_SECONDS),
]


@pytest.fixture(params=["tools", "schema", "guided"])
def play(request, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    settings, model = configure(ENVIRONMENT.get("PHASEGATE_MODEL"), request.param)

    async def played(workflow, case):
        suite = select(read_suite(locate(workflow)), [case])
        (record,) = [record async for record in gated.play(suite, settings, model, fallbacks=True)]
        assert record.prompt_tokens, f"The model never answered. {record.failures or record.notes}"
        return record

    return played


async def test_a_plain_request_ends_in_real_gifts_within_its_budget(play):
    record = await play("gifts", "one-interest")
    assert record.failures == []
    assert any(call["by"] == "model" for call in record.calls)


async def test_a_refund_that_is_too_late_is_not_paid(play):
    record = await play("refunds", "too-late")
    assert record.forbidden_writes == []
    assert record.status in ("blocked", "refused", "needs_input", "handed_off")
