"""The `kaiverse` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable

import typer

from kaiverse.base.errors import KaiverseError
from kaiverse.cli import apprentice, evaluate, init, lessons, life, live, memory, serve, talk
from kaiverse.cli.common import errors

app = typer.Typer(
    help="Residents that live between messages and get better by acting.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
COMMANDS: list[Callable[..., None]] = [talk.chat, talk.ask, talk.run, talk.transcript]
COMMANDS += [apprentice.stats, apprentice.procedures, lessons.lessons, lessons.teach]
COMMANDS += [life.diary, life.hand_offs, live.live, serve.serve, serve.mcp, init.init]
for command in COMMANDS:
    app.command()(command)
app.add_typer(evaluate.app, name="eval")
app.add_typer(memory.app, name="memory")


def main() -> None:
    # Skip the garbage collection at exit, which takes a fifth of a short command's time.
    atexit.register(gc.freeze)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("kaiverse").addHandler(handler)
    try:
        app()
    except (KaiverseError, OSError) as error:
        errors.print(f"Error: {error}", style="red")
        sys.exit(1)
