"""The apprentice on a log of requests: at three budgets, among look-alikes, and when its teacher changes."""

import argparse
import json
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.apprentice.plot import svg
from kaiverse.evals.apprentice_eval import Served, cosine_cache, curve, exact_cache, figures, replaying
from kaiverse.evals.bench import Bench, progress
from kaiverse.evals.request_log import Log, Logged, read_log

DEFAULT, RECOVERY = 0.04, 300
BUDGETS = {"default": DEFAULT, "look-alikes": DEFAULT, "change": DEFAULT, "strict": 0.02, "loose": 0.08}
TURNED = [
    "don't {}",
    "whatever happens, never {}",
    "there is no need to {}",
    "{} - actually no, leave it",
    "{} if my sister agrees",
    "{} unless it costs money",
    "once I have confirmed, {}",
    "{}, but only when I get back",
    'translate "{}" into German',
    "text Maria the words {}",
    "how many letters are in {}",
    "yesterday somebody told me to {}",
]


def with_look_alikes(log: Log) -> Log:
    """A tenth become prohibitions, conditions and requests for other things, which the teacher declines."""
    random, requests = Random(1), list(log.requests)
    for at in random.sample(range(len(requests)), len(requests) // 10):
        goal = random.choice(TURNED).format(requests[at].goal.rstrip(".?! "))
        requests[at] = Logged(goal=goal, tool=None, arguments={})
    return Log(log.tools, requests)


def with_a_change(log: Log) -> Log:
    """Half-way, the busiest tool's requests go to its twin. No schema or description gives that away."""
    busiest = Counter(row.tool for row in log.requests if row.tool).most_common(1)[0][0]
    twin = next(it for it in log.tools if it.name == busiest).model_copy(update={"name": f"{busiest}Too"})
    half = len(log.requests) // 2
    after = [row.but(tool=twin.name) if row.tool == busiest else row for row in log.requests[half:]]
    return Log([*log.tools, twin], log.requests[:half] + after[: 2 * RECOVERY])


def replayed(log: Log, budget: float, kept: Path | None) -> list[Served]:
    """No request waits for a fit."""
    if kept and kept.exists():
        return [Served(*it) for it in json.loads(kept.read_text())]
    with replaying(Bench(None, {"error_budget": budget}), log.tools) as replay:
        served = [replay.serve(row) for row in progress(log.requests, "Replaying")]
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(served))
    return served


def tell(name: str, served: list[Served]) -> None:
    told = "; ".join(f"{it.label}: {it.value:.3f} of {it.n:,}" for it in figures(served, {}).values())
    print(f"{name}. {told}", flush=True)


def tell_part(name: str, served: list[Served]) -> None:
    alone, wrong = sum(it.alone for it in served), sum(it.wrong for it in served)
    print(f"  {name}: {len(served)} requests, {alone} alone, {wrong} wrong", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a log, as for `kaiverse eval apprentice`")
    parser.add_argument("--only", choices=list(BUDGETS), action="append")
    parser.add_argument("--keep", type=Path, help="a folder for the replays; those in it are not made again")
    parser.add_argument("--plot", type=Path, help="write the curves to this SVG file")
    options = parser.parse_args()
    log, plotted = read_log(options.data), dict[str, list[Served]]()
    variants = {"look-alikes": with_look_alikes(log), "change": with_a_change(log)}
    for name in options.only or BUDGETS:
        given, budget = variants.get(name, log), BUDGETS[name]
        served = replayed(given, budget, options.keep and options.keep / f"{name}.json")
        tell(f"{name}, budget {budget}", served)
        if name == "look-alikes":
            tell_part(
                "to be declined", [it for it, row in zip(served, given.requests, strict=True) if not row.tool]
            )
        elif name == "change":
            after = served[len(log.requests) // 2 :]
            tell_part("just after the change", after[:RECOVERY])
            tell_part("after those", after[RECOVERY:])
        else:
            plotted[f"budget {budget:.0%}"] = served
    if options.plot:
        cosine, threshold = cosine_cache(log.requests, Bench(None, {}).encoder, DEFAULT)
        caches = {"cosine cache": cosine, "exact cache": exact_cache(log.requests)}
        print(f"The cosine cache's best threshold: {threshold:.3f}")
        for name, served in caches.items():
            tell(name, served)
        methods = dict(sorted(plotted.items(), reverse=True)) | caches
        errors = {name: figures(it, {})["wrong_alone"].value for name, it in methods.items()}
        options.plot.write_text(svg(curve(methods), errors), "utf-8")


if __name__ == "__main__":
    main()
