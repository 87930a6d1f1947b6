"""What the owner does with the lessons: list, edit, share and delete them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.lessons import Lesson
from kaiverse.language.text import checked
from kaiverse.learning.examples import DECLINE, MODELS_OWN
from kaiverse.learning.teaching import MAX_NOTE_CHARS, check_call
from kaiverse.planning.deps import PlanningDeps
from kaiverse.storage.lessons import UNCHECKED, StoredLesson, next_turn


def listed(deps: PlanningDeps, every: bool) -> list[Lesson]:
    fingerprints = cache(deps.learner.fingerprints)
    return [
        Lesson(
            id=it.id,
            request=it.request,
            tool=it.label or None,
            arguments=it.arguments,
            note=it.note,
            source=it.source,
            at=datetime.fromtimestamp(it.turn / 1e6, UTC),
            user=it.user,
            shared=it.shared,
            trusted=it.trusted,
            helped=it.helped,
            failed=it.failed,
            state=it.state(fingerprints(it.label)),
        )
        for it in deps.lessons.listed()
        if it.label != MODELS_OWN and (every or it.source not in UNCHECKED)
    ]


def edit(
    deps: PlanningDeps,
    lesson_id: str,
    note: str | None,
    arguments: Mapping[str, Any] | None,
    shared: bool | None,
) -> None:
    """The owner has read what they edit, so it is trusted afterwards, and in use again."""
    old = new = _found(deps, lesson_id)
    if note is not None:
        if not old.note:
            raise InputError("This lesson is a request with its call, so it has arguments and no note.")
        new = replace(new, note=checked(note, "note", MAX_NOTE_CHARS), edited=True)
    if arguments is not None:
        if old.note:
            raise InputError("This lesson is a note, so it has no arguments.")
        check_call(deps, old.label or None, arguments)
        new = replace(new, arguments=dict(arguments), source="taught")
    if note is not None or arguments is not None:
        fingerprint = deps.learner.tool_fingerprint(old.label)
        fingerprint = old.fingerprint if fingerprint is None else fingerprint
        new = replace(new, trusted=True, failures_in_a_row=0, turn=next_turn(), fingerprint=fingerprint)
    if shared is not None:
        # The model's own calls reach no prompt, so one that the owner shares counts as taught.
        new = replace(
            new, shared=shared, source="taught" if shared and new.source in UNCHECKED else new.source
        )
    deps.lessons.replace(old, new)


def delete(deps: PlanningDeps, lesson_id: str) -> None:
    old = _found(deps, lesson_id)
    deps.lessons.replace(old, None)
    if not old.note and old.label != DECLINE:  # With no model, the tool's rank would still show it.
        deps.ranker.experience.record(old.request, old.label, "rejected", "", old.user, summed=True)


def _found(deps: PlanningDeps, lesson_id: str) -> StoredLesson:
    if not (lesson := deps.lessons.get(checked(lesson_id, "lesson's id"))):
        raise NotFoundError(f"{deps.character.name} has no lesson with the id {lesson_id!r}.")
    return lesson
