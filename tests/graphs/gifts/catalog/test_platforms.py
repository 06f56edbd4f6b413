"""The rules of Squarespace, Square and Wix for prices, variants and what is for sale."""

import io
from decimal import Decimal

import pytest
from openpyxl import Workbook

from phasegate.errors import InvalidInput

SQUARESPACE = "Product ID [Non Editable],Title,Option Name 1,Price,Sale Price,On Sale,Stock\n"
SQUARE = "Token,Item Name,Variation Name,Square Online Item Visibility,Price,Sellable\n"
WIX = "handleId,fieldType,name,price,surcharge,visible,discountMode,discountValue\n"


def offers(catalog):
    return [(product.title, str(product.price.normalize() + 0)) for product in catalog.products]


def skips(catalog):
    return [(skipped.title, skipped.reason) for skipped in catalog.skipped]


@pytest.mark.parametrize(
    ("name", "skipped"),
    [
        ("squarespace.csv", [("Vase", "not published"), ("Lamp", "sold out")]),
        ("wix_classic.csv", [("Vase", "not published"), ("Lamp", "sold out")]),
        ("wix_new.csv", [("Vase", "not published"), ("Lamp", "sold out")]),
        (
            "square.csv",
            [
                *[(title, "not published") for title in ("Vase", "Bowl", "Kite")],
                ("Lamp", "sold out"),
                ("Engraving", "no price"),
            ],
        ),
    ],
)
def test_only_what_is_not_for_sale_is_skipped_and_categories_are_the_shops_own(read, samples, name, skipped):
    catalog = read((samples / name).read_bytes())
    assert skips(catalog) == skipped
    assert [label.lower() for label in catalog.products[0].categories[:2]] == ["kitchen", "cups"]


@pytest.mark.parametrize(
    ("name", "handle"),
    [("squarespace.csv", "stoneware-mug"), ("square.csv", "stoneware-mug"), ("wix_new.csv", "cafe-mug")],
)
def test_a_link_uses_the_pages_own_address(read, samples, name, handle):
    mug = read((samples / name).read_bytes(), url="https://shop.example/{handle}").products[0]
    assert mug.purchase_url == f"https://shop.example/{handle}"


@pytest.mark.parametrize("name", ["square.csv", "wix_classic.csv", "wix_new.csv"])
def test_the_order_of_rows_makes_no_difference_where_they_name_their_product(read, samples, name):
    header, *rows = (samples / name).read_text(encoding="utf-8").splitlines(keepends=True)
    catalog = read("".join([header, *rows[1::2], *rows[::2]]))
    assert sorted(offers(catalog)) == [("Café mug", "12.5"), ("Kite", "8"), ("Telescope", "1299")]
    assert min(catalog.products, key=lambda product: product.title).description.startswith("Glazed")


@pytest.mark.parametrize(("switch", "price"), [("Yes", "8.5"), ("TRUE", "8.5"), ("No", "9.5"), ("", "9.5")])
def test_a_sale_price_counts_only_while_the_sale_is_switched_on(read, switch, price):
    assert offers(read(f"Title,Price,Sale Price,On Sale\nThread,9.50,8.50,{switch}\n")) == [("Thread", price)]


@pytest.mark.parametrize(
    "rows",
    [
        ",Hat,Size,20,,No,0\n,,Size,15,,No,2\n,Cap,,9,,No,1\n",
        ",Hat,Size,20,,No,0\n,Hat,Size,15,,No,2\n,Cap,,9,,No,1\n",
        "h,Hat,Size,20,,No,0\nc,Cap,,9,,No,1\nh,,Size,15,,No,2\n",
        "h,Hat,Size,20,,No,0\nc,Cap,,9,,No,1\nh,Hat,Size,15,,No,2\n",
    ],
    ids=["no ids", "title repeated", "id repeated", "both repeated"],
)
def test_squarespace_variants_join_their_product(read, rows):
    catalog = read(SQUARESPACE + rows)
    assert (offers(catalog), skips(catalog)) == ([("Hat", "15"), ("Cap", "9")], [])


