"""The limits on the files that the product reads. Each file is made in the process's own working folder."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from benchmarks.limits.runs import ANA, waiting
from benchmarks.limits.trial import Trials, filled
from phasegate.graphs.gifts.catalog import read_catalog
from phasegate.graphs.refunds.shop import SqlShop
from phasegate.graphs.refunds.shop.file import SAMPLE
from phasegate.hosts.evaluation.case_file import read_suite
from phasegate.hosts.settings import load_settings
from phasegate.hosts.settings_file import read_yaml
from phasegate.testing import Harness, replay

TRIALS = Trials()
FILE = Path("input")


def write(parts: Iterable[str]) -> Path:
    with FILE.open("w", encoding="utf-8") as file:
        file.writelines(parts)
    return FILE


def of_size(size: int, limit: int, head: str, item: str = " ", tail: str = "") -> Path:
    """As many items as fit the limit, each with its number for `N`. What is past the limit is a hole in the file."""
    width = len(item.replace("N", "0" * 8))
    count = (limit - len(head) - len(tail)) // width
    write(
        [head, *(item.replace("N", f"{number:08}") for number in range(count))] if "N" in item else [head, item * count]
    )
    with FILE.open("a", encoding="utf-8") as file:
        file.write(tail.ljust(limit - file.tell()))
    os.truncate(FILE, size)
    return FILE


@TRIALS.add("a settings file, in bytes", 1_000_000, times=10_000)
async def settings_bytes(size: int) -> None:
    load_settings(of_size(size, 1_000_000, "lease_seconds: 15\n", "#\n"))


@TRIALS.add("the values of a YAML file", 50_000, times=9)
async def yaml_values(size: int) -> None:
    read_yaml(write(["[", "0," * (size - 1), "]"]))


@TRIALS.add("the values of a YAML file, through aliases", 50_000, times=20_000)
async def yaml_aliases(size: int) -> None:
    width = int(size**0.5) - 2
    read_yaml(write([f"[&a [{'0,' * width}], {'*a,' * (width - 1)}]"]))


@TRIALS.add("the nesting of a YAML file", 20, times=10_000)
async def yaml_depth(size: int) -> None:
    read_yaml(write(["[" * size, "]" * size]))


@TRIALS.add("the stores of the settings", 50)
async def stores(size: int) -> str | None:
    load_settings(write(["gifts:\n  stores:\n", *(f"  - {{name: s{n}, file: a.csv}}\n" for n in range(size))]))


@TRIALS.add("the cases of a file", 1_000, times=4)
async def cases(size: int) -> None:
    each = "- {{id: c{}, turns: [hello], expect: {{status: completed}}}}\n"
    read_suite(write(["workflow: refunds\ncases:\n", *map(each.format, range(size))]))


@TRIALS.add("a shop file, in bytes", 10_000_000, times=1_000)
async def shop(size: int) -> None:
    sample = json.loads(SAMPLE.read_text(encoding="utf-8"))
    head, order = f'{{"customers": {json.dumps(sample["customers"])}, "orders": [', sample["orders"][0]
    file = of_size(size, 10_000_000, head, json.dumps(order | {"id": "N"}) + ",", json.dumps(order) + "]}")
    async with SqlShop("sqlite:///shop.db", file) as filled_shop:
        assert await filled_shop.order(ANA, order["id"])


@TRIALS.add("a workflow's snapshot, in bytes", 20_000_000, times=500)
async def snapshot(size: int) -> None:
    flow = waiting()
    real = flow.draw("json").removeprefix("{")  # its `phases` come later, and so win
    flow.draw(against=of_size(size, 20_000_000, '{"phases": [', "[],", f"0],{real}"))


@TRIALS.add("a recording, in bytes", 20_000_000, times=500)
async def recording(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        await engine.save(await engine.start(flow, caller=ANA), FILE)
    head = FILE.read_text(encoding="utf-8").rstrip().removesuffix("}") + ', "x": ['  # noqa: ASYNC240
    await replay(flow, of_size(size, 20_000_000, head, "[],", "0]}"))


@TRIALS.add("a catalogue's row, in bytes", 16_000_000, times=25)
async def catalogue_row(size: int) -> None:
    read_catalog(write(["title,price,description\nMug,9,", *[filled("<b>a ", 16_000 - 1)] * (size // 16_000), "\n"]))


@TRIALS.add("a catalogue's JSON product, in bytes", 16_000_000, times=25)
async def catalogue_product(size: int) -> None:
    read_catalog(write(['[{"title":"Mug","price":9,"description":"', *["a" * 15_999] * (size // 16_000), '"}]']))


@TRIALS.add("the nesting of a feed", 100, times=10_000)
async def feed_depth(size: int) -> None:
    item = "<rss><channel><item><title>Mug</title><price>9 USD</price>{}</item></channel></rss>"
    read_catalog(write([item.format("<a>" * (size - 3) + "</a>" * (size - 3))]))


@TRIALS.add("the rows of one product", 5_000)
async def variants(size: int) -> None:
    read_catalog(write(["Handle,Title,Variant Price\n", "mug,Mug,9\n" * size]))


@TRIALS.add("a large catalogue, in bytes", 500_000_000, times=20, seconds=600)
async def catalogue_bytes(size: int) -> None:
    row = f"N,Mug,9,{filled('A stoneware mug. ', 50_000)}\n"
    write(["id,title,price,description\n"])
    with FILE.open("a", encoding="utf-8") as file:  # noqa: ASYNC230
        file.writelines(row.replace("N", str(number)) for number in range(500_000_000 // (len(row) + 4)))
    if size > 500_000_000:
        os.truncate(FILE, size)
    read_catalog(FILE)


@TRIALS.add("a large catalogue, in rows", 2_000_000, times=5, seconds=600)
async def catalogue_rows(size: int) -> None:
    read_catalog(write(f"{number},Mug,9\n" if number else "id,title,price\n" for number in range(size + 1)))
