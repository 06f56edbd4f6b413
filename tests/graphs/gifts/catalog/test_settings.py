import subprocess
import sys

import pytest
from pydantic import ValidationError

from phasegate.graphs.gifts.catalog import StoreSettings


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"curency": "USD"}, "Extra inputs"),
        ({"currency": "dollars"}, "not a currency code"),
        ({"url": "javascript:alert({id})"}, "http or https"),
        ({"image": "https://shop.example/{id.__class__}"}, "can be filled in"),
        ({"ships_to": ["France"]}, "not a country code"),
        ({"encoding": "western"}, "not an encoding"),
        ({"encoding": "base64"}, "not an encoding"),
        ({"encoding": ""}, "not an encoding"),
        ({"columns": {"prise": "Cost"}}, "Did you mean 'price'"),
    ],
)
def test_a_bad_setting_says_what_is_wrong(setting, cause):
    with pytest.raises(ValidationError, match=cause):
        StoreSettings(name="shop", file="products.csv", **setting)


def test_norway_survives_yaml():
    assert StoreSettings(name="shop", file="products.csv", ships_to=["se", False]).ships_to == ("SE", "NO")


def test_the_settings_import_no_reader():
    code = "import sys; from phasegate.graphs.gifts.catalog import StoreSettings; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"phasegate.graphs.gifts.catalog.reader", "Stemmer", "openpyxl", "chardet", "nh3"} & set(modules)
