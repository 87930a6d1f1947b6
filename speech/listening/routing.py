"""The route of one text for one resident, and the routes that its users settle."""

from kaiverse.base.errors import InputError
from kaiverse.language.router import Route
from kaiverse.language.text import checked, words
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.holdings import claim
from kaiverse.speech.listening.remarks import is_foreign
from kaiverse.speech.phrases import heard, holds
from kaiverse.storage.routes import correct_route, corrected_routes

SURE = 0.9
DOUBT = 0.1
"""A claim that falls short by less than this leaves the route in doubt."""
ODDS_PER_LIKENESS = 15
WORLD_ODDS = 3


def route_of(context: SpeechContext, text: str, user: str | None) -> Route:
    """By the router, then by what the resident has, and last by what was taught."""
    if not context.character.flags.live_self_in_prompt:
        return Route(label="WORLD", confidence=1.0)
    asked = (text, context.name, context.colleagues, corrections(context, user))
    if is_foreign(text, context.store.encoder):  # The topics' answers would read it as English.
        return context.router.route(*asked, least_odds=WORLD_ODDS)
    route = context.router.route(*asked)
    if route.label == "SELF" and _is_an_errand(context, text, route):
        return context.router.route(*asked, least_odds=WORLD_ODDS)
    if route.label == "SELF" and (claimed := claim(context, text, user)) > -DOUBT:
        return context.router.route(*asked, least_odds=ODDS_PER_LIKENESS * claimed)
    return route


def _is_an_errand(context: SpeechContext, text: str, route: Route) -> bool:
    """An order that does not speak of the resident, though its names or verbs may be new to the router."""
    titles = [words(context.toolbox.tools[row].title) for row in context.given_tools]
    names_a_tool = any(words(text)[: len(title)] == title for title in titles)
    if not (names_a_tool or route.confidence < SURE) or holds(heard(text), "you"):
        return False
    clause = context.read(text).clauses[0]
    return names_a_tool or (clause.kind == "order" and clause.confidence >= SURE)


def corrections(context: SpeechContext, user: str | None) -> list[tuple[str, str]]:
    return corrected_routes(context.store.db, context.name, user)


def correct(context: SpeechContext, message: str, label: str, user: str | None) -> None:
    """Send this message, and ones nearly the same, down the given route from now on."""
    route = str(label).strip().upper()
    if route not in ("SELF", "WORLD"):
        raise InputError(f"A route is SELF or WORLD, not {label!r}.")
    correct_route(context.store.db, context.name, user, checked(message, "message"), route)


def settle_as_goal(context: SpeechContext, text: str, user: str | None) -> None:
    """For a taught call. Few corrections are kept, so none is spent on a text that is surely WORLD anyway."""
    route = route_of(context, text, user)
    if route.label == "SELF" or route.confidence < SURE:
        correct(context, text, "WORLD", user)
