import pytest

from phasegate.graphs.refunds.reading.withdrawals import stance

CASES = {
    "unchanged": [
        *["Any news?", "thanks", "Hi, any update on my refund? Thank you!", "ok thanks 👍", "Any news on A-104?"],
        *["Bonjour, des nouvelles ?", "Merci beaucoup", "Ci sono novità?", "grazie mille", "Alguma novidade?"],
        *["How much longer is this going to take?", "Has anyone looked at it yet?", "Still no refund", "No news?"],
        *["I haven't heard back, what's happening with my refund?", "I can't get my money back", "Where's my money?"],
        *["Obrigada!", "進捗はありますか？", "了解ですありがとうございます。"],
    ],
    "withdrawn": [
        *["never mind", "cancel that", "I found it, keep the money", "No, cancel it please", "Can you cancel that?"],
        *["Any news? Actually never mind.", "It works now. I don't need the refund anymore", "don't refund A-104"],
        *["Laissez tomber", "Annulez ma demande, merci", "Lascia perdere", "Non voglio più il rimborso"],
        *["Deixa pra lá", "Não quero mais o reembolso", "やっぱりキャンセルしてください", "返金は不要です。"],
    ],
    "unclear": [
        *["don't cancel", "Do not cancel that", "no cancel", "N'annulez pas", "Non annullare", "Não cancele"],
        *[
            "キャンセルしないでください",
            "Can I cancel?",
            "Cancel?",
            "Never mind the delay",
            "cancel that. Just kidding",
        ],
        *["If it takes long, cancel it", "never mind, I still want the refund", "don't refund A-101"],
        *["Never mind, I'll wait", "Forget it, I'll ask the supervisor myself", "Wait", "I take it back", "no refund"],
        *["Update: it is working", "Good news, I got the money from the maker", "Update: I got my money"],
        *["no thanks", "thanks anyway", "Non merci", "大丈夫です", "it's fine", "thanks ❌", "I found it"],
        *["Any news? Make it $100", "Any news on A-101?", "thanks, I got it working", "Danke, nicht mehr nötig"],
        *["", "...", "thanks\0", "thanks \ud800", "thanks " * 100],
    ],
}


@pytest.mark.parametrize("expected", CASES)
def test_a_message_during_the_wait_is_classified(expected):
    assert {text: found for text in CASES[expected] if (found := stance(text, ["A-104"])) != expected} == {}


def test_nothing_added_to_a_harmless_message_hides_behind_it():
    others = [text for text in CASES["withdrawn"] + CASES["unclear"] if text.strip(".")]
    messages = [f"{a} {b}" for other in others for a, b in [("Thanks!", other), (other, "any news?")]]
    assert [message for message in messages if stance(message, ["A-104"]) == "unchanged"] == []
