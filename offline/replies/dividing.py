"""Divide a message into the things that it asks. A goal stays whole and verbatim."""

from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.local_replier import Part
from kaiverse.conversation.routing import MAX_CLAUSES, SURE_ROUTE
from kaiverse.language.reading import Clause, Reading, read
from kaiverse.language.router import Route
from kaiverse.language.text import words

SMALL_TALK = ("greeting", "thanks", "farewell", "acknowledge", "compliment", "insult", "apology", "doubt")
REMARKS = ("glad", "sorry", "upcoming", "introduction", "gesture", "comment")
FOLLOW_UPS = ("again", "why", "when", "before", "after")
LIKELY_TOPIC = 0.6
"""A topic with this chance is answered as such. A less likely one must suit any reading of the message."""
POSSIBLE_TOPIC = 0.35
"""Below this chance, the resident does not answer by the topic at all."""
MAX_FOLLOW_UP_WORDS = 10
MAX_WORLD_APART = 0.3
"""A goal beside a question raises that question's chance of WORLD, so a little of it is allowed."""


def divide(context: ResidentContext, message: str, route: Route) -> list[Part]:
    """Return the message's parts in order. `route` is that of the whole, with the user's corrections."""
    reading = context.read(message)
    if not context.character.flags.live_self_in_prompt:
        return [Part(message, "WORLD")]
    if route.label == "SELF" and reading.world > 0.5:
        return [Part(message, "SELF", reading.topic, reading.topic_chance)]
    if route.label == "WORLD" and reading.world <= 0.5:
        return [_for_world(context, message, reading)]
    if 1 < len(reading.clauses) <= MAX_CLAUSES and reading.topic != "foreign":
        # This reading keeps the resident's name, so that its clauses can be cut from the message itself.
        clauses = read(message, context.store.encoder).clauses
        parts = _with_a_goal(context, message, clauses) if route.label == "WORLD" else _questions(clauses)
        if len(parts) > 1 or (parts and parts[0].topic is None):
            return parts
    return [_as_one_part(context, message, reading)]


def _as_one_part(context: ResidentContext, text: str, reading: Reading | Clause) -> Part:
    topic, is_likely = reading.topic, reading.topic_chance >= LIKELY_TOPIC
    if topic in FOLLOW_UPS and is_likely and len(words(text)) <= MAX_FOLLOW_UP_WORDS:
        return Part(text, "SELF", topic)
    if reading.world <= 0.5 and topic != "colleague":
        return Part(text, "SELF", topic, reading.topic_chance)
    return _for_world(context, text, reading)


def _for_world(context: ResidentContext, text: str, reading: Reading | Clause) -> Part:
    """Return a goal, unless the text only asks how a colleague is. That needs no run."""
    if reading.topic == "colleague" and reading.topic_chance >= LIKELY_TOPIC and context.colleague_in(text):
        return Part(text, "WORLD", "colleague")
    return Part(text, "WORLD")


def _questions(clauses: tuple[Clause, ...]) -> list[Part]:
    """Return a part for each question about the resident, and for the user's good or bad news."""
    return [
        Part(it.text, "SELF", it.topic, it.topic_chance)
        for it in clauses
        if _asks_of_the_resident(it) or (it.topic in ("glad", "sorry") and it.topic_chance >= LIKELY_TOPIC)
    ]


def _asks_of_the_resident(clause: Clause) -> bool:
    is_a_question = clause.kind in ("question", "order") or clause.text.endswith("?")
    has_a_topic = (
        clause.topic not in (*SMALL_TALK, *REMARKS, "other") and clause.topic_chance >= POSSIBLE_TOPIC
    )
    return is_a_question and has_a_topic and clause.world < 0.5


def _with_a_goal(context: ResidentContext, message: str, clauses: tuple[Clause, ...]) -> list[Part]:
    """Take an opening greeting and the questions about the resident at either end out of the goal.

    All else stays in it, so that its prohibitions, conditions and remarks reach the planner.
    """

    def stands_apart(clause: Clause) -> bool:
        return _asks_of_the_resident(clause) and clause.world < MAX_WORLD_APART

    def greets(clause: Clause) -> bool:
        is_courtesy = clause.topic in ("greeting", "thanks", "compliment") and clause.kind == "remark"
        return is_courtesy and clause.world < 1 - SURE_ROUTE

    first, last = 0, len(clauses) - 1
    while first < last and (stands_apart(clauses[first]) or greets(clauses[first])):
        first += 1
    while first < last and stands_apart(clauses[last]) and not _is_content(message, *clauses[last - 1 :][:2]):
        last -= 1
    goal = message[clauses[first].start if first else 0 : clauses[last].end]
    middle = _for_world(context, goal, clauses[first]) if first == last else Part(goal, "WORLD")
    return [*_questions(clauses[:first]), middle, *_questions(clauses[last + 1 :])]


def _is_content(message: str, before: Clause, clause: Clause) -> bool:
    """Check whether a clause may be the text that an order acts on, as after "translate this."."""
    is_joined = bool(words(message[before.end : clause.start]))
    return clause.topic in FOLLOW_UPS or (before.kind == "order" and not is_joined)
