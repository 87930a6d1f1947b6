"""The lessons as sections of a prompt's notes."""

from kaiverse.conversation.sections import Section, texts
from kaiverse.learning.advice import Advice
from kaiverse.learning.examples import DECLINE
from kaiverse.learning.notes import call_text
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.model.functions import function_name
from kaiverse.storage.lessons import StoredLesson
from kaiverse.tools.tool import Arguments

MAX_EXAMPLE_CHARS = 800


def lesson_sections(deps: PlanningDeps, advice: Advice) -> list[Section]:
    """The guess comes last, next to the message, where a small model heeds it most."""
    guess = advice.guess
    guessed = [_call(deps, guess.label, guess.arguments)] if guess else []
    return [
        Section([line_of(deps, it) for it in advice.notes if not it.trusted], "lessons", 0.1, trusted=False),
        Section([line_of(deps, it) for it in advice.notes if it.trusted], "lessons", 0.2),
        Section([line_of(deps, it) for it in advice.examples], "right_calls", 0.15),
        Section([texts()["notes"]["guess"].format(it) for it in guessed], share=0.1),
    ]


def lessons_shown(deps: PlanningDeps, advice: Advice, notes: str) -> dict[str, list[str]]:
    """For each tool, the ids of its lessons that fitted into the notes."""
    shown: dict[str, list[str]] = {}
    for lesson in (*advice.notes, *advice.examples):
        if line_of(deps, lesson) in notes:
            shown.setdefault(lesson.label, []).append(lesson.id)
    return shown


def line_of(deps: PlanningDeps, lesson: StoredLesson) -> str:
    if lesson.note:
        return lesson.note
    call = "no call" if lesson.label == DECLINE else _call(deps, lesson.label, lesson.arguments)
    return f"“{lesson.request}” -> {call}"[:MAX_EXAMPLE_CHARS]


def _call(deps: PlanningDeps, tool: str, arguments: Arguments) -> str:
    """Servers such as llama.cpp let a model write arguments only in the schema's order, so use that."""
    names = [name for name in deps.tool(tool).schema.get("properties", {}) if name in arguments]
    return call_text(function_name(deps, tool), {name: arguments[name] for name in names} | arguments)
