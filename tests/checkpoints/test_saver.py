from langgraph.checkpoint.conformance import checkpointer_test, validate

from phasegate.checkpoints.saver import Saver


async def test_the_saver_passes_langgraphs_conformance_suite(open_engine):
    engine = await open_engine()

    @checkpointer_test(name="phasegate")
    async def saver():
        yield Saver(engine._db)

    report = await validate(saver)
    assert {name: result.failures for name, result in report.results.items() if result.failures} == {}
    assert report.passed_all_base()
