"""The apprentice evaluation: replay a log with a scripted model, and count what is served without it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from kaiverse import Resident
from kaiverse.base.transcript import new_call_id
from kaiverse.evals.bench import NAME, Bench, Home, progress
from kaiverse.evals.request_log import Logged, bundled_log, read_log
from kaiverse.evals.results import Cell, Curve, Figure, Result, Table, average, calls_text, grouped, share
from kaiverse.evals.rows import Arguments, Data, ToolSpec, source, title
from kaiverse.language.encoder import Encoder
from kaiverse.learning.examples import without_defaults

USERS = 50
THRESHOLDS = np.append(np.linspace(0.5, 0.995, 100), np.inf)
POINTS = 15

Call = tuple[str, Arguments]


class Served(NamedTuple):
    alone: bool
    """True if the request was served without calling the model."""
    wrong: bool
    """True if the calls made differ from the one in the log."""
    calls: list[Call]


class ScriptedTeacher(BaseChatModel):
    """A fake model that makes the tool call in `call`, if any, and then answers in words."""

    call: Call | None = None

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self.bind(can_call=True)

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        answer = AIMessage("All right.")
        if self.call and options.get("can_call") and not isinstance(messages[-1], ToolMessage):
            answer = AIMessage(
                "", tool_calls=[ToolCall(name=self.call[0], args=self.call[1], id=new_call_id())]
            )
        return ChatResult(generations=[ChatGeneration(message=answer)])


class Replay:
    """Sends logged requests to a resident, rotating through `USERS` different users."""

    def __init__(self, tools: list[ToolSpec]) -> None:
        self.resident: Resident
        self.teacher, self._count, self._made = ScriptedTeacher(), 0, list[Call]()
        self._schemas = {tool.name: tool.parameters for tool in tools}
        self.stubs = [tool.stub(self._recorder(tool.name), alone=True) for tool in tools]

    def _recorder(self, tool: str) -> Callable[..., str]:
        def call(**arguments: Any) -> str:
            self._made.append((tool, arguments))
            return "Done."

        return call

    def serve(self, row: Logged) -> Served:
        wanted = [(row.tool, row.arguments)] if row.tool else []
        self.teacher.call, self._made = next(iter(wanted), None), []
        self._count += 1
        user = f"user{self._count % USERS}"
        run = self.resident.run(row.goal, user)
        if run.status == "needs_input" and run.planned_by == "model":  # It asks to confirm the logged call.
            run = self.resident.run("yes", user)
        made, right = (
            [(name, without_defaults(it, self._schemas[name])) for name, it in calls]
            for calls in (self._made, wanted)
        )
        return Served(alone=not run.model_calls, wrong=made != right, calls=self._made)

    def settle(self) -> None:
        """Wait for the apprentice's training to finish, as it would while a real model answered."""
        self.resident._deps.learner.wait()


@contextmanager
def replaying(bench: Bench, tools: list[ToolSpec]) -> Iterator[Replay]:
    replay = Replay(tools)
    with bench.universe(
        tools=replay.stubs, builtin_tools=False, trust_tools=True, model=replay.teacher, planning="auto"
    ) as universe:
        replay.resident = universe[NAME]
        yield replay


