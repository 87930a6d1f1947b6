"""Open a home and build the parts that its residents share. `Universe`, the CLI and the server use them."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from kaiverse.base.clock import Clock, SimulatedClock, WallClock
from kaiverse.base.errors import InputError, KaiverseError
from kaiverse.graphs.life import build_life_graph
from kaiverse.language.dates.timetable import zone_named
from kaiverse.language.encoders import load_encoder
from kaiverse.language.examples import read_examples
from kaiverse.language.model import ModelClient
from kaiverse.language.router import Router
from kaiverse.memory.store import Store
from kaiverse.nodes.conversation.context import Extensions
from kaiverse.planning.deps import Planner
from kaiverse.planning.limits import Meter
from kaiverse.planning.permission import Policy
from kaiverse.planning.running.sandbox import Sandbox
from kaiverse.settings import Settings, load_settings, model_client_for, with_flags
from kaiverse.storage import apprenticeship
from kaiverse.storage.cells import skills
from kaiverse.storage.database import Database
from kaiverse.storage.feeds import EventStore
from kaiverse.storage.leadership import Leadership
from kaiverse.storage.life import NoteStore
from kaiverse.storage.runs import in_flight, mark_interrupted, noting_abandoned
from kaiverse.storage.schema import get_meta
from kaiverse.storage.setting_changes import SettingChangeStore
from kaiverse.tool_access import check_tool_names, gather_tools, with_tool_names
from kaiverse.tools.tool import Tool
from kaiverse.world.characters.cast import checked_cast
from kaiverse.world.characters.character import Character, cast_of, character
from kaiverse.world.simulation.life import Life

MAX_HOPS = 3
MAX_FILED_GOALS = 16
OBJECTS = ("model", "encoder")
"""The settings that Python may also give as LangChain objects."""

_hops: ContextVar[int] = ContextVar("hops", default=0)


class Core:
    """The shared parts of an open home: settings, store, tools, router and life simulation."""

    def __init__(
        self,
        home: Path,
        arguments: Mapping[str, Any],
        *,
        tools: Sequence[Any],
        clock: Clock | None,
        on_wish: Callable[[str], None] | None,
        before_call: Policy | None,
        extensions: Extensions,
        planner: Planner | None,
        reindex: bool,
    ) -> None:
        if before_call is not None and not callable(before_call):
            raise InputError("before_call takes a function of the resident, user, tool and arguments.")
        if planner is not None and not callable(planner):
            raise InputError("planner takes a function of the resident, user and request.")
        if not isinstance(tools, list | tuple):
            raise InputError("tools takes a list of functions or LangChain tools.")
        self.before_call, self.planner, self.extensions = before_call, planner, extensions
        self.sandbox = Sandbox()
        self._objects = {key: it for key in OBJECTS if not isinstance(it := arguments.get(key), str | None)}
        self.home, self.closed = home, False
        self.settings = settings = load_settings(home, {**arguments, **dict.fromkeys(self._objects)})
        start = None if clock else settings.simulated_time
        self.clock = clock = clock or (SimulatedClock(start) if start else WallClock())
        self.process = token_hex(8)
        self.filed: deque[tuple[str, str]] = deque(maxlen=MAX_FILED_GOALS)
        """The (resident, goal) pairs that residents have set themselves. They run after the tick."""
        personal: dict[int, Tool] = {}
        cast = _load_residents(home, settings, arguments.get("residents") is not None, personal)
        # Report a wrong model now, instead of at the first message.
        model_client_for(settings, Character(name="anyone"), self._objects.get("model"))
        examples = read_examples(settings.routing_examples) if settings.routing_examples else []
        with ExitStack() as opened:
            encoder = self._objects.get("encoder")
            self.store = opened.enter_context(open_store(home, settings, clock, encoder, reindex=reindex))
            self.users = self.store.users
            if start and isinstance(clock, SimulatedClock):
                clock.set(max(start, self.last_tick() or start))
            self.tool_access = gather_tools(home, settings, self.store, cast, tools, personal, opened)
            opened.callback(self.sandbox.close)
            self.router = Router(self.store.encoder, [(row.text, row.label) for row in examples])
            self.events = EventStore(self.store.db)
            opened.callback(self.events.close)
            self.leadership = self._open_leadership(opened)
            self._inbox = NoteStore(self.store.db, self.process)
            self.given_cast = self._current_cast = cast
            self.life = self._begin_life(on_wish)
            opened.callback(self.life.close)
            if settings.discord_webhook:
                from kaiverse.discord_feed import feeding

                webhook = settings.discord_webhook.get_secret_value()
                opened.enter_context(feeding(webhook, self.life, self.events))
            self.life_graph = build_life_graph(self.life)
            self.sweeper = Sweeper(self.store.db, self._inbox, self.process, self.leadership)
            self.sweeper.sweep_on_opening()
            self._opened = opened.pop_all()

    def _open_leadership(self, opened: ExitStack) -> Leadership | None:
        if not self.settings.database_url:
            return None
        leadership = Leadership(self.settings.database_url.get_secret_value(), self.process)
        opened.callback(leadership.close)
        return leadership

    @property
    def cast(self) -> Mapping[str, Character]:
        """Every resident, by lower-case name."""
        return self.life.cast

    def _read_cast(self) -> list[Character]:
        """Return the residents of the settings, with those that the owner has added or removed since."""
        changes = SettingChangeStore(self.store.db)
        added, removed = changes.of("added"), changes.of("removed")
        cast = [it for it in self.given_cast if it.name.lower() not in added.keys() | removed.keys()]
        cast += [with_flags(Character.model_validate_json(it), from_arguments=True) for it in added.values()]
        cast = cast or self.given_cast
        if cast != self._current_cast:
            self.tool_access.set_cast(cast)
            self._current_cast = cast
        return cast

    def add_resident(self, given: Character | Mapping[str, Any] | Path | str) -> str:
        """Check a sheet and store it, and return the resident's name."""
        settings, engine = self.settings, self.life.engine
        sheet = character(given, Path.cwd(), builtin=settings.builtin_worlds)
        checked_cast([*self.cast.values(), sheet], self.life.worlds, (), settings.builtin_worlds)
        check_tool_names(self.tool_access.toolbox, sheet)
        self.model_client(sheet)
        with self.store.db.transaction():
            engine.changes.drop("removed", sheet.name.lower())
            engine.changes.add("added", sheet.name.lower(), sheet.model_dump_json(exclude_unset=True))
            self.events.publish(
                "setting", sheet.name, f"{sheet.name} has arrived.", {"arrived": True}, at=self.clock.now()
            )
        engine.follow_the_setting(changed_here=True)
        return sheet.name

    def remove_resident(self, name: str) -> None:
        engine = self.life.engine
        if len(self.cast) == 1:
            raise InputError(f"{name} is the last resident, and a universe needs one.")
        with self.store.db.transaction():
            engine.changes.drop("added", name.lower())
            engine.changes.add("removed", name.lower())
            self.events.publish("setting", name, f"{name} has left.", {"arrived": False}, at=self.clock.now())
        engine.follow_the_setting(changed_here=True)

    def _begin_life(self, on_wish: Callable[[str], None] | None) -> Life:
        settings = self.settings
        proactive = settings.agent_proactive and settings.agent_core
        life = Life(
            self._read_cast,
            self.store,
            self.clock,
            self.events,
            seed=settings.seed,
            library=self.store.library(settings.docs),
            worlds=settings.worlds,
            activities=settings.activities,
            builtin_worlds=settings.builtin_worlds,
            on_meeting=partial(_share_experience, self.store.db),
            file_goal=(lambda name, goal: self.filed.append((name, goal))) if proactive else None,
            on_wish=on_wish,
            has_a_model=lambda sheet: bool(sheet.model or settings.model or "model" in self._objects),
            keep_days=settings.keep_days,
            leading=self.leadership is None or self.leadership.leads(),
            inbox=self._inbox,
        )
        if self.leadership:  # This process may never tick, so it gives up leadership until it does.
            life.lead(False)
            self.leadership.resign()
        return life

    def model_client(self, sheet: Character) -> ModelClient | None:
        return model_client_for(self.settings, sheet, self._objects.get("model"), self.meter(sheet.name))

    def meter(self, resident: str) -> Meter:
        return Meter(self.users, resident, self.settings.limits, self.clock.now)

    def zone_of(self, user: str, sheet: Character) -> tzinfo:
        return zone_named(self.users.zone(user, sheet.timezone))

    def last_tick(self) -> datetime | None:
        stored = float(get_meta(self.store.db, "last_tick") or 0)
        return datetime.fromtimestamp(stored, UTC) if stored else None

    @contextmanager
    def working(self, name: str) -> Iterator[None]:
        """Show the resident as Working while the block runs."""
        self.life.begin_work(name)
        try:
            yield
        finally:
            self.life.end_work(name)

    @contextmanager
    def turn(self, user: str | None = None) -> Iterator[None]:
        """Hold one query slot for a whole request, waiting if none is free, so it is not refused halfway."""
        self.check_open()
        if self.sweeper.abandoned:
            self.sweeper.sweep()
        self.life.engine.follow_the_setting()
        with (
            _counting_hop(),
            self.store.serving(user),
            self.store.admit(wait=True),
            noting_abandoned(self.sweeper.abandoned),
        ):
            yield

    def on_close(self, callback: Callable[[], None]) -> None:
        """Register a callback to run on closing, while the store is still open."""
        self._opened.callback(callback)

    def check_open(self) -> None:
        self.life.opener.check()
        if self.closed:
            raise KaiverseError("This Universe is closed. Open the home again to go on.")

    def close(self) -> None:
        self.closed = True
        self._opened.close()


