"""Divide a message into the things that it asks. A goal stays whole and verbatim."""

import re

from kaiverse.language.reading import Clause
from kaiverse.language.router import Label, Route
from kaiverse.language.text import STOP_WORDS, words
from kaiverse.speech.answers.colleagues import colleague_part
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.follow_ups import follow_up
from kaiverse.speech.listening.remarks import is_foreign
from kaiverse.speech.listening.routing import SURE, corrections, route_of
from kaiverse.speech.listening.topics import topic_of, topics_named
from kaiverse.speech.parts import Part
from kaiverse.speech.phrases import cue, heard, holds

MAX_CLAUSES = 6  # More is a document, and each clause costs an encoding.
LIMITS = ("prohibition", "condition", "later")
"""Clauses that limit a goal, and ask nothing themselves."""


def route_by_parts(context: SpeechContext, message: str, user: str | None) -> Route:
    """The route of the reply, were this the first message of a talk."""
    whole = route_of(context, message, user)
    labels = {part.label for part in _divided(context, message, user, whole.label)}
    label: Label = "WORLD" if "WORLD" in labels else "SELF"
    return whole if label == whole.label else Route(label=label, confidence=0.5)


def divide(context: SpeechContext, message: str, user: str | None) -> list[Part]:
    """The message's parts, in order. At most one is a goal."""
    return _divided(context, message, user, route_of(context, message, user).label)


def _divided(context: SpeechContext, message: str, user: str | None, whole: Label) -> list[Part]:
    if whole == "WORLD" and is_foreign(message, context.store.encoder):
        return [Part(message, "WORLD")]
    clauses = context.read(message).clauses
    if not 1 < len(clauses) <= MAX_CLAUSES or _corrected(context, message, user):
        return _coordinated(context, part_for(context, message, whole))
    parts: list[Part | None] = []
    for at, clause in enumerate(clauses):
        turned = follow_up(context, clause.text, lambda: parts[-1] if parts else None)
        if (turned and turned.explains) or (at and _is_content(message, clauses[at - 1], clause)):
            turned = Part(clause.text, "WORLD")  # The goal's own "and why?", or the text that it acts on.
        parts.append(turned or _asked_by(context, clause, whole, user))
    if any(part and part.is_goal for part in parts):
        parts = _with_one_goal(context, message, parts)
    found = [each for part in parts if part for each in _coordinated(context, part)]
    # A bare question needs the remarks around it: "you seem tired. are you?"
    if len(found) > 1 or any(part.is_goal or _says_something(part.text) for part in found):
        return found
    return [part_for(context, message, whole)]


def _with_one_goal(context: SpeechContext, message: str, parts: list[Part | None]) -> list[Part | None]:
    """Only an opening courtesy and questions at either end are left out of the goal.

    So its prohibitions, conditions and remarks reach the agent graph, as they would through `run`.
    """
    clauses = context.read(message).clauses
    kept = [at for at, part in enumerate(parts) if part is None or part.is_goal]
    while parts[kept[0]] is None and _is_courtesy(context, clauses[kept[0]]):
        kept.pop(0)
    first, last = kept[0], kept[-1]
    goal = message[clauses[first].start if first else 0 : clauses[last].end]
    return [*parts[:first], Part(goal, "WORLD"), *parts[last + 1 :]]


def _is_courtesy(context: SpeechContext, clause: Clause) -> bool:
    route = context.router.route(clause.text, context.name)
    greets = context.router.topic(clause.text, context.name) in ("greeting", "thanks", "compliment")
    return greets and route.label == "SELF" and route.confidence >= SURE and clause.kind not in LIMITS


def _is_content(message: str, order: Clause, following: Clause) -> bool:
    """Whether a clause is the text that the order before it acts on, as after "translate this."."""
    joined = words(message[order.end : following.start])
    if order.kind != "order" or joined or not _says_something(order.text):
        return False
    return holds(heard(order.text), "points_ahead") or not order.text.endswith((".", "?", "!"))


def _asked_by(context: SpeechContext, clause: Clause, whole: Label, user: str | None) -> Part | None:
    """What one clause asks; None for one that needs no answer of its own."""
    if not words(clause.text) or clause.kind in LIMITS:
        return None
    route = route_of(context, clause.text, user)
    part, sure = part_for(context, clause.text, route.label), route.confidence >= SURE
    asks = clause.chances["remark"] < SURE
    if part.about:
        return part
    if route.label == "WORLD":  # Beside a SELF question, "can you tell me?" is not worth a run.
        return part if whole == "WORLD" or (sure and asks and _says_something(clause.text)) else None
    if part.topic in cue("small_talk"):
        return None
    if whole == "WORLD" and not (sure and asks and _stands_alone(clause.text)):
        return Part(clause.text, "WORLD")
    return part if asks else None


def _says_something(text: str) -> bool:
    tokens = heard(text)
    return holds(tokens, "wh") or not (cue("idle_words") | STOP_WORDS).issuperset(tokens)


def _stands_alone(text: str) -> bool:
    """Whether a clause beside a goal is no tail of it, such as "and where?"."""
    tokens = heard(text)
    return (len(tokens) > 2 or holds(tokens, "you")) and not re.search(r"\w[./]\w", text)


def _coordinated(context: SpeechContext, part: Part) -> list[Part]:
    """A part for each of "who are you, where are you", and of "your mood and location"."""
    if part.label == "WORLD":
        return [part]
    if " and " in part.text and len(topics := topics_named(part.text.partition("your ")[2])) > 1:
        return [Part(f"what is your {noun}?", "SELF", topic) for topic, noun in topics.items()]
    pieces = re.split(",? and |, ", part.text) if ", " in part.text else []
    if not 1 < len(pieces) <= MAX_CLAUSES or cue("wh", "you").isdisjoint(heard(pieces[0])):
        return [part]
    parts = [part_for(context, it, "SELF") for it in pieces if context.kind(it) == "question"]
    asked = {it.topic for it in parts if it.topic not in cue("small_talk") and _says_something(it.text)}
    if len(asked) < len(pieces):
        return [part]
    return [*parts[:-1], follow_up(context, pieces[-1], lambda: parts[-2]) or parts[-1]]


def _corrected(context: SpeechContext, message: str, user: str | None) -> bool:
    return any(words(text) == words(message) for text, _ in corrections(context, user))


def part_for(context: SpeechContext, text: str, label: Label) -> Part:
    if label == "WORLD":
        return colleague_part(context, text) or Part(text, "WORLD")
    # "hows groq" reads like small talk, but it asks of someone else.
    of_another = None if holds(heard(text), "you") else colleague_part(context, text)
    return of_another or Part(text, "SELF", topic_of(context, text))
