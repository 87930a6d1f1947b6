"""A result as one HTML file, with its plots inline and nothing to fetch."""

import os
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from kaiverse.evals.output import layout
from kaiverse.evals.results import Result


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """Write an evaluation's result as one self-contained HTML file.

    Args:
        result: What an evaluation returned.
        path: The file to write. Missing folders are created, and an existing file is replaced.
    """
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files("kaiverse.evals") / "data" / "report.html").read_text("utf-8"))
    page = template.render(result=result, layout=layout, summary=layout.summary(result))
    target = Path(path).expanduser()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(page, "utf-8", "replace")