def open_store(
    home: Path, settings: Settings, clock: Clock, encoder: Any = None, *, reindex: bool = False
) -> Store:
    store = Store(
        home,
        load_encoder(encoder or settings.encoder, settings.encoder_api_base),
        clock.now,
        max_queries=settings.max_concurrent_queries,
        database_url=settings.database_url.get_secret_value() if settings.database_url else None,
        chroma_url=settings.chroma_url,
        reindex=reindex,
        workspace=settings.workspace,
    )
    store.on_erase.append(partial(skills.withdraw, store.db))
    return store


def _share_experience(db: Database, teacher: str, pupil: str) -> None:
    skills.pass_on(db, teacher, pupil)
    apprenticeship.pass_on(db, teacher, pupil)


def _load_residents(
    home: Path, settings: Settings, from_arguments: bool, personal: dict[int, Tool]
) -> list[Character]:
    given = settings.residents and [with_tool_names(sheet, personal) for sheet in settings.residents]
    sheets = cast_of(given, Path.cwd() if from_arguments else home, settings.builtin_worlds)
    return [with_flags(sheet, from_arguments=from_arguments) for sheet in sheets]


class HopsError(KaiverseError, PermissionError):
    """Raised when residents ask each other through tools too many levels deep. The run ends as refused."""


