"""Does the right resident answer a line in a scene?

The 120 lines, in scenes of three residents, are model-written and model-labelled, by a model that had not
seen the code. A line is right if its first speaker is one of its `answers`. The replies are scripted.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from kaiverse import Universe
from kaiverse.testing import ScriptedModel

ROWS = Path(__file__).parent / "data" / "scenes.jsonl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, help="play only so many")
    options = parser.parse_args()
    marks = []
    for row in map(json.loads, ROWS.read_text("utf-8").splitlines()[: options.scenes]):
        setting = {"residents": row["residents"], "builtin_worlds": False, "worlds": ["Room"]}
        with TemporaryDirectory() as home, Universe(home, model=ScriptedModel("Hm."), **setting) as universe:
            scene = universe.scene([it["name"] for it in row["residents"]])
            marks += [scene.say(it["text"], "player")[0].speaker in it["answers"] for it in row["lines"]]
    print(f"The right resident answered {sum(marks)} of {len(marks)} lines.")


if __name__ == "__main__":
    main()
