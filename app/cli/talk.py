"""`kaiverse chat`, `ask`, `run` and `transcript`."""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kaiverse.base.errors import InputError, KaiverseError
from kaiverse.cli.common import (
    DEFAULT_HOME,
    Home,
    Json,
    Model,
    ResidentName,
    Thread,
    User,
    errors,
    only_result_on_stdout,
    output,
    print_json,
    printable,
)
from kaiverse.cli.session import open_card, open_resident, open_universe

if TYPE_CHECKING:
    from kaiverse import Reply, Run, Turn
    from kaiverse.cli.session import AnyResident

HELP = "/trace shows the last run; /good and /bad, with any note, teach from it; /quit or Ctrl-D leaves."
POLL_SECONDS = 1.0
SHOWN_AGAIN = 3
"""How many earlier inbox messages a chat shows when it opens. Messages are never marked as read."""


def _call_text(tool: str, arguments: dict[str, Any]) -> str:
    listed = ", ".join(f"{name}={json.dumps(it, ensure_ascii=False)}" for name, it in arguments.items())
    return printable(f"{tool}({listed})")


def show_trace(run: "Run") -> None:
    if run.plan:
        output.print(f"Plan ({run.planned_by})", style="bold")
        output.print(indent(printable(run.plan.rstrip()), "   "), style="cyan")
    for number, step in enumerate(run.steps, 1):
        output.print(f"{number}. {printable(step.subtask)}", style="bold")
        output.print(f"   think    {printable(step.thought)}", style="dim")
        if step.tool:
            output.print(f"   act      {_call_text(step.tool, step.input)}", style="cyan")
            observed = printable(step.observation).replace("\n", "\n" + " " * 12)
            output.print(f"   observe  {observed}", style="" if step.ok else "yellow")
    output.print(
        f"{run.status.replace('_', ' ').capitalize()}: ", style="green" if run.done else "red", end=""
    )
    output.print(printable(run.outcome))
    if run.status == "needs_approval":
        errors.print(f"To go on: kaiverse run --approve {run.id} (or --deny)", style="dim")


def _answer(resident: "AnyResident", message: str, user: str | None, thread: str | None) -> "Reply":
    reply = resident.ask(
        message, user, thread=thread, on_text=lambda piece: output.print(printable(piece), end="")
    )
    output.print()
    if not reply.text:
        errors.print("(A person has this talk, and will answer here.)", style="dim")
    if usage := reply.usage.calls and reply.usage:
        errors.print(
            f"({usage.input_tokens} tokens in, {usage.output_tokens} out, ${usage.cost:.4f})", style="dim"
        )
    return reply


def ask(
    message: Annotated[str, typer.Argument(help="What to say.")],
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    thread: Thread = None,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Say one thing to a resident, and print its reply."""
    if not as_json:
        with open_resident(home, resident, model) as asked:
            _answer(asked, message, user, thread)
        return
    with only_result_on_stdout(), open_resident(home, resident, model) as asked:
        reply = asked.ask(message, user, thread=thread)
    print_json(reply)


def run(
    goal: Annotated[str | None, typer.Argument(help="What to do.")] = None,
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    thread: Thread = None,
    model: Model = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, max=50, help="The most tool calls: 25, or 8 with no model.")
    ] = None,
    approve: Annotated[
        str | None, typer.Option(metavar="RUN", help="Allow the call that a run waits on.")
    ] = None,
    deny: Annotated[
        str | None, typer.Option(metavar="RUN", help="Refuse the call that a run waits on.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give a resident a goal, and print its plan and each step that it takes."""
    if [goal, approve, deny].count(None) != 2:
        raise InputError("Give one of a goal, --approve and --deny.")
    with only_result_on_stdout(), open_resident(home, resident, model) as asked:
        if waiting := approve or deny:
            result = asked.approve(waiting, bool(approve))
        else:
            result = asked.run(goal or "", user, max_steps, thread=thread)
    if as_json:
        print_json(result)
    else:
        show_trace(result)


def transcript(
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    thread: Thread = None,
    as_json: Json = False,
    as_test: Annotated[
        bool, typer.Option("--as-test", help="Print one row for `kaiverse eval talks`.")
    ] = False,
) -> None:
    """Print a talk: its messages, the calls with their results, and the replies."""
    with only_result_on_stdout(), open_resident(home, resident, None) as asked:
        turns = asked.transcript(user, thread)
        if as_test:
            from kaiverse.evals import talk_row

            row = talk_row(asked, user, thread)
    if as_json or as_test:
        print_json(row if as_test else turns)
        return
    if not turns:
        errors.print("Nothing has been said in this talk.", style="dim")
    for turn in turns:
        _show_turn(turn, asked.name, user or "you")


def _show_turn(turn: "Turn", resident: str, user: str) -> None:
    kind = "" if turn.kind == "talk" else f" ({turn.kind})"
    output.print(f"{turn.at.astimezone():%Y-%m-%d %H:%M}{kind}", style="dim")
    _show_words(user, turn.message)
    for call in turn.calls:
        output.print(f"   call     {_call_text(call.tool, call.arguments)}", style="cyan")
        # The result of a call that was never made is only a note for the model.
        result = call.result if call.status in ("ok", "failed", "refused") else ""
        outcome = f"   {call.status.replace('_', ' '):<8} {printable(result)}".rstrip()
        output.print(outcome.replace("\n", "\n" + " " * 12), style="" if call.status == "ok" else "yellow")
    _show_words(turn.speaker or resident, turn.reply)
    output.print()


def _show_words(speaker: str, text: str) -> None:
    """Print a speaker's text. Later lines are indented, so that they cannot imitate another speaker."""
    if text:
        output.print(f"{printable(speaker)}> ", style="bold", end="")
        output.print(printable(text).replace("\n", "\n   "))


def _lines() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from (line.lstrip("\ufeff") for line in sys.stdin)
        return
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() line editing and history)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("you> ")
    output.print()


