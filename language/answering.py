"""Whether a text answers a question.

A cosine cannot tell, as "my bike is green" is close to "what colour is my car?". So the two are compared word
by word, and a small network weighs the clues. `fitting/answering.py` fits it.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.language.facts.lexicon import Word, kind_at, place_at, words_of
from kaiverse.language.network import relu, shipped
from kaiverse.language.wording import piece_vectors

ANSWERS = 0.47
"""A text answers from this probability up."""
UNRELATED = 0.15
"""Below this likeness, a text that has none of the question's words is not read closely."""
MAX_WORDS, MAX_ASKED, MAX_COMPARED, MAX_NEAREST = 160, 16, 60, 4
MAX_CACHED_WORDS = 5000
PRODUCT = 30
"""A product of two unit vectors is scaled by this, so that its numbers are of the usual size."""

_known: WeakKeyDictionary[Encoder, dict[str, Vector]] = WeakKeyDictionary()
_PERSONS = {"i": "i", "we": "i", "my": "my", "our": "my", "me": "me", "us": "me"}
_ADDRESSED = {"you": "i", "your": "my", "yours": "mine", "yourself": "myself"}
_DESCRIBED = {"he": "i", "she": "i", "they": "i", "his": "my", "her": "my", "their": "my"}


class Question:
    """With an `addressee`, "you" means that character, as does its name or a pronoun that opens a text."""

    def __init__(self, text: str, encoder: Encoder, *, addressee: str | None = None) -> None:
        self._text, self._encoder, self._addressee = text, encoder, addressee
        swaps = _ADDRESSED if addressee else {}
        words = tuple(Word(swaps[it.text]) if it.text in swaps else it for it in words_of(text))
        self._side = _side(words, encoder)

    def probability(self, text: str, vector: Vector | None = None, *, context: str = "") -> float:
        """That the text answers. `context` is a passage's title and headings; `vector` saves encoding it."""
        if (pair := self.pair(text, vector, context)) is None:
            return 0.0
        weights, inputs = shipped("answering"), [pair.measures()]
        for group, clues in pair.clues().items():
            summary = np.zeros(3)
            if clues:
                copies = weights.layer(f"groups.{group}", np.array([it.numbers for it in clues]))
                scores = (copies + weights.wording(it.features for it in clues)).mean(axis=1)
                # The worst clue, the best, and all the doubt together.
                summary = np.array([scores.min(), scores.max(), np.logaddexp(0, -scores).sum()])
            inputs.append(np.arcsinh(summary, dtype=np.float32))
        score = weights.layer("verdict", relu(weights.layer("pair", np.concatenate(inputs))))[0]
        return float(np.exp(-np.logaddexp(0, -score)))

    def pair(self, text: str, vector: Vector | None, context: str) -> "Pair | None":
        """The two side by side, or None if they plainly have nothing to do with each other."""
        whole = f"{context}. {text}" if context else text
        other = _side(_in_first_person(words_of(whole), self._addressee), self._encoder)
        if not other.words or not self._side.words:
            return None
        vector = self._encoder.encode(whole) if vector is None else vector
        likeness = self._encoder.likeness(float(vector @ self._encoder.encode(self._text)))
        if likeness < UNRELATED and not any(self._side.stems[at] in other.stems for at in self._side.content):
            return None
        return Pair(self._side, other, min(max(likeness, 0.0), 1.0))


def _in_first_person(words: list[Word], addressee: str | None) -> tuple[Word, ...]:
    """A sentence about a character, as if it said it itself."""
    if not addressee or not words:
        return tuple(words)
    name = {word.text for word in words_of(addressee)}
    if size := next((at for at, word in enumerate(words) if word.text not in name), len(words)):
        return (Word("my" if words[size - 1].possessive else "i"), *words[size:])
    return (Word(_DESCRIBED[words[0].text]), *words[1:]) if words[0].text in _DESCRIBED else tuple(words)


class Side:
    """The question or the text."""

    def __init__(self, words: Sequence[Word], encoder: Encoder) -> None:
        self.words, self.encoder = words[:MAX_WORDS], encoder
        self.stems = [word.stem for word in self.words]
        self.content = [at for at, word in enumerate(self.words) if word.content]
        self.person = next((_PERSONS[word.text] for word in self.words if word.text in _PERSONS), "-")

    def text_at(self, at: int) -> str:
        return self.words[at].text if 0 <= at < len(self.words) else ""

    @cached_property
    def vectors(self) -> Vector:
        """A row for each word, as it is meant here. With an encoder other than MiniLM, they are zero."""
        written = [word.text + "'s" * word.possessive for word in self.words]
        starts = np.cumsum([0, *(len(word) + 1 for word in written[:-1])]).tolist()
        return unit(piece_vectors(" ".join(written), starts, self.encoder))

    @cached_property
    def asking(self) -> Vector:
        """The words as one vector, in which the first two weigh most."""
        return unit(self.vectors.mean(axis=0) + self.vectors[:2].mean(axis=0))


