"""Talk with no model: count the sheet's answers, and print whole talks for a reader to judge.

FILE is TOML, with a [[resident]] for each character: its `sheet`; `answered`, a question and a word of its
answer on each line; `unanswered`, questions that the sheet leaves open; and `talk`, one user's messages.
"""

import argparse
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from kaiverse import SimulatedClock, Universe

ADMISSIONS = ["don't know"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=Path(__file__).with_name("residents.toml"))
    parser.add_argument("--only", choices=["questions", "talks"])
    options = parser.parse_args()
    rows = tomllib.loads(options.file.read_text("utf-8"))["resident"]
    sheets, clock = [row["sheet"] for row in rows], SimulatedClock(datetime(2027, 3, 1, 11, tzinfo=UTC))
    with TemporaryDirectory() as home, Universe(home, residents=sheets, clock=clock, seed=1) as universe:
        universe.advance(timedelta(hours=3))
        right: dict[str, list[bool]] = {"answered": [], "unanswered": []}
        for row in rows:
            resident = universe[row["sheet"]["name"]]
            for kind, marks in right.items() if options.only != "talks" else ():
                for line in row.get(kind, "").splitlines():
                    question, _, word = line.partition(" | ")
                    text = resident.ask(question, user=f"{kind} {len(marks)}").text
                    marks.append(any(it in text for it in ([word] if word else ADMISSIONS)))
                    if not marks[-1]:
                        print(f"{kind}: {question} -> {text}")
            for message in row.get("talk", "").splitlines() if options.only != "questions" else ():
                print(f"{message} -> {resident.ask(message, user='visitor').text}")
    print(f"Answered {sum(right['answered'])} of {len(right['answered'])} questions that a sheet answers")
    print(f"Admitted {sum(right['unanswered'])} of {len(right['unanswered'])} that it does not")


if __name__ == "__main__":
    main()
