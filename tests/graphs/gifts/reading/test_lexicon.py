import pytest

from phasegate.graphs.gifts.reading import exclusion_words, search_words


@pytest.mark.parametrize(
    ("interest", "word"),
    [
        ("thé", "tea"),
        ("giardinaggio", "garden"),
        ("lendo", "book"),
        ("lendo", "livro"),
        ("ネイル", "nail"),
        ("映画鑑賞", "movie"),
        ("Vintage Cameras", "photography"),
    ],
)
def test_an_interest_is_searched_as_given_and_in_english(interest, word):
    words = search_words(interest)
    assert words[0] == interest.lower()
    assert word in words


@pytest.mark.parametrize("interest", ["falconry", "the beatles", "日本史"])
def test_an_unknown_interest_is_searched_as_it_is(interest):
    assert search_words(interest) == (interest,)


@pytest.mark.parametrize(
    ("avoided", "word"), [("clothes", "hoodie"), ("alcohol", "beer"), ("お酒", "wine"), ("chaussettes", "sock")]
)
def test_an_exclusion_covers_its_members_and_translations(avoided, word):
    assert word in exclusion_words(avoided)


@pytest.mark.parametrize(
    ("avoided", "word"),
    [("socks", "hoodie"), ("wine", "beer"), ("jazz", "music"), ("coffee mugs", "coffee"), ("yoga mat", "yoga")],
)
def test_an_exclusion_spares_its_neighbours(avoided, word):
    assert word not in exclusion_words(avoided)
