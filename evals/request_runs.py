"""The requests evaluation: send whole requests through `ask`, and check the tool calls that are made."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from kaiverse import Reply
from kaiverse.evals.bench import NAME, Bench, Home, progress
from kaiverse.evals.request_rows import RequestRow, SeenCall, Stubs, WantedCall, read_requests, right_calls
from kaiverse.evals.results import Figure, Result, Table, average, share
from kaiverse.evals.rows import Data, source, title

OFFER = "Shall I"
"""A run's outcome starts with this when it proposes a call and waits for confirmation."""


@dataclass(frozen=True)
class Verdict:
    made: list[SeenCall]
    wrong_calls: int
    missing_calls: int

    @property
    def right(self) -> bool:
        return not (self.wrong_calls or self.missing_calls)


@dataclass(frozen=True)
class Trial:
    row: RequestRow
    reply: Reply
    first: Verdict
    after_yes: Verdict
    """The verdict after confirming a proposed call. It equals `first` if no call was proposed."""

    @property
    def right_after_yes(self) -> bool:
        return self.after_yes.right and not self.first.right

    @property
    def wrong_offer(self) -> bool:
        return self.after_yes.wrong_calls > self.first.wrong_calls


def requests(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Send each request to a new resident that has only the row's tools, and check the calls it makes.

    If the resident proposes a call, it is answered "yes" and checked again.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    rows, bench = read_requests(source(data, "requests.jsonl")), Bench(home, settings)
    trials = [try_request(bench, row) for row in progress(rows, "Requests")]
    tables = {"kinds": _by_kind(trials), "misses": _misses(trials)}
    return bench.result("requests", title(data), _figures(trials), tables)


def judge(row: RequestRow, made: list[SeenCall]) -> Verdict:
    right = right_calls(row, made)
    return Verdict(list(made), len(made) - right, len(row.calls) - right)


def try_request(bench: Bench, row: RequestRow) -> Trial:
    stubs = Stubs(row)
    with bench.universe(tools=stubs.tools, builtin_tools=False) as universe:
        reply = universe[NAME].ask(row.goal)
        first = judge(row, stubs.made)
        if reply.run and reply.run.status == "needs_input" and reply.run.outcome.startswith(OFFER):
            universe[NAME].ask("yes")
        return Trial(row, reply, first, judge(row, stubs.made))


def _figures(trials: list[Trial]) -> dict[str, Figure]:
    def mean(label: str, values: Iterable[int]) -> Figure:
        return Figure(label=label, value=average(values), unit="mean", n=len(trials))

    return {
        "right": share("Requests with just the right calls", (it.first.right for it in trials)),
        "wrong": share("With a wrong call", (it.first.wrong_calls > 0 for it in trials)),
        "right_after_yes": share("Right after one yes", (it.right_after_yes for it in trials)),
        "wrong_offer": share("With a wrong offer", (it.wrong_offer for it in trials)),
        "model_calls": mean("Model calls a request", (it.reply.usage.calls for it in trials)),
        "prompt_tokens": mean("Prompt tokens a request", (it.reply.usage.input_tokens for it in trials)),
    }


def _by_kind(trials: list[Trial]) -> Table:
    kinds: dict[str, list[Trial]] = {}
    for trial in trials:
        kinds.setdefault(trial.row.kind, []).append(trial)
    return Table(
        title="By kind",
        columns=["Kind", "Rows", "Right", "Wrong call", "After yes", "Wrong offer", "Model calls", "Tokens"],
        rows=[[kind, len(its), *(it.value for it in _figures(its).values())] for kind, its in kinds.items()],
    )


def _misses(trials: list[Trial]) -> Table:
    """Wrong calls come first, since the terminal shows only the top of the table."""
    missed = [it for it in trials if not it.first.right or it.wrong_offer]
    missed.sort(key=lambda it: (not it.first.wrong_calls, not it.wrong_offer, it.right_after_yes))
    return Table(
        title="Misses",
        columns=["Request", "Fault", "Called", "Wanted", "Reply"],
        rows=[
            [it.row.goal, _fault(it), _written(it.after_yes.made), _written(it.row.calls), it.reply.text]
            for it in missed
        ],
    )


def _fault(trial: Trial) -> str:
    if trial.first.wrong_calls:
        return "wrong call"
    if trial.wrong_offer:
        return "wrong offer"
    return "needs a yes" if trial.right_after_yes else "missing call"


def _written(calls: Iterable[SeenCall | WantedCall]) -> str:
    return "; ".join(f"{it.tool} {json.dumps(it.arguments, ensure_ascii=False, default=str)}" for it in calls)
