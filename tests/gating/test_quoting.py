import pytest

from phasegate.gating.quoting import find_quotation, normal


@pytest.mark.parametrize(
    ("quotation", "message"),
    [
        ("$15", "Give me $15."),
        ("15", "about $15, please"),
        ("$ 15", "$15"),
        ("9  harbour ROAD", "It's 9 Harbour\nRoad, Leeds"),
        ("12,50 €", "je veux 12,50€ !"),
        ("30", "$20-30"),
        ("8", "an 8-year-old"),
        ("5", "$50, no, $5"),
        ("5000円", "予算は５０００円です"),
        ("东京", "我住在东京附近"),
        ("Straße", "STRASSE 4"),
        ("Orléans", "la rue d’Orléans"),
        ("1 500 kr", "högst 1\u00a0500 kr"),
        ("20-30", "20 - 30"),
        ("-5", "it was -5 outside"),
        ("1½ kg", "1½ kg of tea"),
        ("٥٫٥٠", "أريد ٥٫٥٠"),
    ],
)
def test_the_callers_whole_words_are_a_quotation(quotation, message):
    assert find_quotation(normal(quotation), normal(message)) is not None


@pytest.mark.parametrize(
    ("quotation", "message"),
    [
        *[("5", each) for each in ("$50", "$15", "$5.50", "$1.5", "$.5", "5k", "-5", "A-5", "5万円", "5:30", "5 000")],
        *[("50", "$5.50"), ("500", "1,500"), ("500", "1 500 kr"), ("$1", "$1,500"), ("15", "1 5"), ("1,50", "1, 50")],
        *[("1500", "$15"), ("五", "五十元"), ("tea", "teapot"), ("can", "I can't"), ("", "hi"), (" . ", "Hi. You")],
        *[("$5.", "$5.50"), (".50", "$5.50"), ("1,", "1,500"), (",500", "1,500"), ("-30", "$20-30"), ("-5", "tea - 5")],
        *[(".5", "Hello. 5 please"), ("11", "1½ kg"), ("102", "10²"), ("٥", "٥٫٥٠"), ("५", "५.५०"), ("๕", "๕๐ บาท")],
    ],
)
def test_a_part_of_a_word_or_number_is_none(quotation, message):
    assert find_quotation(normal(quotation), normal(message)) is None
