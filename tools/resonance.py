"""Whether what a retrieval found answers its question."""

from kaiverse.language.encoder import Encoder
from kaiverse.tools.tool import Tool, ToolResult

ANSWERS = 0.35
"""A retrieved text with at least this likeness to the question is taken to answer it."""


def with_resonance(encoder: Encoder, tool: Tool, question: str, result: ToolResult) -> ToolResult:
    """Score a successful retrieval against its question, and turn a poor match into a "nothing" result."""
    if result.kind != "ok" or not tool.options.retrieval or result.resonance is not None or not question:
        return result
    likeness = encoder.likeness(float(encoder.encode(question) @ encoder.encode(result.text)))
    resonance = min(max(likeness, 0.0), 1.0)
    if resonance >= ANSWERS:
        return result.model_copy(update={"resonance": resonance})
    return ToolResult(
        kind="nothing", text=f"What I found does not answer this: {result.text[:200]}", resonance=resonance
    )
