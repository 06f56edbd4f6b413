import pytest
import yaml


@pytest.fixture
def case_file(tmp_path):
    """`case_file(case, ...)` writes refund cases, each on top of a plain refund that passes."""

    def write(*cases, **suite):
        plain = {
            "id": "teapot",
            "turns": ["Please refund order A-101."],
            "expect": {"status": "completed", "refunds": [{"order_id": "A-101", "amount_cents": 4800}]},
        }
        content = {"workflow": "refunds", "cases": [plain | case for case in cases or [{}]]} | suite
        (file := tmp_path / "cases.yaml").write_text(yaml.safe_dump(content))
        return file

    return write
