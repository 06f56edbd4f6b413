import pytest

from phasegate.errors import InvalidInput
from phasegate.graphs.refunds.shop.file import MAX_BYTES, SAMPLE, read_shop_file

TEXT = SAMPLE.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "shop.json").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert read_shop_file(tmp_path / "shop.json") == read_shop_file(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4800", '"48.00"', r"orders\[0\].total_cents: .*integer"),
        ('"refunded_cents": 0', '"refunded": 0', r"orders\[0\].refunded: Extra"),
        ('"refunded_cents": 0', '"refunded_cents": 9999', "more than total_cents"),
        ('"refunded_cents": 0', '"total_cents": 1', "'total_cents' appears twice"),
        ('"delivered_days_ago": 5', '"delivered_days_ago": null', "needs delivered_days_ago"),
        ('"delivered_days_ago": 5', '"delivered_days_ago": NaN', "delivered_days_ago"),
        ("A-102", "A-101", "'A-101' is listed twice"),
        ('"customer": "cust-2"', '"customer": "cust-9"', "not among the customers"),
        ("teapot", r"\u0000", "control characters"),
        ("teapot", r"\ud800", r"orders\[0\].item"),
        ("teapot", "thé", "not UTF-8"),
        ('"orders"', "orders", "not JSON at line 7"),
        pytest.param(TEXT, "[]", "should be an object", id="list"),
        pytest.param(TEXT, "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(TEXT, " " * (MAX_BYTES + 1), "over 10 MB", id="large"),
    ],
)
def test_a_wrong_file_is_refused_with_the_place_and_the_cause(tmp_path, old, new, message):
    (tmp_path / "shop.json").write_text(TEXT.replace(old, new, 1), encoding="latin-1")
    with pytest.raises(InvalidInput, match=message):
        read_shop_file(tmp_path / "shop.json")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"absent\.json: No such file"):
        read_shop_file(tmp_path / "absent.json")
