import pytest
from hypothesis.internal.conjecture import providers


@pytest.fixture(autouse=True)
def _same_examples_for_a_seed(monkeypatch):
    """Hypothesis mixes in constants from whichever modules are imported, so any edit would change a seed's examples."""
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", {})
