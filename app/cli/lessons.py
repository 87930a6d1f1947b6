"""`kaiverse lessons` and `kaiverse teach`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.cli.common import (
    DEFAULT_HOME,
    Home,
    Json,
    ResidentName,
    Tools,
    errors,
    only_result_on_stdout,
    output,
    print_json,
    printable,
)
from kaiverse.cli.session import imported_tools, open_resident

if TYPE_CHECKING:
    from kaiverse.base.lessons import Lesson

SOURCES = {
    "taught": "taught",
    "feedback": "from a good rating",
    "offer": "from a confirmed offer",
    "model": "from the model's own call",
    "call": "from a call that worked",
    "error": "from an error",
    "correction": "from a correction",
    "rating": "from feedback",
}


def lessons(
    lesson_id: Annotated[str | None, typer.Argument(metavar="ID", help="Show or change this one.")] = None,
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    tools: Tools = None,
    every: Annotated[bool, typer.Option("--all", help="Also list the calls that nobody checked.")] = False,
    share: Annotated[bool | None, typer.Option("--share/--unshare", help="Let it serve every user.")] = None,
    note: Annotated[str | None, typer.Option(help="Replace the words of a note.")] = None,
    arguments: Annotated[str | None, typer.Option(help="Replace a call's arguments, given as JSON.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete it.")] = False,
    as_json: Json = False,
) -> None:
    """List what a resident has learned, from what, and how often it helped; or share, edit or delete one."""
    edits = (share, note, arguments) != (None, None, None)
    if (delete or edits) and not lesson_id:
        raise InputError("Give the id of the lesson to change.")
    with only_result_on_stdout(), open_resident(home, resident, None, tools=imported_tools(tools)) as asked:
        if lesson_id and edits:
            asked.edit_lesson(lesson_id, note=note, arguments=_parsed(arguments), shared=share)
        found = [it for it in asked.lessons(every=every or bool(lesson_id)) if lesson_id in (None, it.id)]
        if lesson_id and not found:
            raise NotFoundError(f"{asked.name} has no lesson with the id {lesson_id!r}.")
        if lesson_id and delete:
            asked.delete_lesson(lesson_id)
    if as_json:
        print_json(found[0] if lesson_id else found)
    elif delete:
        output.print(f"Deleted {lesson_id}.")
    elif not found:
        errors.print(
            f"{asked.name} has no lessons yet. They come from teaching, feedback, corrections and errors."
        )
    else:
        output.print(printable("\n\n".join(map(_in_words, found))))


def _parsed(arguments: str | None) -> dict[str, Any] | None:
    try:
        value = None if arguments is None else json.loads(arguments)
    except ValueError as error:
        raise InputError(f"--arguments is not valid JSON: {error}.") from None
    if arguments is not None and not isinstance(value, dict):
        raise InputError('--arguments takes a JSON object, such as {"city": "Oslo"}.')
    return value


def _in_words(lesson: "Lesson") -> str:
    whose = "the owner's" if lesson.user is None else f"{lesson.user}'s" + ", shared" * lesson.shared
    about = [SOURCES[lesson.source], whose, f"helped {lesson.helped}, failed {lesson.failed}"]
    about += ["untrusted"] * (not lesson.trusted)
    about += {"in use": [], "no such tool": ["its tool is not loaded"]}.get(lesson.state, [lesson.state])
    call = f"{lesson.tool} {json.dumps(lesson.arguments, ensure_ascii=False)}" if lesson.tool else "no call"
    return f"{lesson.id}  {'; '.join(about)}\n  {lesson.note or f'“{lesson.request}” -> {call}'}"


def teach(
    file: Annotated[Path, typer.Argument(help='JSON or JSON Lines, with "goal", "tool" and "arguments".')],
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    tools: Tools = None,
) -> None:
    """Teach a resident a file of requests, each with its right call. They serve every user at once."""
    from kaiverse.evals.request_log import read_requests

    rows = [row.model_dump() for row in read_requests(file.expanduser())]
    with only_result_on_stdout(), open_resident(home, resident, None, tools=imported_tools(tools)) as asked:
        asked.teach_many(rows)
    output.print(f"Taught {asked.name} {len(rows):,} lesson{'s' * (len(rows) != 1)}.")
