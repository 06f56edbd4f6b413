import io
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog import read_catalog
from phasegate.graphs.gifts.store import Product

SHEET = "xl/worksheets/sheet1.xml"
FUZZ = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
SPLINTERS = [
    *(bytes([byte]) for byte in b"\"',;|\t\n\r\0<>&{}[]:.-09$\\\xff"),
    *(text.encode() for text in ("\\ud800", "&#0;", "&#xD800;", "1e999", "9" * 40, "null", "٣", "²", "€", "\ufeff")),
]


def workbook(change_sheet=lambda xml: xml):
    book, original, changed = Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["title", "price"])
    book.active.append(["Kite", 8])
    book.save(original)
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, change_sheet(source.read(name)) if name == SHEET else source.read(name))
    return changed.getvalue()


BAD_FILES = {
    "is empty": lambda: "\n",
    "holds no products": lambda: "title,price\n",
    "has no titles": lambda: "title,price\n,8\n",
    "line 1: a value is too large": lambda: "[[" + "[]," * 1_500_000 + "[]]]",
    "is not text": lambda: bytes(range(256)),
    "is a PDF": lambda: "%PDF-1.7",
    "is a web page": lambda: "<html><body>Log in</body></html>",
    "line 3: a quote in this row is not closed": lambda: 'title,price\nKite,8\n"Mug,12\nLamp,45\n',
    "line 2: unreadable price: 'ask'": lambda: "title,price\nKite,ask\n",
    "line 2: the JSON is malformed": lambda: '{"title": "Kite", "price": 8}\n{"title": Mug}\n',
    "line 3: the XML is malformed": lambda: "<rss>\n<item>\n</rss>",
    "nested too deeply": lambda: "[" * 200_000,
    "nested over 100 deep": lambda: "<a>" * 200_000,
    "line 2: the row is over 16 MB": lambda: "title,price\n" + "x" * 16_000_001,
    "over 5,000 rows share this product's id": lambda: "id,title,price\n" + "1,Kite,8\n" * 5_001,
    "unpacks to more than a workbook may": lambda: workbook(lambda xml: xml + b" " * 6_000_000),
    "declares XML entities": lambda: workbook(lambda xml: b'<!DOCTYPE worksheet [<!ENTITY a "b">]>' + xml),
    "is not a readable workbook": lambda: workbook()[:500],
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(BAD_FILES[cause]())


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="cannot be read"):
        read_catalog(tmp_path / "absent.csv")
    with pytest.raises(InvalidInput, match="is not a file"):
        read_catalog(tmp_path)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(InvalidInput, match="over the limit of 500 MB"):
        read_catalog(tmp_path / "huge.csv")


def test_entities_and_external_references_are_never_expanded(read, tmp_path):
    outside = tmp_path / "outside.dtd"
    outside.write_text('<!ENTITY word "expanded">')
    feed = "<rss><item><title>Kite &word;</title><price>8 EUR</price></item></rss>"
    for entity in ('"expanded"', f'SYSTEM "{outside.as_uri()}"'):
        with pytest.raises(InvalidInput, match="line 1: XML entities are never expanded"):
            read(f"<!DOCTYPE rss [<!ENTITY word {entity}>]>{feed}")
    assert read(f'<!DOCTYPE rss SYSTEM "{outside.as_uri()}">{feed}').products[0].title == "Kite"


def check_products_or_refusal(read, content):
    with suppress(InvalidInput):
        catalog = read(content, currency="USD", url="https://shop.example/{id}", image="https://shop.example/a.png")
        assert len({listing.id for listing in catalog.products}) == len(catalog.products)
        for listing in catalog.products:
            if listing.currency and listing.purchase_url:
                assert Product.model_validate(listing, from_attributes=True).model_dump_json()


@FUZZ
@given(st.sampled_from([b"", b"<", b"[{", b"PK\x03\x04", b"\xff\xfe", b"title,price\n"]), st.binary())
def test_any_bytes_give_products_or_a_refusal(read, start, rest):
    check_products_or_refusal(read, start + rest)


@settings(FUZZ, max_examples=200)
@given(st.data())
def test_any_damage_to_a_good_file_gives_products_or_a_refusal(read, samples, data):
    def damaged(content):
        for _ in range(data.draw(st.integers(1, 4))):
            at, length = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 8))
            content = content[:at] + data.draw(st.sampled_from(SPLINTERS) | st.binary()) + content[at + length :]
        return content

    sample = data.draw(st.sampled_from([*sorted(samples.iterdir()), None]))
    check_products_or_refusal(read, damaged(sample.read_bytes()) if sample else workbook(damaged))