_side = lru_cache(maxsize=64)(Side)


def _alone(words: Sequence[str], encoder: Encoder) -> Vector:
    """A row for each word. The new words are encoded in one call, as a provider's encoder is slow."""
    if len(known := _known.setdefault(encoder, {})) > MAX_CACHED_WORDS:
        known = _known[encoder] = {}
    if new := [word for word in dict.fromkeys(words) if word not in known]:
        known.update(zip(new, encoder.encode_many(new), strict=True))
    return np.array([known[word] for word in words])


class Clue(NamedTuple):
    features: list[str]
    numbers: Vector


class Pair:
    """What can be seen of a question and a text side by side. What it is worth is learned."""

    def __init__(self, question: Side, text: Side, likeness: float) -> None:
        self.question, self.text, self._likeness = question, text, likeness
        self._asked = question.content[-MAX_ASKED:]
        self.missing = [at for at in self._asked if question.stems[at] not in text.stems]
        self._shared = [at for at in text.content if text.stems[at] in question.stems]
        self.new = [at for at in text.content if text.stems[at] not in question.stems]
        self._near = question.vectors @ text.vectors.T

    def clues(self) -> dict[str, list[Clue]]:
        groups = {
            "missing": [self._missing_word(at) for at in self.missing],
            "shared": [self._shared_word(at) for at in self._asked if at not in self.missing],
            "new": [self._new_word(at) for at in self.new],
            "kind": [self._kind_of_value()],
            "subject": [self._subject()],
        }
        return {
            group: [Clue([f"{group} {it}" for it in set(clue.features)], clue.numbers) for clue in clues]
            for group, clues in groups.items()
        }

    def _role(self, side: Side, at: int) -> str:
        """A small word as it is, and any other by its shape and whether both sides have it."""
        if not 0 <= at < len(side.words):
            return "|"
        word, other = side.words[at], self.text if side is self.question else self.question
        if not word.content:
            return _PERSONS.get(word.text, word.text)
        if side.stems[at] in other.stems:
            return "SHARED" + "'s" * word.possessive
        return "OWNER" if word.possessive else "9" if word.figure else "NAME" if word.capital else "WORD"

    def _around(self, side: Side, at: int) -> list[str]:
        before, own, after = (self._role(side, at + step) for step in (-1, 0, 1))
        return [
            own,
            f"{before}<",
            f">{after}",
            f"{before}<{own}",
            f"{own}>{after}",
            f"{before}<{own}>{after}",
        ]

    @cached_property
    def _kinds(self) -> set[str]:
        """The kinds of value that the text adds to the question."""
        words, kinds = self.text.words, {"any" if self.new else "none"}
        for at in self.new:
            kind = kind_at(words, at) or ("name" if words[at].capital and at else "word")
            kinds |= {kind, f"{self._role(self.text, at - 1)} {kind}"}
            if kind == "number":
                kinds.add(f"number {self.text.text_at(at + 1)}")
            if any(place_at(words, start) for start in range(max(at - 2, 0), at)):
                kinds |= {"place", f"place {kind}"}
        return kinds

    @cached_property
    def _best_stand_in(self) -> dict[int, float]:
        """For each missing word, the likeness of the new word that is most like it, out of any context."""
        found, encoder = {}, self.text.encoder
        for at in self.missing if self.new else ():
            nearest = sorted(self.new, key=lambda new: -self._near[at, new])
            others = nearest[: MAX_NEAREST if self._near.any() else MAX_COMPARED]
            rows = _alone([self.question.text_at(at), *map(self.text.text_at, others)], encoder)
            found[at] = max(encoder.likeness(float((rows[1:] @ rows[0]).max())), 0.0)
        return found

    def _missing_word(self, at: int) -> Clue:
        """May the answer do without this word of the question?"""
        stem, around = self.question.stems[at], self._around(self.question, at)
        features = [stem, *around, *(f"{stem}~{kind}" for kind in self._kinds if " " not in kind)]
        features += ["&".join(sorted([stem, self.text.stems[new]])) for new in self.new[:MAX_COMPARED]]
        if self.new:
            theirs = self._around(self.text, max(self.new, key=lambda new: self._near[at, new]))
            features += [f"same {number}" for number, it in enumerate(around) if it == theirs[number]]
            features.append(f"like {self._best_stand_in[at]:.1f} {around[1]}")
        numbers = [
            3 * self._best_stand_in.get(at, 0.0),
            3 * self._near[at, self.new].max(initial=0),
            3 * self._near[at].max(),
            len(self.missing) / len(self._asked),
        ]
        return Clue(features, np.append(2 * self.question.vectors[at], numbers).astype(np.float32))

    def _shared_word(self, at: int) -> Clue:
        """Does this word of the question play the same part in the text, with the same owner?"""
        places = (place for place, stem in enumerate(self.text.stems) if stem == self.question.stems[at])
        place = max(places, key=lambda place: self._near[at, place])
        ours, theirs = self._around(self.question, at), self._around(self.text, place)
        before = self._role(self.text, place - 2) + theirs[1]
        after = theirs[2] + self._role(self.text, place + 2)
        features = [f"{own}/{other}" for own in ours[1:3] for other in (*theirs[1:3], before)]
        features += [*theirs, before, after, f"{self.question.person}:{before}"]
        features += [f"{self.question.text_at(0)}:{part}" for part in (theirs[1], theirs[2], after)]
        return Clue(features, 3 * self._near[at, place : place + 1])

    def _new_word(self, at: int) -> Clue:
        """Is this word of the text what the question asks for?"""
        around = self._around(self.text, at)
        shape = [kind_at(self.text.words, at) or around[0], *around[1:]]
        features = [self.text.stems[at], f"{self._role(self.text, at - 2)} {around[3]}", *shape]
        features += [f"{self.question.text_at(0)}?{part}" for part in shape[:4]]
        # The product lets a linear model learn that "what colour" wants one sort of word, and "who" another.
        vector = self.text.vectors[at]
        numbers = [2 * vector, PRODUCT * vector * self.question.asking, [3 * self._near[:, at].max()]]
        return Clue(features, np.concatenate(numbers, dtype=np.float32))

    def _kind_of_value(self) -> Clue:
        """Does the text hold the kind of value that the question's wording asks for?"""
        question = self.question
        small = [at for at, word in enumerate(question.words[:MAX_ASKED]) if not word.content]
        cues = {question.text_at(at) for at in small} | {question.stems[at] for at in self._asked}
        cues |= {f"{question.text_at(at)} {question.text_at(at + 1)}" for at in small[:2]}
        return Clue([f"{cue}?{kind}" for cue in cues for kind in self._kinds], np.ones(1, np.float32))

    def _subject(self) -> Clue:
        """Is the text about the one whom the question is about?"""
        opening = [self._role(self.text, at) for at in range(4)]
        asking = [self._role(self.question, at) for at in range(2)]
        first = self._shared[0] if self._shared else 0
        lead = " ".join(self._role(self.text, at) for at in range(first - 3, first))
        seen = [lead, self.text.person, *(" ".join(opening[:size]) for size in (1, 2, 3, 4))]
        cues = (self.question.person, asking[0], " ".join(asking))
        features = [f"{number}{cue}:{part}" for cue in cues for number, part in enumerate(seen)]
        return Clue(features, np.ones(1, np.float32))

    def measures(self) -> Vector:
        """The likeness of the two, and how well the question's words are covered, the worst above all."""
        question, text, asked = self.question, self.text, self._asked or [0]
        near, missing = 3 * self._near.max(axis=1), [question.words[at] for at in self.missing]
        order = [text.stems.index(question.stems[at]) for at in self._asked if at not in self.missing]
        cover = [3 * self._best_stand_in.get(at, 0.0) if at in self.missing else 3.0 for at in asked]
        measures = [
            *(
                3 * self._likeness,
                near[asked].min(),
                near[asked].mean(),
                near[asked[-1]],
                near.mean(),
                near[0],
            ),
            *(min(len(missing), 3), min(len(order), 3), len(missing) / len(asked), not self._asked),
            *(min(cover), np.mean(cover), cover[0], cover[-1], self._near.any()),
            *(any(word.figure for word in missing), any(word.capital for word in missing)),
            *(not self.new, np.log1p(len(self.new)), np.log1p(len(text.words))),
            *(question.person != "-", question.person != "-" and text.person == "-"),
            *(order != sorted(order), np.log1p(max(order) - min(order)) if order else 0.0),
            any(self._is_replaced(at) for at in self.missing),
            text.text_at(0) == question.text_at(0) and not question.words[0].content,
            any(text.words[at].possessive and at + 1 in self._shared for at in self.new),
        ]
        return np.array(measures, dtype=np.float32)

    def _is_replaced(self, at: int) -> bool:
        """Whether the text has another word just where the question has this one."""
        steps = [step for step in (-1, 1) if self._role(self.question, at + step).startswith("SHARED")]
        return any(
            self.text.stems[new + step : new + step + 1] == [self.question.stems[at + step]]
            for new in self.new
            for step in steps
        )
