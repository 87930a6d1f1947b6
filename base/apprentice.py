"""The public types of the apprentice, which learns from the model to handle requests without it."""

from pydantic import BaseModel, Field


class StatsRow(BaseModel):
    """Request counts for a day, a tool or the total. Requests that an exact grammar took are left out."""

    name: str = Field(description="The day, the tool, a procedure's tools, or “all”.")
    requests: int = Field(description="Served alone, or planned by the model.")
    alone: int = Field(description="Served with no planning call. As many calls were saved.")
    share_alone: float = Field(description="From 0 to 1.")
    checked: int = Field(description="Those that it was sure of, and that went to the model all the same.")
    checked_error: float | None = Field(description="The share of the checks that it got wrong.")
    tokens_saved: int = Field(description="An estimate: the calls saved, at a planning call's mean size.")
    money_saved: float = Field(description="The same, in US dollars by litellm's price list.")
    could_be_alone: int = Field(0, description="How many more it would have served with `alone=True`.")
    tokens_to_save: int = Field(0, description="An estimate of what those would have saved.")
    money_to_save: float = Field(0, description="The same, in US dollars.")


class WorkDay(BaseModel):
    """What a resident did on one day, whoever chose its calls."""

    day: str = Field(description="By the resident's own clock.")
    requests: int = Field(description="The messages and goals that took the WORLD route.")
    tool_calls: int = Field(description="The calls that were made.")
    failed_calls: int = Field(description="How many of those failed.")
    model_calls: int = Field(description="The calls to the model for those requests.")


class Spending(BaseModel):
    """What a resident's model consumed on one day, for one user or in all."""

    day: str = Field(description="The date by UTC, as YYYY-MM-DD.")
    user: str | None = Field(description="None for the sum of all, with the work that no user asked for.")
    calls: int = Field(description="Calls to the model.")
    tokens: int = Field(description="Read and written. They are estimated if the provider does not count.")
    cost: float = Field(description="US dollars by litellm's price list; 0 for a model not on it.")


class Stats(BaseModel):
    """How a resident's apprentice has performed over recent days.

    Args:
        resident: The resident's name.
        error_budget: The share of wrong calls allowed among those made without the model.
        threshold: The confidence that it needs to act without the model, or None if it does not yet.
        total: The counts for all requests.
        by_day: The counts for each day, oldest first.
        by_tool: The counts for each tool, busiest first.
        work: Each day's requests, errors and model calls, oldest first.
        spending: Each day's tokens and cost, in all and for each user.
    """

    resident: str = Field(description="Its name.")
    error_budget: float = Field(description="The share of wrong calls allowed among those made alone.")
    threshold: float | None = Field(
        description="The confidence from which it acts alone; None if it does not."
    )
    total: StatsRow = Field(description="All the requests together.")
    by_day: list[StatsRow] = Field(description="Oldest first, by the resident's own clock.")
    by_tool: list[StatsRow] = Field(description="The busiest first.")
    work: list[WorkDay] = Field([], description="Each day's requests, errors and model calls, oldest first.")
    spending: list[Spending] = Field([], description="Each day's tokens and cost, in all and for each user.")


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
