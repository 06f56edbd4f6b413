from pathlib import Path

import pytest

from phasegate.graphs.gifts.catalog import StoreSettings, read_catalog


@pytest.fixture(scope="session")
def samples():
    """One model-written shop, exported in each format."""
    return Path(__file__).parent / "samples"


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a catalogue, from a file whose name says nothing of its format."""

    def read(content, **settings):
        path = tmp_path / "export"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_catalog(path, StoreSettings(name="shop", file=path, **settings) if settings else None)

    return read
