"""What a resident draws on when it speaks, with a model or without."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from kaiverse.base.clock import Clock
from kaiverse.base.life import Project
from kaiverse.base.runs import AgentStep, Run
from kaiverse.conversation.sections import texts
from kaiverse.language.dates.timetable import zone_named
from kaiverse.language.model import ModelClient
from kaiverse.language.reading import Kind, Reading
from kaiverse.language.router import Router
from kaiverse.language.text import terms, words
from kaiverse.memory.documents.library import Library
from kaiverse.memory.episodes.episodes import Episodes
from kaiverse.memory.lattice import Lattice
from kaiverse.memory.store import Store
from kaiverse.storage.runs import RunStore
from kaiverse.storage.society import NewsItem
from kaiverse.tools.tool import Tool
from kaiverse.tools.toolbox import Toolbox
from kaiverse.world.characters.character import Character
from kaiverse.world.simulation.life import Life

LONGEST_NAME = 3  # words


@dataclass(kw_only=True)
class ResidentContext:
    character: Character
    life: Life
    lattice: Lattice
    store: Store
    router: Router
    model_client: ModelClient | None
    clock: Clock
    runs: RunStore
    toolbox: Toolbox
    own_tools: Sequence[Tool]
    """The tools that it has and may use."""
    library: Library | None
    """None when it has no way to answer from documents."""
    strict: bool
    """Whether the model only rewords the answers that were found without it."""
    prompt_chars: int
    crisis_text: str

    @property
    def name(self) -> str:
        return self.character.name

    @property
    def colleagues(self) -> Mapping[str, Character]:
        """Every resident, by lower-case name."""
        return self.life.cast

    def now(self) -> datetime:
        """Return the time in the resident's own zone."""
        return self.clock.now().astimezone(self.character.zone)

    def zone_of(self, user: str | None) -> tzinfo:
        """Return a user's time zone, or the resident's if theirs is not known."""
        return zone_named(self.store.users.zone(user, self.character.timezone))

    def read(self, text: str) -> Reading:
        """Read a message without the resident's name. Readings are cached, so any step may ask."""
        return self.router.read(text, self.name)

    def kind(self, text: str) -> Kind:
        """Return the kind of a text's first question or order, or else of its last clause."""
        kinds = [clause.kind for clause in self.read(text).clauses]
        return next((kind for kind in kinds if kind in ("question", "order")), kinds[-1])

    def colleague_in(self, text: str) -> Character | None:
        """Find the first other resident that a text names. The longest name wins: Kai Coder over KAI."""
        said = words(text)
        for at in range(len(said)):
            for size in range(LONGEST_NAME, 0, -1):
                found = self.colleagues.get(" ".join(said[at : at + size]).removesuffix("'s"))
                if found and found.name != self.name:
                    return found
        return None

    def project_in(self, text: str, least: float = 0.0) -> Project | None:
        """Find the project that a text names by one of its words, if the text is so like a question on it."""
        said, encoder = set(terms(text)) - set(terms(self.name)), self.store.encoder
        named = [it for it in self.life.projects(self.name) if said.intersection(terms(it.name))]

        def likeness(project: Project) -> float:
            questions = [it.format(project.name) for it in texts()["project_questions"]]
            return encoder.likeness(float((encoder.encode_many(questions) @ encoder.encode(text)).max()))

        scores = [(likeness(it), at) for at, it in enumerate(named)]
        return named[max(scores)[1]] if scores and max(scores)[0] >= least else None

    def documents(self) -> Library | None:
        """Return the library, if it has any files."""
        return self.library if self.library and self.library.has_files() else None

    def episodes(self, user: str) -> Episodes:
        return Episodes(self.store, self.name, user, self.zone_of(user))

    def news(self) -> list[NewsItem]:
        """Return what it has witnessed or heard of, the latest first."""
        return self.life.news.known(self.name, self.clock.now().timestamp())

    def called(self, run: Run | None) -> list[tuple[AgentStep, Tool]]:
        """Return a run's calls, each with its tool. A tool that has since been taken away is left out."""
        steps = run.steps if run else []
        return [
            (step, self.toolbox[step.tool]) for step in steps if step.tool and step.tool in self.toolbox.rows
        ]

    def erased(self, run: Run | None) -> bool:
        """Check whether a run was to forget something, so that its goal must not be kept or quoted."""
        return any(tool.erases for _, tool in self.called(run))