def _run_slash_command(command: str, resident: "AnyResident", last: "Run | None") -> None:
    command, _, note = command.partition(" ")
    command = command.lower()
    if command not in ("/trace", "/good", "/bad"):
        errors.print(HELP, style="dim")
    elif last is None:
        errors.print("There has been no run yet.", style="dim")
    elif command == "/trace":
        show_trace(last)
    else:
        resident.feedback(last.id, command == "/good", note.strip() or None)
        errors.print("Noted.", style="dim")


def _chat_turn(resident: "AnyResident", message: str, user: str | None, thread: str | None) -> "Run | None":
    output.print(f"{resident.name}> ", style="bold cyan", end="")
    result = _answer(resident, message, user, thread).run
    while result and result.status == "needs_approval" and sys.stdin.isatty():
        result = resident.approve(result.id, typer.confirm("Allow it?"))
        output.print(f"{resident.name}> {printable(result.outcome)}")
    return result


def _chat_in(home: Path, place: str, user: str | None, model: str | None) -> None:
    with open_universe(home, model, living=True) as universe:
        scene = universe.scene(place=place)
        if sys.stdin.isatty():
            errors.print(f"You are in {place}. /play lets them talk; /quit or Ctrl-D leaves.", style="dim")
        for said in takewhile(
            lambda it: it.lower() not in ("/quit", "/exit"), filter(None, map(str.strip, _lines()))
        ):
            try:
                for line in scene.play() if said.lower() == "/play" else scene.say(said, user):
                    _show_words(line.speaker, line.text)
            except KaiverseError as error:
                errors.print(f"Error: {error}", style="red")


def chat(
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    thread: Thread = None,
    model: Model = None,
    card: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Talk with a card's character (PNG, JSON or .charx)."),
    ] = None,
    place: Annotated[str | None, typer.Option(help="Talk with whoever is in this world.")] = None,
) -> None:
    """Talk with a resident while its life goes on. Piped lines work too."""
    if place:
        if resident or thread or card:
            raise InputError("--place takes no --resident, --thread or --card.")
        _chat_in(home, place, user, model)
        return
    opening = (
        open_card(home, card, resident, model, user)
        if card
        else open_resident(home, resident, model, living=True)
    )
    with opening as asked, _showing_inbox(asked, user) as talking:
        if sys.stdin.isatty():
            errors.print(f"You are talking with {asked.name}, in {asked.state.location}. {HELP}", style="dim")
        if greeting := asked.greet(user, thread=thread):
            output.print(f"{asked.name}> ", style="bold cyan", end="")
            output.print(printable(greeting))
        last = None
        for line in filter(None, map(str.strip, _lines())):
            if line.lower() in ("/quit", "/exit"):
                break
            try:
                if (line.startswith("/") and line[1:].isalpha()) or line.startswith(("/good ", "/bad ")):
                    _run_slash_command(line, asked, last)
                elif line.startswith("/approve "):
                    last = asked.approve(line.split()[1])
                    output.print(f"{asked.name}> {printable(last.outcome)}")
                else:
                    with talking:
                        last = _chat_turn(asked, line, user, thread) or last
            except KaiverseError as error:
                errors.print(f"Error: {error}", style="red")


@contextmanager
def _showing_inbox(resident: "AnyResident", user: str | None) -> Iterator[AbstractContextManager[object]]:
    """Print new messages as they arrive. Yield a lock to hold during a turn, so none interrupts a reply."""
    talking, over = threading.Lock(), threading.Event()
    before = resident.inbox(user)[:-SHOWN_AGAIN]
    seen = before[-1].id if before else 0

    def show_news() -> None:
        nonlocal seen
        with talking, suppress(KaiverseError):  # The next turn will report a problem with the server.
            for message in resident.inbox(user, seen):
                seen = message.id
                output.print(
                    f"\n{resident.name} ({message.at.astimezone():%a %H:%M})> ", style="bold", end=""
                )
                output.print(printable(message.text))
                if message.run_id and "approval" in message.text:
                    errors.print(f"To allow it, type /approve {message.run_id}", style="dim")

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            show_news()

    show_news()
    watcher = threading.Thread(target=watch, name="kaiverse-inbox", daemon=True)
    watcher.start()
    try:
        yield talking
    finally:
        over.set()
        watcher.join()
