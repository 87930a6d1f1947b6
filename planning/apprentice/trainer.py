"""Keep the fit up to date, on a thread of its own, so that no request waits for it."""

import logging
import threading
from collections import Counter
from collections.abc import Callable

import numpy as np

from kaiverse.base.errors import KaiverseError
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.planning.apprentice.argument_model import Encoded
from kaiverse.planning.apprentice.example import Demonstration
from kaiverse.planning.apprentice.fit import Fit, fitted
from kaiverse.storage.apprenticeship import ApprenticeStore, next_turn
from kaiverse.tools.arguments.mentions import Passage
from kaiverse.tools.arguments.taught.tagger import word_vectors

FEWEST, GROWTH = 3, 0.04
"""Train again after FEWEST new examples, or the share GROWTH of the known ones if that is more."""
PER_USER = 20
"""Only this many of a user's latest examples count for a label, so that nobody can outvote the model."""

log = logging.getLogger("kaiverse")


class Trainer:
    def __init__(
        self, store: ApprenticeStore, encoder: Encoder, fingerprint: Callable[[str], int | None]
    ) -> None:
        self._store, self._encoder, self._fingerprint = store, encoder, fingerprint
        self._fit: Fit | None = None
        self._loaded = 0
        self._vectors: dict[str, tuple[Vector, Vector | None]] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wanted = self._closed = False

    def fit(self) -> Fit | None:
        """Return the latest fit that any server has stored."""
        if (turn := self._store.fit_turn()) != self._loaded:
            packed = self._store.fit()
            self._fit, self._loaded = Fit.unpacked(packed, self._encoder.name) if packed else None, turn
            if not turn:  # The fit was erased with a user, perhaps on another server.
                self.begin_afresh()
        return self._fit

    def encoded(self, text: str) -> Encoded:
        passage = Passage(text)
        return Encoded(passage, self._encoder.encode(text), word_vectors(self._encoder, passage))

    def begin(self) -> None:
        """Fit again if the examples have changed enough. It returns at once."""
        with self._lock:
            self._wanted = True
            if self._thread is None and not self._closed:
                self._thread = threading.Thread(target=self._work, name="kaiverse-trainer", daemon=True)
                self._thread.start()

    def begin_afresh(self) -> None:
        """Let go of the examples' texts, and fit again if the fit has gone."""
        self._vectors = {}
        self.begin()

    def wait(self) -> None:
        with self._lock:  # Without the lock, the thread could be seen before it has started.
            thread = self._thread
        if thread:
            thread.join()

    def close(self) -> None:
        """Wait for the training under way to be stored, so that the next process starts from it."""
        self._closed = True
        self.wait()

    def _work(self) -> None:
        while self._goes_on():
            try:
                if self._is_due():
                    self._refit()
            except Exception as error:  # The old fit stays in use, and the next example tries again.
                log.warning(
                    "The apprentice could not fit: %s", error, exc_info=not isinstance(error, KaiverseError)
                )

    def _goes_on(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted, False
            self._thread = self._thread if wanted else None
            return wanted

    def _is_due(self) -> bool:
        fit = self.fit()
        known, new = self._store.count_examples(fit.turn if fit else 0)
        if fit is None:
            return new >= FEWEST
        changed = any(self._fingerprint(label) != it for label, it in fit.fingerprints.items())
        erased = fit.size - known > new
        return changed or erased or new >= max(FEWEST, GROWTH * known)

    def _refit(self) -> None:
        turn, stored = next_turn(), self._store.examples()
        fingerprints = {label: self._fingerprint(label) for label in {it.label for it in stored}}
        examples: dict[int, Demonstration] = {}
        taught: Counter[tuple[str, str]] = Counter()
        for row in reversed(stored):
            example = Demonstration.model_validate_json(row.body)
            example.user = row.owner
            taught[row.owner, row.label] += example.by_user
            if row.fingerprint == fingerprints[row.label] and not (
                example.by_user and taught[row.owner, row.label] > PER_USER
            ):
                examples[row.turn] = example
        known = self._vectors
        self._vectors = {it.text: known[it.text] for it in examples.values() if it.text in known}
        labels, argument_models = fitted(dict(sorted(examples.items())), self._encoded_once, self.fit())
        current = {
            label: it for label, it in fingerprints.items() if it is not None and label in argument_models
        }
        fit = Fit(self._encoder.name, turn, len(stored), current, labels, argument_models)
        self._store.put_fit(turn, fit.packed())

    def _encoded_once(self, text: str) -> Encoded:
        """Encode a text with a cache, as encoding is most of a fit's cost.

        Word vectors are kept as float16.
        """
        if known := self._vectors.get(text):
            return Encoded(Passage(text), *known)
        encoded = self.encoded(text)
        words = encoded.word_vectors
        self._vectors[text] = encoded.vector, None if words is None else words.astype(np.float16)
        return encoded
