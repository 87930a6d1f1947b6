"""What speech draws on, for one resident."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from kaiverse.base.clock import Clock
from kaiverse.base.runs import AgentStep, Run
from kaiverse.language.model import ModelClient
from kaiverse.language.plain import spaced
from kaiverse.language.reading import Kind, Reading, read
from kaiverse.language.router import Router
from kaiverse.memory.documents.library import Library
from kaiverse.memory.lattice import Lattice
from kaiverse.memory.store import Store
from kaiverse.speech.phrases import Voice, data, listed
from kaiverse.storage.runs import RunStore
from kaiverse.tools.tool import Tool
from kaiverse.tools.toolbox import Toolbox
from kaiverse.world.characters.character import Character
from kaiverse.world.simulation.life import Life


@dataclass
class SpeechContext:
    character: Character
    life: Life
    lattice: Lattice
    store: Store
    router: Router
    model_client: ModelClient | None
    clock: Clock
    colleagues: Mapping[str, Character]
    """Every resident, by lower-case name."""
    seed: int | None
    runs: RunStore
    toolbox: Toolbox
    own_tools: Sequence[Tool]
    """Those that it has and may use."""
    library: Library | None
    """None when it has no way to answer from documents."""
    strict: bool
    """Whether the model only rewords the answers that were found without it."""
    prompt_chars: int
    crisis_text: str

    @property
    def name(self) -> str:
        return self.character.name

    @cached_property
    def voice(self) -> Voice:
        return Voice(Random(None if self.seed is None else f"{self.seed} {self.name}"), self.life.builtin)

    @cached_property
    def given_tools(self) -> list[int]:
        """The toolbox's rows for those of its own tools that are not built in."""
        return [self.toolbox.rows[tool.name] for tool in self.own_tools if not tool.built_in]

    def read(self, text: str) -> Reading:
        return read(text, self.store.encoder)

    def kind(self, text: str) -> Kind:
        """What a text is on the whole: its first question or order, or else its last clause."""
        kinds = [clause.kind for clause in self.read(text).clauses]
        return next((kind for kind in kinds if kind in ("question", "order")), kinds[-1])

    def called(self, run: Run | None) -> list[tuple[AgentStep, Tool]]:
        """A run's calls, each with its tool. A tool that has since been taken away is left out."""
        steps = run.steps if run else []
        return [
            (step, self.toolbox[step.tool]) for step in steps if step.tool and step.tool in self.toolbox.rows
        ]

    def tool_names(self, run: Run) -> str:
        """The tools that served a run, as a reply names them."""
        plain = data("replies")["tool_names"]
        names = [plain.get(step.tool) or spaced(step.tool) for step in run.steps if step.tool and step.ok]
        return listed(names) if names else ""

    def erased(self, run: Run | None) -> bool:
        """Whether a run was to forget something, so that its goal must not be kept or quoted."""
        return any(tool.erases for _, tool in self.called(run))
