"""What is fitted on the lessons: a choice of label, and a model of each label's arguments.

Words are hashed, so a fit holds no user's text.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np

from kaiverse.language.encoder import Vector
from kaiverse.language.mentions import Passage
from kaiverse.language.text import STOP_WORDS
from kaiverse.learning.examples import DECLINE, STYLES, Example, Place
from kaiverse.learning.tagger import Array, Span, Tagger, Weights
from kaiverse.storage.database import digest
from kaiverse.storage.lessons import StoredLesson
from kaiverse.tools.tool import Arguments

RECIPE = 4
"""Raise this when the features change. Stored fits are then discarded and fitted again."""
WORD_BUCKETS = 2_048
REGULARISATION, MEANING_WEIGHT = 30.0, 2.0
TIMED_SHARE = 0.3
"""An argument may hold a time if this share of its values did."""
KNOWN_IN_DECLINE = 0.75
"""Declining does no harm, so it is enough that this share of the words has been seen."""


def _hashed(word: str) -> int:
    """Hash a word, so that it is not stored as written. All words with a digit get the same hash."""
    return crc32(("9" if any(map(str.isdigit, word)) else word).encode())


@dataclass(frozen=True)
class Encoded:
    """A request with its vectors, ready for fitting or guessing."""

    passage: Passage
    vector: Vector
    word_vectors: Vector | None

    @cached_property
    def features(self) -> Vector:
        """The request's vector, followed by its words and pairs of words."""
        codes = [_hashed(word) for word in ["^", *self.passage.words]]
        pairs = [31 * first + second for first, second in pairwise(codes)]
        buckets = {code % WORD_BUCKETS for code in codes + pairs}
        wording = np.zeros(WORD_BUCKETS, np.float32)
        wording[list(buckets)] = len(buckets) ** -0.25
        return np.concatenate([MEANING_WEIGHT * self.vector, wording])


@dataclass(frozen=True)
class TrainingRow:
    lesson: StoredLesson
    example: Example
    encoded: Encoded


def holds_time(passage: Passage, place: Place) -> bool:
    return any(
        it.kind == "time" and it.first < place.stop and place.first < it.stop for it in passage.mentions
    )


class Classifier(Weights):
    """Chooses one of a few classes for a request, by logistic regression."""

    classes: list[str]
    weights: Array
    """A column for each class. The last row is the bias."""

    @classmethod
    def fitted(cls, rows: Sequence[TrainingRow], answers: Sequence[str]) -> Self:
        classes, features = list(dict.fromkeys(answers)), np.array([row.encoded.features for row in rows])
        weights = np.zeros((features.shape[1] + 1, len(classes)), np.float32)
        if len(classes) > 1:
            from scipy.sparse import csr_matrix
            from sklearn.linear_model import LogisticRegression

            model = LogisticRegression(C=REGULARISATION, max_iter=300, tol=1e-3)
            model.fit(csr_matrix(features), [classes.index(answer) for answer in answers])
            # For two classes there is one column, which has the log odds of the second.
            weights[:, -len(model.coef_) :] = np.vstack([model.coef_.T, model.intercept_])
        return cls(classes=classes, weights=weights)

    def best(self, request: Encoded) -> tuple[str, float]:
        """Return the likeliest class and its chance."""
        scores = request.features @ self.weights[:-1] + self.weights[-1]
        return self.classes[int(scores.argmax())], float(1 / np.exp(scores - scores.max()).sum())


