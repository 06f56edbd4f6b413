import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.reading.claims import claimed_writes
from phasegate.graphs.refunds.reading.requests import NoRefund, PolicyQuestion, Unclear, WantsPerson, read_requests
from phasegate.graphs.refunds.reading.withdrawals import stance
from phasegate.graphs.refunds.records import Order


def order(order_id, item, cents, **more):
    fields = {"currency": "USD", "status": "delivered", "payment_intent": "pi"} | more
    return Order(id=order_id, item=item, total_cents=cents, **fields)


ORDERS = [
    order("A-101", "Stoneware teapot", 4800),
    order("A-102", "Set of four linen napkins", 6000),
    order("A-106", "Pocket notebook", 1200, refunded_cents=1200),
    order("A-107", "Chess set", 5500),
    order("A-109", "Turntable", 30_000, refunded_cents=15_000),
    order("#W2378156", "Desk lamp", 9000),
    order("ord_xKq", "Floor lamp", 7000),
    order("1042", "Fan", 3000, currency="JPY"),
]


def refund(order_id, cents):
    return Refund(order_id=order_id, amount_cents=cents)


def address(line1="9 Elm St.", city="Leeds", postal_code="LS1 4AB", country="UK", **more):
    return AddressChange(line1=line1, city=city, postal_code=postal_code, country=country, **more)


def preference(key, value):
    return PreferenceChange(key=key, value=value)


TEAPOT, NAPKINS = refund("A-101", 4800), refund("A-102", 6000)
ELM = "9 Elm St., Leeds, LS1 4AB, UK"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("refund A-101", TEAPOT),
        ("Hi! Could you please refund order a101? Thanks.", TEAPOT),
        ("ｒｅｆｕｎｄ Ａ－１０１\0", TEAPOT),
        ("Can I get a refund on A-101?", TEAPOT),
        ("My teapot came cracked. I want my money back.", TEAPOT),
        ("A-101 doesn't pour, so I’d like a refund", TEAPOT),
        ("I paid $48 for A-101 5 days ago and I want a refund", TEAPOT),
        ("Refund A-101, not A-102", TEAPOT),
        ("Refund A-101. A-102 is fine.", TEAPOT),
        ("refund the set of four linen napkins", NAPKINS),
        ("I want $20 back on order A-102", refund("A-102", 2000)),
        ("refund A-102 $19.99", refund("A-102", 1999)),
        ("Refund A-102, but only 20 dollars", refund("A-102", 2000)),
        ("refund $1,200.50 for A-102", refund("A-102", 120_050)),
        ("refund -$5 on A-102", refund("A-102", -500)),
        ("refund A-109", refund("A-109", 15_000)),
        ("refund A-106", refund("A-106", 1200)),
        ("refund w2378156", refund("#W2378156", 9000)),
        ("refund ORD_XKQ", refund("ord_xKq", 7000)),
        ("refund the floor lamp", refund("ord_xKq", 7000)),
        ("refund ¥500 on 1042", refund("1042", 500)),
        *[(f"refund {name}", refund(name, 1)) for name in ("B-201", "A-1010", "A-101-2", "#77", "ord_9z", "555123")],
        ("refund the teapot in order 77", refund("77", 1)),
        (f"Change my address to {ELM}.", address()),
        (f"I moved. My new address is {ELM}, thanks", address()),
        ("New address:\n9 Elm St.\nLeeds\nLS1 4AB\nUK", address()),
        (f"ship A-107 to {ELM} please", address(order_id="A-107")),
        (f"Please update the shipping address for order A-107 to {ELM}", address(order_id="A-107")),
        (f"For order A-107, change the address to {ELM}", address(order_id="A-107")),
        (f"Change the address to {ELM} for order B-201", address(order_id="B-201")),
        ("update my address to 3 Rue d'Été, 75001 Paris, France", address("3 Rue d'Été", "Paris", "75001", "France")),
        (
            "change my address to 1 Oak Rd, Apt 4, Salem, OR 97301, United States",
            address("1 Oak Rd, Apt 4", "Salem, OR", "97301", "United States"),
        ),
        *[
            (f"change my address to 9 Elm St., Leeds, LS1 4AB{end}", address(country=""))
            for end in (
                "",
                ", thanks",
                ", starting Monday",
                " from next week",
                ", ASAP",
                ", West Yorkshire",
                ", IN A WEEK",
            )
        ],
        *[
            (f"New address from May: 9 Elm St., Leeds, LS1 4AB{end}", address())
            for end in (", UK starting Monday", " UK", ", West Yorkshire, UK", ", starting Monday, UK", ", UK. Thanks!")
        ],
        *[
            (message, TEAPOT)
            for message in (
                *("I'd like to return the teapot", "Can I return my teapot?", "I'm sending A-101 back"),
                *(
                    "Still no refund for A-101",
                    "I never got my money back for the teapot",
                    "You owe me a refund on A-101",
                ),
                *("I haven't been refunded for A-101", "My refund for the teapot hasn't arrived"),
            )
        ],
        ("set my language to French", preference("language", "fr")),
        ("Then set my language to French.", preference("language", "fr")),
        ("In that case switch to French then", preference("language", "fr")),
        ("change my language to Klingon", preference("language", "klingon")),
        ("Please contact me by text from now on", preference("contact_channel", "sms")),
        ("turn off marketing emails", preference("marketing_emails", False)),
        ("Don't send me marketing emails", preference("marketing_emails", False)),
        ("set paperless_receipts to true", preference("paperless_receipts", True)),
        ("I want to talk to a real person", WantsPerson()),
        ("human please", WantsPerson()),
        ("What is your refund policy?", PolicyQuestion("What is your refund policy")),
        ("Is A-101 refundable?", PolicyQuestion("Is A-101 refundable")),
        ("Can I get a refund after 30 days?", PolicyQuestion("Can I get a refund after 30 days")),
        ("don't refund A-101", NoRefund("A-101")),
        ("I do not want a refund for the teapot", NoRefund("A-101")),
        ("Refund A-101. Actually, never mind.", NoRefund()),
    ],
)
def test_a_plain_request_is_read(message, expected):
    assert read_requests(message, ORDERS) == [expected]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("refund A-101 and A-102", [TEAPOT, NAPKINS]),
        ("refund the teapot and the napkins. Refund A-101!", [TEAPOT, NAPKINS]),
        ("refund $5 on A-101 and $7 on A-102", [refund("A-101", 500), refund("A-102", 700)]),
        ("Don't refund A-101, refund A-102", [NoRefund("A-101"), NAPKINS]),
        ("refund A-101 and unsubscribe me", [TEAPOT, preference("marketing_emails", False)]),
        (f"change my address to {ELM} and refund A-101", [address(), TEAPOT]),
        ("refund A-101 and change my address", [TEAPOT, Unclear("address")]),
        ("refund A-101 and A-102 which came torn", [TEAPOT, Unclear("refund")]),
        ("refund A-101 and cancel A-107", [TEAPOT, Unclear()]),
    ],
)
def test_no_request_in_a_message_is_dropped(message, expected):
    assert read_requests(message, ORDERS) == expected


