"""What a resident does alone: sleep, morning and evening, shifts, reading, and pastimes."""

from collections.abc import Sequence
from random import Random

from kaiverse.base.life import Drive, Kind, Status
from kaiverse.memory.documents.library import Library
from kaiverse.storage.feeds import EventStore
from kaiverse.world.characters.character import is_of_the_fleet
from kaiverse.world.characters.pastimes import Pastime, everyday, general_pastimes
from kaiverse.world.characters.schedule import Post
from kaiverse.world.simulation import diary, projects
from kaiverse.world.simulation.drives import DRIVES
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import HOUR, MINUTE, NEVER, ResidentState
from kaiverse.world.wording import excerpt, fill, phrases, random_phrase

MIN_ACTIVITY = 10 * MINUTE
NOT_REPEATED, OWN_NOT_REPEATED = 6, 3
SESSION_MINUTES, BETWEEN_SESSIONS = (50, 100), (150, 270)
"""The minutes of free time that go to a project at once, and that pass before the next do."""
OWN_WEIGHT, LOCAL_WEIGHT = 3, 2
OWN_ANYWAY = 0.5
"""The chance of doing one of its own activities although none suits its strongest drive."""

STRETCH_MINUTES = (30, 50)
"""A post is one log entry, but is simulated in stretches this long, between which the resident can chat."""

READINGS_PER_TICK = 4
DOCS_SHARE, FEED_SHARE = 0.75, 0.15
FRESH_NEWS, NEWEST_EVENTS = 3 * HOUR, 30
QUOTED_CHARS = 70


def stock_activity(key: str, kind: Kind, status: Status, until: float, random: Random) -> NextActivity:
    """Build an activity whose text and reason are both found under `key` in `wording.toml`."""
    return NextActivity(
        kind, status, random_phrase("activities", key, random), random_phrase("reasons", key, random), until
    )


def end_time(resident: ResidentState, now: float, minutes: float) -> float:
    """Return when an activity of this length ends.

    The end is moved to the next shift or the evening if it would overrun it, or leave too little time for
    another activity before it.
    """
    end = now + round(minutes) * MINUTE
    if end > resident.leaves_for_shift - MIN_ACTIVITY:
        return resident.leaves_for_shift
    if now >= resident.evening:
        return min(end, resident.night[0])
    return resident.evening if end > resident.evening - MIN_ACTIVITY else end


def sleep(resident: ResidentState, now: float, random: Random) -> NextActivity:
    """Sleep until the next dream is due, or until morning."""
    cycle = now + random.randint(90, 170) * MINUTE
    hours = {key: getattr(resident.character, key).isoformat("minutes") for key in ("bedtime", "wake_time")}
    until = cycle if cycle < resident.night[1] - 40 * MINUTE else resident.night[1]
    return NextActivity(
        "sleep",
        "Sleeping",
        random_phrase("activities", "sleep", random),
        random_phrase("reasons", "sleep", random, **hours),
        until,
    )


def activity_by_the_clock(resident: ResidentState, now: float, random: Random) -> NextActivity | None:
    """Return the sleep, evening or morning activity if it is time for one, or else None."""
    if not resident.character.flags.lifeloop:
        return stock_activity("still", "pastime", "Idle", NEVER, random)
    if now >= resident.night[0]:
        return sleep(resident, now, random)
    if now >= resident.evening:
        return stock_activity("evening", "pastime", "Idle", resident.night[0], random)
    if resident.asleep:
        resident.place_reason = phrases("places")["woke"][0]
        resident.next_move = now + random.randint(30, 150) * MINUTE
        resident.next_daydream = now + random.randint(270, 300) * MINUTE
        return stock_activity(
            "morning", "pastime", "Idle", end_time(resident, now, random.randint(15, 40)), random
        )
    return None


class Pastimes:
    """Picks among a resident's own activities, the setting's and the general ones."""

    def __init__(self, of_the_setting: Sequence[Pastime], builtin: bool) -> None:
        self._builtin = builtin
        weighed = [(it, 1) for it in general_pastimes(builtin)] + [(it, OWN_WEIGHT) for it in of_the_setting]
        self._by_drive = {urge: [option for option in weighed if option[0].suits(urge)] for urge in DRIVES}

    def _own(self, resident: ResidentState, urge: Drive, random: Random) -> Pastime | None:
        """Pick an activity from the resident's own sheet that can be done here, and was not done lately."""
        who = resident.character
        # Bundled residents' activities are mixed with the general ones in `_choose`.
        if self._builtin and is_of_the_fleet(who.name):
            return None
        if not (who.activities or who.schedule or self._builtin):
            return _of_the_role(resident, urge, random)
        here = resident.place("Idle")
        lately = resident.recent[-OWN_NOT_REPEATED:]
        own = [it for it in who.activities if it.world in (None, here) and it.activity not in lately]
        suited = [it for it in own if it.suits(urge)]
        if own and not suited and urge != "fatigue" and random.random() < OWN_ANYWAY:
            suited = [it for it in own if it.drive != "fatigue"]
        return random.choice(suited) if suited else None

    def _choose(self, resident: ResidentState, urge: Drive, random: Random) -> Pastime:
        here = resident.place("Idle").casefold()
        own = [(pastime, OWN_WEIGHT) for pastime in resident.character.activities if pastime.suits(urge)]
        possible = [
            (pastime, weight * (LOCAL_WEIGHT if pastime.world else 1))
            for pastime, weight in self._by_drive[urge] + own
            if not pastime.world or pastime.world.casefold() == here
        ]
        fresh = [option for option in possible if option[0].activity not in resident.recent]
        other = [option for option in possible if option[0].activity not in resident.recent[-1:]]
        pastimes, weights = zip(*(fresh or other or possible), strict=True)
        chosen: Pastime = random.choices(pastimes, weights)[0]
        return chosen

    def plan(self, resident: ResidentState, urge: Drive, now: float, random: Random) -> NextActivity:
        pastime = self._own(resident, urge, random) or self._choose(resident, urge, random)
        urge = pastime.drive or urge
        resident.recent = [*resident.recent[1 - NOT_REPEATED :], pastime.activity]
        slots = {"interest": random.choice(resident.interests), "world": resident.place(pastime.status)}
        # The drive of the moment explains only an activity that is meant to relieve it.
        reasons = phrases("urges")[pastime.drive] if pastime.drive else phrases("reasons")["any"]
        reason = fill(pastime.reason or random.choice(reasons), **slots)
        until = end_time(resident, now, random.randint(*pastime.minutes))
        return NextActivity("pastime", pastime.status, fill(pastime.activity, **slots), reason, until, urge)


