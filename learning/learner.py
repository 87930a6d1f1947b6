"""The one learner. It keeps a resident's lessons, finds the nearest, and guesses a call from them all.

The apprentice acts on its guesses, and with no model the planner fills arguments from it. Fitting is done on
a thread of its own, so that no request to a model waits for it.
"""

import json
import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from kaiverse.base.errors import KaiverseError
from kaiverse.base.lessons import Source
from kaiverse.language.encoder import Vector
from kaiverse.language.mentions import Passage
from kaiverse.language.reading import Kind, read
from kaiverse.language.text import terms
from kaiverse.learning.examples import DECLINE, MAX_TOKENS, MODELS_OWN, Example, arguments_at, example_of
from kaiverse.learning.fit import (
    RECIPE,
    ArgumentModel,
    Classifier,
    Encoded,
    Fit,
    TrainingRow,
    holds_time,
    is_vetted,
)
from kaiverse.learning.tagger import word_vectors
from kaiverse.planning.plan import Guess
from kaiverse.storage.database import digest
from kaiverse.storage.lessons import MAX_PER_LABEL, UNCHECKED, StoredLesson, next_turn
from kaiverse.tools.schema import Schema, faults
from kaiverse.tools.tool import Arguments

if TYPE_CHECKING:
    from kaiverse.planning.deps import PlanningDeps

FEWEST_NEW, GROWTH = 3, 0.04
"""It fits again after FEWEST_NEW lessons, or the share GROWTH of the known ones if that is more."""
LABEL_GROWTH = 0.08
"""A label's arguments are fitted again once its lessons have grown by this share."""
PER_USER = 20
"""Only this many of a user's own lessons are fitted for a label, so that nobody can outvote the model."""
MAX_REQUEST_CHARS = 10 * MAX_TOKENS
SEARCHED = 300
"""How many of the latest lessons are searched for the nearest."""
SHOWN_FROM = 1_000
"""How many of the latest notes, and of the latest checked examples, can reach a prompt."""
QUALIFIED = 0.5
MANY_QUERIES, GIVES_WAY_SECONDS = 8, 60

log = logging.getLogger("kaiverse")


