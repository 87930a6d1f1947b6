"""Does a resident that met an experienced colleague pick tools better than one that did not?"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta
from math import sqrt
from pathlib import Path
from statistics import mean, stdev

from langchain_core.tools import BaseTool, StructuredTool

from kaiverse import Resident, SimulatedClock, Universe
from kaiverse.evals.rows import source
from kaiverse.evals.tools_eval import PRACTICE_STEPS, Course, read_course

TEACHER, PUPIL, LONER = "Teacher", "Pupil", "Loner"
# With no presence in the worlds, the loner lives the same hours and meets nobody.
CAST = [{"name": TEACHER}, {"name": PUPIL}, {"name": LONER, "flags": {"world_presence": False}}]
LONGEST_WAIT = 7 * 24  # hours


def stubs(course: Course, right: list[str]) -> list[BaseTool]:
    """Tools that raise unless `right` names them."""

    def stub(name: str, description: str) -> BaseTool:
        def call(query: str) -> str:
            if name not in right:
                raise RuntimeError("This tool cannot do that.")
            return "Done."

        return StructuredTool.from_function(call, name=name, description=description)

    return [stub(name, description) for name, description in course.descriptions.items()]


def hours_until_they_meet(universe: Universe) -> int:
    for hour in range(1, LONGEST_WAIT + 1):
        universe.advance(timedelta(hours=1))
        if any(entry.kind == "meeting" for entry in universe[PUPIL].history()):
            return hour
    raise SystemExit("The two did not meet in a week.")


def first_choices(resident: Resident, course: Course) -> list[bool]:
    return [resident.select(goal.goal)[0].tool == goal.tool for goal in course.test]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="tools and goals, as for `kaiverse eval tools`")
    course, right = read_course(source(parser.parse_args().data, "tools.jsonl")), [""]
    clock, tools = SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC)), stubs(course, right)
    with (
        tempfile.TemporaryDirectory() as home,
        Universe(
            home, residents=CAST, tools=tools, builtin_tools=False, model="", clock=clock, seed=1
        ) as universe,
    ):
        for goal in course.practice:
            right[0] = goal.tool
            universe[TEACHER].run(goal.goal, max_steps=PRACTICE_STEPS)
        hours = hours_until_they_meet(universe)
        hits = {name: first_choices(universe[name], course) for name in (LONER, PUPIL, TEACHER)}
    gains = [met - alone for met, alone in zip(hits[PUPIL], hits[LONER], strict=True)]
    print(f"{len(tools)} tools, {len(course.practice):,} practice goals, {len(gains):,} test goals")
    print(f"top 1 of one that met nobody: {mean(hits[LONER]):.3f}")
    print(f"top 1 of one that met the teacher, within {hours} h: {mean(hits[PUPIL]):.3f}")
    print(f"top 1 of the teacher: {mean(hits[TEACHER]):.3f}")
    print(f"gain: {mean(gains):+.3f} ± {1.96 * stdev(gains) / sqrt(len(gains)):.3f} (95%, paired)")


if __name__ == "__main__":
    main()
