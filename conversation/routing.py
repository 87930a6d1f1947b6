"""The route of a message for one resident, and the corrections that its users make."""

import re

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import Turn
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.own_life import OF_ITS_NATURE
from kaiverse.language.router import Route
from kaiverse.language.text import checked, words
from kaiverse.storage.routes import correct_route, corrected_routes

SURE_ROUTE = 0.9
MAX_CLAUSES = 6
"""A message with more clauses is a document, and not a few questions."""
LIKE_A_TOOL = 0.4
ASKS_OF_A_PROJECT = 0.65
ODDS_FOR_A_TOOL = 3
"""The log odds of WORLD for a message that is meant for the resident's tools or documents."""

ABOUT_WORK = ("last_run", "abilities")
"""The transcript and the tools answer these topics, and only WORLD shows the model both in full."""
MAY_ANSWER = (
    "acknowledge", "thanks", "farewell", "compliment", "apology", "insult",
    "again", "doubt", "comment", "glad", "sorry", "upcoming", "introduction",
)  # fmt: skip
ABOUT_TIMES = ("plans", "clock", "since", "when")
ALSO_OF_A_BUSINESS = ("home", "job", "origin", "personal", "news")
_OPEN_QUESTION = re.compile(r"\b(?:what|where|when|why|who|how|which|wyd)", re.IGNORECASE)


def route_of(context: ResidentContext, text: str, user: str | None) -> Route:
    """Route by the reading, then by what the resident has, and last by what it was taught."""
    if not context.character.flags.live_self_in_prompt:
        return Route(label="WORLD", confidence=1.0)
    asked = (text, context.name, context.colleagues, corrected_routes(context.store.db, context.name, user))
    route = context.router.route(*asked)
    if route.label == "SELF" and _is_for_its_work(context, text):
        return context.router.route(*asked, least_odds=ODDS_FOR_A_TOOL)
    # "How is the boat going?" is personal only for a resident that builds one.
    asks = route.label == "WORLD" and route.confidence < 1 and context.kind(text) == "question"
    return (
        Route(label="SELF", confidence=0.5) if asks and context.project_in(text, ASKS_OF_A_PROJECT) else route
    )


def _is_for_its_work(context: ResidentContext, text: str) -> bool:
    """Check whether a message that sounds personal is meant for its tools or documents."""
    topic = context.read(text).topic
    tools = [tool for tool in context.own_tools if not tool.built_in]
    if topic == "address" and (tools or context.documents()):
        return True
    said = words(text)
    if "you" not in said and any(said[: len(title)] == title for title in (words(it.title) for it in tools)):
        return True
    if not tools or topic not in ALSO_OF_A_BUSINESS or (topic == "news" and context.news()):
        return False
    encoder = context.store.encoder
    descriptions = context.toolbox.described[[context.toolbox.rows[tool.name] for tool in tools]]
    cosines = descriptions @ encoder.encode(context.read(text).text)
    return encoder.likeness(float(cosines.max())) >= LIKE_A_TOOL


def route_for_model(context: ResidentContext, message: str, user: str | None, last: Turn | None) -> Route:
    """Choose SELF only when that is sure. WORLD can simply reply too, so every doubt goes there."""
    route = route_of(context, message, user)
    if route.label == "WORLD" or route.confidence == 1:
        return route
    reading = context.read(message)
    clauses, topic = reading.clauses, reading.topic
    asks = any(clause.kind == "question" for clause in clauses)
    answers = last is not None and (topic in MAY_ANSWER or (not asks and "?" in last.reply))
    follows_work = last is not None and bool(last.calls) and topic in ABOUT_TIMES
    # "What are your plans?" only asks, but "will you go?" and "are you free at 7?" want something.
    requests = topic in ABOUT_TIMES and not _OPEN_QUESTION.search(message)
    mixed = len(clauses) > MAX_CLAUSES or (len(clauses) > 1 and any(it.world > 0.5 for it in clauses))
    # "Can I talk to a real person?" reads like a question about what it is.
    requests |= bool(context.character.hands_off_to) and topic in OF_ITS_NATURE
    if route.confidence < SURE_ROUTE or topic in ABOUT_WORK or answers or follows_work or requests or mixed:
        return Route(label="WORLD", confidence=0.5)
    return route


def correct(context: ResidentContext, message: str, label: str, user: str | None) -> None:
    """Send this message, and ones nearly the same, down the given route from now on."""
    route = str(label).strip().upper()
    if route not in ("SELF", "WORLD"):
        raise InputError(f"A route is SELF or WORLD, not {label!r}.")
    correct_route(context.store.db, context.name, user, checked(message, "message"), route)


def settle_as_goal(context: ResidentContext, text: str, user: str | None) -> None:
    """Route a taught request to WORLD. Few corrections are kept, so none is spent on a sure one."""
    route = route_of(context, text, user)
    if route.label == "SELF" or route.confidence < SURE_ROUTE:
        correct(context, text, "WORLD", user)