class Learner:
    """Safe to share between threads. All that it learns is in the database, so several servers share it."""

    def __init__(self, deps: "PlanningDeps") -> None:
        self._deps, self._store, self._encoder = deps, deps.lessons, deps.ranker.toolbox.encoder
        self._fit: Fit | None = None
        self._loaded_turn = 0
        self._vectors: dict[str, tuple[Vector, Vector | None]] = {}
        # The encoder's own cache is small, and is for the messages in flight.
        self._vector = lru_cache(maxsize=4 * SHOWN_FROM)(lambda text: self._encoder.encode_many([text])[0])
        self._lock, self._pause = threading.Lock(), threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_wanted = self._is_closed = False
        self._is_awaited = threading.Event()

    def learn(self, request: str, label: str, arguments: Arguments, user: str | None, source: Source) -> None:
        """Store a lesson, and fit again soon if enough has changed."""
        # New instructions may change what the model would do, but not what a person has vouched for.
        fingerprint = self.fingerprint(label) if source in UNCHECKED else self.tool_fingerprint(label)
        if fingerprint is not None:
            self._store.add(
                StoredLesson(
                    request=request,
                    label=label,
                    arguments=arguments,
                    source=source,
                    user=user,
                    fingerprint=fingerprint,
                )
            )
            self.begin()

    def note(
        self,
        request: str,
        label: str,
        note: str,
        user: str | None,
        source: Source,
        *,
        run: str,
        matter: str = "",
        trusted: bool = True,
    ) -> None:
        """Store a note, in place of this user's last on the same matter. By default that is the request."""
        self._store.add(
            StoredLesson(
                request=request[:MAX_REQUEST_CHARS],
                label=label,
                arguments={},
                source=source,
                user=user,
                fingerprint=self.tool_fingerprint(label) or 0,
                note=note,
                matter=str(digest(matter or request)),
                run=run,
                trusted=trusted,
            )
        )

    def for_prompts(self, user: str | None) -> list[StoredLesson]:
        """Return the lessons that may reach this user's prompts, unless they have faded or are set aside."""
        fingerprints = cache(self.fingerprints)
        lessons = self._store.for_prompts(user, SHOWN_FROM)
        return [it for it in lessons if it.state(fingerprints(it.label)) == "in use"]

    def likeness(self, message: str, texts: Sequence[str]) -> list[float]:
        vectors = np.array([self._vector(text) for text in texts])
        return list(map(float, self._encoder.likeness(vectors @ self._encoder.encode(message))))

    def nearest(self, request: str, user: str | None, label: str | None = None) -> list[StoredLesson]:
        """Return the lessons that this user may be shown, those that share most of their words first."""
        said = set(terms(request))

        def overlap(lesson: StoredLesson) -> float:
            own = set(terms(lesson.request))
            return len(said & own) / (len(said | own) or 1)

        return sorted(self._store.visible(user, label, SEARCHED), key=overlap, reverse=True)

    def guess(self, request: str, user: str | None) -> tuple[Guess, Example] | None:
        """Guess the call for a request, and say where its values stand. Return None if it is unfamiliar."""
        if not (found := self._best_call(request, user)):
            return None
        guess, example, model = found
        has_stray_time = any(
            holds_time(example.passage, it) and it.argument not in model.timed for it in example.places
        )
        return (
            (guess, example)
            if model.is_familiar(guess.label, example.wording) and not has_stray_time
            else None
        )

    def suggestion(self, request: str, user: str | None, turn: int, label: str | None = None) -> Guess | None:
        """Guess a call for the model to weigh, familiar or not. If the fit is older than `turn`, wait."""
        self._catch_up(turn)
        return found[0] if (found := self._best_call(request, user, label)) else None

    def _best_call(
        self, request: str, user: str | None, given: str | None = None
    ) -> tuple[Guess, Example, ArgumentModel] | None:
        fit = self.fit()
        if not (fit and fit.labels) or len(request) > MAX_REQUEST_CHARS:
            return None
        encoded = self.encoded(request)
        (label, chance), passage = (given, 1.0) if given else fit.labels.best(encoded), encoded.passage
        model, schema = fit.argument_models.get(label), self.schema(label, user)
        if not model or schema is None or not 0 < len(passage.tokens) <= MAX_TOKENS:
            return None
        found, places_chance = model.places(encoded)
        chosen, choices_chance = model.chosen(encoded, user)
        example = Example(passage, [place for place, _ in found])
        copied = arguments_at(example.places, passage, schema, self._deps.ranker.now())
        if copied is None or not choices_chance or faults(schema, chosen | copied):
            return None
        guess = Guess(
            label=label, arguments=chosen | copied, confidence=chance * places_chance * choices_chance
        )
        return guess, example, model

    def argument_model(self, label: str, turn: int) -> ArgumentModel | None:
        """Return what was learned of a label's arguments. If the fit is older than `turn`, wait for one."""
        self._catch_up(turn)
        return fit.argument_models.get(label) if (fit := self.fit()) else None

    def _catch_up(self, turn: int) -> None:
        if not (fit := self.fit()) or fit.turn < turn:
            self.begin()
            self.wait()

    def tools_of(self, label: str) -> list[str]:
        if label in (DECLINE, MODELS_OWN):
            return []
        return [label] if label in self._deps.names else self._deps.procedures.tools_of(label) or []

    def fingerprint(self, label: str) -> int | None:
        """Hash the instructions and tools behind a label. Return None if its tool or procedure is gone."""
        return self._digest(label, self._deps.character.instructions)

    def tool_fingerprint(self, label: str) -> int | None:
        """The same, but of the label's own tools alone."""
        return 0 if label == DECLINE else self._digest(label, "")

    def fingerprints(self, label: str) -> set[int]:
        """Return what the fingerprint of a current lesson may be."""
        return {it for it in (self.fingerprint(label), self.tool_fingerprint(label)) if it is not None}

    def _digest(self, label: str, instructions: str) -> int | None:
        deps = self._deps
        if label == MODELS_OWN:
            return 0
        if label == DECLINE:  # A new tool may serve what was declined.
            tools = sorted(deps.names.keys() - deps.unranked.keys())
        elif not (tools := self.tools_of(label)) or not deps.names.keys() >= set(tools):
            return None
        described = [[name, deps.tool(name).description, deps.tool(name).schema] for name in tools]
        return digest(instructions, json.dumps(described, sort_keys=True, default=str))

    def schema(self, label: str, user: str | None) -> Schema | None:
        """Return the schema of a label's arguments, or None if this user has no such tool or procedure."""
        if label in (DECLINE, MODELS_OWN):
            return {}
        if label in self._deps.names:
            return self._deps.tool(label).schema
        if not (procedure := self._deps.procedures.get(label, user)):
            return None
        fields = {name: {"type": kind} for name, kind in procedure.parameters.items()}
        return {"properties": fields, "required": list(fields)}

    def example(self, request: str, label: str, arguments: Arguments, user: str | None) -> Example:
        return example_of(
            Passage(request), arguments, self.schema(label, user) or {}, self._deps.ranker.now()
        )

    def encoded(self, request: str) -> Encoded:
        passage = Passage(request)
        return Encoded(passage, self._encoder.encode(request), word_vectors(self._encoder, passage))

    def fit(self) -> Fit | None:
        """Return the latest fit that any server has stored."""
        if (turn := self._store.fit_turn()) != self._loaded_turn:
            fields = json.loads(packed := self._store.fit() or b"{}")
            is_usable = (fields.get("recipe"), fields.get("encoder")) == (RECIPE, self._encoder.name)
            self._fit, self._loaded_turn = Fit.model_validate_json(packed) if is_usable else None, turn
            if not turn:  # The fit was erased with a user, perhaps on another server.
                self.begin_afresh()
        return self._fit

    def begin(self) -> None:
        """Fit again if the lessons have changed enough. This returns at once."""
        with self._lock:
            self._is_wanted = True
            if self._thread is None and not self._is_closed:
                self._thread = threading.Thread(target=self._work, name="kaiverse-learner", daemon=True)
                self._thread.start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Fit once after the block, and not after each of the lessons that it stores."""
        with self._pause:
            yield

    def begin_afresh(self) -> None:
        """Let go of the lessons' texts, and fit again if the fit has gone."""
        self._vectors = {}
        self._vector.cache_clear()
        self.begin()

    def wait(self) -> None:
        with self._lock:  # Without the lock, the thread could be seen before it has started.
            thread = self._thread
        if thread:
            self._is_awaited.set()
            thread.join()
            self._is_awaited.clear()

    def close(self) -> None:
        """Wait for the fit under way to be stored, so that the next process starts from it."""
        self._is_closed = True
        self.wait()

    def _work(self) -> None:
        while self._goes_on():
            self._give_way()
            try:
                with self._pause:
                    is_due = self._is_due()
                if is_due:
                    self._refit()
            except Exception as error:  # The old fit stays in use, and the next lesson tries again.
                is_a_bug = not isinstance(error, KaiverseError)
                log.warning("The lessons could not be fitted: %s", error, exc_info=is_a_bug)

    def _give_way(self) -> None:
        """A fit takes a core, so it waits while many users are being served, unless somebody waits for it."""
        for _ in range(GIVES_WAY_SECONDS):
            if self._deps.lattice.queries_in_flight < MANY_QUERIES or self._is_awaited.wait(1):
                return

    def _goes_on(self) -> bool:
        with self._lock:
            wanted, self._is_wanted = self._is_wanted, False
            self._thread = self._thread if wanted else None
            return wanted

    def _is_due(self) -> bool:
        fit = self.fit()
        known, new, taught = self._store.count(fit.turn if fit else 0)
        if fit is None:
            return new >= FEWEST_NEW
        has_changed = any(self.fingerprint(label) != it for label, it in fit.fingerprints.items())
        has_lost_some = fit.size - known > new
        return has_changed or has_lost_some or taught > 0 or new >= max(FEWEST_NEW, GROWTH * known)

    def _refit(self) -> None:
        turn, lessons, old = next_turn(), self._store.all(), self.fit()
        fingerprints = {label: self.fingerprint(label) for label in {it.label for it in lessons}}
        current = {label: it for label, it in fingerprints.items() if it is not None}
        rows = self._training_rows(_worth_fitting(lessons, {it: self.fingerprints(it) for it in current}))
        by_label = defaultdict[str, list[TrainingRow]](list)
        for row in rows:
            # A lesson that only names its tool says nothing of where the arguments stand.
            if row.lesson.arguments or not self._needs_arguments(row.lesson):
                by_label[row.lesson.label].append(row)
        models = {}
        for label in by_label.keys() - {MODELS_OWN}:
            model = old.argument_models.get(label) if old else None
            serves = model and _still_serves(model.turns, [row.lesson for row in by_label[label]])
            models[label] = model if model and serves else ArgumentModel.fitted(by_label[label])
        labels = [MODELS_OWN if row.example.unplaced else row.lesson.label for row in rows]
        fit = Fit(
            encoder=self._encoder.name,
            turn=turn,
            size=len(lessons),
            fingerprints={label: current[label] for label in models},
            labels=Classifier.fitted(rows, labels) if rows else None,
            argument_models=models,
        )
        self._store.put_fit(turn, fit.model_dump_json().encode())

    def _needs_arguments(self, lesson: StoredLesson) -> bool:
        return bool((self.schema(lesson.label, lesson.user) or {}).get("required"))

    def _training_rows(self, lessons: Sequence[StoredLesson]) -> list[TrainingRow]:
        """Encoding is most of a fit's cost, so the vectors are kept for the next, at half precision."""
        known, rows = self._vectors, []
        kept = self._vectors = dict[str, tuple[Vector, Vector | None]]()
        for lesson in lessons:
            example = self.example(lesson.request, lesson.label, lesson.arguments, lesson.user)
            if not 0 < len(example.passage.tokens) <= MAX_TOKENS:
                continue
            if not (vectors := known.get(lesson.request) or kept.get(lesson.request)):
                words = word_vectors(self._encoder, example.passage)
                vectors = (
                    self._encoder.encode(lesson.request),
                    None if words is None else words.astype(np.float16),
                )
            kept[lesson.request] = vectors
            rows.append(TrainingRow(lesson, example, Encoded(example.passage, *vectors)))
        return rows


