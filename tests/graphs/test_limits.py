import pytest

from phasegate.graphs import gifts, refunds


@pytest.mark.parametrize(
    ("package", "settings", "steps"), [(gifts, gifts.GiftSettings, 12), (refunds, refunds.RefundSettings, 60)]
)
def test_setting_one_limit_keeps_the_workflows_other_defaults(package, settings, steps):
    limits = package.workflow(settings(limits={"seconds": 300})).limits
    assert (limits.seconds, limits.steps) == (300, steps)
