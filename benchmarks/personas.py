"""How many of a large model's replies in character reach the user whole, when a scripted model gives them.

FILE is a JSON list of {"facts": [...], "turns": [{"message": ..., "reply": ...}]}.
"""

import argparse
import json
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage

from kaiverse import SimulatedClock, Universe

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


class Actor(SimpleChatModel):
    """Takes any tools and calls none: it gives its line to every request, a second try included."""

    line: str = ""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *args: Any, **kwargs: Any) -> "Actor":
        return self

    def _call(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> str:
        return self.line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, help="play only the first so many characters")
    parser.add_argument("--voice", choices=["free", "strict"], default="free")
    parser.add_argument("--misses", action="store_true", help="print each reply that was changed")
    options = parser.parse_args()
    rows = json.loads(options.file.read_text("utf-8"))[: options.rows]
    residents = [{"name": f"Sam {at}", "facts": row["facts"]} for at, row in enumerate(rows)]
    actor, whole, calls = Actor(), [], []
    with (
        TemporaryDirectory() as home,
        Universe(
            home,
            residents=residents,
            model=actor,
            trust_tools=True,
            voice=options.voice,
            clock=SimulatedClock(NOON),
            seed=1,
        ) as universe,
    ):
        for at, row in enumerate(rows):
            for turn in row["turns"]:
                actor.line = turn["reply"].strip()
                reply = universe[f"Sam {at}"].ask(turn["message"], user="visitor")
                whole.append(reply.text == actor.line)
                calls.append(reply.usage.calls)
                if options.misses and not whole[-1]:
                    print(f"{turn['message']}\n  model: {actor.line}\n  sent:  {reply.text}")
    print(f"{sum(whole)} of {len(whole)} replies whole ({sum(whole) / len(whole):.1%})")
    print(f"{sum(calls) / len(calls):.2f} model calls a turn; {calls.count(1) / len(calls):.0%} took one")


if __name__ == "__main__":
    main()