@contextmanager
def _counting_hop() -> Iterator[None]:
    """Count a request that is made from inside another, as by a tool that asks a resident."""
    hops = _hops.get()
    if hops > MAX_HOPS:
        raise HopsError(f"Residents have asked each other {MAX_HOPS} times in a row, which is the limit.")
    token = _hops.set(hops + 1)
    try:
        yield
    finally:
        _hops.reset(token)


class Sweeper:
    """Cleans up the runs and "working" states that were left unfinished, as after a crash."""

    def __init__(self, db: Database, inbox: NoteStore, process: str, leadership: Leadership | None) -> None:
        self._db, self._inbox, self._process, self._leadership = db, inbox, process, leadership
        self.abandoned: set[str] = set()
        """The ids of this process's runs whose end could not be written to the database."""

    def sweep_on_opening(self) -> None:
        """Sweep at startup. On a shared database, let missing processes reconnect, then sweep again."""
        self.sweep()
        if self._leadership:
            self._leadership.await_doubts()
            self.sweep()

    def sweep(self) -> None:
        """End the runs and "working" states whose process died or lost its connection to the store."""
        db, abandoned = self._db, self.abandoned.copy()
        for run_id in abandoned:
            mark_interrupted(db, run_id, self._process)
        self._inbox.end_again()
        self.abandoned -= abandoned
        runs, notes = in_flight(db), self._inbox.in_flight()
        others = {*runs.values(), *notes.values()} - {self._process}
        gone = self._leadership.gone(others) if self._leadership else others
        for run_id, process in runs.items():
            if process in gone:
                mark_interrupted(db, run_id, process)
        self._inbox.remove([note_id for note_id, process in notes.items() if process in gone])

    def interrupt_runs(self) -> None:
        """Mark this process's runs as interrupted, when it is about to stop without waiting for them."""
        for run_id in in_flight(self._db):
            mark_interrupted(self._db, run_id, self._process)
