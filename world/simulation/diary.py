"""What goes into a resident's diary as it lives: its projects' steps, its dated events and more."""

from datetime import datetime
from typing import TYPE_CHECKING

from kaiverse.base.life import DiaryKind
from kaiverse.language.dates import written_day
from kaiverse.storage.diary import DiaryRow
from kaiverse.world.characters.schedule import events
from kaiverse.world.simulation.resident_state import DAY, INSTANT, ResidentState
from kaiverse.world.wording import fill, phrases, with_place

if TYPE_CHECKING:
    from kaiverse.world.simulation.population import Population

SMALL_A_DAY = 3
"""The most trips and meetings that are written down on one day."""
LOOKS_AHEAD = 2 * DAY


def write(
    population: "Population",
    resident: ResidentState,
    at: float,
    kind: DiaryKind,
    text: str,
    project: str = "",
    *,
    always: bool = False,
) -> None:
    zone = resident.character.zone
    with population.lock:
        if (
            datetime.fromtimestamp(at, zone).date()
            != datetime.fromtimestamp(resident.last_written, zone).date()
        ):
            resident.small_entries = []
        if kind in ("trip", "meeting") and not always:
            if text in resident.small_entries or len(resident.small_entries) >= SMALL_A_DAY:
                return
            resident.small_entries = [*resident.small_entries, text]
        resident.last_written = max(at, resident.last_written + INSTANT)
        population.unsaved.diary.append((resident.name, DiaryRow(resident.last_written, kind, text, project)))
        population.unsaved.residents.add(resident.index)


def sentence(key: str, **values: str) -> str:
    return fill(phrases("diary")[key], **values)


def note_events(population: "Population", resident: ResidentState, now: float) -> None:
    """Write down the dated events that have come near, and those that are over, whether lived or missed."""
    who, since = resident.character, max(resident.events_noted_to, resident.born)
    for event in events(who.schedule, who.zone) if who.flags.lifeloop else ():
        start = datetime.fromtimestamp(event.start, who.zone)
        about = {"doing": with_place(event.activity, event.world), "day": f"{start:%A} {written_day(start)}"}
        if since < event.end <= now:
            text = sentence("event" if event.end in resident.attended else "missed", **about)
            write(population, resident, event.end, "event", text)
        elif (
            since < event.start - LOOKS_AHEAD <= now < event.start
            and event.world not in resident.closed_worlds
        ):
            write(population, resident, now, "coming", sentence("coming", **about))
    resident.events_noted_to, resident.attended = now, [end for end in resident.attended if end > now]
