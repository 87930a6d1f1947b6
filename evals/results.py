"""The result types that all evaluations share, and helpers that compute figures."""

import json
from collections.abc import Callable, Iterable
from math import sqrt
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

Z95 = 1.959964

T = TypeVar("T")
Cell = str | int | float
Unit = Literal["share", "count", "ms", "ratio", "mean"]


class Figure(BaseModel):
    """One measured number, with what plainer methods get on the same rows."""

    label: str = Field(description="What was measured, in words.")
    value: float = Field(description="The product's figure.")
    unit: Unit = Field("share", description="A share runs from 0 to 1.")
    interval: tuple[float, float] | None = Field(None, description="A 95% confidence interval.")
    n: int | None = Field(None, description="How many rows it was measured on.")
    baselines: dict[str, float] = Field({}, description="The same figure for each plainer method.")


class Table(BaseModel):
    title: str = Field(description="What the rows are.")
    columns: list[str] = Field(description="The heading of each column.")
    rows: list[list[Cell]] = Field(description="Every row; the terminal shows only the first ones.")


class Curve(BaseModel):
    title: str = Field(description="What the shares are.")
    x_label: str = Field(description="What `x` counts.")
    x: list[int] = Field(description="Where the shares were measured, in rising order.")
    series: dict[str, list[float]] = Field(description="For each method, a share at each `x`.")


class Result(BaseModel):
    """What an evaluation found.

    Attributes:
        name, data, encoder, model: Which evaluation ran, on what data, and with what encoder and model.
        figures: The measured numbers, by key, with any baselines.
        headline: The value of the first figure, which `--fail-under` tests.
        tables: Breakdowns and lists of misses, by key.
        curve: A curve to plot, for evaluations that have one.
    """

    name: str = Field(description="The evaluation, such as routing.")
    data: str = Field(description="What it ran on.")
    encoder: str = Field(description="The encoder in use.")
    model: str | None = Field(description="The language model in use, if any.")
    headline: float = Field(description="The share that `--fail-under` tests.")
    figures: dict[str, Figure] = Field(description="The figures, by a key that scripts can rely on.")
    tables: dict[str, Table] = Field({}, description="Breakdowns and misses.")
    curve: Curve | None = Field(None, description="The learning curve, where there is one.")


def wilson(rate: float, n: float) -> tuple[float, float]:
    """Return the 95% Wilson score interval, which is reliable near 0 and 1 and on few rows."""
    weight = Z95**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    half = Z95 * sqrt(rate * (1 - rate) / n + weight / (4 * n)) / (1 + weight)
    return max(0.0, centre - half), min(1.0, centre + half)


def average(scores: Iterable[float]) -> float:
    """The mean, and 0 for no scores."""
    listed = list(scores)
    return sum(listed) / len(listed) if listed else 0.0


def share(label: str, scores: Iterable[float], baselines: dict[str, float] | None = None) -> Figure:
    """The mean of scores from 0 to 1. For scores between the two, the interval errs on the wide side."""
    listed = list(scores)
    rate = average(listed)
    interval = wilson(rate, len(listed)) if listed else None
    return Figure(label=label, value=rate, interval=interval, n=len(listed), baselines=baselines or {})


def count(label: str, flags: Iterable[int], baselines: dict[str, float] | None = None) -> Figure:
    listed = list(flags)
    return Figure(label=label, value=sum(listed), unit="count", n=len(listed), baselines=baselines or {})


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def calls_text(calls: Iterable[tuple[str, dict[str, Any]]]) -> str:
    return "; ".join(f"{tool} {as_json(arguments)}" for tool, arguments in calls)
