"""Apply a cue (a direction or an announcement) to a resident.

Any process may send one, and the leader (the process that ticks) applies it.
"""

from dataclasses import replace

from pydantic import BaseModel, TypeAdapter

from kaiverse.base.life import Tone
from kaiverse.storage.feeds import NewEvent
from kaiverse.storage.life import CUE, LogEntry, Note
from kaiverse.world.characters.schedule import Post
from kaiverse.world.simulation.population import Population
from kaiverse.world.simulation.resident_state import HOUR, Impression, ResidentState
from kaiverse.world.simulation.routine import keep_on_duty
from kaiverse.world.wording import fill, phrases

INSTANT = 0.001
"""The seconds that an announcement takes in the log, where entries cannot overlap."""
IMPRESSED_FOR = 2 * HOUR


class Directed(BaseModel):
    post: Post


class Witnessed(BaseModel):
    id: str
    text: str
    where: str | None
    tone: Tone


Cue = Directed | Witnessed
_CUE: TypeAdapter[Cue] = TypeAdapter(Cue)


def cue_as_note(cue: Cue) -> str:
    """Serialise a cue for the `what` field of an inbox note."""
    return CUE + cue.model_dump_json()


def apply_cue(population: Population, resident: ResidentState, note: Note, now: float) -> None:
    cue, at = _CUE.validate_json(note.what.removeprefix(CUE)), min(note.started, now)
    with population.lock:
        if isinstance(cue, Witnessed):
            _witness(population, resident, cue, at)
        elif now < cue.post.end:
            partner = population.by_name.get(resident.partner or "")
            if partner and partner.partner == resident.name:  # End the meeting for the partner too.
                population.prolong(partner, at)
            resident.direction = cue.post
            keep_on_duty(population, resident, cue.post, at)


def _witness(population: Population, resident: ResidentState, cue: Witnessed, at: float) -> None:
    if resident.character.flags.lifeloop:
        before, started = resident.entry, max(at, resident.entry.started)
        doing = fill(phrases("activities")["announcement"][0], text=cue.text)
        why = phrases("reasons")["announcement"][0]
        seen = LogEntry(started, "announcement", before.location, before.status, doing, why)
        resident.interrupted, resident.entry = resident.began, before._replace(started=started + INSTANT)
        population.unsaved.entries += [(resident.name, seen), (resident.name, resident.entry)]
    population.apply_event(resident, "news")
    if cue.tone != "neutral":
        population.apply_event(resident, "good_news" if cue.tone == "good" else "bad_news")
        resident.impression = Impression(f"{cue.tone}_news", at + IMPRESSED_FOR, cue.text)
    text, data = f"{resident.name} witnessed this: {cue.text}", cue.model_dump()
    population.unsaved.events.append(NewEvent(at, "announcement", resident.name, text, data))


def preview_cues(
    population: Population, resident: ResidentState, notes: list[Note], now: float
) -> tuple[ResidentState, list[LogEntry]]:
    """Return a resident as it will be once the leader applies these cues, and the log entries they add."""
    if not notes or resident.world not in population.worlds:
        return resident, []
    copy = replace(resident, index=0, visited=dict(resident.visited))
    alone = Population([copy], list(population.worlds.values()), now, population.builtin)
    for note in notes:
        apply_cue(alone, copy, note, now)
    return replace(copy, index=resident.index), [entry for _, entry in alone.unsaved.entries]
