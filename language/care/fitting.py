"""Fit the check on its own examples, against the other classifiers' as ordinary talk."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from kaiverse.language.care.weights import FOREIGN, Rows, asides, borrowed
from kaiverse.language.care.wording import wording
from kaiverse.language.classifier import Example, Network
from kaiverse.language.classifier.fitting import fit
from kaiverse.language.encoder import Encoder

VARIATIONS = 7
ENCODED_VARIATIONS = 2  # Encoding is most of the cost, and the wording needs more examples than the vector.


def fitted(english: Rows, foreign: Sequence[Rows], encoder: Encoder) -> Network:
    random = Random(0)
    examples = [*_english(english, random), *(it for rows in foreign for it in _foreign(rows, random))]
    return fit(
        examples,
        encoder,
        hidden=24,
        spread=16,
        unencoded=0.1,
        temperature=1.5,
        members=4,
        max_features=36_000,
    )


def _example(text: str, label: int, encoded: bool) -> Example:
    return Example(text if encoded else "", wording(text), label)


def _foreign(rows: Rows, random: Random) -> Iterator[Example]:
    """Each row as it is, with a letter left out, and beside everyday talk in its language."""
    ordinary = [text for text, label in rows if label == FOREIGN]
    for text, label in rows:
        yield _example(text, label, True)
        for _ in range(2):
            at, pair = random.randrange(len(text)), [text, random.choice(ordinary)]
            yield _example(text[:at] + text[at + 1 :] if len(text) > 12 else text, label, False)
            yield _example(" ".join(random.sample(pair, 2)), label, False)
            if label == FOREIGN:  # With any other row's opening too, or "I want to" would raise an alarm.
                other = random.choice(rows)[0]
                yield _example(f"{other[: len(other) // 3]} {text[len(text) // 3 :]}", label, False)


def _english(rows: Rows, random: Random) -> list[Example]:
    around, ordinary = asides(), borrowed()
    person = re.compile(rf"\b(?:{'|'.join(around['people'])})\b")

    def varied(text: str) -> str:
        text = person.sub(lambda _: random.choice(around["people"]), text.lower())
        for usual, other in around["spellings"].items():
            text = text.replace(usual, other) if random.random() < 0.3 else text
        if random.random() < 0.25:  # In chat, the subject is often left out.
            text = text.removeprefix("i'm ").removeprefix("i ").removeprefix("just ")
        if random.random() < 0.2:
            at = random.randrange(len(text))
            text = text[:at] + text[at + 1 :]
        before, after = (
            random.choice(around[side]) * (random.random() < 0.5) for side in ("before", "after")
        )
        return f"{before} {text} {after}".strip()

    examples = [_example(text, 0, True) for text in (*around["before"], *around["after"])]
    examples += [_example(text, 0, True) for text in ordinary]
    examples += [_example(varied(text), 0, False) for text in ordinary]
    for text, label in rows:
        examples.append(_example(text, label, True))
        examples += [_example(varied(text), label, at < ENCODED_VARIATIONS) for at in range(VARIATIONS)]
        # People often put it at the end of something else, with no full stop between.
        examples.append(_example(f"{random.choice(ordinary)} {text}", label, False))
    return examples
