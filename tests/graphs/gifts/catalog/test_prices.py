from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog.prices import Notation, amounts


@pytest.mark.parametrize(
    ("cell", "price", "currency"),
    [
        ("$1,099.00", "1099.00", "USD"),
        ("$1,099", "1099.00", "USD"),
        ("1.299,00 €", "1299.00", "EUR"),
        ("1\u202f299,5 EUR", "1299.50", "EUR"),
        ("12€50", "12.50", "EUR"),
        ("CHF 1'299.–", "1299.00", "CHF"),
        ("R$ 49,90", "49.90", "BRL"),
        ("$12 CAD", "12.00", "CAD"),
        ("１，９８０円（税込）", "1980", "JPY"),
        ("790.000₫", "790000", "VND"),
        ("₹1,29,999.00", "129999.00", "INR"),
        ("١٢٫٥٠ ر.س", "12.50", "SAR"),
        ("12.500 KWD", "12.500", "KWD"),
        ("$74.99 - $249.99", "74.99", "USD"),
        ("de 10 à 20 €", "10.00", "EUR"),
        ("19.989999999999998", "19.99", None),
        ("349 kr", "349", None),
    ],
)
def test_prices_are_read_as_shops_write_them(read, cell, price, currency):
    (product,) = read(f"title;price\nMug;{cell}\n").products
    assert (str(product.price), product.currency) == (price, currency)


@pytest.mark.parametrize(
    "cell",
    ["2 for $10", "$ 19 99", "-5", "(5.00)", "20%", "1.3E+03", "2024-05-12", "12.05.2024", "1,2,3", "5k", "$5 - €9"],
)
def test_no_number_is_picked_out_of_something_else(read, cell):
    catalog = read(f"title;price\nKite;8\nMug;{cell}\n")
    assert [(skipped.line, skipped.reason) for skipped in catalog.skipped] == [(3, "unreadable price")]


def test_an_ambiguous_price_names_the_setting_that_settles_it(read):
    text = "title;price\nKite;8\nTelescope;1.299\n"
    with pytest.raises(InvalidInput, match=r"line 3: the price '1.299' can mean 1.299 or 1299.*`decimal_mark`"):
        read(text)
    assert read(text, decimal_mark=",").products[1].price == 1299
    assert read(text + "Mug;12,50\n").products[1].price == 1299


@pytest.mark.parametrize("row", ["Mug,12,50,3\n", "Mug,12"])
def test_a_price_that_is_split_or_cut_off_is_not_read(read, row):
    catalog = read(f"title,price,stock\nKite,8,1\n{row}")
    assert [(skipped.line, skipped.reason) for skipped in catalog.skipped] == [(3, "malformed row")]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("price,sale price", "20,12.50"),
        ("price,sale price", "12.50,0"),
        ("max price,min price", "20,12.50"),
        ("list price,cost price,price", "20,4,12.50"),
        ("price_cents", "1250"),
        ("handle,option1 name,Price / EUR,Price", "mug,Size,9,12.50"),
        ("price,sale price,sale ends", "12.50,9,31 Jan 2020"),
        ("price,sale price,sale ends", "12.50,9,43861"),
        ("price,sale price,sale ends", '20,12.50,"March 4, 2099"'),
        ("price,sale price,sale starts", "12.50,9,03/04/2099"),
    ],
)
def test_the_price_is_what_a_customer_pays_today(read, header, row):
    assert read(f"title,{header}\nMug,{row}\n").products[0].price == Decimal("12.50")


def test_prices_in_two_currencies_need_the_store_to_choose(read):
    text = "title,Price (USD),Price (EUR)\nMug,14,12\n"
    with pytest.raises(InvalidInput, match="could both be the price"):
        read(text)
    (mug,) = read(text, currency="EUR").products
    assert (mug.price, mug.currency) == (12, "EUR")


def test_the_setting_settles_a_shared_sign_but_never_overrides_the_file(read):
    catalog = read("title,price\nMug,$12\nKite,8 EUR\n", currency="CAD")
    assert [product.currency for product in catalog.products] == ["CAD", "EUR"]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 10**9), st.booleans()), min_size=1, max_size=4),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from([None, "USD", "EUR"]),
)
def test_a_price_is_read_right_or_not_at_all(prices, marks, currency):
    values = [Decimal(number) if whole else Decimal(number).scaleb(-2) for number, whole in prices]
    cells = [f"{value:,}".translate(str.maketrans(",.", marks)) for value in values]
    notation = Notation()
    for cell in cells:
        notation.learn(cell)
    for cell, value in zip(cells, values, strict=True):
        assert notation.value(amounts(cell)[0], currency, None) in (value, None)
        assert notation.value(amounts(cell)[0], currency, marks[1]) == value


def test_an_exponent_is_read_only_if_it_states_the_cents(read):
    catalog = read("title;price\nMug;1.250E+01\nTelescope;1,29900E+03\nBadge;5.0E-01\nSofa;1.30E+03\nMoon;1.00E+99\n")
    assert [str(product.price) for product in catalog.products] == ["12.50", "1299", "0.50"]
    assert catalog.skipped_counts == {"unreadable price": 2}