def is_qualified(deps: "PlanningDeps", text: str) -> bool:
    """Check whether a text forbids, sets a condition or defers. In one clause, a time is a value."""
    clauses = read(text, deps.ranker.toolbox.encoder).clauses
    kinds: list[Kind] = ["prohibition", "condition"]
    if clauses[1:]:
        kinds.append("later")
    return any(sum(clause.chances[kind] for kind in kinds) >= QUALIFIED for clause in clauses)


def _worth_fitting(
    lessons: Sequence[StoredLesson], fingerprints: dict[str, Collection[int]]
) -> list[StoredLesson]:
    """Leave out the oldest lessons, and those learned from a tool that has changed since."""
    kept, of_label, of_user = [], Counter[str](), Counter[tuple[str | None, str]]()
    for lesson in reversed(lessons):
        label = lesson.label
        if label not in fingerprints or (
            lesson.source != "taught" and lesson.fingerprint not in (0, *fingerprints[label])
        ):
            continue
        of_user[lesson.user, label] += not is_vetted(lesson)
        if of_label[label] < MAX_PER_LABEL and (is_vetted(lesson) or of_user[lesson.user, label] <= PER_USER):
            of_label[label] += 1
            kept.append(lesson)
    return kept[::-1]


def _still_serves(turns: Sequence[int], lessons: Sequence[StoredLesson]) -> bool:
    """Check that few lessons are new and none of those taught, and that none was erased."""
    known = set(turns)
    gone, new = known - {it.turn for it in lessons}, [it for it in lessons if it.turn not in known]
    only_aged_out = len(gone) <= len(new) and all(turn < lessons[0].turn for turn in gone)
    return (
        only_aged_out and len(new) <= LABEL_GROWTH * len(turns) and all(it.source != "taught" for it in new)
    )
