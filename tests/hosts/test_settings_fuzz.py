"""Whatever a settings file holds, it is refused in plain words, or it gives workflows that can be built."""

import copy
import random

import pytest
import yaml

from phasegate import Engine
from phasegate.errors import InvalidInput
from phasegate.hosts import app
from phasegate.hosts.model import prices
from phasegate.hosts.settings import load_settings

ROUNDS = 300
LIMITS = {"steps": 12, "seconds": 15, "calls": 8, "tokens": 1_000, "cost": 0.5, "output_tokens": 9, "result_chars": 9}
STORE = {"name": "a", "file": "a.csv", "currency": "USD", "url": "https://shop.example/{id}", "ships_to": ["US"]}
WHOLE = {
    "db": "postgresql://app:hunter2@db/shop",
    "schema": "flows",
    "lease_seconds": 15,
    "pool_size": 10,
    "model": {"name": "m", "mode": "tools", "temperature": 0, "price": {"input": 1, "output": 2}},
    "gifts": {
        "limits": LIMITS,
        "stores": [STORE | {"columns": {"title": "Nom"}, "delivery_days": 3, "decimal_mark": ","}],
        "rates": {"EUR/USD": 1.08},
    },
    "refunds": {"shop": "s.json", "judge_threshold": 0.9, "approval_expires_seconds": 60, "limits": {**LIMITS}},
}
ODD = [
    *(None, True, 0, -1, 10**400, 1e308, 1e-320, float("nan"), float("inf"), b"\xff", [], {}, [[]], [None], {1: 2}),
    *(
        "",
        " ",
        "\x00",
        "a\x00b",
        "\ud800",
        "~nobody/x",
        "~\x00",
        "x" * 5_000,
        "1e999999",
        "1e-999999",
        "sNaN",
        "{",
        "{0}",
    ),
    *("sqlite:///", "sqlite:///\x00", "sqlite:///a?timeout=x", "postgresql://h:port/d", "postgresql://[", "http://["),
]
MARKS = [*"\t\n :-[]{}&*!|>'\"%@`#?,\x00\ufeff\u2028", "<<: ", "!!set ", "!!binary ", "!!python/name:os.system ", "? "]


def spoil(dice, value):
    """The value with one key or one part, at any depth, replaced."""
    if not value or not isinstance(value, dict | list) or dice.random() < 0.05:
        return dice.choice(ODD)
    place = dice.choice([*value] if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and dice.random() < 0.1:
        value[dice.choice([each for each in ODD if not isinstance(each, list | dict)])] = value.pop(place)
    else:
        value[place] = spoil(dice, value[place])
    return value


def odd_value(dice):
    return yaml.safe_dump(spoil(dice, copy.deepcopy(WHOLE)), sort_keys=False)


def odd_text(dice):
    text = yaml.safe_dump(WHOLE)
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(text))
        text = text[:at] + dice.choice(MARKS) + text[at + dice.randrange(3) :]
    return text


def outcome(file):
    try:
        settings = load_settings(file)
        prices(settings.model)
        Engine(settings.db, [*app.workflows(settings).values()])
    except InvalidInput as error:
        return str(error)
    return None


@pytest.mark.parametrize("write", [odd_value, odd_text])
def test_no_settings_file_gives_a_traceback_or_shows_its_password(write, tmp_path):
    dice, file, refusals = random.Random(write.__name__), tmp_path / "phasegate.yaml", []
    for _ in range(ROUNDS):
        file.write_text(write(dice), encoding="utf-8")
        refusals.append(outcome(file))
    assert None in refusals
    for refusal in filter(None, refusals):
        assert len(refusal) < 2_000
        assert "app:hunter2" not in refusal