class ArgumentModel(Weights):
    """What was learned for one label: where its values stand in a request, and which wordings were seen."""

    styles: dict[str, str]
    """The style of each argument that is copied from the request, in the tagger's order."""
    timed: set[str]
    """The arguments whose values often hold a time."""
    tagger: Tagger | None
    choices: dict[str, Classifier]
    """A classifier for each argument chosen from the schema. Classes are JSON, and "" means left out."""
    personal: dict[str, int]
    """For each choice that was made for one user only, the digest of that user's name."""
    words: set[int]
    """The hashes of the words seen outside the values."""
    wordings: set[frozenset[int]]
    """For each wording seen, the hashes of its words other than stop words."""
    turns: list[int]
    """The turns of the lessons that it was fitted on."""

    @classmethod
    def fitted(cls, rows: Sequence[TrainingRow]) -> Self:
        places = [(place, row.example.passage) for row in rows for place in row.example.places]
        counts = Counter(place.argument for place, _ in places)
        styles = Counter((place.argument, style) for place, _ in places for style in place.styles)
        times = Counter(place.argument for place, passage in places if holds_time(passage, place))
        names = sorted(counts)
        spans = [
            [Span(names.index(it.argument), it.first, it.stop) for it in row.example.places] for row in rows
        ]
        tagged = [
            (row.encoded.passage, its, row.encoded.word_vectors) for row, its in zip(rows, spans, strict=True)
        ]
        choices, users = {}, defaultdict[str, set[str | None]](set)
        for name in {name for row in rows for name in row.example.chosen}:
            answers = [
                json.dumps(row.example.chosen[name]) if name in row.example.chosen else "" for row in rows
            ]
            choices[name] = Classifier.fitted(rows, answers)
        for row in rows:
            for chosen in row.example.chosen.items():
                users[json.dumps(chosen)].add(row.lesson.user)
        wordings = [row.example.wording for row in rows if is_vetted(row.lesson)]
        return cls(
            styles={name: max(STYLES, key=lambda style: styles[name, style]) for name in names},
            timed={name for name in names if times[name] >= TIMED_SHARE * counts[name]},
            tagger=Tagger.fitted(tagged) if names else None,
            choices=choices,
            personal={it: digest(*who) for it, who in users.items() if len(who) == 1 and None not in who},
            words={_hashed(word) for wording in wordings for word in wording},
            wordings={frozenset(_hashed(word) for word in it if word not in STOP_WORDS) for it in wordings},
            turns=[row.lesson.turn for row in rows],
        )

    def places(self, request: Encoded) -> tuple[list[tuple[Place, float]], float]:
        """Return the places of the values, each with its chance, and the chance that all are right."""
        spans, chance = self.tagger.tag(request.passage, request.word_vectors) if self.tagger else ([], 1.0)
        names = list(self.styles)
        return [
            (Place(it.first, it.stop, [self.styles[names[it.slot]]], names[it.slot]), it.chance)
            for it in spans
        ], chance

    def chosen(self, request: Encoded, user: str | None) -> tuple[Arguments, float]:
        """Return the values chosen from the schema, and the chance that all are right.

        The chance is 0 if a value was only ever chosen for one other user, as an account might be.
        """
        arguments, confidence, asker = {}, 1.0, digest(user or "")
        for name, classifier in self.choices.items():
            answer, chance = classifier.best(request)
            confidence *= chance
            if answer:
                arguments[name] = json.loads(answer)
        is_anothers = any(self.personal.get(json.dumps(it), asker) != asker for it in arguments.items())
        return arguments, 0.0 if is_anothers else confidence

    def is_familiar(self, label: str, wording: Sequence[str]) -> bool:
        """Check that every word outside the values has been seen, and that a known wording is all there."""
        said = set(map(_hashed, wording))
        if label == DECLINE:
            return len(said & self.words) >= KNOWN_IN_DECLINE * len(said)
        return said <= self.words and any(known <= said for known in self.wordings)


def is_vetted(lesson: StoredLesson) -> bool:
    """Check that the model or the owner gave a lesson. One user's word must not count for everybody."""
    return lesson.source == "model" or (lesson.user is None and lesson.source != "call")


class Fit(Weights):
    recipe: int = RECIPE
    encoder: str
    turn: int
    """The fit includes the lessons up to this turn."""
    size: int
    """The number of lessons stored at that turn. A lower count now means that some were erased."""
    fingerprints: dict[str, int]
    labels: Classifier | None
    argument_models: dict[str, ArgumentModel]
