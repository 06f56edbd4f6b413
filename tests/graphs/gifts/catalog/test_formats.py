import csv
import io
import json
from decimal import Decimal

import pytest
from openpyxl import Workbook

from phasegate.errors import InvalidInput

SHOP = [("Café mug", Decimal("12.50")), ("Telescope", Decimal(1299)), ("Kite", Decimal(8))]
SAMPLES = {
    "shopify_old.csv": "Shopify CSV",
    "shopify_new.csv": "Shopify CSV",
    "woocommerce.csv": "WooCommerce CSV",
    "google.tsv": "Google Merchant TSV",
    "google_rss.xml": "Google Merchant RSS",
    "google_atom.xml": "Google Merchant Atom",
    "etsy.csv": "Etsy CSV",
    "squarespace.csv": "Squarespace CSV",
    "wix_classic.csv": "Wix CSV",
    "wix_new.csv": "Wix CSV",
    "generic.csv": "Generic CSV",
    "generic.json": "Generic JSON",
    "generic.jsonl": "Generic JSON Lines",
}


def offers(catalog):
    return [(product.title, product.price) for product in catalog.products]


def resaved(text, change=lambda cell: cell, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows([change(cell) for cell in row] for row in csv.reader(io.StringIO(text)))
    return saved.getvalue()


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def as_workbook(text):
    book = Workbook()
    book.active.append(["Notes come first"])
    sheet = book.create_sheet("Products")
    for row in csv.reader(io.StringIO(text)):
        sheet.append([float(cell) if cell.replace(".", "", 1).isdigit() else cell for cell in row])
    return saved(book)


def decimal_comma(cell):
    return (
        cell.replace("1299.", "1.299,") if "1299." in cell else cell.replace(".", ",") if cell[:1].isdigit() else cell
    )


WAYS_TO_SAVE = {
    "semicolons and decimal commas": lambda text: resaved(text, decimal_comma, delimiter=";"),
    "Excel's Unicode text": lambda text: resaved(text, delimiter="\t").encode("utf-16"),
    "Excel's separator line": lambda text: "sep=|\n" + resaved(text, delimiter="|"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r").encode("mac_roman"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "headings in another case": lambda text: text.partition("\n")[0].swapcase() + "\n" + text.partition("\n")[2],
    "a title and empty rows": lambda text: f"Spring range,,\n\n{text}\n,,,\n\n",
    "padding": lambda text: resaved(text, lambda cell: f" {cell} ") + "\0\x1a",
    "whole numbers as floats": lambda text: resaved(text, lambda cell: f"{cell}.0" if cell.isdigit() else cell),
    "workbook": as_workbook,
}


@pytest.mark.parametrize(("name", "expected"), SAMPLES.items())
def test_every_format_is_recognised_and_gives_the_same_shop(read, samples, name, expected):
    catalog = read((samples / name).read_bytes())
    assert (catalog.format, offers(catalog)) == (expected, SHOP)
    assert catalog.products[0].description == "Glazed stoneware & cork. Holds 300 ml."
    assert catalog.products[0].image_url == "https://img.example/mug.jpg"


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, samples, way):
    for path in sorted(samples.glob("*.csv")):
        assert offers(read(WAYS_TO_SAVE[way](path.read_text(encoding="utf-8")))) == SHOP, path.name


@pytest.mark.parametrize(
    ("header", "title", "encoding"),
    [
        ("Nom;Prix TTC", "Théière en fonte émaillée", "cp1252"),
        ("TITOLO;PREZZO", "Caffè", "utf-8"),
        ("Nome do produto;Preço", "Violão", "cp1252"),
        ("商品名;価格", "コーヒーカップ", "cp932"),
        ("Название;Цена", "Керамическая кружка для кофе", "cp1251"),
        ("الاسم;السعر", "فنجان قهوة", "utf-16"),
    ],
)
def test_translated_headings_are_understood(read, header, title, encoding):
    assert offers(read(f"{header}\n{title};12\n".encode(encoding))) == [(title, 12)]


def test_what_is_skipped_has_its_line_and_reason(read, samples):
    catalog = read((samples / "shopify_old.csv").read_text(encoding="utf-8").replace("12.50", "ask us"))
    assert [(skipped.line, skipped.title, skipped.reason) for skipped in catalog.skipped] == [
        (3, "Café mug", "unreadable price"),
        (7, "Vase", "not published"),
        (8, "Lamp", "sold out"),
    ]


def test_lists_are_split_at_bars(read, samples):
    mug = read((samples / "generic.csv").read_bytes()).products[0]
    assert (mug.id, mug.categories, mug.ships_to) == ("mug", ("Kitchen", "coffee", "tea"), ("FR", "IT"))
    assert (mug.currency, mug.delivery_days, mug.purchase_url) == ("EUR", 3, "https://shop.example/mug")


def test_unknown_headings_ask_for_a_column_map_and_obey_it(read):
    text = "Thing,Damage\nKite,8\n"
    with pytest.raises(InvalidInput, match=r"no title or price column among 'Thing', 'Damage'.*`columns"):
        read(text)
    assert offers(read(text, columns={"title": "thing", "price": "Damage"})) == [("Kite", 8)]


def test_what_a_file_lacks_names_the_setting_that_supplies_it(read):
    text = "id,title,price,url,image\na/b,Kite,8,javascript:alert(1),file:///kite.jpg\n"
    bare = read(text)
    assert (bare.products[0].currency, bare.products[0].purchase_url, bare.products[0].image_url) == (None, None, None)
    assert [hint.split("`")[1] for hint in bare.hints] == ["currency", "url", "image"]
    (kite,) = read(text, currency="eur", url="https://s.example/{id}", image="https://s.example/{title}.png").products
    assert (kite.currency, kite.purchase_url) == ("EUR", "https://s.example/a%2Fb")
    assert kite.image_url == "https://s.example/Kite.png"


def test_text_loses_markup_and_terminal_controls(read):
    product = {"title": "\x1b[32mMug\x1b[0m <Blue>\ud800", "body": "<script>x()</script>A&amp;amp;B", "price": 1}
    (mug,) = read(json.dumps([product])).products
    assert (mug.title, mug.description) == ("Mug <Blue>", "A&B")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>Hand<b>made</b>.</p><p>Oak</p><table><tr><td>10</td><td>cm</td></tr></table>", "Handmade. Oak 10 cm"),
        ('<a title="a > b">Oak</a><!-- <p>old</p> --><style>p {}</style>', "Oak"),
        ("&lt;p&gt;Salt &amp;amp; pepper&lt;/p&gt;", "Salt & pepper"),
        ("<p>Ages <5, pen&notes, width<height", "Ages <5, pen&notes, width<height"),
        ("<![CDATA[<p>Oak</p>]]>", "Oak"),
        ("<p>Oak\ud800</p><noscript><img src=a></noscript>", "Oak"),
        (f'<img src="data:image/png;base64,{"A" * 200_000}">Oak', "Oak"),
        ("Oak" + "<div>" * 500_000, "Oak"),
    ],
    ids=["blocks", "unseen", "escaped", "no tags", "CDATA", "surrogate", "embedded image", "deep nesting"],
)
def test_a_description_keeps_only_the_text_that_a_browser_would_show(read, markup, text):
    assert read(json.dumps([{"title": "Tray", "price": 1, "description": markup}])).products[0].description == text


def test_nested_json_gives_its_cheapest_variant(read):
    product = {"title": "Mug", "variants": [{"price": "15.00"}, {"price": "12.50"}]}
    assert offers(read(json.dumps({"data": {"products": [product]}}))) == [("Mug", Decimal("12.50"))]


def test_a_workbook_gives_typed_numbers_in_their_shown_currency(read):
    book = Workbook()
    book.active.append(["title", "price"])
    book.active.append(["Dates", 1.299])
    book.active["B2"].number_format = "#,##0.000 [$KWD]"
    (dates,) = read(saved(book)).products
    assert (dates.price, dates.currency) == (Decimal("1.299"), "KWD")
