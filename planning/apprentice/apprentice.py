"""A resident's apprentice: it guesses calls, is scored against the model, and in time acts alone."""

import threading
from collections.abc import Sequence

from kaiverse.language.model import Usage
from kaiverse.language.reading import Kind, read
from kaiverse.language.text import STOP_WORDS
from kaiverse.planning.apprentice.example import (
    DECLINE,
    MAX_TOKENS,
    MODELS_OWN,
    Demonstration,
    example_of,
    without_defaults,
)
from kaiverse.planning.apprentice.labels import fingerprint, is_permitted, schema_of, tools_of
from kaiverse.planning.apprentice.trainer import Trainer
from kaiverse.planning.apprentice.trust import DRIFT, Trust, is_due_a_check
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import earlier_runs
from kaiverse.planning.local.follow_ups import POINTERS
from kaiverse.planning.plan import Guess
from kaiverse.storage.apprenticeship import MAX_MARKS, ApprenticeStore, Mark, MarkKind, Tally
from kaiverse.tools.arguments import faults
from kaiverse.tools.arguments.mentions import Passage
from kaiverse.tools.tool import Arguments

QUALIFIED = 0.5
"""If a clause is at least this likely to forbid, set a condition or defer, the model plans the request."""
_ECHOES = STOP_WORDS | {"now", "ok", "okay", "instead", "next", "one"}


