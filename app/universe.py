"""A home and the residents who live in it."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from langgraph.graph.state import CompiledStateGraph

from kaiverse import saving
from kaiverse.base.clock import TICK, Clock, SimulatedClock
from kaiverse.base.errors import InputError, KaiverseError, NotFoundError
from kaiverse.base.life import Announcement, MindEvent, Tone
from kaiverse.base.memories import Erasure
from kaiverse.base.transcript import HandOff
from kaiverse.core import Core
from kaiverse.language.text import as_typed, checked
from kaiverse.memory.lattice import MAX_USER_CHARS
from kaiverse.nodes.conversation.context import Extensions, OwnNode, OwnRouter
from kaiverse.nodes.life.state import LifeState
from kaiverse.nodes.scene.state import Chooser, SceneContext
from kaiverse.planning.deps import Planner
from kaiverse.planning.opening import checked_user
from kaiverse.planning.permission import Policy
from kaiverse.planning.preferences import set_preferences
from kaiverse.resident import Resident
from kaiverse.scene import Scene
from kaiverse.settings import DEFAULT_RESIDENT
from kaiverse.storage.database import digest
from kaiverse.storage.hand_offs import HandOffStore
from kaiverse.storage.scenes import SceneStore
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.ticker import JobRunner, Ticker
from kaiverse.world import staging
from kaiverse.world.characters.character import Character
from kaiverse.world.places import world_named

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool

NAMES_SHOWN = 20


class Universe:
    """A set of residents and the folder that holds their state. It is safe to share between threads.

    Args:
        home: The folder that holds all state.
        residents: `Character` objects, dicts, names, or paths of character cards. The default is the
            `residents` setting, or else the bundled residents.
        model: A litellm model name or a LangChain chat model. With no model, replies are composed locally.
        tools: Functions or LangChain tools that the residents may call.
        clock: Pass a `SimulatedClock` to move time with `advance`. The default is real time.
        on_wish: Called with the name of a resident who would like to talk.
        before_call: Called with (resident, user, tool, arguments) before each tool call. It returns "allow",
            "refuse" or "approval".
        router: Called with (resident, user, message). It returns "SELF", "WORLD", a key of `nodes`, or None
            to use the built-in routing.
        nodes: Your own message handlers, by name. Each takes (resident, user, message) and returns the reply.
        planner: Called with (resident, user, request). It returns a plan's code, or None to use the built-in
            planners.
        reindex: Encode all memories again on opening. This is needed after changing the encoder.
        **settings: Any key of `kaiverse.toml`, such as `workspace`, `docs`, `seed` or `encoder`.

    Example:
        with Universe("home") as universe:
            universe.start()
            print(universe["Leo"].ask("what are you doing?").text)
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
        self._core = Core(
            Path(home).expanduser().resolve(),
            {"residents": residents, "model": model, **settings},
            tools=tools,
            clock=clock,
            on_wish=on_wish,
            before_call=before_call,
            extensions=Extensions(router, {} if nodes is None else nodes),
            planner=planner,
            reindex=reindex,
        )
        jobs = JobRunner(self._core, lambda job: self[job.resident]._carry_out(job))
        self._ticker = Ticker(self._core, lambda name, goal: self[name]._pursue(goal), jobs)
        self._residents: dict[str, Resident] = {}
        self._lock, self._advancing = threading.Lock(), threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getitem__(self, name: str) -> Resident:
        """A resident by name, in any letter case."""
        self._core.life.opener.check()
        if name not in self:  # Another server may have added it.
            self._core.life.engine.follow_the_setting()
        cast, key = self._core.cast, str(name).strip().lower()
        if key not in cast:  # The same accented letter can be written in more than one way in Unicode.
            key = next((it for it in cast if as_typed(it) == as_typed(key)), key)
        if key not in cast:
            names = ", ".join(sheet.name for sheet in list(cast.values())[:NAMES_SHOWN])
            raise NotFoundError(f"There is no resident named {name!r}. The residents are: {names}.")
        with self._lock:
            if key not in self._residents or self._residents[key].character != cast[key]:
                self._residents[key] = Resident(self._core, cast[key], self.__getitem__)
            return self._residents[key]

    def __iter__(self) -> Iterator[Resident]:
        return (self[name] for name in self._core.cast)

    def __len__(self) -> int:
        return len(self._core.cast)

    def __contains__(self, name: object) -> bool:
        return str(name).strip().lower() in self._core.cast

    @property
    def life_graph(self) -> CompiledStateGraph[LifeState]:
        """The LangGraph graph of the simulation. `invoke({})` ticks all residents at the clock's time."""
        self._core.life.opener.check()
        self._ticker.leads()  # If several processes share a database, only the leader's graph ticks.
        return self._core.life_graph

    def advance(self, span: timedelta) -> None:
        """Move a `SimulatedClock` forward, ticking once a minute and running each job that falls due.

        Args:
            span: How much simulated time passes.
        """
        clock = self._core.clock
        self._core.check_open()
        if not isinstance(clock, SimulatedClock):
            raise InputError("advance() needs clock=SimulatedClock(...). To tick in real time, call start().")
        if not isinstance(span, timedelta) or span < timedelta(0):
            raise InputError(f"advance() takes a timedelta of zero or more, not {span!r}.")
        if not self._ticker.leads():
            raise KaiverseError("Another process is ticking this universe.")
        with self._advancing:
            self._advance(clock, clock.now() + span)

    def _advance(self, clock: SimulatedClock, end: datetime) -> None:
        # Tick on whole minutes, so that many short spans give the same result as one long one.
        while (minute := (clock.now() + TICK).replace(second=0, microsecond=0)) <= end:
            clock.advance(minute - clock.now())
            self.life_graph.invoke({})
            self._ticker.run_own_goals()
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
        """Listen for events from now on. Return a function that unsubscribes.

        Args:
            callback: Called with each `MindEvent`, on a thread of its own.
        """
        self._core.life.opener.check()
        return self._core.events.subscribe(callback)

    def announce(self, text: str, where: str | None = None, *, tone: Tone | None = None) -> Announcement:
        """Make an event happen. The residents who witness it pass the news on to others.

        Args:
            text: What happens, such as "A storm hits."
            where: The world in which it happens. By default every resident witnesses it.
            tone: "good", "bad" or "neutral": its effect on moods. By default this is judged from the text.
        """
        with self._core.turn():
            return staging.announce(self._core.life, self._core.store.encoder, text, where, tone)

    def close_world(self, name: str) -> None:
        """Close a place until `open_world`, also across restarts.

        Whoever is there leaves. Shifts, events and projects there wait, and those who live there sleep
        elsewhere. To tell the residents why, use `announce` first.

        Args:
            name: The world's name.
        """
        with self._core.turn():
            staging.set_closed(self._core.life, name, True)

    def open_world(self, name: str) -> None:
        """Open a place that was closed.

        Args:
            name: The world's name.
        """
        with self._core.turn():
            staging.set_closed(self._core.life, name, False)

    def add_resident(self, sheet: Character | Mapping[str, Any] | str | Path) -> Resident:
        """Have a resident arrive, and return it. Its sheet is stored in the home.

        Args:
            sheet: As an item of `residents`. Its `tools` must be names of the universe's tools.
        """
        with self._core.turn():
            return self[self._core.add_resident(sheet)]

    def remove_resident(self, name: str) -> None:
        """Have a resident leave, even if the settings list it. Its memories are kept in case it returns.

        Args:
            name: The resident's name.
        """
        with self._core.turn():
            self._core.remove_resident(self[name].name)

    def scene(
        self,
        residents: Sequence[str] | None = None,
        *,
        place: str | None = None,
        name: str | None = None,
        chooser: Chooser | None = None,
    ) -> Scene:
        """Return a talk that several residents and any users share. The same arguments give the same scene.

        Args:
            residents: The names of those who are in it.
            place: Or a world, and then whoever is there at each line is in it.
            name: Sets this scene apart from others of the same residents. Under one name, they may change.
            chooser: Called with a user's `Line`, the names of those present and the earlier lines. It returns
                the names of those who answer, or None to use the built-in choice.
        """
        core, life = self._core, self._core.life
        core.check_open()
        if (place is None) == (not residents) or isinstance(residents, str):
            raise InputError("A scene takes either a list of residents' names or a place.")
        if chooser is not None and not callable(chooser):
            raise InputError(
                "chooser takes a function of the line, the residents' names and the earlier lines."
            )
        world = None if place is None else world_named(life.worlds, place, "Scene: place")
        names = list(dict.fromkeys(self[it].name for it in residents or ()))
        key = (
            ["named", checked(name, "scene's name", MAX_USER_CHARS)]
            if name is not None
            else [world, *sorted(names)]
        )
        context = SceneContext(
            id=f"{digest(*key):x}",
            store=SceneStore(core.store.db),
            present=lambda: life.present(world) if world else [it for it in names if it in self],
            chooser=chooser,
            context_of=lambda it: self[it]._conversation,
            ask=lambda it, request, send: self[it]._converse(request, send),
        )
        return Scene(core, context)

    def hand_offs(self) -> list[HandOff]:
        """Return the threads that wait for a person, the longest waiting first."""
        self._core.check_open()
        return HandOffStore(self._core.store.db).with_a_person()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the setting, the state and a simulated clock as a home that `Universe(path)` opens.

        Args:
            path: A new folder, or an earlier save, which is replaced. No key or token is saved.
        """
        with self._core.turn(), self._advancing:
            saving.save(self._core, Path(path).expanduser().resolve())

    def load(self, path: str | os.PathLike[str]) -> None:
        """Turn this universe's state and simulated clock back to a save of it. Files stay as they are.

        Args:
            path: What `save` was given.
        """
        with self._core.turn(), self._advancing:
            saving.load(self._core, Path(path).expanduser().resolve())

    def set_user(self, user: str, *, timezone: str | None = None, language: str | None = None) -> None:
        """Store a user's time zone and language. None leaves one as it is, and "" clears it.

        Args:
            user: Whose they are.
            timezone: An IANA name, such as "Asia/Tokyo". The user's times are read and shown in it.
            language: A tag or a name, such as "de". With a model, offers and reminders are put in it.
        """
        self._core.check_open()
        set_preferences(self._core.users, checked_user(user), timezone, language)

    def erase_user(self, user: str) -> Erasure:
        """Delete everything that any resident has stored about a user. This cannot be undone.

        Args:
            user: Whose data to delete.
        """
        with self._core.turn():
            return self._core.store.erase_user(user)

    def export_user(self, user: str) -> str:
        """Return all of a user's data, as the JSON Lines that `kaiverse memory import` reads.

        Args:
            user: Whose data to export.
        """
        checked(user, "user", MAX_USER_CHARS)
        with self._core.turn():
            store = self._core.store
            return "".join(f"{line}\n" for line in export_lines(store.db, user, store.folders))

    def user_folder(self, user: str) -> Path:
        """Return the folder that holds a user's private files, creating it if needed.

        Args:
            user: Whose folder.
        """
        checked(user, "user", MAX_USER_CHARS)
        with self._core.turn():
            return self._core.store.folders.make(user)

    def close(self) -> None:
        """Stop the background threads and close the home."""
        # In a forked child, leave the home for the parent process to close.
        if self._core.life.opener.forked:
            return
        self._ticker.stop()
        self._core.close()

    def _resident_or_default(self, name: str | None) -> Resident:
        """Return the named resident. The default is Leo, or the first resident if there is no Leo."""
        if name is None and DEFAULT_RESIDENT not in self:
            return next(iter(self))
        return self[name or DEFAULT_RESIDENT]
