"""The interface through which the rest of the package reads and affects the residents' lives."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from kaiverse.base.clock import Clock
from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.life import ASLEEP, Activity, DiaryEntry, MindEvent, Project, SelfState, Vitals
from kaiverse.memory.documents.library import Library
from kaiverse.memory.store import Store
from kaiverse.storage.feeds import EventStore
from kaiverse.storage.life import LogEntry, NoteStore
from kaiverse.storage.opening import Opener
from kaiverse.storage.setting_changes import SettingChangeStore
from kaiverse.world.characters.cast import checked_cast
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.pastimes import Pastime
from kaiverse.world.characters.schedule import Post, posts
from kaiverse.world.places import World, atlas
from kaiverse.world.simulation import drives
from kaiverse.world.simulation.cues import preview_cues
from kaiverse.world.simulation.dreams import Dreams
from kaiverse.world.simulation.engine import Engine, Feeling, TickSaver
from kaiverse.world.simulation.goals import Goals
from kaiverse.world.simulation.meetings import Meetings
from kaiverse.world.simulation.resident_state import DAY, MINUTE, NEVER, Impression, ResidentState, restore
from kaiverse.world.simulation.routine import Pastimes, Readings
from kaiverse.world.simulation.work import Work, log_work, working
from kaiverse.world.society import Acquaintance, News
from kaiverse.world.wording import phrases

RECENT = 5


class _Snapshot(NamedTuple):
    """A snapshot of a resident. During a run, `work` is shown in place of `entry`."""

    resident: ResidentState
    entry: LogEntry
    work: LogEntry | None
    levels: list[float]
    cued: list[LogEntry]
    """The log entries that pending cues will add once the leader applies them."""


class Life:
    """Loads and exposes the residents' lives, which `build_life_graph` advances. It is thread-safe."""

    def __init__(
        self,
        characters: Callable[[], Sequence[Character]],
        store: Store,
        clock: Clock,
        events: EventStore,
        *,
        seed: int | None,
        library: Library,
        worlds: Sequence[World] = (),
        activities: Sequence[Pastime] = (),
        builtin_worlds: bool = True,
        on_meeting: Callable[[str, str], None] | None = None,
        file_goal: Callable[[str, str], None] | None = None,
        on_wish: Callable[[str], None] | None = None,
        has_a_model: Callable[[Character], bool] = lambda _: False,
        keep_days: int = 30,
        leading: bool = True,
        inbox: NoteStore | None = None,
    ) -> None:
        if not 1 <= keep_days <= 10_000:
            raise InputError(f"keep_days must be from 1 to 10,000, not {keep_days}.")
        self.worlds, self.builtin = atlas(worlds, builtin_worlds), builtin_worlds
        work = Work((inbox or NoteStore(store.db)) if store.db.shared else None)
        self.opener, self.news, self.acquaintance = Opener(), News(store), Acquaintance(store.db)
        self.engine = Engine(
            read_cast=lambda: checked_cast(characters(), self.worlds, activities, builtin_worlds),
            has_a_model=has_a_model,
            changes=SettingChangeStore(store.db),
            worlds=self.worlds,
            builtin=builtin_worlds,
            seed=seed,
            keep_days=keep_days,
            clock=clock,
            saver=TickSaver(store.db, events),
            work=work,
            pastimes=Pastimes(activities, builtin_worlds),
            reading=Readings(library, events if builtin_worlds else None),
            meetings=Meetings(store, work, on_meeting),
            dreams=Dreams(store, work),
            goals=Goals(store, file_goal),
        )
        self.engine.load(lead=leading)
        self._activity_store = self.engine.saver.activity_store
        self._on_wish = on_wish
        self._unsubscribe = events.subscribe(self._hear_wish) if on_wish else None

    @property
    def leading(self) -> bool:
        return self.engine.leading

    @property
    def cast(self) -> Mapping[str, Character]:
        """Every resident, by lower-case name."""
        return self.engine.cast

    @property
    def closed_worlds(self) -> frozenset[str]:
        return self.engine.population.closed

    @property
    def ticks(self) -> int:
        """The number of ticks that this home has run, across all processes."""
        return self.engine.saver.ticks if self.leading else self.engine.saver.recorded_ticks()

    def state(self, name: str) -> SelfState:
        resident, entry, work, levels, _ = self._snapshot(name)
        shown, variant = resident.shown(work or entry), int(resident.began // 7200) + resident.salt
        impression = resident.current_impression(now := self.engine.now())
        return SelfState(
            location=shown.location,
            status=shown.status,
            activity=shown.activity,
            reason=shown.reason,
            mood=drives.mood(levels, variant, impression and impression.feeling)
            if resident.character.flags.live_selfstate
            else phrases("plain")["mood"],
            energy_label=drives.energy_label(levels),
            since_ms=max(0, round((now - (work.started if work else resident.began)) * 1000)),
        )

    def vitals(self, name: str) -> Vitals:
        resident, entry, _, levels, _ = self._snapshot(name)
        return Vitals(
            drives=dict(zip(drives.DRIVES, levels, strict=False)),
            emotions=drives.emotions(levels),
            energy=levels[drives.ENERGY] * 100,
            focus=levels[drives.FOCUS],
            social_battery=levels[drives.BATTERY],
            position=resident.position(entry),
        )

    def history(self, name: str, since: datetime | None = None) -> list[Activity]:
        """Return the activity log, oldest first, from the entry that was in progress at `since`.

        A naive `since` is read in the resident's time zone.
        """
        resident, entries = self._log(name, since)
        ends = [_moment(entry.started) for entry in entries[1:]]
        return [
            Activity(**resident.shown(entry)._asdict() | {"started": _moment(entry.started), "ended": ended})
            for entry, ended in zip(entries, [*ends, None], strict=True)
        ]

    def last(
        self, name: str, kind: Literal["reading", "dream", "meeting", "move", "sleep"]
    ) -> Activity | None:
        """Return the latest log entry of a kind. A sleep covers the whole night, dreams included."""
        entry = self._snapshot(name).entry
        started = (
            entry.started
            if entry.kind == kind
            else self._activity_store.last_start(name, kind, entry.started)
        )
        if started is None:
            return None
        if kind != "sleep":
            return self.history(name, _moment(started))[0]
        runs = groupby(self.history(name, _moment(started - DAY)), lambda entry: entry.status in ASLEEP)
        night = [list(run) for asleep, run in runs if asleep][-1]
        return night[0].model_copy(update={"ended": night[-1].ended})

    def company(self, name: str) -> list[str]:
        """List the other residents in the same world, starting with the one that it is talking to."""
        resident = self._snapshot(name).resident
        if not resident.character.flags.world_presence:
            return []
        here = self.present(resident.world)
        return sorted((other for other in here if other != name), key=lambda other: other != resident.partner)

    def present(self, world: str) -> list[str]:
        """The residents in a world."""
        if self.leading:
            return [resident.name for resident in self.engine.population.present(world)]
        here, cued = self._activity_store.living_in(world), self.engine.saver.inbox.cued()
        return [
            who.name
            for who in self.cast.values()
            if who.flags.world_presence
            and (self._snapshot(who.name).resident.world == world if who.name in cued else who.name in here)
        ]

    def impression(self, name: str) -> Impression | None:
        """Return the effect of the event that currently sets the resident's mood, if any."""
        return self._snapshot(name).resident.current_impression(self.engine.now())

    def direction(self, name: str) -> Post | None:
        post = self._snapshot(name).resident.direction
        return post if post and self.engine.now() < post.end else None

    def posts(self, name: str, after: float) -> list[Post]:
        """Return what is fixed from a moment on: any direction, and then the schedule."""
        who, directed = self._resident(name).character, self.direction(name)
        first = [directed] if directed and directed.end > after else []
        schedule = who.schedule if who.flags.lifeloop else []
        return [*first, *posts(schedule, who.zone, first[0].end if first else after, self.closed_worlds)]

    def projects(self, name: str) -> list[Project]:
        resident = self._snapshot(name).resident
        shares = {it.name: min(resident.hours.get(it.name, 0) / it.hours, 1.0) for it in resident.projects}
        return [Project(name=project, progress=share, done=share == 1) for project, share in shares.items()]

    def diary(self, name: str, since: float = -NEVER) -> list[DiaryEntry]:
        """Return the diary from a moment on, oldest first."""
        self._resident(name)
        # Entries of one instant are written a moment apart, so the last may lie just ahead.
        rows = self.engine.saver.diary_store.between(name, since, self.engine.now() + MINUTE)
        return [
            DiaryEntry(at=_moment(it.happened), text=it.text, kind=it.kind, project=it.project) for it in rows
        ]

    def musing(self, name: str) -> str:
        """Return a sentence about what is on the resident's mind today."""
        return self._snapshot(name).resident.musing(self.engine.now())

    def place_reason(self, name: str) -> str:
        """Return why the resident is in its current place, as a clause that can follow "because"."""
        resident = self._snapshot(name).resident
        return (
            resident.place_reason
            if resident.character.flags.world_presence
            else phrases("places")["label"][0]
        )

    def prompt_block(self, name: str) -> str:
        character, now = self._resident(name).character, self.engine.clock.now()
        if not character.flags.live_self_in_prompt:
            return ""
        snapshot = self._snapshot(name)
        impression = snapshot.resident.current_impression(now.timestamp())
        tone = drives.tone(snapshot.levels, impression and impression.feeling)
        return right_now(
            self.state(name),
            now.astimezone(character.zone),
            self.place_reason(name),
            self.company(name),
            self.history(name, now - timedelta(hours=1)),
            tone if character.flags.self_state_in_prompt else "",
        )

    def feel(self, name: str, what: Feeling) -> None:
        resident, now = self._resident(name), self.engine.now()
        if self.leading:
            self.engine.apply_feeling(resident, what, now)
        else:
            self.engine.saver.inbox.send(name, what, now, now)

    def begin_work(self, name: str) -> None:
        self.engine.work.begin(self._resident(name).name, self.engine.now())

    def end_work(self, name: str) -> None:
        now = self.engine.now()
        since = self.engine.work.end(name, now)
        if since is not None and name in self.engine.population.by_name:
            log_work(self.engine.population, self._resident(name), since, now)

    def lead(self, leading: bool) -> None:
        """Start or stop being the one process that ticks."""
        with self.engine.turn:
            if leading and not self.leading:
                self.engine.load(lead=True)
            self.engine.leading = leading

    def close(self) -> None:
        if self._unsubscribe:
            self._unsubscribe()
        engine = self.engine
        with engine.turn:
            if engine.leading:
                engine.leading = False
                engine.save_everyone()

    def _hear_wish(self, event: MindEvent) -> None:
        if event.kind == "wish" and self.leading and self._on_wish:
            self._on_wish(event.resident)

    def _resident(self, name: str) -> ResidentState:
        self.opener.check()
        try:
            return self.engine.population.by_name[name]
        except KeyError:
            raise NotFoundError(f"There is no resident named {name!r}.") from None

    def _recorded(self, resident: ResidentState) -> ResidentState:
        """Return the resident as the leader last saved it, or unchanged if it has not been saved yet."""
        saved = self._activity_store.saved(resident.name)
        return restore(resident.index, resident.character, saved) if saved else resident

    def _snapshot(self, name: str) -> _Snapshot:
        population, now = self.engine.population, self.engine.now()
        resident, since = self._resident(name), self.engine.work.since(name, now)
        cued: list[LogEntry] = []
        if not self.leading:
            recorded = self._recorded(resident)  # Read this before the cues, or a cue could be applied twice.
            resident, cued = preview_cues(population, recorded, self.engine.saver.inbox.cues(name), now)
        with population.lock:
            levels = population.levels[resident.index]
            if not self.leading and resident.levels:
                levels = drives.drifted(
                    np.array(resident.levels), population.course(resident), max(0, now - resident.saved)
                )
            work = None if since is None else working(resident, since)
            return _Snapshot(resident, resident.entry, work, levels.tolist(), cued)

    def _log(self, name: str, since: datetime | None) -> tuple[ResidentState, list[LogEntry]]:
        resident, current, work, _, cued = self._snapshot(name)
        start = (
            -NEVER
            if since is None
            else since.replace(tzinfo=since.tzinfo or resident.character.zone).timestamp()
        )
        population = self.engine.population
        with population.lock:  # Read these before the database, because a save moves them into it.
            unsaved = [entry for owner, entry in population.unsaved.entries if owner == name and self.leading]
        known = {
            entry.started: entry
            for entry in [*self._activity_store.read(name, start, current.started), *unsaved, *cued]
        }
        entries = [known[started] for started in sorted(known) if started < current.started] + [current]
        if work:
            entries = [entry for entry in entries if entry.started < work.started] + [work]
        spanning = bisect_right(entries, start, key=lambda entry: entry.started) - 1
        return resident, entries[max(spanning, 0) :]


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def right_now(
    state: SelfState, local: datetime, why_here: str, company: list[str], earlier: list[Activity], tone: str
) -> str:
    """Format the block. `local` is the resident's local time, and `earlier` is its log of the last hour."""
    past = [
        f"{entry.started.astimezone(local.tzinfo):%H:%M} {entry.activity} ({entry.location})"
        for entry in earlier[-RECENT:]
        if entry.ended
    ]
    more = f" and {len(company) - RECENT} more" if len(company) > RECENT else ""
    minutes = state.since_ms // 60_000
    lines = {
        "Time": f"{local:%A %H:%M} ({local.tzinfo})",
        "Place": f"{state.location}, because {why_here}",
        "Status": state.status,
        "Activity": state.activity,
        "Reason": state.reason,
        "Since": f"{minutes} min ago" if minutes else "just now",
        "Mood": state.mood,
        "Energy": state.energy_label,
        "Also here": ", ".join(company[:RECENT]) + more,
        "The last hour": "; ".join(past),
        "Tone": tone,
    }
    return "\n".join(["[YOU RIGHT NOW]", *(f"{label}: {text}" for label, text in lines.items() if text)])
