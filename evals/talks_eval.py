"""Play whole conversations to the user's own tools and model, cold and after practice."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic import Field

from kaiverse import Resident
from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.runs import AgentStep, Run
from kaiverse.base.transcript import Turn
from kaiverse.evals.bench import NAME, Bench, Home, progress, resident_sheet
from kaiverse.evals.matching import is_accepted
from kaiverse.evals.results import Figure, Result, Table, average, calls_text, count, share
from kaiverse.evals.rows import Arguments, Data, Row, Text, ToolSpec, is_tool, parse, records, source, title
from kaiverse.settings import DEFAULT_RESIDENT, load_settings
from kaiverse.storage.runs import KEPT
from kaiverse.world.characters.character import cast_of


class RecordedCall(Row):
    tool: Text
    arguments: Arguments = Field({})
    result: Any = "Done."

    def is_same(self, tool: str | None, arguments: Arguments) -> bool:
        accepted = {name: [value] for name, value in self.arguments.items()}
        return tool == self.tool and is_accepted(arguments, accepted)


class RecordedTurn(Row):
    message: Text
    calls: list[RecordedCall] = Field([])


class Talk(Row):
    instructions: str | None = None
    turns: list[RecordedTurn] = Field(min_length=1)

    @property
    def calls(self) -> list[RecordedCall]:
        return [call for turn in self.turns for call in turn.calls]


class DeclaredTool(ToolSpec):
    read_only: bool = False


@dataclass
class Played:
    talk: Talk
    missed: list[RecordedCall]
    wrong: list[AgentStep]
    failed: int
    model_calls: int

    @property
    def marks(self) -> list[bool]:
        return [True] * (len(self.talk.calls) - len(self.missed)) + [False] * len(self.missed)


class Talker(Protocol):
    def transcript(self, user: str | None = None, thread: str | None = None) -> list[Turn]: ...

    def runs(self, user: str | None = None, limit: int = 20) -> list[Run]: ...


def talk_row(resident: Talker, user: str | None = None, thread: str | None = None) -> dict[str, Any]:
    """Turn a stored conversation into a row for `talks`: its messages, and the calls that worked.

    Args:
        resident: Whose conversation.
        user: With whom.
        thread: Which conversation with that user.
    """
    runs = {run.id: run for run in resident.runs(user, KEPT)}
    turns = []
    for turn in (it for it in resident.transcript(user, thread) if it.message and it.kind != "delivery"):
        # A run that waited for a yes spans several turns, and its calls go with the first.
        steps = run.steps if (run := runs.pop(turn.run_id or "", None)) else []
        calls = [{"tool": it.tool, "arguments": it.input, "result": it.observation} for it in steps if it.ok]
        turns.append({"message": turn.message, "calls": calls})
    if not turns:
        raise NotFoundError("Nothing has been said in this talk.")
    return {"turns": turns}


def talks(data: Data = None, *, tools: Sequence[Any] = (), home: Home = None, **settings: Any) -> Result:
    """Measure the right and wrong calls in whole conversations, cold and after practice on the others.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        tools: Your own tools. They are really called, and every approval is granted.
        home: The home whose model, encoder and instructions are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for the home's settings, such as `model`.
    """
    found = records(source(data, "talks.jsonl"))
    rows = [parse(Talk, record) for record in found if not is_tool(record[1])]
    if not rows:
        raise InputError(f"{title(data)} holds no talks.")
    declared = [parse(DeclaredTool, record) for record in found if is_tool(record[1])]
    bench = Bench(home, settings)
    stage = Stage(bench, tools or [_stub(it, rows) for it in declared], _instructions(home) if data else "")
    cold = list(stage.play(rows, [], "Cold"))
    halves = rows[::2], rows[1::2]
    practised = [it for at in (0, 1) for it in stage.play(halves[at], halves[1 - at], "After practice")]
    practised = sorted(practised, key=lambda it: rows.index(it.talk))
    return bench.result("talks", title(data), _figures(cold, practised), {"misses": _misses(cold, practised)})


class Stage:
    def __init__(self, bench: Bench, tools: Sequence[Any], instructions: str) -> None:
        self._bench, self._tools, self._instructions = bench, list(tools), instructions

    def play(self, rows: Sequence[Talk], practice: Sequence[Talk], label: str) -> Iterator[Played]:
        """Each talk has a user of its own. Practice is the owner's, so what it teaches serves them all."""
        for instructions in dict.fromkeys(it.instructions for it in rows):
            sheet = resident_sheet() | {"instructions": instructions or self._instructions}
            with self._bench.universe(residents=[sheet], tools=self._tools) as universe:
                resident = universe[NAME]
                _check_tools(resident, rows)
                for number, talk in enumerate(it for it in practice if it.instructions == instructions):
                    _played(resident, talk, None, f"practice {number}")
                    _teach(resident, talk)
                for number, talk in enumerate(progress(rows, label)):
                    if talk.instructions == instructions:
                        yield _played(resident, talk, f"user {number}", None)