def _of_the_role(resident: ResidentState, urge: Drive, random: Random) -> Pastime | None:
    """Sometimes make up a work activity from the role, for a resident whose sheet lists no activities."""
    role, ways = resident.character.role, everyday()["of_a_role"]
    if not role or urge == "fatigue" or random.random() >= OWN_ANYWAY:
        return None
    doing = fill(random.choice(ways), role=role)
    if doing in resident.recent:
        return None
    return Pastime.model_construct(
        activity=doing, status="Working", reason=random.choice(everyday()["role_reasons"])
    )


def project_session(resident: ResidentState, urge: Drive, now: float, random: Random) -> NextActivity | None:
    """Spend free time on a project, if one is wanted and can be worked on here."""
    project = None if urge in ("fatigue", "pain") else projects.wanted(resident, now)
    if not (project and projects.can_work_here(resident, project)):
        return None
    until = end_time(resident, now, random.randint(*SESSION_MINUTES))
    resident.next_session = until + random.randint(*BETWEEN_SESSIONS) * MINUTE
    reason = random_phrase("reasons", "project", random, name=project.name)
    return NextActivity("pastime", "Working", project.activity, reason, until, "satisfaction")


def keep_on_duty(population: Population, resident: ResidentState, post: Post, now: float) -> None:
    random, entry = resident.random(now, stream=5), resident.entry
    until = min(post.end, now + random.randint(*STRETCH_MINUTES) * MINUTE)
    with population.lock:
        # Work includes breaks and company, so it relieves any drive except fatigue.
        urge = population.urge(resident)
        relief = None if urge == "fatigue" else urge
        placed = resident.character.flags.world_presence and post.world in population.worlds
        world = post.world if placed and post.world else resident.world
        same = (entry.kind, entry.activity, entry.reason) == ("post", post.activity, post.reason)
        if post.kind == "event" and post.end not in resident.attended:
            resident.attended = [*resident.attended, post.end]
        if post.kind == "promise" and not same:
            diary.write(population, resident, now, "trip", diary.sentence("trip", world=world), always=True)
        if same and world == resident.world and entry.location == resident.place(post.status):
            resident.relief = relief
            population.prolong(resident, until)
            return
        if world != resident.world:
            resident.visited[resident.world] = now
            resident.world, resident.place_reason = world, post.place_reason
            population.predictions.note(resident.index, "move", now)
        resident.next_move = post.end
        plan = NextActivity("post", post.status, post.activity, post.reason, until, relief)
        population.begin(resident, plan, now)


class Readings:
    def __init__(self, library: Library, events: EventStore | None) -> None:
        """`events` is None outside the bundled setting, and residents then read only the docs."""
        self._library, self._events = library, events
        self._left = 0

    def new_tick(self) -> None:
        self._left = READINGS_PER_TICK

    def plan(self, resident: ResidentState, now: float, random: Random) -> NextActivity | None:
        """Return a reading activity, or None if there is nothing to read or it is not chosen this time."""
        if not self._left or resident.entry.kind == "reading":
            return None
        self._left -= 1
        if random.random() < DOCS_SHARE and (doing := self._passage(random)):
            minutes = random.randint(20, 45)
        elif random.random() < FEED_SHARE and (doing := self._news(resident, now, random)):
            minutes = random.randint(10, 20)
        else:
            return None
        reason = random_phrase("urges", "curiosity", random)
        return NextActivity("reading", "Idle", doing, reason, end_time(resident, now, minutes), "curiosity")

    def _passage(self, random: Random) -> str | None:
        hit = self._library.sample(random)
        if hit is None:
            return None
        opening = excerpt(hit.text.lstrip("#>*- "), QUOTED_CHARS).rstrip(".")
        return random_phrase("activities", "passage", random, source=hit.source or "", opening=opening)

    def _news(self, resident: ResidentState, now: float, random: Random) -> str | None:
        """Describe reading about the latest meeting or dream of other residents, if there is a recent one."""
        latest = self._events.latest(["meeting", "dream"], NEWEST_EVENTS) if self._events else []
        for event in reversed(latest):
            one, other = event.resident, event.data.get("with", "")
            if 0 <= now - event.at.timestamp() < FRESH_NEWS and resident.name not in (one, other):
                return random_phrase("activities", f"{event.kind}_news", random, one=one, other=other)
        return None
