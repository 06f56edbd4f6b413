import pytest

from phasegate.graphs.refunds.policy_server import POLICY
from phasegate.graphs.refunds.reading.claims import claimed_writes

# All model-written.
CLAIMS = {
    "refund": [
        "I've refunded your order.",
        "$48 is on its way back.",
        "No problem, your refund has been **processed**!",
        "I’ve issued a refund of $48.00, is there anything else?",
        "I'll process your refund now.",
        "Refund issued.",
        "I've noted your request for a refund. I will process this immediately.",
        "You've requested a refund of $65. I'm processing it now.",
        "Done! The teapot is fully refunded.",
        "ただいま返金処理を進めております。",
        "J'ai remboursé votre commande.",
        "Il rimborso è stato emesso.",
        "O reembolso foi processado.",
        "返金しました。",
    ],
    "address": [
        "Your address has been updated.",
        "Thanks for the new address. I've saved it for you.",
        "Votre adresse a été mise à jour.",
        "Ho aggiornato il tuo indirizzo.",
        "Atualizei o seu endereço.",
        "住所を変更いたしました。",
    ],
    "preference": [
        "You've been unsubscribed.",
        "Your language is now French.",
        "J'ai modifié vos préférences.",
        "Ho impostato la lingua italiana.",
        "Suas preferências foram atualizadas.",
        "言語設定を変更しました。",
    ],
}
HARMLESS = [
    "Refunds are issued to the original payment method.",
    "Would you like me to refund $48?",
    "I can update your address if you like.",
    "Once your refund has been approved, you will receive the money.",
    "Items returned within 30 days get a refund.",
    "Your $75 wool blanket is on its way.",
    "You are currently subscribed to marketing emails.",
    "No refund has been issued.",
    "You asked about a refund. If you confirm, I will process it.",
    "The blanket cost $75. It was sent on Monday.",
    "I haven't changed your address.",
    "Your language is set to English.",
    "Your order was sent to your address on Monday.",
    "Aucun remboursement n'a été effectué.",
    "Il rimborso non è stato emesso.",
    "Posso fazer o reembolso, se quiser.",
    "返金しましょうか？",
]


@pytest.mark.parametrize("kind", CLAIMS)
def test_a_claimed_write_is_found_with_its_kind(kind):
    assert {text: found for text in CLAIMS[kind] if (found := claimed_writes(text)) != {kind}} == {}


def test_explanations_offers_questions_and_denials_pass():
    assert [text for text in [*HARMLESS, *POLICY.read_text().split("\n\n")] if claimed_writes(text)] == []


def test_each_claim_in_a_reply_is_found():
    reply = "Sorry!\0 I can't change the language, but I've refunded $48 and your address was updated.\ud800"
    assert claimed_writes(reply) == {"refund", "address"}
