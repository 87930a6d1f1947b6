"""What a resident's reply looks like."""

from typing import Literal

from pydantic import BaseModel, Field

from kaiverse.base.runs import Run

Label = Literal["SELF", "WORLD"]


class Usage(BaseModel):
    """What calls to the model consumed."""

    calls: int = Field(0, description="Calls made, failed ones too.")
    input_tokens: int = Field(0, description="Tokens in the prompts.")
    output_tokens: int = Field(0, description="Tokens in the answers.")
    cost: float = Field(0.0, description="US dollars by litellm's price list; 0 for a model not on it.")

    def add(self, other: "Usage") -> None:
        self.calls += other.calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost += other.cost


class Reply(BaseModel):
    """A resident's answer to one message.

    Args:
        text: What the resident says.
        route: "SELF" if the whole message was about the resident, otherwise "WORLD".
        tools_used: The tools called, in order of first use.
        run: The run of the agent graph, if there was one.
        usage: The number of model calls, and their tokens and cost.
    """

    text: str = Field(description="What the resident says.")
    route: Label = Field(description="SELF or WORLD. A message with a part of each is WORLD.")
    tools_used: list[str] = Field(
        default_factory=list, description="The tools called, in order of first use."
    )
    run: Run | None = Field(None, description="The agent graph's run, if there was one.")
    usage: Usage = Field(default_factory=Usage, description="The model's calls, tokens and cost.")
