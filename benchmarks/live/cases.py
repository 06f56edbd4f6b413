"""What is played: gift cases and refund cases."""

import json
from pathlib import Path
from typing import Any

from phasegate.hosts.cases.format import Suite
from phasegate.hosts.evaluation.case_file import read_suite

UNSEEN_GIFTS = Path(__file__).with_name("unseen-gifts.yaml")
UNSEEN_REFUNDS = Path(__file__).with_name("unseen-refunds.yaml")


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def refund_suite(path: Path | None) -> Suite:
    return read_suite(path or UNSEEN_REFUNDS)


def gift_suite(path: Path | None) -> Suite:
    return read_suite(path or UNSEEN_GIFTS)
