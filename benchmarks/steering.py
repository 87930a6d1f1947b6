"""How often the names, numbers and places of a turn's facts survive in the model's own reply.

    LOCAL_MODEL_SERVER=llama.cpp scripts/local_model.sh python -m benchmarks.steering [--turns 40 | --tiny]

Half of the turns ask where the resident is or was, and half ask for a tool's result. Each value of
`steer_words` gets the same prompts. The model's first answer is judged before any check or second try. A word
that the message holds, or one such as "the", is not counted.
An answer stutters if it has one of the words more than three times.
"""

import argparse
import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any
from unittest.mock import patch

from kaiverse import Universe, tool
from kaiverse.base.clock import SimulatedClock
from kaiverse.language.model import Messages, ModelAnswer, ModelClient, ModelError, ModelSettings
from kaiverse.language.model.steering import LLAMA_CPP
from kaiverse.language.model.text import CutOffError
from kaiverse.language.text import terms

OF_SELF = [
    "where are you?",
    "where are you right now?",
    "where were you an hour ago?",
    "which world are you in?",
]
PEOPLE = ["Marta", "Okafor", "Ingrid", "Tomas", "Priya", "Wendell"]
TOWNS = ["Ghent", "Quito", "Leeds", "Tromso", "Porto", "Windhoek"]
STUTTER = 3


@tool(read_only=True)
def track_parcel(number: int) -> str:
    """Track a parcel by its number."""
    random = Random(number)
    town, driver = random.choice(TOWNS), random.choice(PEOPLE)
    return f"It is in {town} with {driver}, and {random.randint(11, 99)} km away."


def messages(turns: int) -> Iterator[str]:
    random = Random(1)
    for turn in range(turns):
        yield f"track parcel {random.randint(1000, 9999)}" if turn % 2 else random.choice(OF_SELF)


def prompts(turns: int) -> Iterator[tuple[str, Messages, Sequence[str], list[str]]]:
    """For each turn: its kind, the real prompt, the words that it favours, and those that are counted."""
    asked: list[tuple[Messages, Sequence[str]]] = []

    def note(
        _: ModelClient, prompt: Messages, *__: object, favoured: Sequence[str] = (), **___: object
    ) -> ModelAnswer:
        asked.append((prompt, favoured))
        return ModelAnswer(text="Hm.", calls=[])

    settings: dict[str, Any] = {
        "model": "llamafile/never-called",
        "clock": SimulatedClock(datetime(2027, 3, 1, 8, tzinfo=UTC)),
        "residents": [{"name": "Leo"}],
        "tools": [track_parcel],
    }
    with (
        tempfile.TemporaryDirectory() as home,
        Universe(home, planning="local", seed=1, **settings) as universe,
        patch.object(ModelClient, "answer", note),
        patch.object(ModelClient, "structured", return_value=None),
    ):
        for turn, message in enumerate(messages(turns)):
            universe.advance(timedelta(minutes=20))
            asked.clear()
            universe["Leo"].ask(message, user=f"user {turn}")
            for prompt, favoured in asked[:1]:
                if counted := [word for word in favoured if terms(word) and word not in message]:
                    yield "Its place" if message in OF_SELF else "A tool's result", prompt, favoured, counted


def answer(strength: float, prompt: Messages, favoured: Sequence[str], max_tokens: int) -> str:
    settings = ModelSettings(
        api_base=os.environ.get("TEST_LIVE_API_BASE"),
        steer_words=strength,
        temperature=0,
        max_tokens=max_tokens,
        timeout=1_800,
    )
    try:
        return ModelClient(os.environ["TEST_LIVE_MODEL"], settings).answer(prompt, favoured=favoured).text
    except ModelError as error:
        if isinstance(error.__cause__, CutOffError):  # It finished no sentence, so none would be spoken.
            return ""
        raise


def row(fact: str, strength: float, answers: list[tuple[str, list[str]]]) -> str:
    """Each answer comes with the words that it should hold."""
    turns = [[len(re.findall(rf"(?i)\b{re.escape(it)}\b", text)) for it in words] for text, words in answers]
    kept, words = sum(bool(count) for turn in turns for count in turn), sum(map(len, turns))
    kinds = [map(all, turns), (max(it) > STUTTER for it in turns), (not text for text, _ in answers)]
    shares = " | ".join(f"{sum(kind)} of {len(turns)}" for kind in kinds)
    return f"| {fact} | {strength:g} | {kept} of {words} ({kept / max(words, 1):.0%}) | {shares} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--turns", type=int, default=40)
    parser.add_argument("--strengths", type=float, nargs="+", default=[0, 5], help="values of steer_words")
    parser.add_argument("--max-tokens", type=int, default=40)
    parser.add_argument("--tiny", action="store_const", const=2, dest="turns", help="two turns")
    given = parser.parse_args()
    if not os.environ.get("TEST_LIVE_MODEL", "").startswith(LLAMA_CPP):
        parser.error("This needs llama.cpp's server: see the command in --help.")
    logging.getLogger("kaiverse").setLevel(logging.ERROR)
    answers: dict[tuple[str, float], list[tuple[str, list[str]]]] = {}
    for fact, prompt, favoured, counted in list(prompts(given.turns)):
        # One prompt at each strength in turn, so that the server reads it only once.
        for strength in given.strengths:
            judged = answer(strength, prompt, favoured, given.max_tokens), counted
            answers.setdefault((fact, strength), []).append(judged)
            print(strength, judged, file=sys.stderr)
    print("| Fact | steer_words | Words kept | Answers with all | Stutters | No sentence finished |")
    print("|---|---|---|---|---|---|")
    for (fact, strength), judged_answers in answers.items():
        print(row(fact, strength, judged_answers))


if __name__ == "__main__":
    main()