def _check_tools(resident: Resident, rows: Sequence[Talk]) -> None:
    if unknown := {call.tool for talk in rows for call in talk.calls} - resident._deps.names.keys():
        raise InputError(
            f"The rows call {min(unknown)!r}, which is not among the tools. Pass it with --tools."
        )


def _played(resident: Resident, talk: Talk, user: str | None, thread: str | None) -> Played:
    runs, model_calls = dict[str, Run](), 0
    for turn in talk.turns:
        reply = resident.ask(turn.message, user, thread=thread)
        run, model_calls = reply.run, model_calls + reply.usage.calls
        while run and run.status == "needs_approval":
            calls_before, run = run.model_calls, resident.approve(run.id)
            model_calls += run.model_calls - calls_before
        runs |= {run.id: run} if run else {}
    steps = [step for run in runs.values() for step in run.steps if step.tool]
    missed, wrong = talk.calls, []
    for step in (it for it in steps if it.ok and it.tool):
        if same := next((it for it in missed if it.is_same(step.tool, step.input)), None):
            missed.remove(same)
        elif not resident._deps.tool(str(step.tool)).options.read_only:
            wrong.append(step)
    return Played(talk, missed, wrong, sum(not step.ok for step in steps), model_calls)


def _teach(resident: Resident, talk: Talk) -> None:
    """Only a talk's first message stands by itself, and only one call makes an example."""
    opening = talk.turns[0]
    if len(opening.calls) == 1:
        with suppress(InputError, NotFoundError):  # A reminder cannot be taught.
            resident.teach(opening.message, opening.calls[0].tool, opening.calls[0].arguments)


def _stub(tool: DeclaredTool, rows: Sequence[Talk]) -> Any:
    """A tool that the file declares gives the result that was recorded for the same call."""
    recorded = [call for talk in rows for call in talk.calls]

    def answer(**arguments: Any) -> Any:
        same = (it.result for it in recorded if it.is_same(tool.name, arguments))
        return next(same, "Error: nothing was found." if tool.read_only else "Done.")

    return tool.stub(answer, read_only=tool.read_only, trusted=True)


def _instructions(home: Home) -> str:
    """Those of the resident who answers by default."""
    if home is None or not (sheets := load_settings(folder := Path(home).expanduser().resolve()).residents):
        return ""
    cast = cast_of(sheets, folder, load_settings(folder).builtin_worlds)
    return next((it for it in cast if it.name == DEFAULT_RESIDENT), cast[0]).instructions


def _figures(cold: Sequence[Played], practised: Sequence[Played]) -> dict[str, Figure]:
    def marks(played: Sequence[Played]) -> list[bool]:
        return [mark for it in played for mark in it.marks]

    def is_whole(played: Played) -> bool:
        return not played.missed and not played.wrong

    def counted(label: str, counts: list[list[int]]) -> Figure:
        return count(f"{label}, after practice", counts[1], {"cold": sum(counts[0])})

    both = cold, practised
    return {
        "whole": share(
            "Talks with just the right calls, after practice",
            map(is_whole, practised),
            {"cold": average(map(is_whole, cold))},
        ),
        "right": share(
            "Recorded calls made, after practice", marks(practised), {"cold": average(marks(cold))}
        ),
        "wrong": counted("Wrong calls with effects", [[len(it.wrong) for it in played] for played in both]),
        "failed": counted("Failed calls", [[it.failed for it in played] for played in both]),
        "model_calls": counted("Model calls", [[it.model_calls for it in played] for played in both]),
    }


def _misses(cold: Sequence[Played], practised: Sequence[Played]) -> Table:
    return Table(
        title="Talks with a missed or a wrong call",
        columns=["When", "First message", "Missed", "Wrong"],
        rows=[
            [
                when,
                it.talk.turns[0].message,
                calls_text((call.tool, call.arguments) for call in it.missed),
                calls_text((str(step.tool), step.input) for step in it.wrong),
            ]
            for when, played in (("practised", practised), ("cold", cold))
            for it in played
            if it.missed or it.wrong
        ],
    )