def test_a_squarespace_variant_that_was_sorted_away_does_not_price_another_product(read):
    catalog = read(SQUARESPACE + "h,Hat,Size,20,,No,1\nt,Tent,,90,,No,1\n,,Size,15,,No,2\n")
    assert offers(catalog) == [("Hat", "20"), ("Tent", "90")]
    assert "sorted" in catalog.skipped[0].detail


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("A,Mug,Regular,visible,5,\nB,Mug,Regular,visible,7,\n", [("Mug", "5"), ("Mug", "7")]),
        ("A,Mug,Small,Hidden,5,\nB,Mug,Large,,7,\n", []),
        ("A,Mug,Regular,hidden,5,\nB,Mug,Regular,,7,\n", [("Mug", "7")]),
        ("A,Mug,Crate,visible,5,N\nB,Mug,Single,visible,7,Y\n", [("Mug", "7")]),
        ("A,Mug,Custom,visible,Variable,\nB,Mug,Plain,visible,7,\n", [("Mug", "7")]),
    ],
    ids=["two items with one name", "hidden on the first row", "a hidden namesake", "not sellable", "variable price"],
)
def test_a_square_item_is_its_variations_that_are_for_sale(read, rows, expected):
    assert offers(read(SQUARE + rows)) == expected


def test_a_repeated_square_row_is_a_duplicate_and_not_a_second_item(read):
    catalog = read(SQUARE + "A,Mug,Regular,visible,5,\n" * 2)
    assert (offers(catalog), skips(catalog)) == ([("Mug", "5")], [("Mug", "duplicate id")])


def test_the_settings_can_choose_one_square_location(read, samples):
    catalog = read((samples / "square.csv").read_bytes(), columns={"quantity": "Current Quantity Quay"})
    assert (catalog.format, offers(catalog)) == ("Square CSV", [("Telescope", "1299"), ("Kite", "8")])


@pytest.mark.parametrize(
    ("discount", "surcharge", "price"),
    [
        (",", "", "19.99"),
        (",", "+5", "24.99"),
        *[(",", minus, "17.49") for minus in ("-2.50", "'-2.50", "−2.50", "(2.50)", "2.50-", "-$2.50", '"-2,50"')],
        ("AMOUNT,4", "5", "20.99"),
        ("PERCENT,15", "", "16.99"),
        ("percent,50%", "5.02", "12.51"),
    ],
)
def test_a_wix_discount_comes_off_the_price_and_the_surcharge(read, discount, surcharge, price):
    catalog = read(f"{WIX}p,Product,Pen,19.99,,true,{discount}\np,Variant,,,{surcharge},true,,\n")
    assert catalog.products[0].price == Decimal(price)


@pytest.mark.parametrize(("discount", "surcharge", "named"), [(",10", "", "PERCENT or AMOUNT"), (",", "ask", "'ask'")])
def test_a_wix_price_that_cannot_be_worked_out_is_not_guessed(read, discount, surcharge, named):
    with pytest.raises(InvalidInput, match=named):
        read(f"{WIX}p,Product,Pen,19.99,,true,{discount}\np,Variant,,,{surcharge},true,,\n")


def test_a_discount_that_a_workbook_formats_as_a_percentage_is_read_as_shown(read):
    book, file = Workbook(), io.BytesIO()
    book.active.append(WIX.strip().split(","))
    book.active.append(["p", "Product", "Pen", 20, None, True, "PERCENT", 0.15])
    book.active["H2"].number_format = "0%"
    book.save(file)
    assert offers(read(file.getvalue())) == [("Pen", "17")]


def test_a_wix_product_whose_variants_are_all_hidden_is_not_for_sale(read):
    assert skips(read(f"{WIX}p,Product,Pen,5,,true,,\np,Variant,,,1,false,,\n")) == [("Pen", "not published")]


@pytest.mark.parametrize("name", ["wix_classic.csv", "wix_new.csv"])
def test_a_wix_media_id_becomes_an_address(read, samples, name):
    telescope = read((samples / name).read_bytes()).products[1]
    assert telescope.image_url == "https://static.wixstatic.com/media/a1b2c3_77aa~mv2.jpg"
