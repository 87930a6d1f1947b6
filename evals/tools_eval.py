"""The tools evaluation: measure the choice of a tool, before and after practice."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from langchain_core.tools import BaseTool, StructuredTool

from kaiverse import Candidate, Universe
from kaiverse.base.errors import InputError
from kaiverse.evals.bench import NAME, NO_MODEL, Bench, Home, progress, scratch
from kaiverse.evals.results import Curve, Figure, Result, Table, average, share
from kaiverse.evals.rows import Data, Record, Row, StrictRow, Text, numbered, parse, records, source, title

PRACTICE_STEPS = 3
STOPS = (0, 1 / 8, 1 / 4, 1 / 2, 1)
"""The test is run after each of these fractions of the practice goals."""
FOLDS = 20


class Described(Row):
    tool: Text
    description: Text


class Goal(StrictRow):
    goal: Text
    tool: Text
    split: Literal["practice", "test"] = "test"


@dataclass(frozen=True)
class Course:
    descriptions: dict[str, str]
    practice: list[Goal]
    test: list[Goal]


class PracticeHome:
    """A home whose stub tools raise unless they are the right one. Each method reopens it, as a restart."""

    def __init__(self, bench: Bench, folder: Path, course: Course) -> None:
        self._bench, self._folder, self._course = bench, folder, course
        self._right = ""
        self._stubs = [self._stub(name, about) for name, about in course.descriptions.items()]

    def _stub(self, name: str, description: str) -> BaseTool:
        def call(query: str) -> str:
            if name != self._right:
                raise RuntimeError("This tool cannot do that.")
            return "Done."

        return StructuredTool.from_function(call, name=name, description=description)

    def _open(self, without: frozenset[str] = frozenset(), **arguments: Any) -> Universe:
        tools = [stub for stub in self._stubs if stub.name not in without]
        return self._bench.open(self._folder, tools=tools, builtin_tools=False, **arguments)

    def practise(self, goals: list[Goal]) -> None:
        with self._open() as universe:
            for goal in progress(goals, "Practising"):
                self._right = goal.tool
                universe[NAME].run(goal.goal, max_steps=PRACTICE_STEPS)

    def choose(self, **arguments: Any) -> list[list[Candidate]]:
        """The three best candidates for each test goal."""
        with self._open(**arguments) as universe:
            return [universe[NAME].select(it.goal)[:3] for it in progress(self._course.test, "Testing")]

    def abstains(self) -> Iterator[bool]:
        """For each test goal, yield whether no tool fits once the right tool is removed.

        Removing a tool needs a restart, so with more than `FOLDS` tools several are removed at once.
        """
        names = list(self._course.descriptions)
        for fold in progress(range(min(FOLDS, len(names))), "Removing the right tool"):
            gone = frozenset(names[fold::FOLDS])
            with self._open(gone) as universe:
                for goal in (it for it in self._course.test if it.tool in gone):
                    yield not any(it.fits for it in universe[NAME].select(goal.goal))


def tools(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Measure how often `select` ranks the right tool first, before and after practice with `run`.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    course, bench = read_course(source(data, "tools.jsonl")), Bench(home, settings | NO_MODEL)
    stops = sorted({round(part * len(course.practice)) for part in STOPS})
    with scratch() as folder:
        practice_home = PracticeHome(bench, folder, course)
        house = average(_in_top(1, course, practice_home.choose(blend="house")))
        rankings = [practice_home.choose()]
        for start, stop in pairwise(stops):
            practice_home.practise(course.practice[start:stop])
            rankings.append(practice_home.choose())
        abstained = share("Nothing fits once the right tool is removed", practice_home.abstains())
    baselines = {"house blend": house, "cosine alone": _cosine_alone(bench, course)}
    series = {"Kaiverse": [average(_in_top(1, course, ranking)) for ranking in rankings]}
    series |= {name: [value] * len(stops) for name, value in baselines.items()}
    curve = Curve(title="The right tool first", x_label="practice goals", x=stops, series=series)
    figures = _figures(course, rankings[0], rankings[-1], baselines) | {"abstains": abstained}
    tables = {"misses": _misses(course, rankings[-1])}
    return bench.result("tools", title(data), figures, tables, curve if course.practice else None)


def _unfold(document: dict[str, Any]) -> Iterator[Record]:
    if not isinstance(document.get("tools"), dict):
        return
    for name, description in document["tools"].items():
        yield f"tool {name}", {"tool": name, "description": description}
    for split in ("practice", "test"):
        yield from numbered(f"{split} row", document.get(split, []), split=split)


def read_course(path: Path) -> Course:
    descriptions: dict[str, str] = {}
    goals: dict[str, Goal] = {}
    for where, row in records(path, _unfold):
        if isinstance(row, dict) and "goal" not in row:
            tool = parse(Described, (where, row))
            if descriptions.setdefault(tool.tool, tool.description) != tool.description:
                raise InputError(f"{where}: the tool {tool.tool!r} already has another description.")
        else:
            goals[where] = parse(Goal, (where, row))
    for where, goal in goals.items():
        if goal.tool not in descriptions:
            raise InputError(f"{where}: no row describes the tool {goal.tool!r}.")
    practice, test = ([it for it in goals.values() if it.split == split] for split in ("practice", "test"))
    if not test:
        raise InputError(f"{path.name} holds no test goals.")
    return Course(descriptions, practice, test)


def _in_top(first: int, course: Course, ranking: list[list[Candidate]]) -> list[bool]:
    pairs = zip(course.test, ranking, strict=True)
    return [any(it.tool == goal.tool for it in best[:first]) for goal, best in pairs]


def _cosine_alone(bench: Bench, course: Course) -> float:
    names = list(course.descriptions)
    vectors = bench.encoder.encode_many([f"{name}: {course.descriptions[name]}" for name in names])
    return average(names[(vectors @ bench.encoder.encode(it.goal)).argmax()] == it.tool for it in course.test)


def _figures(
    course: Course, first: list[list[Candidate]], last: list[list[Candidate]], baselines: dict[str, float]
) -> dict[str, Figure]:
    practised = f"Top 1 after {len(course.practice):,} practice goals"
    return {
        "top1": share(practised, _in_top(1, course, last), baselines),
        "top1_cold": share("Top 1 with no practice", _in_top(1, course, first), baselines),
        "top3": share("Top 3 after practice", _in_top(3, course, last)),
        "fits": share("The first choice fits", (best[0].fits for best in last)),
    }


def _misses(course: Course, ranking: list[list[Candidate]]) -> Table:
    pairs = sorted(zip(course.test, ranking, strict=True), key=lambda pair: -pair[1][0].score)
    return Table(
        title="Misses after practice, the highest score first",
        columns=["Goal", "Right tool", "Chosen", "Score"],
        rows=[
            [it.goal, it.tool, best[0].tool, best[0].score] for it, best in pairs if best[0].tool != it.tool
        ],
    )
