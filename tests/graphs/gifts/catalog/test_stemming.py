import pytest

from phasegate.graphs.gifts.catalog.stemming import terms


@pytest.mark.parametrize(
    "forms",
    [
        "puzzle Puzzles",
        "hike hiking hikes",
        "garden gardening gardener",
        "movie movies",
        "photo photos",
        "glass glasses",
        "café cafe cafés",
        "jeu jeux",
        "libro libri",
        "gioco giochi",
        "livro livros",
        "jardim jardins",
        "قهوة القهوة",
        "ｺｰﾋｰ コーヒー",
        "ねこ ネコ",
    ],
)
def test_the_forms_of_a_word_share_their_terms(forms):
    first, *others = (terms(form) for form in forms.split())
    assert first
    assert all(other == first for other in others)


@pytest.mark.parametrize("pair", ["manga mango", "anime animal", "car care", "tea team", "كتاب مكتب"])
def test_different_words_stay_apart(pair):
    one, other = pair.split()
    assert terms(one) != terms(other)


def test_stop_words_go_but_french_tea_stays():
    assert terms("the thé") == ["the"]
