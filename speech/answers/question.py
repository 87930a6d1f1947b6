"""A question put to a resident, with what can be read from its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import dropwhile, pairwise, product

from kaiverse.base.life import ASLEEP, Activity, SelfState
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Turn
from kaiverse.language.router.names import LONGEST_NAME, addressed
from kaiverse.language.text import stem, words
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.gists import QUESTIONS
from kaiverse.speech.listening.times import Window, read_time, untimed
from kaiverse.speech.parts import Answer, Part
from kaiverse.speech.phrases import cue, data, heard, holds, particular, spelt
from kaiverse.world.characters.character import Character
from kaiverse.world.places import World

FINE = data("cues")["feelings"]["fine"].split()


@dataclass
class SelfQuestion:
    context: SpeechContext
    character: Character
    """Who is asked: the speaker, or a colleague."""
    state: SelfState
    part: Part
    last_run: Run | None = None
    user: str | None = None
    confided: Sequence[str] = ()
    """The secrets that this user may hear."""
    thread: str | None = None

    def recent_turns(self, n: int) -> list[Turn]:
        return self.context.lattice.transcript(self.user, self.thread).recent(n)

    @cached_property
    def tokens(self) -> list[str]:
        """Its words, without fillers and the resident's name."""
        said = dropwhile(cue("fillers").__contains__, self._said)
        return [word for word in said if word not in cue("fillers") or word in FINE]

    @cached_property
    def _said(self) -> list[str]:
        own = words(self.character.name)
        return [word for word in heard(self.part.text) if word not in own]

    @cached_property
    def now(self) -> datetime:
        return self.context.clock.now().astimezone(self.character.zone)

    @property
    def asleep(self) -> bool:
        return self.state.status in ASLEEP

    @property
    def woken(self) -> bool:
        """A sleeper answers as one just woken. A colleague that is asked about sleeps on."""
        return self.asleep and not self.part.about

    @cached_property
    def closed(self) -> bool:
        """Whether it asks for a yes or a no."""
        first = self.tokens[0] if self.tokens else ""
        opens = first in cue("auxiliaries") or first in cue("you")
        return (opens or self.has("whether")) and not self.has("wh") and not self.has("alternatives")

    @cached_property
    def window(self) -> Window | None:
        """The time that it names, if any."""
        return read_time(" ".join(spelt(it.strip("?!,")) for it in self.part.text.lower().split()), self.now)

    @cached_property
    def gist(self) -> str | None:
        return QUESTIONS.of(addressed(self.part.text, self.character.name), self.context.store.encoder)

    @cached_property
    def worlds(self) -> list[World]:
        """The worlds that it names."""
        return named_worlds(self.context, self.tokens)

    @cached_property
    def content(self) -> list[str]:
        """Its words that name something in particular: "concert", but not "doing" or "yesterday"."""
        places = {word for world in self.worlds for word in words(world.name)}
        return [word for word in particular(untimed(self._said)) if word.isalpha() and word not in places]

    @cached_property
    def colleague(self) -> str | None:
        """The other resident that it names."""
        found = named(self.context, self.tokens, self.character.name)
        return found[0] if found else None

    def has(self, name: str) -> bool:
        return holds(self.tokens, name)

    def speaks_of(self, doing: str) -> bool:
        return not kin(doing).isdisjoint(map(stem, self.tokens))

    def log(self, since: datetime | None = None) -> list[Activity]:
        return self.context.life.history(self.character.name, since)

    def say(self, key: str, **values: object) -> str:
        """A phrase, filled from the state and the given values."""
        state = self.state
        present = {
            "name": self.character.name,
            "activity": state.activity,
            "place": state.location,
            "reason": state.reason,
            "mood": state.mood,
            "energy": state.energy_label,
            "where": where(state.activity, state.location),
            "I_am": "I was" if self.woken else "I'm",
        }
        return self.context.voice(key, **(present | values))

    def decide(self, verdict: bool, answer: Answer) -> Answer:
        """The answer, led by its yes or no."""
        text = (
            answer.text if answer.text.startswith(("I ", "I'")) else answer.text[0].lower() + answer.text[1:]
        )
        return Answer(
            self.say("verdict.yes" if verdict else "verdict.no", text=text), answer.keep, verdict, answer.at
        )


def where(activity: str, place: str) -> str:
    """The words that add the place to an activity, unless it names the place itself."""
    return "" if place in activity else f"{',' * (' in ' in activity or ' from ' in activity)} in {place}"


def named(context: SpeechContext, tokens: list[str], but: str = "") -> tuple[str, slice] | None:
    """The first other resident that the words name, and where. The longest name wins: Kai Coder over KAI."""
    for at, size in product(range(len(tokens)), range(LONGEST_NAME, 0, -1)):
        found = context.colleagues.get(" ".join(tokens[at : at + size]).removesuffix("'s"))
        if found and found.name != (but or context.name) and not holds(tokens[:at][-1:], "possessives"):
            return found.name, slice(at, min(at + size, len(tokens)))
    return None


def named_worlds(context: SpeechContext, tokens: list[str]) -> list[World]:
    """The worlds named in full, or by one word after "in", "at" or "to": "in the Archive"."""
    said = [word for word in tokens if word != "the"]
    text, led = f" {' '.join(said)} ", {word for lead, word in pairwise(said) if lead in ("in", "at", "to")}
    whole, nicknamed = [], []
    for world in context.life.worlds:
        name = [word for word in words(world.name) if word != "the"]
        if f" {' '.join(name)} " in text:
            whole.append(world)
        elif not led.isdisjoint(name):
            nicknamed.append(world)
    return whole or nicknamed


def describes(word: str, entry: Activity | SelfState) -> bool:
    """Whether a word such as "reading", "nap" or "chatting" fits what the resident does or did."""
    if "sleep" in kin(word):  # Not "shaking off sleep".
        return entry.status in ASLEEP
    return not kin(word).isdisjoint(map(stem, words(f"{entry.activity} {entry.status}")))


@lru_cache(maxsize=256)
def kin(word: str) -> set[str]:
    """The stems of a word and of those that may stand for it."""
    groups = ({stem(it) for it in group.split()} for group in data("cues")["kin"])
    return next((group for group in groups if stem(word) in group), {stem(word)})
