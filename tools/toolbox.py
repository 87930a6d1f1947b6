"""All the tools of a universe, with what ranking needs to know of their descriptions."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.language.text import terms
from kaiverse.tools import phrases
from kaiverse.tools.schema import free_text_argument
from kaiverse.tools.tool import Tool

NAME_WEIGHT = 0.5


class Toolbox:
    """Holds the current tools. Each keeps its row, as an MCP server may change its tools during a ranking."""

    def __init__(self, tools: Iterable[Tool], encoder: Encoder, refresh: Callable[[], None]) -> None:
        self.index, self.encoder = ToolIndex(tools, encoder), encoder
        self.refresh = refresh
        """Asks the servers whether their tools have changed."""

    def restock(self, tools: Iterable[Tool]) -> None:
        """Add these tools, replacing any that have the same name."""
        self.index = ToolIndex({tool.name: tool for tool in [*self.tools, *tools]}.values(), self.encoder)

    @property
    def tools(self) -> list[Tool]:
        return self.index.tools

    @property
    def rows(self) -> dict[str, int]:
        return self.index.rows

    @property
    def described(self) -> Vector:
        return self.index.described

    def __getitem__(self, name: str) -> Tool:
        if name not in self.rows:
            raise NotFoundError(f"There is no tool named {name!r}. The tools are: {', '.join(self.rows)}.")
        return self.tools[self.rows[name]]


class ToolIndex:
    """A snapshot of the tools, with their vectors and keywords."""

    def __init__(self, tools: Iterable[Tool], encoder: Encoder) -> None:
        self.tools, self.encoder = list(tools), encoder
        self.rows = {tool.name: row for row, tool in enumerate(self.tools)}
        if doubled := [tool.name for row, tool in enumerate(self.tools) if self.rows[tool.name] != row]:
            raise InputError(f"Two tools are named {doubled[0]}. Rename one, or turn builtin_tools off.")

    @cached_property
    def described(self) -> Vector:
        """A vector of each tool's name and description, as one text."""
        return self.encoder.encode_many([f"{tool.title}: {tool.description}" for tool in self.tools])

    @cached_property
    def meanings(self) -> Vector:
        """Like `described`, plus separate vectors of the description and the name, which ranks better."""
        descriptions = self.encoder.encode_many([tool.description or tool.title for tool in self.tools])
        names = self.encoder.encode_many([tool.title for tool in self.tools])
        return unit(self.described + descriptions + NAME_WEIGHT * names)

    @cached_property
    def web_searches(self) -> list[int]:
        """The rows of the web search tools, which suit any question though their descriptions match none."""
        return [
            row
            for row, tool in enumerate(self.tools)
            if free_text_argument(tool.schema)
            and phrases.find_all("web_search", f"{tool.title}. {tool.description[:60]}")
        ]

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders: dict[str, list[int]] = {}
        for row, tool in enumerate(self.tools):
            for term in set(terms(f"{tool.name} {tool.title} {tool.description}")):
                holders.setdefault(term, []).append(row)
        return holders

    def holding(self, term: str) -> list[int]:
        """Return the rows of the tools whose name or description has this term."""
        return self._holders.get(term, [])

    def _rarity(self, term: str) -> float:
        return math.log((len(self.tools) + 1) / len(self._holders[term]))

    @cached_property
    def _lengths(self) -> Vector:
        squares = np.full(len(self.tools), 1e-9, np.float32)
        for term, rows in self._holders.items():
            squares[rows] += self._rarity(term) ** 2
        return np.sqrt(squares)

    def keywords(self, text: str) -> Vector:
        """The TF-IDF cosine of the text with each tool."""
        weights = {term: self._rarity(term) ** 2 for term in terms(text) if term in self._holders}
        scores = np.zeros(len(self.tools), np.float32)
        for term, weight in weights.items():
            scores[self._holders[term]] += weight
        return scores / self._lengths / np.float32(math.sqrt(sum(weights.values())) or 1)

    def overlap(self, text: str) -> Vector:
        """The share of the text's keywords that each tool's name and description hold."""
        asked = set(terms(text))
        scores = np.zeros(len(self.tools), np.float32)
        for term in asked & self._holders.keys():
            scores[self._holders[term]] += 1 / len(asked)
        return scores
