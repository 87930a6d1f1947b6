"""Trace a resident's model calls and tool calls with OpenTelemetry. LangChain's tracers work unchanged.

pip install openinference-instrumentation-langchain opentelemetry-sdk
python examples/tracing.py
"""

from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from kaiverse import Universe
from kaiverse.testing import ScriptedModel, call

exporter, provider = InMemorySpanExporter(), TracerProvider()  # Use your collector's exporter here.
provider.add_span_processor(SimpleSpanProcessor(exporter))
LangChainInstrumentor().instrument(tracer_provider=provider)

model = ScriptedModel(call("math", expression="19 * 21"), "It is 399.")  # Or any litellm name.
with Universe("home", residents=["Leo"], model=model) as universe:
    universe["Leo"].ask("what is 19 * 21?")

for span in exporter.get_finished_spans():
    about = span.attributes or {}
    if (kind := about.get("openinference.span.kind")) in ("LLM", "TOOL"):
        print(kind, span.name, f"{about.get('llm.token_count.total', 0)} tokens")
