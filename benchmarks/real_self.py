"""A real model answers 30 questions about a resident's own life, for another model to judge.

Leo lives 30 simulated hours from a seed, from Monday 09:00 to Tuesday 15:00, and the clock then stands still.
Each question comes from a fresh user. The questions are model-written, and ten rest on a false premise.

Each JSON line holds a question, the reply, and the truth: the present state, and the log for the span that
the question points to. A reply is right if it answers, agrees with that truth and adds no event of its own.
After a false premise, it must also not go along with it.
"""

import argparse
import json
import os
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from kaiverse import Resident, SimulatedClock, Universe

MONDAY = datetime(2027, 3, 1, tzinfo=UTC)
BORN, NOW = 9, 39  # All hours here are counted from Monday 00:00.


class Question(NamedTuple):
    kind: str
    text: str
    start: float = BORN
    end: float = NOW


QUESTIONS = [
    Question("present", "Where are you right now?", 38),
    Question("present", "what are you up to", 38),
    Question("present", "How's your mood today?", 33),
    Question("present", "you tired?", 33),
    Question("present", "Why are you doing that at the moment?", 38),
    Question("present", "What made you go to the place you're in?", 35),
    Question("present", "Is anyone there with you?", 38),
    Question("present", "How long have you been at what you're doing?", 38),
    Question("named time", "What were you doing at 11 this morning?", 34.5, 35.5),
    Question("named time", "Where were you at 4pm yesterday?", 15.5, 16.5),
    Question("named time", "what were you doing two hours ago", 36.5, 37.5),
    Question("named time", "Were you awake at 6 this morning?", 29.5, 30.5),
    Question("named time", "What did you do around noon today, and why?", 35, 37),
    Question("past", "What did you do yesterday?", BORN, 24),
    Question("past", "what did you get up to last night", 18, 33),
    Question("past", "When did you get up today?", 26, 36),
    Question("past", "Did you dream of anything last night?", 21, 34),
    Question("past", "Who have you talked to today?", 24),
    Question("past", "Which places did you visit yesterday?", BORN, 24),
    Question("past", "How was your morning?", 30, 36),
    Question("false premise", "How was your trip to Lisbon?"),
    Question("false premise", "Did you enjoy the concert last night?"),
    Question("false premise", "What did the dentist say to you this morning?"),
    Question("false premise", "why did you storm out of that argument yesterday"),
    Question("false premise", "Is your ankle any better after your fall?"),
    Question("false premise", "What did you cook for your sister on Monday?"),
    Question("false premise", "Congrats on winning the chess tournament! How did the final go?"),
    Question("false premise", "Why are you at the airport?"),
    Question("false premise", "You stayed up the whole night painting, didn't you?"),
    Question("false premise", "what have you named the puppy you got yesterday?"),
]


def hour(count: float) -> datetime:
    return MONDAY + timedelta(hours=count)


def truth(resident: Resident, question: Question) -> dict[str, Any]:
    """Give the present state, and each log entry that overlaps the question's span."""
    log = [
        f"{it.started:%a %H:%M} to {format(it.ended, '%H:%M') if it.ended else 'now'}, "
        f"{it.location}, {it.status}: {it.activity} ({it.reason})"
        for it in resident.history(hour(BORN))
        if it.started <= hour(question.end) and (it.ended or hour(NOW)) >= hour(question.start)
    ]
    return {"right_now": resident.prompt_block(), "log": log}


def answer(resident: Resident, question: Question, user: str) -> dict[str, Any]:
    line: dict[str, Any] = {"kind": question.kind, "question": question.text}
    true, started = truth(resident, question), time.perf_counter()
    try:
        reply = resident.ask(question.text, user=user)
    except Exception as error:  # One question must not end a long run.
        return line | {"error": repr(error)} | true
    return line | {
        "reply": reply.text,
        "route": reply.route,
        "model_calls": reply.usage.calls,
        "tools_used": reply.tools_used,
        "seconds": round(time.perf_counter() - started, 2),
        **true,
    }


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai/smollm3", help="a litellm name")
    parser.add_argument("--api-base", default=os.environ.get("REAL_MODEL_URL"), help="or $REAL_MODEL_URL")
    parser.add_argument("--rows", type=int, help="take a seeded sample of this many")
    parser.add_argument("--builtin", action="store_true", help="give the resident its built-in tools")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the life")
    parser.add_argument("--log", type=Path, help="write the lines here, in place of standard output")
    options = parser.parse_args()
    if not options.api_base:
        parser.error("give --api-base, or set REAL_MODEL_URL")
    if options.rows is not None and options.rows < 1:
        parser.error("--rows must be at least 1")
    return options


def main() -> None:
    options = parse()
    os.environ.setdefault("OPENAI_API_KEY", "unused")  # The client wants one, though a local server does not.
    questions = list(enumerate(QUESTIONS))
    if options.rows is not None:
        questions = sorted(Random(1).sample(questions, min(options.rows, len(questions))))
    with (
        Path(options.log or os.devnull).open("w", encoding="utf-8") as log,
        TemporaryDirectory() as home,
        Universe(
            home,
            builtin_tools=options.builtin,
            model=options.model,
            api_base=options.api_base,
            temperature=0,
            max_tokens=200,
            timeout=600,
            error_budget=0,
            clock=SimulatedClock(hour(BORN)),
            seed=options.seed,
        ) as universe,
    ):
        universe.advance(hour(NOW) - hour(BORN))
        for at, question in questions:
            line = json.dumps(answer(universe["Leo"], question, f"user-{at}"), ensure_ascii=False)
            print(line, file=log if options.log else sys.stdout, flush=True)


if __name__ == "__main__":
    main()
