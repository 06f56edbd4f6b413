import pytest

from phasegate.errors import InvalidInput

FRENCH = ["Théière en fonte", "Boîte à musique", "Écharpe d’été", "Bon cadeau de 20 €"]
POLISH = ["Świeca zapachowa", "Łyżka drewniana", "Książka kucharska", "Żółty kubek"]
RUSSIAN = ["Керамическая кружка", "Заварочный чайник", "Шерстяной шарф", "Настольная игра"]
JAPANESE = ["有田焼の湯呑み", "木製パズル", "今治タオル", "抹茶セット①"]
PLAIN = ["Plain kite " * 400] * 300


def shop(titles):
    return "title,price\r\n" + "".join(f"{title},12\r\n" for title in titles)


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("utf-8", FRENCH),
        ("cp1252", FRENCH),
        ("cp1250", POLISH),
        ("cp1251", RUSSIAN),
        ("cp932", JAPANESE),
        ("utf-16", JAPANESE),
        ("utf-16-le", FRENCH),
        ("utf-16-be", RUSSIAN),
        ("utf-32", POLISH),
    ],
)
def test_the_encoding_is_detected(read, encoding, titles):
    assert [product.title for product in read(shop(titles).encode(encoding)).products] == titles


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_an_accent_is_read_even_after_a_megabyte_of_ascii(read, encoding):
    catalog = read(shop(PLAIN + FRENCH).encode(encoding))
    assert [product.title for product in catalog.products[len(PLAIN) :]] == FRENCH


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [("cp1250", PLAIN + POLISH), ("cp1251", PLAIN + RUSSIAN), ("cp932", PLAIN + JAPANESE), ("ascii", ["Kite ~{ab~}"])],
    ids=["cp1250", "cp1251", "cp932", "ASCII that looks like HZ"],
)
def test_a_file_that_misleads_chardet_gets_a_hint_and_the_setting_corrects_it(read, encoding, titles):
    content = shop(titles).encode(encoding)
    guessed = read(content)
    assert guessed.products[-1].title == titles[-1] or any("`encoding`" in hint for hint in guessed.hints)
    assert read(content, encoding=encoding).products[-1].title == titles[-1]


def test_a_file_that_mixes_two_encodings_gets_a_hint(read):
    catalog = read(shop(FRENCH).encode() + b"Caf\xe9,8\n")
    assert any("`encoding`" in hint for hint in catalog.hints)


def test_a_guess_at_a_legacy_encoding_is_reported_with_the_setting_that_overrides_it(read):
    def hints(content, **settings):
        return [hint for hint in read(content, **settings).hints if "`encoding`" in hint]

    assert "read as cp1251" in hints(shop(RUSSIAN).encode("cp1251"))[0]
    assert not hints(shop(RUSSIAN).encode("cp1251"), encoding="cp1251")
    assert not hints(shop(RUSSIAN))
    assert not hints(shop(["Kite"]))


@pytest.mark.parametrize(("encoding", "title"), [("cp1252", "Muñeca"), ("windows-1250", "Muńeca")])
def test_the_setting_is_used_in_place_of_detection(read, encoding, title):
    assert read(b"title,price\nMu\xf1eca,12\n", encoding=encoding).products[0].title == title


@pytest.mark.parametrize(
    "text",
    [
        "title,price\nKite,8\n",
        '[{"title": "Kite", "price": 8}]',
        '<?xml version="1.0"?><rss><item><title>Kite</title><price>8</price></item></rss>',
    ],
)
def test_a_byte_order_mark_does_no_harm_when_the_setting_says_utf_8(read, text):
    assert read(text.encode("utf-8-sig"), encoding="utf-8").products[0].title == "Kite"


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (shop(["Kite", "Théière"]).encode("cp1252"), "utf-8", "line 3: cannot be decoded as utf-8"),
        (shop(["Kite"]).encode(), "utf-16", "cannot be decoded as utf-16"),
        (shop(["Kite"]).encode("utf-16-le"), "cp1252", "is not text"),
        (bytes(range(256)), None, "is not text"),
    ],
    ids=["wrong setting", "no byte order mark", "UTF-16 as bytes", "binary"],
)
def test_a_file_that_cannot_be_decoded_names_the_setting(read, content, encoding, message):
    with pytest.raises(InvalidInput, match=f"{message}.*`encoding`"):
        read(content, encoding=encoding)
