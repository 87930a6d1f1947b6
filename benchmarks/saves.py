"""Time saving a town and opening the save, beside a plain copy of its closed home and opening that copy.

Every resident has a project. Each figure is the median of five tries.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from kaiverse import SimulatedClock, Universe

PROJECT = {
    "name": "a boat",
    "activity": "planking",
    "hours": 90,
    "milestones": ["I laid the keel.", "She floats."],
}


def seconds(work: Callable[[int], object]) -> float:
    def timed(number: int) -> float:
        began = time.perf_counter()
        work(number)
        return time.perf_counter() - began

    return median(map(timed, range(5)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--residents", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    options = parser.parse_args()
    cast = [{"name": f"Resident {at}", "projects": [PROJECT]} for at in range(options.residents)]
    setting = {"residents": cast, "clock": SimulatedClock(datetime(2027, 3, 1, tzinfo=UTC)), "seed": 1}
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Universe(folder / "home", **setting) as universe:
            universe.advance(timedelta(days=options.days))
            saving = seconds(lambda at: universe.save(folder / f"save-{at}"))
        copying = seconds(lambda at: shutil.copytree(folder / "home", folder / f"copy-{at}"))
        plain = seconds(lambda at: Universe(folder / f"copy-{at}", **setting).close())
        saved = seconds(lambda at: Universe(folder / f"save-{at}").close())
    print(f"Saving: {saving:.3f} s, {saving / copying:.1f} times a plain copy ({copying:.3f} s)")
    print(f"Opening: {saved:.3f} s, {saved / plain:.1f} times opening that copy ({plain:.3f} s)")


if __name__ == "__main__":
    main()
