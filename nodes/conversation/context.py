"""What the conversation graph's nodes get as their LangGraph context."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kaiverse.base.errors import InputError, KaiverseError
from kaiverse.base.transcript import PERSON, Reply
from kaiverse.conversation.care import Care
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.local_replier import LocalReplier
from kaiverse.conversation.prompt import Prompt
from kaiverse.planning.deps import PlanningDeps
from kaiverse.storage.hand_offs import HandOffStore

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
    hand_offs: HandOffStore
    tell_of_hand_off: Callable[[str], None]
    ask_colleague: Callable[[str, Any, Callable[[str], object] | None], Reply]
    """Gets a colleague's name, the request for its conversation graph, and where to stream."""

    def holder(self, user: str | None, thread: str | None) -> str:
        """Return who has a thread now. If that colleague has left, it is back with this resident."""
        holder = self.hand_offs.holder(self.lattice.transcript(user, thread).key)
        return holder if holder == PERSON or holder.lower() in self.colleagues else self.name

    @property
    def model_reads(self) -> bool:
        """Whether the model gets each message whole, with nothing reading ahead of it."""
        return self.deps.model_plans
