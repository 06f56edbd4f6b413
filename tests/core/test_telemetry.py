import logging
from contextlib import closing

import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes, server_attributes

from phasegate import Call, Price
from phasegate.core import telemetry
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA, Bank, advance, finish, journal, library, payouts, search
from tests.support.providers import Gemini
from tests.support.providers.server import Fails


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)  # the real setter works once a process
    return exporter.get_finished_spans


@pytest.fixture
def measured(monkeypatch):
    provider = MeterProvider([reader := InMemoryMetricReader()])
    monkeypatch.setattr(metrics, "get_meter", provider.get_meter)
    telemetry._instrument.cache_clear()
    scopes = lambda: reader.get_metrics_data().resource_metrics[0].scope_metrics  # noqa: E731
    yield lambda: {metric.name: metric.data.data_points for scope in scopes() for metric in scope.metrics}
    telemetry._instrument.cache_clear()


async def research(quick_engine, *more):
    model = ScriptedModel(Call(search, query="private words"), *more)
    engine = await quick_engine(library(), model=model, deps=[], prices={"scripted": Price(1, 2)})
    return engine, await engine.start("library", "private words", caller=ANA)


async def test_spans_nest_by_turn_and_phase_and_hold_no_text(quick_engine, spans, caplog):
    caplog.set_level(logging.DEBUG, "phasegate")
    _, run = await research(quick_engine, RuntimeError("private words"))
    names = {span.context.span_id: span.name for span in spans()}
    assert {(span.name, span.parent and names[span.parent.span_id]) for span in spans()} == {
        ("invoke_workflow library", None),
        ("phase research", "invoke_workflow library"),
        ("chat scripted", "phase research"),
        ("execute_tool search", "phase research"),
    }
    assert spans()[0].attributes["gen_ai.usage.input_tokens"] > 0
    assert spans()[-1].attributes["gen_ai.conversation.id"] == run.id
    assert not any("private" in span.to_json() for span in spans())
    assert [record.run_id for record in caplog.records] == [run.id] * 2
    assert "private" not in caplog.text


async def test_text_and_arguments_are_attached_when_asked_for(quick_engine, spans, monkeypatch):
    monkeypatch.setenv(telemetry.CAPTURE_CONTENT, "true")
    await research(quick_engine, Call(finish, answer="done"))
    assert "private words" in spans()[0].attributes["gen_ai.input.messages"]
    assert spans()[1].attributes["gen_ai.tool.call.arguments"] == '{"query":"private words"}'


async def test_each_attempt_at_a_write_has_a_span(quick_engine, spans):
    engine = await quick_engine(payouts(), deps=Bank(faults=["down"]))
    run = await engine.start("payouts", "50", caller=ANA)
    await engine.send(run.id, "yes", caller=ANA)
    attempts = [span.attributes.get("error.type") for span in spans() if span.name == "effect pay"]
    assert attempts == ["ConnectionError", None]


async def test_metrics_count_statuses_waits_tokens_and_cost(quick_engine, measured):
    engine, run = await research(quick_engine, "Which one?", Call(finish, answer="done"))
    advance(engine, hours=1)
    run = await engine.send(run.id, "That one", caller=ANA)
    points = measured()
    stops = {point.attributes["phasegate.status"]: point.value for point in points["phasegate.stops"]}
    assert stops == {"needs_input": 1, "completed": 1}
    assert points["phasegate.wait.duration"][0].sum >= 3_600
    assert (
        sum(point.sum for point in points["gen_ai.client.token.usage"])
        == run.usage.input_tokens + run.usage.output_tokens
    )
    assert points["phasegate.cost"][0].value == pytest.approx(float(run.usage.cost))


async def test_the_journal_names_the_model_its_settings_and_the_versions(quick_engine):
    engine, run = await research(quick_engine, "Which one?")
    call = (await journal(engine, run, "model"))[0].data
    assert (call["model"], call["settings"], call["versions"]["workflow"]) == ("scripted", {"max_tokens": 4096}, 1)


async def test_a_model_call_follows_the_genai_conventions(quick_engine, spans, measured):
    with closing(Gemini(Fails(503), "Which one?")) as fake:
        await (await quick_engine(library(), model=fake.model())).start("library", "Hi", caller=ANA)
    failed, answered = (span.attributes for span in spans() if span.name == f"chat {fake.name}")
    known = {
        value
        for module in (gen_ai_attributes, server_attributes)
        for value in vars(module).values()
        if type(value) is str
    }
    assert (failed.keys() - known, answered.keys() - known) == ({"error.type"}, set())
    assert (
        answered[gen_ai_attributes.GEN_AI_PROVIDER_NAME] == gen_ai_attributes.GenAiProviderNameValues.GCP_GEMINI.value
    )
    assert (answered["gen_ai.response.finish_reasons"], answered["gen_ai.usage.reasoning.output_tokens"]) == (
        ("stop",),
        20,
    )
    durations, [tokens, _] = (measured()[f"gen_ai.client.{name}"] for name in ("operation.duration", "token.usage"))
    assert ["error.type" in point.attributes for point in durations] == [True, False]
    assert (durations[0].explicit_bounds[::13], tokens.explicit_bounds[::13]) == ((0.01, 81.92), (1, 67_108_864))
