"""`kaiverse ask` as a new process on a warm home, beside importing the libraries that it stands on."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.timing import Line, Size, Work, at_most, milliseconds

IMPORTS = "import langgraph.graph, chromadb, onnxruntime"
MESSAGES = {"SELF": "what are you doing?", "a sum": "what is 19 * 21?", "a recall": "where is the ladder?"}
MAX_MEGABYTES = 400
# A child's peak starts at its parent's size, so a small process stands between this one and the command.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (2**20 if sys.platform == "darwin" else 2**10))"""


def process(*command: str) -> Work:
    return lambda _: subprocess.run(command, check=True, capture_output=True)


def lines(size: Size) -> list[Line]:
    kinds = list(MESSAGES)[: size.rounds]
    with tempfile.TemporaryDirectory() as home:
        ask = [str(Path(sys.executable).with_name("kaiverse")), "ask", "--home", home]
        process(*ask, "remember that the ladder is in the shed")(0)
        works = {kind: process(*ask, MESSAGES[kind]) for kind in kinds}
        works["imports"] = process(sys.executable, "-c", IMPORTS)
        cost = milliseconds(works, size.rounds, calls=1, warm_up=0)  # The first command has warmed up.
        peak = float(subprocess.check_output([sys.executable, "-c", PEAK, *ask, MESSAGES["a recall"]]))
    return [
        *(
            at_most(f"kaiverse ask, {kind}", cost[kind], "its imports", cost["imports"], 1.5)
            for kind in kinds
        ),
        Line(
            "kaiverse ask, peak memory",
            f"{peak:.0f} MB",
            "",
            "",
            "",
            f"under {MAX_MEGABYTES}",
            peak < MAX_MEGABYTES,
        ),
    ]
