"""A resident's apprentice: it examines the learner's guesses against the model, and in time acts on them."""

import threading
from functools import cache

from kaiverse.language.model import Usage
from kaiverse.language.text import STOP_WORDS
from kaiverse.learning.examples import DECLINE, MAX_TOKENS, MODELS_OWN, Example, without_defaults
from kaiverse.learning.learner import is_qualified
from kaiverse.learning.trust import DRIFT, Trust, is_due_a_check
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import POINTERS, earlier_runs
from kaiverse.planning.plan import Guess
from kaiverse.planning.running.program import program
from kaiverse.storage.apprenticeship import MAX_MARKS, ApprenticeStore, Mark, MarkKind, Tally
from kaiverse.storage.lessons import next_turn
from kaiverse.tools.tool import Arguments

_ECHOES = STOP_WORDS | {"now", "ok", "okay", "instead", "next", "one"}


class Apprentice:
    """Safe to share between threads. Its marks are in the database, so several servers share it."""

    def __init__(self, deps: PlanningDeps, store: ApprenticeStore, budget: float) -> None:
        self._deps, self._learner, self.store, self.budget = deps, deps.learner, store, budget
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
            self._learner.begin()
        if not self._deps.model_plans and not self._learner.fit():
            self._learner.wait()
        guess, trust = self._usable_guess(text, user, thread) or Guess(label=MODELS_OWN), self.trust()
        label, trusted = guess.label, trust.allows(guess.label, guess.confidence, user)
        is_due = trusted and (trust.suspicion(label)[0] > 0 or is_due_a_check(self._marks, label))
        permitted = self._is_permitted(label, user, instructed or bool(self._deps.character.instructions))
        return guess.model_copy(update={"trusted": trusted, "permitted": permitted, "due_a_check": is_due})

    def trust(self) -> Trust:
        with self._lock:
            if new := self.store.marks(self._seen):
                fingerprint = cache(self._learner.fingerprint)
                current = [mark for mark in new if mark.fingerprint == fingerprint(mark.label)]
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
        schema, spent = self._learner.schema(label, user) or {}, usage or Usage()
        guessed, right = (without_defaults(it, schema) for it in (guess.arguments, arguments))
        hit = guess.label == label and guessed == right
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
            self._reset(guess.label, since)

    def learn_from_model(
        self, text: str, label: str, arguments: Arguments, user: str | None, thread: str | None
    ) -> None:
        """Keep the model's call as a lesson. A value that came from elsewhere than the text is never kept."""
        example = self._learner.example(text, label, arguments, user)
        if example.unplaced or self._depends_on_earlier_turn(example, user, thread):
            label, arguments = MODELS_OWN, {}
        if 0 < len(example.passage.tokens) <= MAX_TOKENS:
            self._learner.learn(text, label, arguments, user, "model")

    def complain(self, label: str, user: str | None) -> None:
        self._mark(Guess(label=label), user, "complaint")

    def forget_label(self, label: str) -> None:
        self._reset(label, next_turn())
        self._learner.begin()

    def start_over(self) -> None:
        """After an erasure, drop everything held in memory and reload it from the database."""
        with self._lock:
            self._marks, self._seen, self._trust = [], 0, Trust([], self.budget)
        self._learner.begin_afresh()

    def _usable_guess(self, text: str, user: str | None, thread: str | None) -> Guess | None:
        fit, found = self._learner.fit(), self._learner.guess(text, user)
        if not (fit and found):
            return None
        guess, example = found
        has_changed = fit.fingerprints.get(guess.label) != self._learner.fingerprint(guess.label)
        if has_changed or fit.turn < self.trust().resets.get(guess.label, 0):
            return None
        if self._depends_on_earlier_turn(example, user, thread):
            return None
        return None if guess.label != DECLINE and is_qualified(self._deps, text) else guess

    def _is_permitted(self, label: str, user: str | None, instructed: bool) -> bool:
        """Check that the owner lets it act alone on this label. Only the model can read instructions."""
        deps = self._deps
        if label in (DECLINE, MODELS_OWN):
            return label == DECLINE and not instructed
        if label in deps.names:
            tools = [deps.tool(label)]
        elif (procedure := deps.procedures.get(label, user)) and not program(procedure.code).runs_text:
            # Its code may also pass a tool as a value, as to `map`.
            tools = [deps.tools[name] for name in program(procedure.code).read & deps.tools.keys()]
        else:
            return False
        return all(it.options.alone or (it.options.read_only and not instructed) for it in tools)

    def _depends_on_earlier_turn(self, example: Example, user: str | None, thread: str | None) -> bool:
        """Check for a follow-up, such as "and in Paris?" or "turn it off"."""
        is_echo = len(example.places) <= 1 and _ECHOES.issuperset(example.wording)
        points_back = not example.places and not POINTERS.isdisjoint(example.wording)
        return (is_echo or points_back) and bool(earlier_runs(self._deps, user, thread, 1))

    def _reset(self, label: str, before: int) -> None:
        self._deps.lessons.drop_label(label, before)
        self._mark(Guess(label=label), None, "reset")

    def _mark(self, guess: Guess, user: str | None, verdict: MarkKind, tally: Tally | None = None) -> None:
        fingerprint = self._learner.fingerprint(guess.label) or 0
        mark = Mark(user or "", guess.label, fingerprint, guess.confidence, int(guess.trusted), verdict)
        self.store.add_mark(mark, tally)

    def _tally(self, label: str) -> Tally:
        """Start a tally. A procedure counts under its tools, as stats are public and outlast erasure."""
        return Tally(self._deps.today().isoformat(), " + ".join(self._learner.tools_of(label)) or label)