class Apprentice:
    """Safe to share between threads. All that it learns is in the database, so several servers share it."""

    def __init__(self, deps: PlanningDeps, store: ApprenticeStore, budget: float) -> None:
        self._deps, self.store, self.budget = deps, store, budget
        self._fingerprints: dict[str, int] = {}
        self.trainer = Trainer(store, deps.ranker.toolbox.encoder, lambda label: fingerprint(deps, label))
        self._lock = threading.Lock()
        self._marks: list[Mark] = []
        self._seen, self._trust = 0, Trust([], budget)
        self._has_begun = False

    def guess(
        self, text: str, user: str | None, thread: str | None = None, *, instructed: bool = False
    ) -> Guess:
        """Guess the call for a text. `instructed` means that the client sent instructions of its own."""
        if not self._has_begun:  # The fit may be missing or stale, as after an import or a meeting.
            self._has_begun = True
            self.trainer.begin()
        if not self._deps.model_plans and not self.trainer.fit():
            self.trainer.wait()
        label, arguments, confidence = self._guessed(text, user, thread)
        trust = self.trust()
        trusted = trust.allows(label, confidence, user)
        checked = trusted and (trust.suspicion(label)[0] > 0 or is_due_a_check(self._marks, label))
        instructed = instructed or bool(self._deps.character.instructions)
        return Guess(
            label=label,
            arguments=arguments,
            confidence=confidence,
            trusted=trusted,
            permitted=is_permitted(self._deps, label, user, instructed=instructed),
            due_a_check=checked,
        )

    def trust(self) -> Trust:
        with self._lock:
            if new := self.store.marks(self._seen):
                current = [mark for mark in new if mark.fingerprint == self._fingerprint(mark.label)]
                self._seen, self._marks = new[-1].turn, [*self._marks, *current][-MAX_MARKS:]
                if any(mark.verdict != "alone" for mark in current):
                    self._trust = Trust(self._marks, self.budget)
            return self._trust

    def acted(self, guess: Guess, user: str | None) -> None:
        tally = self._tally(guess.label)._replace(alone=1)
        if guess.due_a_check:  # With no model to check, endless marks would push out the exam results.
            self.store.add_tally(tally)
        else:
            self._mark(guess, user, "alone", tally)

    def examine(
        self, guess: Guess, label: str, arguments: Arguments, user: str | None, usage: Usage | None
    ) -> None:
        """Score a guess against the right call. `usage` is the model's, if the model gave that call."""
        schema = schema_of(self._deps, label, user)
        hit = guess.label == label and without_defaults(guess.arguments, schema) == without_defaults(
            arguments, schema
        )
        spent = usage or Usage()
        tally = self._tally(guess.label if guess.trusted else label)._replace(
            taught=1,
            checked=int(guess.trusted),
            wrong=int(guess.trusted and not hit),
            tokens=spent.input_tokens + spent.output_tokens,
            cost=spent.cost,
            withheld=int(guess.trusted and not guess.permitted and guess.label != DECLINE),
        )
        self._mark(guess, user, "hit" if hit else "miss", tally if usage else None)
        level, since = (0.0, 0) if hit else self.trust().suspicion(guess.label)
        if level >= DRIFT:  # The model has changed its mind, so what it taught before is of no use.
            self.store.drop_examples(guess.label, since)
            self._mark(guess, None, "reset")

    def learn(
        self,
        text: str,
        label: str,
        arguments: Arguments,
        user: str | None,
        thread: str | None = None,
        *,
        by_user: bool = False,
    ) -> None:
        passage = Passage(text)
        if not 0 < len(passage.tokens) <= MAX_TOKENS:
            return
        schema = schema_of(self._deps, label, user)
        example = example_of(text, label, arguments, schema, self._deps.ranker.now())
        inside = {at for it in example.placed for at in range(it.first, it.stop)}
        frame = [word for at, word in enumerate(passage.words) if at not in inside and word[0].isalnum()]
        if self._leans(frame, len(example.placed), user, thread):
            example = Demonstration(text=text, label=MODELS_OWN)
        example.by_user = by_user
        if (told := self._fingerprint(example.label)) is not None:
            self.store.add_example(user, text, example.label, told, example.model_dump_json())
            self.trainer.begin()

    def complain(self, text: str, label: str, user: str | None) -> None:
        self.store.drop_example(user, text)
        self._mark(Guess(label=label), user, "complaint")
        self.trainer.begin()

    def forget_label(self, label: str) -> None:
        self._mark(Guess(label=label), None, "reset")
        self.store.drop_examples(label, 2**62)
        self.trainer.begin()

    def start_over(self) -> None:
        """After an erasure, drop everything held in memory and reload it from the database."""
        with self._lock:
            self._marks, self._seen, self._trust = [], 0, Trust([], self.budget)
        self.trainer.begin_afresh()

    def _guessed(self, text: str, user: str | None, thread: str | None) -> tuple[str, Arguments, float]:
        deps, fit, nothing = self._deps, self.trainer.fit(), (MODELS_OWN, Arguments(), 0.0)
        if not (fit and fit.labels) or len(text) > 10 * MAX_TOKENS:
            return nothing
        encoded = self.trainer.encoded(text)
        label, chance = fit.labels.best(encoded.row)
        stale = fit.fingerprints.get(label) != self._fingerprint(label) or fit.turn < self.trust().resets.get(
            label, 0
        )
        if label not in fit.argument_models or stale or not 0 < len(encoded.passage.tokens) <= MAX_TOKENS:
            return nothing
        if label != DECLINE and label not in deps.names and not deps.procedures.get(label, user):
            return nothing
        schema, argument_model = schema_of(deps, label, user), fit.argument_models[label]
        arguments, confidence, places = argument_model.guess(label, encoded, schema, deps.ranker.now())
        if (
            not confidence
            or argument_model.is_anothers(arguments, user)
            or faults(schema, arguments)
            or self._leans(encoded.frame(places), len(places), user, thread)
        ):
            return nothing
        return (
            nothing
            if label != DECLINE and self._is_qualified(text)
            else (label, arguments, chance * confidence)
        )

    def _is_qualified(self, text: str) -> bool:
        """Whether the text forbids, sets a condition or defers. In a single clause, a time is an argument."""
        clauses = read(text, self._deps.ranker.toolbox.encoder).clauses
        kinds: list[Kind] = (
            ["prohibition", "condition", "later"] if clauses[1:] else ["prohibition", "condition"]
        )
        return any(sum(clause.chances[kind] for kind in kinds) >= QUALIFIED for clause in clauses)

    def _leans(self, frame: Sequence[str], values: int, user: str | None, thread: str | None) -> bool:
        """Whether the text depends on an earlier turn, as "and in Paris?" and "turn it off" do."""
        echo = values <= 1 and _ECHOES.issuperset(frame)
        return (echo or (not values and not POINTERS.isdisjoint(frame))) and bool(
            earlier_runs(self._deps, user, thread, 1)
        )

    def _fingerprint(self, label: str) -> int | None:
        if label not in self._fingerprints and (found := fingerprint(self._deps, label)) is not None:
            self._fingerprints[label] = found
        return self._fingerprints.get(label)

    def _mark(self, guess: Guess, user: str | None, verdict: MarkKind, tally: Tally | None = None) -> None:
        told = self._fingerprint(guess.label) or 0
        self.store.add_mark(
            Mark(user or "", guess.label, told, guess.confidence, int(guess.trusted), verdict), tally
        )

    def _tally(self, label: str) -> Tally:
        """Start a tally.

        A procedure counts under its tools' names, as stats are public and outlast erasure.
        """
        today = self._deps.ranker.now().astimezone(self._deps.character.zone).date()
        return Tally(today.isoformat(), " + ".join(tools_of(self._deps, label)) or label)
