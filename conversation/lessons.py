"""The lessons as sections of a prompt's notes."""

from kaiverse.conversation.sections import Section, texts
from kaiverse.learning.advice import Advice
from kaiverse.learning.examples import DECLINE
from kaiverse.learning.notes import call_text
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.model.functions import function_name
from kaiverse.storage.lessons import StoredLesson

MAX_EXAMPLE_CHARS = 800


def lesson_sections(deps: PlanningDeps, advice: Advice) -> list[Section]:
    """The guess comes last, next to the message, where a small model heeds it most."""
    guess = advice.guess
    guessed = [call_text(function_name(deps, guess.label), guess.arguments)] if guess else []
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
    is_a_call = lesson.label != DECLINE
    call = call_text(function_name(deps, lesson.label), lesson.arguments) if is_a_call else "no call"
    return f"“{lesson.request}” -> {call}"[:MAX_EXAMPLE_CHARS]
