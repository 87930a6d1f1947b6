"""What the lessons have to say to the model: before it answers, and about the values that it then passes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from kaiverse.base.transcript import Call, Turn
from kaiverse.learning.examples import DECLINE, is_in_schema
from kaiverse.learning.learner import is_qualified
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.planning.plan import Guess
from kaiverse.storage.lessons import StoredLesson
from kaiverse.tools.schema import plain

EXAMPLES, NOTES = 3, 6
BEARS, CLOSE = 0.3, 0.55
"""A lesson bears on a message from the first likeness up, and from the second it settles the tool."""
ENOUGH_EXAMPLES = 12
"""With fewer examples of a tool, nothing is concluded about where its values come from."""


@dataclass(frozen=True)
class Advice:
    notes: list[StoredLesson] = field(default_factory=list)
    examples: list[StoredLesson] = field(default_factory=list)
    """The nearest first."""
    guess: Guess | None = None


def advice_for(
    deps: PlanningDeps, message: str, user: str | None, tools: Collection[str], latest: Sequence[Turn]
) -> Advice:
    """Choose the lessons that bear on a message. `latest` are the turns just before it."""
    lessons = [it for it in deps.learner.for_prompts(user) if it.label == DECLINE or it.label in tools]
    if not lessons or not message:
        return Advice()
    near = dict(zip(lessons, deps.learner.likeness(message, [it.request for it in lessons]), strict=True))
    bearing = sorted((it for it in lessons if near[it] >= BEARS), key=near.__getitem__, reverse=True)
    examples = [it for it in bearing if not it.note]
    guess = _guess(deps, message, user, examples, near[examples[0]]) if examples else None
    if guess:  # Examples of another tool would argue against it.
        examples = [it for it in examples if it.label == guess.label]

    # A note on a tool holds whatever the wording. "The second one" names no tool, but the last turn does.
    noted = sorted({it.label for it in lessons if it.note} - {DECLINE})
    in_play = {call.tool for turn in latest for call in turn.calls} | {it.label for it in bearing[:EXAMPLES]}
    for said in filter(None, [message, *(turn.message for turn in latest[-1:])]) if noted else ():
        described = deps.learner.likeness(said, [deps.tool(name).wording for name in noted])
        in_play |= {name for name, likeness in zip(noted, described, strict=True) if likeness >= BEARS}
    notes = [it for it in lessons if it.note and (near[it] >= BEARS or it.label in in_play - {DECLINE})]
    return Advice(sorted(notes, key=near.__getitem__, reverse=True)[:NOTES], examples[:EXAMPLES], guess)


def _guess(
    deps: PlanningDeps, message: str, user: str | None, examples: Sequence[StoredLesson], nearest: float
) -> Guess | None:
    """The learner always has some guess, so it is passed on only if a near example has the same tool."""
    if is_qualified(deps, message):
        return None
    turn, tools = max(it.turn for it in examples), {it.label for it in examples} - {DECLINE}
    guess = deps.learner.suggestion(message, user, turn)
    # The learner has also seen the model's own mistakes, and a person's close example counts for more.
    if not (guess and guess.label in tools) and nearest >= CLOSE and examples[0].label in tools:
        guess = deps.learner.suggestion(message, user, turn, examples[0].label)
    return guess if guess and guess.label in tools else None


def without_invented_values(
    deps: PlanningDeps, call: Call, user: str | None, message: str, talk: str
) -> Call:
    """Leave out a value that nobody gave, if the lessons only ever take that argument from the request.

    If the argument is required, the call fails instead, and the model reads why.
    """
    if call.status == "failed" or call.tool not in deps.names:
        return call
    examples = [it for it in deps.learner.for_prompts(user) if it.label == call.tool and not it.note]
    if len(examples) < ENOUGH_EXAMPLES:
        return call
    unsaid = [
        name
        for name, value in call.arguments.items()
        if not _is_given(deps, call.tool, name, value, message) and not stands_in(talk, value)
    ]
    invented = [
        name
        for name in unsaid
        if all(
            _is_given(deps, call.tool, name, it.arguments[name], it.request)
            for it in examples
            if name in it.arguments
        )
    ]
    if needed := [name for name in invented if name in (deps.tool(call.tool).schema.get("required") or ())]:
        result = prompts()["results"]["invented"].format(", ".join(needed))
        return call.model_copy(update={"status": "failed", "result": result})
    kept = {name: value for name, value in call.arguments.items() if name not in invented}
    return call.model_copy(update={"arguments": kept})


def _is_given(deps: PlanningDeps, tool: str, name: str, value: Any, request: str) -> bool:
    """Whether the request or the schema gives a value. "Two" gives 2, and "tomorrow" gives a date."""
    schema = deps.tool(tool).schema
    if stands_in(request, value) or is_in_schema(
        value, plain(schema.get("properties", {}).get(name), schema)
    ):
        return True
    return isinstance(value, dict) or not deps.learner.example(request, tool, {name: value}, None).unplaced


def stands_in(text: str, value: Any) -> bool:
    if isinstance(value, list):
        return all(stands_in(text, item) for item in value)
    said = str(value).strip()
    return bool(said and re.search(rf"(?<!\w){re.escape(said)}(?!\w)", text, re.IGNORECASE))
