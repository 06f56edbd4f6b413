from pathlib import Path

from tests.support.cli import phasegate

SHOPIFY = Path(__file__).parents[2] / "graphs/gifts/catalog/samples/shopify_old.csv"


def listed(*arguments):
    return [run["id"] for run in phasegate("list", "--json", *arguments).json]


def test_list_filters_and_pages(host):
    assert listed() == []
    phasegate("run", "payouts", "5", "--id", "a", "--caller", "ana")
    phasegate("run", "filing", "--id", "b", "--tenant", "acme")
    phasegate("run", "payouts", "5", "--id", "c", "--background")
    assert listed() == listed("--newer-than", "1h") == listed("--version", "1") == ["c", "b", "a"]
    assert listed("--older-than", "1h") == listed("--version", "2") == []
    assert listed("--status", "running,waiting") == listed("--status", "running", "--status", "waiting") == ["c", "b"]
    assert listed("--workflow", "filing") == listed("--tenant", "acme") == ["b"]
    assert listed("--caller", "ana") == listed("--before", "acme/b") == ["a"]
    page = phasegate("list", "--limit", "2")
    assert [line.split()[0] for line in page.out.splitlines()] == ["RUN", "c", "acme/b"]
    assert "--before acme/b" in page.err
    assert phasegate("list", "--limit", "3").err == ""


def test_show_says_what_a_run_waits_for_and_what_moves_it(host):
    phasegate("run", "payouts", "350", "--id", "r")
    approval = phasegate("send", "r", "yes", "--json").json["approval"]["id"]
    shown = phasegate("show", "r").out
    assert "check -> confirm" in shown
    assert 'the role supervisor to decide {"account": "acc-1", "amount": 350}' in shown
    assert f"phasegate approve r --as YOUR_ID --role supervisor --approval {approval}" in shown
    assert '"digest"' not in shown
    assert '"digest"' in phasegate("show", "r", "--journal").out


def test_catalog_gives_products_skips_and_hints():
    read = phasegate("catalog", SHOPIFY, "--json")
    assert tuple(read.json[0][key] for key in ("title", "price", "currency")) == ("Café mug", "12.50", None)
    assert "line 8: Lamp" in read.err
    assert "Set the store's `currency`" in phasegate("catalog", SHOPIFY).out


def test_catalog_uses_the_settings_of_the_store_with_that_file():
    Path("phasegate.yaml").write_text(f"gifts: {{stores: [{{name: mine, file: '{SHOPIFY}', currency: EUR}}]}}")
    assert {each["currency"] for each in phasegate("catalog", SHOPIFY, "--json").json} == {"EUR"}
