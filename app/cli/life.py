"""`kaiverse diary`, and `kaiverse hand-offs`, by which a person answers in a resident's place."""

from typing import Annotated

import typer

from kaiverse.cli.common import (
    DEFAULT_HOME,
    Home,
    Json,
    ResidentName,
    Thread,
    User,
    errors,
    only_result_on_stdout,
    output,
    print_json,
    printable,
)
from kaiverse.cli.session import open_resident, open_universe


def diary(
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    days: Annotated[int, typer.Option(min=1, help="How far back to go.")] = 7,
    as_json: Json = False,
) -> None:
    """Print a resident's projects and its diary."""
    with only_result_on_stdout(), open_resident(home, resident, None) as asked:
        projects, entries = asked.projects(), asked.diary(days)
    if as_json:
        print_json({"projects": projects, "diary": entries})
        return
    for project in projects:
        output.print(f"{project.progress:4.0%}  {printable(project.name)}", style="bold")
    for entry in entries:
        output.print(f"{entry.at.astimezone():%a %d %b %H:%M}  {printable(entry.text)}")
    if not entries:
        errors.print("The diary has nothing for these days. It fills while the residents live.", style="dim")


def hand_offs(
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    thread: Thread = None,
    answer: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Write this to the user yourself.")
    ] = None,
    back: Annotated[bool, typer.Option("--back", help="Give the thread back to the resident.")] = False,
) -> None:
    """List the threads that wait for a person, or answer one, or hand it back."""
    if answer is not None or back:
        with open_resident(home, resident, None) as asked:
            if answer is not None:
                asked.answer_as_person(answer, user, thread=thread)
            if back:
                asked.hand_back(user, thread=thread)
        return
    with open_universe(home, None) as universe:
        waiting = universe.hand_offs()
    for it in waiting:
        names = {"resident": it.resident, "user": it.user, "thread": it.thread}
        output.print(
            f"{it.since.astimezone():%a %H:%M}  "
            + printable(", ".join(f"{key} {name}" for key, name in names.items() if name))
        )
    if not waiting:
        errors.print("No thread waits for a person.", style="dim")
