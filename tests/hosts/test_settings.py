from pathlib import Path

import pytest

from phasegate.errors import InvalidInput
from phasegate.hosts.model import chat_model, prices
from phasegate.hosts.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, **options):
    Path("phasegate.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(**options)


@pytest.mark.parametrize(
    "text",
    ["", "# nothing\n", "---\n", "db:\nmodel:\ngifts:\nrefunds:\n", "gifts:\n  limits:\n  stores:\nmodel:\n  price:\n"],
)
def test_an_empty_file_or_section_gives_the_defaults(text):
    assert load(text) == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(encoding):
    assert load("model:\r\n  name:\xa0modèle\r\n".encode(encoding)).model.name == "modèle"


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join(['*' + last] * 9)}]\n" for last, name in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("lease_second: 3", "Did you mean `lease_seconds`"),
        ("database: x", "Did you mean `db`"),
        ("modle:", "Did you mean `model`"),
        ("model: {nmae: x}", "Did you mean `model.name`"),
        ("model: {price: {inptu: 1}}", "Did you mean `model.price.input`"),
        ("gifts: {limits: {step: 3}}", "Did you mean `gifts.limits.steps`"),
        ("gifts: {stores: [{name: a, file: a, curency: USD}]}", "Did you mean `gifts.stores.0.currency`"),
        ("refunds: {payment: stripe}", "Did you mean `refunds.payments`"),
        ("stores: []", "Did you mean `gifts.stores`"),
        ("model.name: x", "Write `name` indented under `model`"),
        ("model: {api_key: hunter2}", "come from the environment"),
        ("zzz: 1", "The settings here are db, schema, app"),
        ("1: 2", "`1` is not a setting"),
        ("db: a\napp: b\ndb: c", "line 3: 'db' is already set on line 1"),
        ("app: a\ndb: postgresql://u:hunter2@h/d: [", "line 2"),
        ("model:\n\tname: x", "line 2: YAML does not allow a tab"),
        ("db: a\n---\ndb: b", "line 2"),
        ("db: !!python/name:os.getcwd", "line 1"),
        ("db: 2026-13-45", "Quote it"),
        ("```yaml\ndb: a\n```", "line 1: YAML does not allow a backtick"),
        ("db: a\0", "control character"),
        (b"app: caf\xe9", "not UTF-8"),
        (BOMB, "aliases"),
        ("model: &a {name: *a}", "aliases"),
        ("db: " + "[" * 1_000, "deep"),
        ("#" * 1_000_001, "over the limit"),
        ("- db", "`key: value` lines"),
        ("model: gpt", "`model` should be a section"),
        ("gifts: {stores: {name: a, file: a}}", "`gifts.stores` should be a list"),
        ("gifts: {stores: [{name: a}]}", "`gifts.stores.0.file` is missing"),
        ("lease_seconds: yes", "write a number"),
        ("lease_seconds: .nan", "`lease_seconds` should be"),
        ("lease_seconds: 0", "`lease_seconds` should be greater"),
        ("pool_size: 0", "`pool_size` should be greater"),
        ("model: {mode: json}", "should be 'tools', 'schema' or 'guided'"),
        ("db: [postgresql://u:hunter2@h/d]", "`db` should be a valid string"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_fault_is_named_with_its_file_and_without_its_secrets(text, told):
    with pytest.raises(InvalidInput) as raised:
        load(text)
    assert told in str(raised.value)
    assert "phasegate.yaml" in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("text", ['refunds: {shop: "~\\0"}', 'db: "sqlite:///a\\0"', 'app: "\\ud800"'])
def test_a_value_that_no_path_or_url_can_hold_is_refused(text):
    with pytest.raises(InvalidInput, match="holds a NUL or half of a character"):
        load(text)


def test_a_named_file_must_exist():
    with pytest.raises(InvalidInput, match=r"absent\.yaml cannot be read"):
        load_settings("absent.yaml")


def test_paths_are_relative_to_the_file_that_holds_them(tmp_path):
    (folder := tmp_path / "etc").mkdir()
    (folder / "a.yaml").write_text(
        "db: sqlite:///runs.db\ngifts: {stores: [{name: a, file: a.csv}]}\nrefunds: {shop: ../shop.json}"
    )
    settings = load_settings("etc/a.yaml")
    assert settings.db == f"sqlite:///{folder}/runs.db"
    assert settings.gifts.stores[0].file == folder / "a.csv"
    assert settings.refunds.shop.resolve() == tmp_path / "shop.json"


def test_the_environment_overrides_the_file_and_a_spec_overrides_both(monkeypatch):
    text = "db: sqlite:////file.db\nmodel: {name: file, mode: schema}"
    monkeypatch.setenv("PHASEGATE_DB", "")
    monkeypatch.setenv("PHASEGATE_MODEL", "environment")
    settings = load(text)
    assert (settings.db, settings.model.name, settings.model.mode) == ("sqlite:////file.db", "environment", "schema")
    Path("spec.yaml").write_text("model: {name: spec}")
    assert load(text, spec="spec.yaml").model == settings.model.model_copy(update={"name": "spec"})
    assert load(text, spec={"model": {"name": None}}).model.name is None


def test_null_lifts_a_limit_that_may_be_absent():
    assert load("gifts: {limits: {tokens: null}}").gifts.limits.tokens is None


def test_a_key_alone_turns_on_no_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    assert chat_model(load_settings().model) is None


def test_a_model_needs_a_key_or_an_address(monkeypatch):
    settings = load("model: {name: m, temperature: 0.5, price: {input: 1, output: 2}}").model
    with pytest.raises(InvalidInput, match="needs a key"):
        chat_model(settings)
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost:1/v1")
    with pytest.raises(InvalidInput, match="http or https"):
        chat_model(settings)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    model = chat_model(settings)
    assert (model.temperature, model.use_responses_api, prices(settings)["m"].output) == (0.5, None, 2)
