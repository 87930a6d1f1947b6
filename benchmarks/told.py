"""Things told in passing and asked days later: `python -m benchmarks.told told.json`.

The file lists people, each with `sittings` (lists of messages) and `questions` (`question`, `answers`).
"""

import argparse
import json
import re
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from kaiverse import SimulatedClock, Universe
from kaiverse.testing import ScriptedModel

REPLY_CHARS = 500
START, DAY = datetime(2027, 3, 1, 12, tzinfo=UTC), timedelta(days=1)


def holds(text: str, answers: list[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(it)}(?!\w)", text, re.IGNORECASE) for it in answers)


def opened(home: Path, clock: SimulatedClock, model: ScriptedModel | None = None) -> Universe:
    return Universe(home, residents=[{"name": "Leo"}], model=model, clock=clock, seed=1)


def tell(home: Path, people: list[Any]) -> None:
    clock = SimulatedClock(START)
    with opened(home, clock) as universe:
        for number, person in enumerate(people):
            for sitting in person["sittings"]:
                for message in sitting:
                    universe["Leo"].ask(message, f"user{number}")
                clock.advance(DAY)


def score(home: Path, people: list[Any], model: ScriptedModel | None) -> None:
    clock, found = SimulatedClock(START + DAY * sum(len(it["sittings"]) for it in people)), []
    with opened(home, clock, model) as universe:
        for number, person in enumerate(people):
            for row in person["questions"]:
                calls = len(model.prompts) if model else 0
                text = universe["Leo"].ask(row["question"], f"user{number}").text[:REPLY_CHARS]
                if model:
                    asked = (it for it in model.prompts[calls:] if it.endswith(row["question"].strip()))
                    text = next(asked, "")
                found.append(holds(text, row["answers"]))
                print("found " if found[-1] else "MISSED", row["question"], "" if model else text, flush=True)
    print(f"The answer is in the {'prompt' if model else 'reply'} for {sum(found)} of {len(found)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the home as told, to use again")
    options = parser.parse_args()
    people = json.loads(options.file.read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        told = options.keep or Path(folder, "told")
        if not told.exists():
            tell(told, people)
        for name, model in (("plain", None), ("scripted", ScriptedModel("I see."))):
            score(shutil.copytree(told, Path(folder, name)), people, model)


if __name__ == "__main__":
    main()
