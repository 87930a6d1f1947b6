"""What was learned for one label: where its argument values are in a text, and the wordings seen."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

from kaiverse.language.encoder import Vector
from kaiverse.language.text import STOP_WORDS
from kaiverse.planning.apprentice.choice import Chooser, features, hashed
from kaiverse.planning.apprentice.example import DECLINE, Demonstration
from kaiverse.planning.apprentice.values import STYLES, Place, value_at
from kaiverse.storage.database import digest
from kaiverse.tools.arguments.mentions import CALENDAR, Passage
from kaiverse.tools.arguments.schema import Schema, plain
from kaiverse.tools.arguments.taught.tagger import Span, Tagger
from kaiverse.tools.tool import Arguments

TIMED = 0.3
"""An argument may hold a time if this share of its values did."""
KNOWN_IN_DECLINE = 0.75
"""Declining does no harm, so it is enough that this share of the words has been seen."""


@dataclass(frozen=True)
class Encoded:
    """A text with its vectors, ready for training or guessing."""

    passage: Passage
    vector: Vector
    word_vectors: Vector | None

    @cached_property
    def row(self) -> Vector:
        return features(self.passage.words, self.vector)

    def frame(self, places: Sequence[Place]) -> list[str]:
        """Return the words that are outside the argument values."""
        inside = {at for place in places for at in range(*place)}
        return [word for at, word in enumerate(self.passage.words) if at not in inside and word[0].isalnum()]

    def holds_time(self, place: Place) -> bool:
        times = (it for it in self.passage.mentions if it.kind in CALENDAR)
        return any(it.first < place[1] and place[0] < it.stop for it in times)


@dataclass(frozen=True)
class ArgumentModel:
    arguments: list[str]
    """The names of the arguments that are copied from the text, in the tagger's order."""
    styles: list[str]
    timed: list[bool]
    tagger: Tagger | None
    choices: dict[str, Chooser]
    """A classifier for each argument chosen from the schema. Classes are JSON, and "" means omitted."""
    personal: dict[str, int]
    """For each choice that was made for one user only, the digest of that user's name."""
    words: set[int]
    """The hashes of the words seen outside the argument values."""
    frames: list[set[int]]
    """For each wording seen, the hashes of its words other than stop words."""
    basis: list[int]
    """The turns of the examples that it was fitted on."""

    @classmethod
    def fitted(cls, examples: Sequence[tuple[Demonstration, Encoded]], basis: list[int]) -> Self:
        placed = [(it, text) for example, text in examples for it in example.placed]
        arguments = sorted({it.argument for it, _ in placed})
        styles = Counter((it.argument, style) for it, _ in placed for style in it.styles)
        counts = Counter(it.argument for it, _ in placed)
        times = Counter(it.argument for it, text in placed if text.holds_time((it.first, it.stop)))
        tagged = [
            (
                text.passage,
                [Span(arguments.index(it.argument), it.first, it.stop) for it in example.placed],
                text.word_vectors,
            )
            for example, text in examples
        ]
        choices = {
            name: Chooser.fitted(
                [text.row for _, text in examples],
                [
                    json.dumps(example.chosen[name]) if name in example.chosen else ""
                    for example, _ in examples
                ],
            )
            for name in {name for example, _ in examples for name in example.chosen}
        }
        users = defaultdict[str, set[str]](set)
        for example, _ in examples:
            for chosen in example.chosen.items():
                users[json.dumps(chosen)].add(example.user)
        # A user's word cannot make a wording familiar for everybody else.
        vetted = [(example, text) for example, text in examples if not example.by_user]
        frames = [text.frame([(it.first, it.stop) for it in example.placed]) for example, text in vetted]
        return cls(
            arguments,
            [max(STYLES, key=lambda style: styles[name, style]) for name in arguments],
            [times[name] >= TIMED * counts[name] for name in arguments],
            Tagger.fitted(tagged) if arguments else None,
            choices,
            {chosen: digest(*who) for chosen, who in users.items() if len(who) == 1 and "" not in who},
            {hashed(word) for frame in frames for word in frame},
            [
                set(it)
                for it in {frozenset(hashed(w) for w in frame if w not in STOP_WORDS) for frame in frames}
            ],
            basis,
        )

    def guess(
        self, label: str, text: Encoded, schema: Schema, now: datetime
    ) -> tuple[Arguments, float, list[Place]]:
        """The arguments, the chance that all are right (0 for an unfamiliar request), and their places."""
        spans, confidence = self.tagger.tag(text.passage, text.word_vectors) if self.tagger else ([], 1.0)
        arguments: Arguments = {}
        for span in spans:
            name, place = self.arguments[span.slot], (span.first, span.stop)
            value = value_at(text.passage, place, self.styles[span.slot], now)
            many = plain((schema.get("properties") or {}).get(name), schema).get("type") == "array"
            stray_time = not self.timed[span.slot] and text.holds_time(place)
            if value is None or stray_time or (name in arguments and not many):
                return {}, 0.0, []
            arguments[name] = [*arguments.get(name, []), value] if many else value
        for name, choice in self.choices.items():
            answer, chance = choice.best(text.row)
            confidence *= chance
            arguments = ({name: json.loads(answer)} if answer else {}) | arguments
        places = [(span.first, span.stop) for span in spans]
        return arguments, confidence * self._is_familiar(label, set(map(hashed, text.frame(places)))), places

    def is_anothers(self, arguments: Arguments, user: str | None) -> bool:
        """Whether a value was only ever chosen for one other user, as an account might be."""
        asker = digest(user or "")
        return any(self.personal.get(json.dumps(it), asker) != asker for it in arguments.items())

    def _is_familiar(self, label: str, said: set[int]) -> bool:
        """Whether every word outside the values was seen in training, and some known wording is all there."""
        if label == DECLINE:
            return len(said & self.words) >= KNOWN_IN_DECLINE * len(said)
        return said <= self.words and any(frame <= said for frame in self.frames)
