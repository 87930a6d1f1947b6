"""A home and the residents who live in it."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from langgraph.graph.state import CompiledStateGraph

from kaiverse.base.clock import TICK, Clock, SimulatedClock, WallClock
from kaiverse.base.errors import InputError, KaiverseError, NotFoundError
from kaiverse.base.events import MindEvent
from kaiverse.base.life import Announcement, Tone
from kaiverse.base.memories import Erasure
from kaiverse.core import Core
from kaiverse.language.text import as_typed, checked
from kaiverse.memory.lattice import MAX_USER_CHARS
from kaiverse.nodes.conversation.context import Extensions, OwnNode, OwnRouter
from kaiverse.nodes.life.state import LifeState
from kaiverse.planning.deps import Planner
from kaiverse.planning.permission import Policy
from kaiverse.resident import Resident
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.ticker import Ticker
from kaiverse.timekeeper import Timekeeper
from kaiverse.world.characters.character import Character
from kaiverse.world.staging import stage

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool

NAMES_SHOWN = 20


class Universe:
    """Opens the folder `home`, which holds all state. Safe between threads.

    Any key of `kaiverse.toml` is also a keyword here, such as `workspace`, `docs`, `seed`, `builtin_tools`,
    `encoder` or `api_base`. `on_wish` hears the name of a resident who would like to talk.
    `before_call` sees each call before it is made, and may refuse it or demand approval.
    `router` sees each message first, and may send it to SELF, to WORLD or to one of your `nodes`.
    """

    def __init__(
        self,
        home: str | os.PathLike[str],
        *,
        residents: Sequence[Character | Mapping[str, Any] | str | Path] | None = None,
        model: "str | BaseChatModel | None" = None,
        tools: "Sequence[Callable[..., Any] | BaseTool]" = (),
        clock: Clock | None = None,
        on_wish: Callable[[str], None] | None = None,
        before_call: Policy | None = None,
        router: OwnRouter | None = None,
        nodes: Mapping[str, OwnNode] | None = None,
        planner: Planner | None = None,
        reindex: bool = False,
        **settings: Any,
    ) -> None:
        extensions = Extensions(router, {} if nodes is None else nodes)
        arguments = {"residents": residents, "model": model, **settings}
        self._core = Core(
            Path(home).expanduser().resolve(),
            arguments,
            tools,
            clock or WallClock(),
            on_wish,
            before_call,
            extensions,
            planner,
            reindex=reindex,
        )
        timekeeper = Timekeeper(self._core, lambda job: self[job.resident]._carry_out(job))
        self._ticker = Ticker(self._core, lambda name, goal: self[name]._pursue(goal), timekeeper)
        self._residents: dict[str, Resident] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getitem__(self, name: str) -> Resident:
        """A resident by name, in any letter case."""
        self._core.life.opener.check()
        cast, key = self._core.cast, str(name).strip().lower()
        if key not in cast:  # A sheet may spell an accent as a character of its own.
            key = next((it for it in cast if as_typed(it) == as_typed(key)), key)
        if key not in cast:
            names = ", ".join(sheet.name for sheet in list(cast.values())[:NAMES_SHOWN])
            raise NotFoundError(f"There is no resident named {name!r}. The residents are: {names}.")
        with self._lock:
            if key not in self._residents:
                self._residents[key] = Resident(self._core, cast[key])
            return self._residents[key]

    def __iter__(self) -> Iterator[Resident]:
        return (self[name] for name in self._core.cast)

    def __len__(self) -> int:
        return len(self._core.cast)

    def __contains__(self, name: object) -> bool:
        return str(name).strip().lower() in self._core.cast

    @property
    def life_graph(self) -> CompiledStateGraph[LifeState]:
        """`invoke({})` is one tick for all residents, at the clock's present time."""
        self._core.life.opener.check()
        self._ticker.leads()  # Of several processes on one record, only the leader's graph ticks.
        return self._core.life_graph

    def advance(self, span: timedelta) -> None:
        """Live through a span of a simulated clock, at one tick a minute, doing each job that falls due."""
        clock = self._core.clock
        self._core.check_open()
        if not isinstance(clock, SimulatedClock):
            raise InputError("advance() needs clock=SimulatedClock(...). To tick in real time, call start().")
        if not isinstance(span, timedelta) or span < timedelta(0):
            raise InputError(f"advance() takes a timedelta of zero or more, not {span!r}.")
        if not self._ticker.leads():
            raise KaiverseError("Another process is ticking this universe.")
        end = clock.now() + span
        # Ticks fall on the clock's minutes, so that many short spans live as one long one does.
        while (minute := (clock.now() + TICK).replace(second=0, microsecond=0)) <= end:
            clock.advance(minute - clock.now())
            self.life_graph.invoke({})
            self._ticker.pursue_filed()
            self._ticker.run_due()
            if minute.minute % 10 == 0:
                self._ticker.distil()
        clock.advance(end - clock.now())
        self._ticker.run_due()

    def start(self) -> None:
        """Tick in real time, on a thread, until `close()`."""
        self._core.check_open()
        self._ticker.start()

    def subscribe(self, callback: Callable[[MindEvent], object]) -> Callable[[], None]:
        """Hear each event from now on, on a thread of the listener's own. Call the result to stop."""
        self._core.life.opener.check()
        return self._core.events.subscribe(callback)

    def announce(self, text: str, where: str | None = None, *, tone: Tone | None = None) -> Announcement:
        """Make something happen in a world, or with no `where` in all. Its witnesses pass it on.

        `tone` says how it moves their moods. By default that is judged from the text.
        """
        with self._core.turn():
            return stage.announce(self._core.life, self._core.store.encoder, text, where, tone)

    def erase_user(self, user: str) -> Erasure:
        """Remove all that any resident holds of a user. It cannot be undone."""
        with self._core.turn():
            return self._core.store.erase_user(user)

    def export_user(self, user: str) -> str:
        """All that is stored with a user, as the JSON Lines that `kaiverse memory import` reads."""
        checked(user, "user", MAX_USER_CHARS)
        with self._core.turn():
            store = self._core.store
            return "".join(f"{line}\n" for line in export_lines(store.db, user, store.folders))

    def user_folder(self, user: str) -> Path:
        """The folder that holds this user's own files. It is made if there is none."""
        checked(user, "user", MAX_USER_CHARS)
        with self._core.turn():
            return self._core.store.folders.make(user)

    def close(self) -> None:
        if self._core.life.opener.forked:  # The home is the parent's to close.
            return
        self._ticker.stop()
        self._core.close()
