"""Whether a sentence belongs in its speaker's profile, or asks for that profile.

`python -m kaiverse.language.facts.profiling` refits the shipped weights after a change to the examples.
"""

from functools import cache
from pathlib import Path
from random import Random

from kaiverse.language.classifier import Example, Network, Weights, features
from kaiverse.language.classifier.network import Arrays
from kaiverse.language.classifier.weights import load
from kaiverse.language.encoder import Encoder
from kaiverse.language.facts.lexicon import words_of
from kaiverse.language.minilm import MiniLM
from kaiverse.language.reading import Reading

FOLDER = Path(__file__).parent.parent / "data" / "profiling"
CLASSES = ("passing", "lasting", "asking")
RECIPE = 2  # Raise it when the wording or the fitting change: older weights then lapse.
SURE, SURELY_PASSING = 0.7, 0.98
LEAD_INS = ("so", "hey", "ok", "anyway", "btw", "oh and", "well", "hmm", "honestly")


def is_for_profile(sentence: Reading, encoder: Encoder) -> bool:
    """Whether it tells of the speaker's people, pets, places, likes or plans."""
    if sentence.text.endswith("?") or any(it.kind in ("order", "question") for it in sentence.clauses):
        return False
    return _chance("lasting", sentence.text, encoder) >= SURE


def may_last(text: str, encoder: Encoder) -> bool:
    """Whether there is any doubt that it only passes, as "I'm tired" does."""
    return _chance("passing", text, encoder) < SURELY_PASSING


def asks_for_profile(text: str, encoder: Encoder) -> bool:
    return _chance("asking", text, encoder) >= SURE


def _chance(name: str, text: str, encoder: Encoder) -> float:
    # The weights know MiniLM's vectors only. With another encoder, the wording decides.
    vector = encoder.encode(text) if encoder.name == MiniLM.name else None
    return float(_shipped().chances(vector, _wording(text))[CLASSES.index(name)])


def _wording(text: str) -> set[str]:
    return features([word.text for word in words_of(text)])


@cache
def _shipped() -> Network:
    return Network.unpacked(load(WEIGHTS.shipped))


def _lines() -> list[list[str]]:
    return [(FOLDER / f"{name}.txt").read_text("utf-8").splitlines() for name in CLASSES]


def _fitted(encoder: Encoder) -> Arrays:
    from kaiverse.language.classifier.fitting import fit
    from kaiverse.language.reading import variation
    from kaiverse.language.router import corpus

    random = Random(0)
    rows = [
        (text, label)
        for label, lines in enumerate(_lines())
        for line in lines
        for text in (line, line + ".?"[CLASSES[label] == "asking"], f"{random.choice(LEAD_INS)} {line}")
    ]
    # What is said about the resident is about nobody's profile.
    to_it = [row.text for row in corpus.written() if row.kind != corpus.WORLD and "{" not in row.text]
    rows += [(text, 0) for text in to_it[::8]]
    # Nor is an order or a question, though it names the speaker's people and things.
    clauses = (clause for line in variation.written() for clause in variation.parsed(line))
    own = [text for kind, text in clauses if kind in ("order", "question") and "my" in text.split()]
    rows += [(text, 0) for text in dict.fromkeys(own)]
    examples = [Example(text, _wording(text), label) for text, label in rows]
    examples += [it._replace(text="") for it in examples]  # As another encoder shows them.
    return fit(examples, encoder, epochs=24, hidden=24, spread=4, temperature=1.3).packed()


WEIGHTS = Weights(FOLDER / "weights.npz", _fitted, lambda: (RECIPE, _lines()))

if __name__ == "__main__":
    WEIGHTS.refit()
