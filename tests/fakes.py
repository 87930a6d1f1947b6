"""The scripted model without tool calling. The language model is the one part that the tests fake."""

from langchain_core.language_models import BaseChatModel
from pydantic import Field

from kaiverse.testing import ScriptedModel


class TextModel(ScriptedModel):
    """A function in its script gets the prompt's text, and a dict is sent as JSON."""

    options: list[dict] = Field(default_factory=list)
    """Each request's keyword arguments, where sampling parameters would show."""

    bind_tools = BaseChatModel.bind_tools

    def _answer(self, messages, options):
        answer, prompt = super()._answer(messages, options), "\n\n".join(it.text for it in messages)
        self.options.append(options)
        return answer(prompt) if callable(answer) else answer


def planner(*plans, says="All right."):
    """Gives each plan in turn to planning requests (the last for ever), and `says` to others."""
    waiting = list(plans)

    def answer(prompt):
        if "```python" not in prompt:
            return says
        plan = waiting.pop(0) if waiting[1:] else waiting[0]
        return f"```python\n{plan(prompt) if callable(plan) else plan}\n```"

    return TextModel(answer)


def planning_prompts(model):
    return [prompt for prompt in model.prompts if "```python" in prompt]


def say(model_client, prompt, stream=False, **options):
    """The words of a model's answer. A streamed one is put together from the pieces that were sent."""
    pieces = []
    answer = model_client.answer(prompt, on_text=pieces.append if stream else None, **options)
    return "".join(pieces) if stream else answer.text
