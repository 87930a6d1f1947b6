"""A request that the apprentice serves alone, beside the floor of a run: when new, and after many lessons."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.speed.runs import floor
from benchmarks.speed.timing import Line, Size, Work, at_most, milliseconds
from kaiverse.evals.apprentice_eval import Replay, replaying
from kaiverse.evals.bench import Bench, progress
from kaiverse.evals.request_log import Log, bundled_log
from kaiverse.learning.examples import DECLINE
from kaiverse.storage.apprenticeship import Mark
from kaiverse.storage.lessons import StoredLesson

TAUGHT, TIMED = 300, 2_000


def widened(log: Log) -> Log:
    """Twice the tools, each with requests of its own, so that the lessons fill all the room there is."""
    tools = [it.model_copy(update={"name": f"trade_{it.name}"}) for it in log.tools]
    requests = [
        row.but(goal=f"trade account: {row.goal}", tool=f"trade_{row.tool}") if row.tool and at % 2 else row
        for at, row in enumerate(log.requests)
    ]
    return Log([*log.tools, *tools], requests)


def add_lessons(replay: Replay, log: Log) -> None:
    """As the model's plans would leave them: an example and a passed exam each."""
    deps, apprentice = replay.resident._deps, replay.resident._agent_context.apprentice
    assert apprentice is not None
    for number, row in enumerate(progress(log.requests, "Adding lessons")):
        label, user = row.tool or DECLINE, f"customer{number}"
        told = deps.learner.fingerprint(label) or 0
        deps.lessons.add(
            StoredLesson(
                request=row.goal,
                label=label,
                arguments=row.arguments,
                source="model",
                user=user,
                fingerprint=told,
            )
        )
        apprentice.store.add_mark(Mark(user, label, told, 0.5 + number % 500 / 1_000, 0, "hit"))
    apprentice.store.prune()
    deps.lessons.prune()
    deps.learner.begin()
    replay.settle()


@contextmanager
def serving(first: int, lessons: int) -> Iterator[tuple[Work, list[bool]]]:
    """The work, and whether each of its requests was served alone. The checks are timed with the rest."""
    log, alone = bundled_log(TAUGHT + TIMED + lessons), list[bool]()
    taught, timed = log.requests[:first], log.requests[TAUGHT : TAUGHT + TIMED]
    more = widened(Log(log.tools, log.requests[TAUGHT + TIMED :]))
    # No text comes twice, so that no cache answers for it.
    unseen = iter({row.goal: row for row in timed if row.tool and row not in taught}.values())
    with replaying(Bench(None, {}), more.tools if lessons else log.tools) as replay:
        for row in progress(taught, "Teaching"):
            replay.serve(row)
        replay.settle()
        if lessons:
            add_lessons(replay, more)
        yield lambda _: alone.append(replay.serve(next(unseen)).alone), alone


def lines(size: Size) -> list[Line]:
    taught, cells = min(TAUGHT, size.lessons // 4), min(size.cells, 1_000)
    with (
        serving(taught, 0) as (new, first),
        serving(taught, size.lessons) as (old, later),
        floor(cells) as least,
    ):
        cost = milliseconds({"new": new, "old": old, "floor": least}, size.rounds, size.calls)
    return [
        at_most(
            f"{work} ({sum(alone) / len(alone):.0%} alone)",
            ours,
            "encoding + query + graph",
            cost["floor"],
            2.5,
        )
        for work, ours, alone in (
            ("A request to the apprentice", cost["new"], first),
            (f"The same after {size.lessons:,} lessons", cost["old"], later),
        )
    ]
