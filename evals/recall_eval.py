"""The recall evaluation: find the turns of a long conversation that answer a question."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from kaiverse.base.errors import InputError
from kaiverse.evals.bench import NAME, NO_MODEL, Bench, Home, progress
from kaiverse.evals.results import Curve, Result, Table, average, share
from kaiverse.evals.rows import Data, Row, Text, read_rows, title
from kaiverse.language.text import terms

PRODUCT = "Kaiverse"
MAX_K = 100


class RecallQuestion(Row):
    question: Text
    evidence: list[NonNegativeInt] = Field(min_length=1)


class Conversation(Row):
    turns: list[Text] = Field(min_length=1)
    questions: list[RecallQuestion] = Field(min_length=1)

    @model_validator(mode="after")
    def _evidence_exists(self) -> Self:
        for it in self.questions:
            if max(it.evidence) >= len(self.turns):
                raise ValueError(
                    f"{it.question!r} names turn {max(it.evidence)}, but turns count from 0 "
                    f"to {len(self.turns) - 1}"
                )
        return self


class Search(NamedTuple):
    question: str
    evidence: dict[str, str]
    """The text of each memory cell that answers the question, by cell id."""
    ranked: dict[str, list[str]]
    """For each method, cell ids, best first."""

    def found(self, method: str, k: int) -> float:
        return len(self.evidence.keys() & self.ranked[method][:k]) / len(self.evidence)


def recall(data: Data = None, *, k: int = 10, home: Home = None, **settings: Any) -> Result:
    """Store each conversation in memory, and check that `recall` finds the turns that answer a question.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        k: How many hits are read for each question, from 1 to 100.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    if not 1 <= k <= MAX_K:
        raise InputError(f"k must be from 1 to {MAX_K}, not {k}.")
    conversations = read_rows(Conversation, data, "recall.jsonl")
    bench = Bench(home, settings | NO_MODEL)
    searches = [it for talk in progress(conversations, "Recalling") for it in _search(bench, talk, k)]
    depths = list(range(1, k + 1))
    series = {
        method: [average(it.found(method, depth) for it in searches) for depth in depths]
        for method in searches[0].ranked
    }
    others = [method for method in series if method != PRODUCT]
    figures = {
        "recall": share(
            f"Evidence in the top {k}",
            (it.found(PRODUCT, k) for it in searches),
            {method: series[method][-1] for method in others},
        ),
        "any": share(
            "Questions with some of it found",
            (it.found(PRODUCT, k) > 0 for it in searches),
            {method: average(it.found(method, k) > 0 for it in searches) for method in others},
        ),
    }
    curve = Curve(title="Evidence found", x_label="hits read", x=depths, series=series) if k > 1 else None
    return bench.result("recall", title(data), figures, {"misses": _misses(searches, k)}, curve)


def _search(bench: Bench, talk: Conversation, k: int) -> Iterator[Search]:
    baselines = {"cosine alone": _cosines(bench, talk), "TF-IDF": _tf_idf(talk)}
    with bench.universe() as universe:
        memory = universe[NAME].memory
        ids = memory.remember_many(talk.turns)
        for at, it in enumerate(talk.questions):
            ranked = {PRODUCT: [hit.id for hit in memory.recall(it.question, k)]}
            for method, scores in baselines.items():  # Repeated turns share a cell, and count once.
                order = np.argsort(-scores[at], kind="stable")
                ranked[method] = list(dict.fromkeys(ids[turn] for turn in order))[:k]
            yield Search(it.question, {ids[turn]: talk.turns[turn] for turn in it.evidence}, ranked)


def _cosines(bench: Bench, talk: Conversation) -> Any:
    questions = bench.encoder.encode_many([it.question for it in talk.questions])
    return questions @ bench.encoder.encode_many(talk.turns).T


def _tf_idf(talk: Conversation) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # The vectorizer refuses a conversation that has no terms at all.
    vectorizer = TfidfVectorizer(analyzer=lambda text: terms(text) or [text], sublinear_tf=True)
    turns = vectorizer.fit_transform(talk.turns)
    return (vectorizer.transform([it.question for it in talk.questions]) @ turns.T).toarray()


def _misses(searches: list[Search], k: int) -> Table:
    return Table(
        title="Evidence not found",
        columns=["Question", "Found", "A turn that was missed"],
        rows=[
            [it.question, it.found(PRODUCT, k), missed[0]]
            for it in sorted(searches, key=lambda it: it.found(PRODUCT, k))
            if (missed := [text for cell, text in it.evidence.items() if cell not in it.ranked[PRODUCT]])
        ],
    )
