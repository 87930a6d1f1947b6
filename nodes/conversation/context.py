"""What the conversation graph's nodes get as their LangGraph context."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from kaiverse.base.errors import InputError, KaiverseError
from kaiverse.base.transcript import Usage
from kaiverse.conversation.care import Care
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.local_replier import LocalReplier
from kaiverse.conversation.prompt import Prompt
from kaiverse.planning.deps import PlanningDeps

OwnRouter = Callable[[str, str | None, str], str | None]
"""Gets the resident's name, the user and the message. Gives SELF, WORLD, an added node's name, or None."""
OwnNode = Callable[[str, str | None, str], str]
"""Gets the same, and gives the reply's text."""

TAKEN = ("ROUTE", "SELF", "WORLD", "SPEAK", "CARE")


@dataclass(frozen=True)
class Extensions:
    """The owner's router, and the nodes that it may name."""

    router: OwnRouter | None = None
    nodes: Mapping[str, OwnNode] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.router is not None and not callable(self.router):
            raise InputError("router takes a function of the resident, user and message.")
        if not isinstance(self.nodes, Mapping) or not all(map(callable, self.nodes.values())):
            raise InputError("nodes takes a dict from names to functions of the resident, user and message.")
        for name in self.nodes:
            if not (isinstance(name, str) and name.isidentifier() and name.isupper()) or name in TAKEN:
                raise InputError(
                    f"nodes: a name is a word in capitals other than {', '.join(TAKEN)}, not {name!r}."
                )
        if self.nodes and self.router is None:
            raise InputError("nodes needs a router that names them.")

    def choice(self, resident: str, user: str | None, message: str) -> str | None:
        choice = self.router(resident, user, message) if self.router else None
        if choice not in (allowed := (None, "SELF", "WORLD", *self.nodes)):
            raise KaiverseError(f"The router must return one of {allowed}, not {choice!r:.80}.")
        return choice


@dataclass(kw_only=True)
class ConversationContext(ResidentContext):
    deps: PlanningDeps
    acts: bool
    """False when the agent graph is off."""
    summarise: Callable[[str | None, str | None, Prompt], None]
    extensions: Extensions
    care: Care
    replier: LocalReplier

    @property
    def model_reads(self) -> bool:
        """Whether the model gets each message whole, with nothing reading ahead of it."""
        return self.deps.model_plans

    def tally(self) -> AbstractContextManager[Usage]:
        """Count what the model's calls within a block consume."""
        return self.model_client.tally() if self.model_client else nullcontext(Usage())
