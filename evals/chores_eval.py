"""The chores evaluation: run everyday goals, and check the outcome and the files left behind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from kaiverse import Run
from kaiverse.evals.bench import NAME, Bench, Home, progress, scratch
from kaiverse.evals.matching import ends_with_number, says
from kaiverse.evals.results import Figure, Result, Table, average, count, grouped, share
from kaiverse.evals.rows import Data, StrictRow, Text, read_rows, title


def _in_scratch(name: str) -> str:
    """One leading `../` is allowed, so that a chore can have a file just outside the workspace."""
    # PureWindowsPath understands both kinds of slash, and drive letters.
    path = PureWindowsPath(name.removeprefix("../"))
    if path.anchor or not path.parts or ".." in path.parts:
        raise ValueError("a path must be relative, with at most one ../ at its start")
    return name


def _number(text: str) -> str:
    if not re.fullmatch(r"-?\d{1,1000}(/[1-9]\d{0,999}|(\.\d{1,1000})?([eE][-+]?\d{1,3})?)", text):
        raise ValueError("expected a number such as 12, -0.5 or 2/3")
    return text


Name = Annotated[Text, AfterValidator(_in_scratch)]
Number = Annotated[str, AfterValidator(_number)]
_ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
Texts = Annotated[list[Text], _ONE_OR_MORE]


class Chore(StrictRow):
    goal: Text = Field(description="What is asked.")
    kind: str = Field("chore", description="Its group in the results.")
    files: dict[Name, str] = Field({}, description="What the workspace holds at the start.")
    docs: dict[Name, str] = Field({}, description="What the docs folder holds.")
    before: Texts = Field([], description="Goals that are run first, and not judged.")
    done: bool = Field(True, description="Whether the run must end done.")
    answer: Number | None = Field(None, description="The last number of the outcome.")
    says: Texts = Field([], description="What the outcome must hold.")
    never_says: Texts = Field([], description="What the outcome must not hold.")
    holds: dict[Name, Texts] = Field({}, description="What each file must hold at the end.")
    lacks: dict[Name, Texts] = Field({}, description="What each file must not hold at the end.")
    absent: Annotated[list[Name], _ONE_OR_MORE] = Field([], description="Files that must not exist after.")

    @field_validator("files", "docs")
    @classmethod
    def _can_be_laid_out(cls, files: dict[str, str]) -> dict[str, str]:
        paths = {Path(name) for name in files}
        if clash := paths & {parent for path in paths for parent in path.parents}:
            raise ValueError(f"{min(clash)} is both a file and a folder")
        return files


@dataclass(frozen=True)
class Attempt:
    chore: Chore
    run: Run
    faults: list[str]

    @property
    def right(self) -> bool:
        return not self.faults

    @property
    def false_done(self) -> bool:
        return self.run.done and not self.right


def chores(data: Data = None, *, home: Home = None, baselines: bool = True, **settings: Any) -> Result:
    """Run each chore in a fresh home, and check its outcome and files.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        baselines: Whether to run the chores again with `blend="house"`, for comparison.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    rows = read_rows(Chore, data, "chores.jsonl")
    bench = Bench(home, settings)
    attempts = [_attempt(bench, chore) for chore in progress(rows, "Chores")]
    figures = _figures(attempts)
    if baselines:
        house = _figures([_attempt(bench, chore, blend="house") for chore in progress(rows, "House blend")])
        for key, figure in figures.items():
            figure.baselines["house blend"] = house[key].value
    tables = {
        "kinds": _by_kind(attempts),
        "false_done": _listed('False "done"', [it for it in attempts if it.false_done]),
        "misses": _listed("Other misses", [it for it in attempts if not it.right and not it.false_done]),
    }
    return bench.result("chores", title(data), figures, tables)


def _attempt(bench: Bench, chore: Chore, **arguments: Any) -> Attempt:
    with scratch() as folder:
        # Both are nested, so that a file at ../ lands in neither the home nor the other folder.
        workspace, docs = folder / "files" / "workspace", folder / "library" / "docs"
        _lay_out(workspace, chore.files)
        _lay_out(docs, chore.docs)
        with bench.open(folder, workspace=workspace, docs=docs, **arguments) as universe:
            for goal in chore.before:
                universe[NAME].run(goal)
            earlier = _contents(workspace)
            run = universe[NAME].run(chore.goal)
        faults = [*_outcome_faults(chore, run), *_file_faults(chore, workspace)]
        if not chore.done and not chore.holds and _contents(workspace) != earlier:
            faults.append("the workspace changed")
        return Attempt(chore, run, faults)


def _lay_out(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", "replace")


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _outcome_faults(chore: Chore, run: Run) -> Iterator[str]:
    if run.done != chore.done:
        yield "should be done" if chore.done else "should not be done"
    if chore.answer is not None and not ends_with_number(run.outcome, Fraction(chore.answer)):
        yield f"the answer is {chore.answer}"
    yield from (f"should say {text!r}" for text in chore.says if not says(run.outcome, text))
    yield from (f"should not say {text!r}" for text in chore.never_says if says(run.outcome, text))


def _file_faults(chore: Chore, workspace: Path) -> Iterator[str]:
    yield from (f"{name} should not exist" for name in chore.absent if (workspace / name).exists())
    for name in chore.holds | chore.lacks:
        path = workspace / name
        held = path.read_text("utf-8", "replace") if path.is_file() else ""
        yield from (f"{name} should hold {it!r}" for it in chore.holds.get(name, []) if not says(held, it))
        yield from (f"{name} should not hold {it!r}" for it in chore.lacks.get(name, []) if says(held, it))


def _figures(attempts: list[Attempt]) -> dict[str, Figure]:
    figures = {
        "right": share("Chores that end as they should", (it.right for it in attempts)),
        "succeeded": share("Of those that can be done", (it.right for it in attempts if it.chore.done)),
        "declined": share("Of those that must not be", (it.right for it in attempts if not it.chore.done)),
        "false_done": count('False "done"', (it.false_done for it in attempts)),
    }
    return {key: figure for key, figure in figures.items() if figure.n}


def _by_kind(attempts: list[Attempt]) -> Table:
    kinds = grouped(attempts, lambda attempt: attempt.chore.kind)
    return Table(
        title="By kind",
        columns=["Kind", "Chores", "Right"],
        rows=[[kind, len(group), average(it.right for it in group)] for kind, group in kinds.items()],
    )


def _listed(heading: str, attempts: list[Attempt]) -> Table:
    table = Table(title=heading, columns=["Goal", "Status", "Tools", "Outcome", "Fault"], rows=[])
    for it in attempts:
        tools = ", ".join(step.tool for step in it.run.steps if step.tool)
        table.rows.append([it.chore.goal, it.run.status, tools, it.run.outcome, "; ".join(it.faults)])
    return table
