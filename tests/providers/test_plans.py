"""A plan through litellm, in each wire format."""

import json

import pytest
from hotel import BOTH, CANCEL_ALL, Hotel

MODELS = ["openai/gpt-4o-mini", "anthropic/claude-haiku-4-5", "gemini/gemini-2.5-flash", "ollama_chat/tiny"]


@pytest.mark.parametrize("model", MODELS)
def test_a_plan_in_a_block_takes_one_chat_completion_though_tools_were_offered(
    provider, open_universe, model
):
    hotel, provider.script = Hotel(), [f"Here it is:\n```python\n{CANCEL_ALL}\n```\n"]
    leo = open_universe(tools=hotel.tools, model=model, api_base=provider.url, api_key="test")["Leo"]
    run = leo.run("cancel Kim's booked stays")
    assert (run.done, run.planned_by, hotel.effects()) == (True, "model", BOTH)
    (request,) = provider.requests
    options = {*request, *request.get("generationConfig", ())}
    assert options.isdisjoint({"tool_choice", "response_format", "format", "response_mime_type"})
    assert "cancel_stay" in json.dumps(request["tools"])
