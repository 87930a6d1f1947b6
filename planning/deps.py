"""What planning draws on, for one resident."""

import keyword
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from kaiverse.language.model import ModelClient, Usage
from kaiverse.language.text import bundled
from kaiverse.learning.learner import Learner
from kaiverse.learning.ranking import Ranker
from kaiverse.memory.lattice import Lattice
from kaiverse.planning.jobs.agenda import Agenda
from kaiverse.planning.limits import Meter
from kaiverse.planning.local_planner import LocalPlanner
from kaiverse.planning.running.sandbox import Sandbox
from kaiverse.storage.folders import FolderStore
from kaiverse.storage.lessons import LessonStore
from kaiverse.storage.procedures import ProcedureStore
from kaiverse.storage.runs import RunStore
from kaiverse.storage.work import WorkStore
from kaiverse.tools.tool import Tool
from kaiverse.tools.toolbox import ToolIndex
from kaiverse.world.characters.character import Character
from kaiverse.world.simulation.life import Life

RESERVED = ("ask", "decline", "interpret", "as_text", "as_number", "as_numbers")
"""What a plan may call beside the tools."""
LAST = "last"
RUN_PLAN = "run_plan"
"""The tool by which a model runs a program."""

Planner = Callable[[str, str | None, str], str | None]
"""The owner's own. It gets the resident's name, the user and the request, and gives a plan's code or None."""


@cache
def prompts() -> dict[str, Any]:
    return bundled("kaiverse.planning", "prompts.toml")


@dataclass(frozen=True)
class PlanningDeps:
    character: Character
    ranker: Ranker
    life: Life
    lattice: Lattice
    runs: RunStore
    procedures: ProcedureStore
    lessons: LessonStore
    work: WorkStore
    sandbox: Sandbox
    model_client: ModelClient | None
    planning: Literal["auto", "local"]
    docs: Path
    folders: FolderStore
    planner: Planner | None
    local_planner: LocalPlanner
    agenda: Agenda
    meter: Meter
    unranked: Mapping[str, Tool]
    """The calls that schedule, set a zone or hand off. No request is merely like them, so none is ranked."""

    @cached_property
    def learner(self) -> Learner:
        return Learner(self)

    @property
    def model_plans(self) -> bool:
        return self.model_client is not None and self.planning == "auto"

    @property
    def tools(self) -> dict[str, Tool]:
        """The tools that it has or can borrow, by the names that they have in a plan."""
        return self._named(self.ranker.toolbox.index)[0]

    @property
    def names(self) -> dict[str, str]:
        """For each tool, the name that it has in a plan."""
        return self._named(self.ranker.toolbox.index)[1]

    @cached_property
    def _named(self) -> Callable[[ToolIndex], tuple[dict[str, Tool], dict[str, str]]]:
        """Worked out again whenever an MCP server changes its list."""
        return lru_cache(maxsize=1)(self._name)

    def _name(self, index: ToolIndex) -> tuple[dict[str, Tool], dict[str, str]]:
        ranker = self.ranker
        usable = [tool for tool in index.tools if tool.name in ranker.own or tool.name in ranker.lent] + list(
            self.unranked.values()
        )
        real, named = {tool.name for tool in usable}, dict[str, Tool]()
        for tool in usable:
            name = re.sub(r"\W|^(?=\d)", "_", tool.name, flags=re.ASCII)
            while keyword.iskeyword(name) or name in (*RESERVED, LAST, RUN_PLAN, *named, *real - {tool.name}):
                name += "_"
            named[name] = tool
        return named, {tool.name: name for name, tool in named.items()}

    def tally(self, user: str | None) -> AbstractContextManager[Usage]:
        """Count what the model's calls within a block consume, and charge it to a user."""
        return self.model_client.tally(user) if self.model_client else nullcontext(Usage())

    def today(self) -> date:
        return self.ranker.now().astimezone(self.character.zone).date()

    def tool(self, name: str) -> Tool:
        return self.unranked.get(name) or self.ranker.toolbox[name]
