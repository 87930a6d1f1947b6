"""Apply a cue (a post to take up, or an announcement) to a resident.

Any process may send one, and the leader (the process that ticks) applies it.
"""

from dataclasses import replace

from pydantic import BaseModel, TypeAdapter

from kaiverse.base.life import Tone
from kaiverse.language.encoder import Encoder
from kaiverse.storage.feeds import NewEvent
from kaiverse.storage.life import CUE, LogEntry, Note
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.reactions import reaction_to
from kaiverse.world.characters.schedule import Post
from kaiverse.world.simulation import diary
from kaiverse.world.simulation.population import Population
from kaiverse.world.simulation.projects import count_hours
from kaiverse.world.simulation.resident_state import IMPRESSED_FOR, MINUTE, Impression, ResidentState
from kaiverse.world.simulation.routine import keep_on_duty
from kaiverse.world.wording import excerpt, fill, phrases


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
        elif now < cue.post.end and may_take(population, resident, cue.post, at):
            partner = population.by_name.get(resident.partner or "")
            if partner and partner.partner == resident.name:  # End the meeting for the partner too.
                population.prolong(partner, at)
            count_hours(population, resident, at)
            resident.direction = cue.post
            keep_on_duty(population, resident, cue.post, at)


def may_take(population: Population, resident: ResidentState, post: Post, now: float) -> bool:
    """Check that a post's world is open. The owner's direction gives way only to another."""
    current = resident.direction
    is_directed = current and current.kind == "direction" and now < current.end
    return post.world not in population.closed and (post.kind == "direction" or not is_directed)


def reaction_post(who: Character, text: str, now: float, encoder: Encoder) -> Post | None:
    """Return what a resident does on learning of an announcement, if its sheet has a reaction to it."""
    if not (who.flags.lifeloop and (reaction := reaction_to(text, who.reactions, encoder))):
        return None
    reasons = (fill(phrases(part)["reaction"][0], text=excerpt(text, 120)) for part in ("reasons", "places"))
    end = now + reaction.minutes * MINUTE
    return Post(
        now, end, reaction.activity, reaction.world, "Working", next(reasons), next(reasons), "reaction"
    )


def _witness(population: Population, resident: ResidentState, cue: Witnessed, at: float) -> None:
    if resident.character.flags.lifeloop:
        doing = fill(phrases("activities")["announcement"][0], text=cue.text)
        population.interrupt(resident, at, doing, phrases("reasons")["announcement"][0])
        diary.write(population, resident, at, "witnessed", diary.sentence("witnessed", text=cue.text))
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
    alone = Population([copy], list(population.worlds.values()), now, population.builtin, population.closed)
    for note in notes:
        apply_cue(alone, copy, note, now)
    return replace(copy, index=resident.index), [entry for _, entry in alone.unsaved.entries]