def apprentice(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Replay a log of requests, and measure how many the apprentice serves without the model.

    The requests are spread over 50 users. A scripted model makes the calls that the log records.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    log = bundled_log() if data is None else read_log(source(data, ""))
    bench, served = Bench(home, settings), list[Served]()
    with replaying(bench, log.tools) as replay:
        for row in progress(log.requests, "Replaying"):
            served.append(replay.serve(row))
            replay.settle()
    budget = bench.settings["error_budget"]
    caches = {
        "exact cache": exact_cache(log.requests),
        "cosine cache": cosine_cache(log.requests, bench.encoder, budget)[0],
    }
    tables = {"tools": _by_tool(log.requests, served), "misses": _misses(log.requests, served)}
    result = bench.result(
        "apprentice",
        f"{title(data)} at an error budget of {budget:g}",
        figures(served, caches),
        tables,
        curve({"Kaiverse": served} | caches),
    )
    return result.model_copy(update={"model": "a scripted teacher"})


def figures(served: list[Served], baselines: Mapping[str, list[Served]]) -> dict[str, Figure]:
    def figure(label: str, flags: Callable[[list[Served]], list[bool]]) -> Figure:
        return share(label, flags(served), {name: average(flags(it)) for name, it in baselines.items()})

    return {
        "alone": figure(
            "Alone, in the last third", lambda its: [it.alone for it in its[len(its) * 2 // 3 :]]
        ),
        "wrong": figure("Wrong, among all", lambda its: [it.wrong for it in its]),
        "wrong_alone": figure("Wrong, among those alone", lambda its: [it.wrong for it in its if it.alone]),
    }


def curve(methods: Mapping[str, list[Served]]) -> Curve:
    """Build the learning curve. Each point covers only the requests since the previous point."""
    total = len(next(iter(methods.values())))
    ends = np.unique(np.linspace(0, total, POINTS + 1).round().astype(int)).tolist()
    return Curve(
        title="Share served with no model",
        x_label="requests",
        x=ends[1:],
        series={
            name: [average(it.alone for it in its[first:end]) for first, end in pairwise(ends)]
            for name, its in methods.items()
        },
    )


def _by_tool(requests: list[Logged], served: list[Served]) -> Table:
    tools = grouped(range(len(requests)), lambda at: requests[at].tool or "(no call)")
    rows: list[list[Cell]] = [
        [tool, len(places), *(it.value for it in figures([served[at] for at in places], {}).values())]
        for tool, places in tools.items()
    ]
    columns = ["Tool", "Rows", "Alone, last third", "Wrong, all", "Wrong, alone"]
    return Table(title="By tool", columns=columns, rows=rows)


def _misses(requests: list[Logged], served: list[Served]) -> Table:
    rows: list[list[Cell]] = [
        [number, row.goal, calls_text(it.calls), calls_text([(row.tool, row.arguments)] if row.tool else [])]
        for number, (row, it) in enumerate(zip(requests, served, strict=True), 1)
        if it.wrong
    ]
    return Table(title="Misses", columns=["Row", "Request", "Called", "Wanted"], rows=rows)


ASKED = Served(alone=False, wrong=False, calls=[])


def exact_cache(requests: list[Logged]) -> list[Served]:
    """A baseline: repeat the call of an earlier request with the same text, in any case and spacing."""
    kept: dict[str, Logged] = {}
    found = [kept.setdefault(" ".join(row.goal.casefold().split()), row) for row in requests]
    return [ASKED if it is row else _repeated(it, row) for it, row in zip(found, requests, strict=True)]


def cosine_cache(requests: list[Logged], encoder: Encoder, budget: float) -> tuple[list[Served], float]:
    """A baseline: repeat the call of the most similar cached request.

    Returns the results and the similarity threshold. The threshold is chosen with hindsight, to give the most
    hits while at most `budget` of the hits are wrong.
    """
    vectors = np.asarray(encoder.encode_many([row.goal for row in requests]))
    # For each threshold and request, the index of the request whose call is repeated, or -1 for a miss.
    sources = np.full((len(THRESHOLDS), len(requests)), -1)
    for at, vector in enumerate(vectors):
        cosines = vectors[:at] @ vector
        if (near := np.flatnonzero(cosines >= THRESHOLDS[0])).size:
            cached = np.where(sources[:, near] < 0, cosines[near], -1)
            sources[:, at] = np.where(cached.max(1) >= THRESHOLDS, near[cached.argmax(1)], -1)
    best, best_hits = ([ASKED] * len(requests), np.inf), -1
    for origins, threshold in zip(sources.tolist(), THRESHOLDS.tolist(), strict=True):
        pairs = zip(origins, requests, strict=True)
        served = [ASKED if at < 0 else _repeated(requests[at], row) for at, row in pairs]
        hits = sum(it.alone for it in served)
        if hits > best_hits and sum(it.wrong for it in served) <= budget * hits:
            best, best_hits = (served, threshold), hits
    return best


def _repeated(kept: Logged, row: Logged) -> Served:
    return Served(True, (kept.tool, kept.arguments) != (row.tool, row.arguments), [])
