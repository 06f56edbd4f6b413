import sys

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from phasegate.graphs.refunds import policy
from phasegate.graphs.refunds.policy_server import NOTHING_FOUND, POLICY, search_policy


async def test_the_official_client_searches_over_stdio_and_stderr_stays_empty(tmp_path):
    command = StdioServerParameters(command=sys.executable, args=["-m", "phasegate.graphs.refunds.policy_server"])
    with (tmp_path / "stderr").open("w") as stderr:
        async with Client(stdio_client(command, errlog=stderr)) as client:
            [tool] = (await client.list_tools()).tools
            found = await client.call_tool("search_policy", {"query": "return window"})
            too_long = await client.call_tool("search_policy", {"query": "x" * 2001})
    assert (tool.name, tool.annotations.read_only_hint) == ("search_policy", True)
    assert "30 days" in found.content[0].text
    assert too_long.is_error
    assert (tmp_path / "stderr").read_text() == ""


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("refund policy", "30 days"),
        ("who approves large refunds?", "$200"),
        ("my account is suspended", "cannot change any address"),
        ("change address after shipping", "before it ships"),
        ('"unsubscribe" AND (* \0\ud800', "four preferences"),
        ("How long does a refund take?", "depends on the bank"),
        ("When will I get my money back?", "depends on the bank"),
        ("Can you refund to a different card?", "original payment method"),
        ("How many days do I have to return something?", "30 days of delivery, counted"),
        ("What is your policy?", "30 days of delivery, counted"),
        ("Do you do exchanges?", "cannot cancel, exchange"),
        ("Can I swap it for another size?", "cannot cancel, exchange"),
        ("What happens if it arrives broken?", "cracked or defective"),
        ("Are partial refunds possible?", "several parts"),
        ("What if my parcel is lost?", "late, lost or missing"),
        ("How do I return an item?", "30 days"),
        *[
            (query, NOTHING_FOUND)
            for query in (
                *("zebra", "Who pays for return shipping?", "Is there a restocking fee on refunds?"),
                *("What is your warranty policy?", "Can I get store credit instead of a refund?"),
                *("Do you ship to an address in Canada?", "Can I return a gift card?", "What is your privacy policy?"),
                *("Do I need the original packaging for a return?", "How long does shipping take?"),
                *("Can I return sale items?", "Do you refund shipping costs?", "Do I need a receipt for a refund?"),
            )
        ],
        ("", NOTHING_FOUND),
    ],
)
def test_the_best_section_comes_first(query, answer):
    assert answer in search_policy(query).split("\n\n")[0]


def test_the_text_agrees_with_the_code():
    facts = [f"within {policy.REFUND_DAYS} days", f"more than ${policy.SUPERVISOR_ABOVE_CENTS // 100} "]
    assert [
        fact for fact in [*facts, *policy.LANGUAGES, *policy.CHANNELS] if fact not in POLICY.read_text().lower()
    ] == []
