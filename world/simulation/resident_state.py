"""The saved state of one resident, from which its life resumes after a restart."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from random import Random
from secrets import randbits
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter

from kaiverse.base.life import ASLEEP, Drive
from kaiverse.storage.life import LogEntry
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.projects import ProjectPlan
from kaiverse.world.characters.schedule import Post, posts
from kaiverse.world.wording import fill, phrases

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
NEVER = 1e12
INSTANT = 0.001
"""The seconds between two entries of the log or the diary, which cannot share a time."""
IMPRESSED_FOR = 2 * HOUR
TRAVEL_TIME = 5 * MINUTE
"""A resident leaves this long before a shift in another world starts."""


class Impression(NamedTuple):
    """The temporary effect of an announcement, a milestone or a setback on a resident's mood."""

    feeling: str
    until: float
    cause: str


@dataclass(slots=True)
class ResidentState:
    """One resident's place, activity and timers. Times are epoch seconds."""

    index: Annotated[int, Field(exclude=True)]
    character: Annotated[Character, Field(exclude=True)]
    salt: int
    world: str
    entry: LogEntry
    place_reason: str = ""
    until: float = 0.0
    relief: Drive | None = None
    partner: str | None = None
    night: tuple[float, float] = (0.0, 0.0)
    recent: list[str] = field(default_factory=list)
    """The last few activities, which it will not repeat just yet."""
    visited: dict[str, float] = field(default_factory=dict)
    pursued: list[str] = field(default_factory=list)
    """The ids of the cells that prompted its last few goals."""
    born: float = 0.0
    next_move: float = 0.0
    next_meeting: float = 0.0
    next_daydream: float = 0.0
    next_goal: float = 0.0
    next_wish: float = 0.0
    detailed_from: float = 0.0
    """Log entries before this time have been replaced by daily summaries."""
    direction: Post | None = None
    """A direction, a reaction or a promise that is under way. This takes priority over the schedule."""
    shift: Annotated[Post | None, Field(exclude=True)] = None
    """The shift of its schedule that is under way, or comes next."""
    impression: Impression | None = None
    interrupted: float | None = None
    """When the current activity began, if an announcement has since split its log entry."""
    closed_worlds: Annotated[frozenset[str], Field(exclude=True)] = frozenset()
    hours: dict[str, float] = field(default_factory=dict)
    """The work done on each project, by its name."""
    lost_hours: dict[str, float] = field(default_factory=dict)
    """The work that a project's setback still costs, before it advances again."""
    counted_to: float = 0.0
    """The work up to this time has been added to `hours`."""
    new_projects: list[ProjectPlan] = field(default_factory=list)
    """Those that are not on its sheet."""
    next_session: float = 0.0
    """When it next wants to spend free time on a project."""
    next_new_project: float = 0.0
    last_message: float = 0.0
    events_noted_to: float = 0.0
    attended: list[float] = field(default_factory=list)
    """The ends of the dated events that it has gone to and not yet written down."""
    last_written: float = 0.0
    small_entries: list[str] = field(default_factory=list)
    """The trips and meetings that are in the diary for the day of `last_written`."""
    # Copied from the population's arrays when it is saved.
    levels: list[float] = field(default_factory=list)
    predictions: list[float] = field(default_factory=list)
    saved: float = 0.0
    closed: float | None = None

    @property
    def name(self) -> str:
        return self.character.name

    @property
    def asleep(self) -> bool:
        return self.entry.status in ASLEEP

    @property
    def began(self) -> float:
        return self.entry.started if self.interrupted is None else self.interrupted

    def current_impression(self, now: float) -> Impression | None:
        return self.impression if self.impression and now < self.impression.until else None

    @property
    def interests(self) -> list[str]:
        return self.character.interests or phrases("defaults")["interests"]

    @property
    def projects(self) -> list[ProjectPlan]:
        on_the_sheet = self.character.projects
        return on_the_sheet + [
            it for it in self.new_projects if all(it.name != own.name for own in on_the_sheet)
        ]

    @property
    def unfinished(self) -> list[ProjectPlan]:
        return [it for it in self.projects if self.hours.get(it.name, 0) < it.hours]

    @property
    def evening(self) -> float:
        """When it starts to wind down. Residents differ, which spreads their trips home over many ticks."""
        return self.night[0] - (25 + self.salt % 30) * MINUTE

    def random(self, at: float, stream: int = 0) -> Random:
        """Return a generator that depends only on the salt, time and stream, so a restart changes nothing."""
        return Random((self.salt << 48) + (int(at) << 4) + stream)

    def check_the_time(self, now: float) -> None:
        if now >= self.night[1]:
            self.night = self.character.night(now)
        if self.direction and now >= self.direction.end:
            self.direction = None
        who = self.character
        if who.schedule and who.flags.lifeloop and (self.shift is None or now >= self.shift.end):
            self.shift = next(posts(who.schedule, who.zone, now, self.closed_worlds), None)

    def post(self, now: float) -> Post | None:
        """Return the direction or shift that applies now. Call `check_the_time` first."""
        return self.direction or (self.shift if self.shift and self.shift.start <= now else None)

    @property
    def on_duty(self) -> bool:
        return bool(self.entry.kind == "post")

    @property
    def leaves_for_shift(self) -> float:
        """The time at which the resident must stop other activities for its next shift."""
        if self.shift is None:
            return NEVER
        travels = self.shift.world not in (None, self.world) and self.character.flags.world_presence
        return self.shift.start - TRAVEL_TIME * (travels and not self.asleep)

    def musing(self, now: float) -> str:
        random = Random(self.salt + datetime.fromtimestamp(now, self.character.zone).toordinal())
        return fill(random.choice(phrases("musings")["daily"]), interest=random.choice(self.interests))

    def place(self, status: str) -> str:
        return self.world if self.character.flags.world_presence else str(phrases("labels")[status])

    def position(self, entry: LogEntry) -> tuple[float, float]:
        """Return the resident's coordinates in its world. Two residents in a meeting stand side by side."""
        if entry.kind == "meeting" and self.partner:
            spot = Random(f"{self.began} {min(self.name, self.partner)}")
            aside = 0.06 if self.name < self.partner else 0.0
        else:
            spot, aside = self.random(0 if entry.status in ASLEEP else self.began, stream=4), 0.0
        return spot.uniform(0.1, 0.85) + aside, spot.uniform(0.1, 0.9)

    def shown(self, entry: LogEntry) -> LogEntry:
        """Return the entry to display. With `live_selfstate` off, its activity and reason are generic."""
        if self.character.flags.live_selfstate:
            return entry
        return entry._replace(activity=phrases("plain")[entry.status], reason=phrases("plain")["reason"])

    def dump(self) -> str:
        return _STATE.dump_json(self).decode()


_STATE = TypeAdapter(ResidentState)


def restore(index: int, character: Character, body: str) -> ResidentState:
    return _STATE.validate_python({**json.loads(body), "index": index, "character": character})


def salt_for(seed: int | None, name: str) -> int:
    if seed is None:
        return randbits(48)
    return int.from_bytes(blake2b(f"{seed} {name}".encode(), digest_size=6).digest())
