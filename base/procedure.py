"""A plan of several calls, kept as a function."""

from pydantic import BaseModel, Field


class Procedure(BaseModel):
    """A model's plan, saved as a function with a parameter for each value that the request stated.

    Args:
        name: The function's name, which `delete_procedure` takes.
        parameters: The JSON type of each parameter.
        tools: The tools that it calls.
        code: Its definition, in Python.
    """

    name: str = Field(description="What a plan calls it. Pass it to `delete_procedure`.")
    parameters: dict[str, str] = Field(description="The JSON type of each parameter.")
    tools: list[str] = Field(description="The tools that it calls.")
    code: str = Field(description="Its definition, in Python.")
