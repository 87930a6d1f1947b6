"""The options and consoles that the commands share."""

import json
import sys
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python
from rich.console import Console

DEFAULT_HOME = Path("~/.kaiverse")

Home = Annotated[
    Path,
    typer.Option(
        "--home",
        envvar="KAI_HOME",
        help="The folder that holds all state.",
        callback=lambda home: home.expanduser().resolve(),
    ),
]
ResidentName = Annotated[
    str | None,
    typer.Option("--resident", help="Whom to address: Leo, or the first resident if there is no Leo."),
]
User = Annotated[
    str | None, typer.Option("--user", help="Whose private memories to use. Default: the open ones.")
]
Thread = Annotated[
    str | None,
    typer.Option("--thread", help="Which of several talks with that user. Each has its own transcript."),
]
Model = Annotated[str | None, typer.Option("--model", help="A litellm name, such as ollama_chat/llama3.2.")]
Tools = Annotated[
    str | None,
    typer.Option(
        "--tools", help="Your Python tools, as MODULE:NAME. NAME is a list of them, as in shop:TOOLS."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and all else to stderr.")]

# Users' text stays text: no markup, no emoji codes, and no line breaks added.
output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {ord("\n"), ord("\t")}, "\ufffd")


def printable(text: str) -> str:
    """Replace control characters, so that a file or a model cannot send commands to the terminal."""
    return text.replace("\r\n", "\n").translate(_CONTROLS)


def print_json(result: object) -> None:
    print(json.dumps(to_jsonable_python(result)))


def only_result_on_stdout() -> AbstractContextManager[object]:
    """Send whatever is printed inside the block, as by a tool, to stderr."""
    return redirect_stdout(sys.stderr)
