import pytest

from phasegate.graphs.refunds.reading.languages import read_foreign_refunds
from phasegate.graphs.refunds.reading.requests import Unclear
from tests.graphs.refunds.reading.test_requests import ORDERS, refund

TEAPOT = [refund("A-101", 4800)]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Bonjour, je voudrais le remboursement de la commande A-101.", TEAPOT),
        ("Remboursez-moi la commande A-101 s'il vous plaît", TEAPOT),
        ("Ma commande A-101 est arrivée cassée. J'aimerais être remboursée.", TEAPOT),
        ("Pouvez-vous me rembourser 20,50 $ sur la commande A-101 ?", [refund("A-101", 2050)]),
        ("Remboursez A-101 et A-102, merci", [*TEAPOT, refund("A-102", 6000)]),
        ("Vorrei un rimborso per l'ordine A-101 perché non funziona.", TEAPOT),
        ("Per favore, rimborsami 20 dollari sull'ordine A-101", [refund("A-101", 2000)]),
        ("Olá, gostaria de pedir o reembolso do pedido A-101, por favor.", TEAPOT),
        ("Quero um estorno de 20 dólares no pedido A-101", [refund("A-101", 2000)]),
        ("Reembolse o pedido B-201", [refund("B-201", 1)]),
        ("注文A-101を返金してください。", TEAPOT),
        ("ティーポットが割れていました。Ａ－１０１の返金をお願いします", TEAPOT),
        ("A-101の20ドルを返金してほしいです", [refund("A-101", 2000)]),
    ],
)
def test_a_plain_refund_request_is_read_in_each_language(message, expected):
    assert read_foreign_refunds(message, ORDERS) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Je voudrais un remboursement.",
        "Remboursez la moitié de la commande A-101",
        "Remboursez A-101, mais seulement la moitié",
        "Remboursez A-101. Non, laissez tomber.",
        "Remboursez 20 € sur A-101",
        "Non voglio il rimborso dell'ordine A-101",
        "Rimborsami A-101, se non arriva domani",
        "Não quero o reembolso do pedido A-101",
        "Quero o reembolso do pedido A-101, 20 dólares bastam",
        "A-101の半額を返金してください",
    ],
)
def test_a_request_that_takes_a_guess_proposes_nothing(message):
    assert read_foreign_refunds(message, ORDERS) == [Unclear("refund")]


@pytest.mark.parametrize(
    "message",
    [
        "refund A-101",
        "Ne remboursez pas A-101",
        "Où en est mon remboursement pour A-101 ?",
        "A-101は返金しないでください",
    ],
)
def test_a_message_that_asks_for_no_refund_in_these_languages_is_left_alone(message):
    assert read_foreign_refunds(message, ORDERS) == []