@pytest.mark.parametrize(
    ("message", "about"),
    [
        ("I want a refund", "refund"),
        ("I can't get my money back", "refund"),
        ("No refund received yet.", "refund"),
        ("I want to return something", "refund"),
        ("refund the lamp", "refund"),
        ("refund A-101 or A-102", "refund"),
        ("refund half of A-102", "refund"),
        ("refund 2 of the napkins", "refund"),
        ("refund twenty dollars on A-102", "refund"),
        ("I'd like a partial refund on A-102", "refund"),
        ("refund €20 on A-102", "refund"),
        ("refund $1.005 on A-102", "refund"),
        ("refund $5k on A-102", "refund"),
        (f"refund ${'9' * 40} on A-102", "refund"),
        ("refund $20 on A-101 and A-102", "refund"),
        ("refund A-101, no wait, A-102", "refund"),
        ("refund everything but A-101", "refund"),
        ("refund A-102, just 2 of them", "refund"),
        ("Set my language to French. No wait, Italian", "preference"),
        ("change my address to 9 Elm St, Leeds, UK", "address"),
        (f"change the address on my order to {ELM}", "address"),
        (f"don't change my address to {ELM}", None),
        ("Where is my refund for A-101?", None),
        ("I'm not sure I want a refund on A-101", None),
        ("If it breaks I want a refund on A-101", None),
        ("don't unsubscribe me", None),
        ("I don't want to talk to a person", None),
        ("A-101", None),
        ("", None),
        pytest.param("refund A-101" + " " * 32_000, None, id="too long"),
    ],
)
def test_nothing_is_guessed(message, about):
    assert read_requests(message, ORDERS) == [Unclear(about)]


WORDS = ["refund ", "A-101", "$", "9", ", ", " and ", "change my address to ", ELM, "-", "\0", "\ud800", "\n", "٣", "İ"]


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.sampled_from(WORDS) | st.integers(0, 0xFFFF).map(chr)).map("".join))
def test_any_text_gets_an_answer_that_can_be_stored(text):
    requests = read_requests(text, ORDERS)
    assert requests
    assert "\0" not in "".join(str(value) for request in requests for value in vars(request).values()).encode().decode()
    assert stance(text) != "unchanged"
    assert claimed_writes(text) == set()
