"""Who the resident is. What its character sheet does not say, it does not claim."""

import re

from kaiverse.language.text import stem, terms, words
from kaiverse.speech.answers import lookup, news, people, present
from kaiverse.speech.answers.first_person import lemmas
from kaiverse.speech.answers.lookup import MAX_LISTED
from kaiverse.speech.answers.question import SelfQuestion
from kaiverse.speech.parts import Answer
from kaiverse.speech.phrases import data, listed
from kaiverse.tools.tool import Tool

MAX_WORDS = 14


def identity(question: SelfQuestion) -> Answer:
    who = question.character
    key = "sheet.name" if "name" in question.tokens else "sheet.identity" if who.role else "sheet.no_role"
    text = question.say(key, role=lookup.role_of(who))
    if question.gist == "character" and "name" not in question.tokens:
        text = f"{text} {lookup.described(question.context, who)}".strip()
    return Answer(text, (who.name,))


def nature(question: SelfQuestion) -> Answer:
    key = "sheet.inner_life" if question.gist == "inner_life" else "sheet.nature"
    return Answer(question.say(key), ("AI", "simulated"))


def origin(question: SelfQuestion) -> Answer:
    return home(question) if question.has("where") and "from" in question.tokens else personal(question)


def job(question: SelfQuestion) -> Answer:
    if question.closed and question.tokens[-2:-1] == ["your"]:  # "Do you like your job?"
        return personal(question)
    if role := lookup.role_of(question.character):
        return Answer(question.say("sheet.job", role=role), (role,))
    described = lookup.described(question.context, question.character)
    return Answer(described) if described else personal(question)


def home(question: SelfQuestion) -> Answer:
    if not question.character.flags.world_presence:
        return personal(question)
    place = question.character.home
    told = Answer(question.say("sheet.home", home=place), (place,))
    if question.tokens[:1] in (["are"], ["you"]) and question.has("at_home"):
        return present.place(question)
    if question.closed and question.worlds:
        return question.decide(question.worlds[0].name == place, told)
    return told


def interests(question: SelfQuestion) -> Answer:
    liked = question.character.interests[:MAX_LISTED]
    if not liked:
        return personal(question)
    return Answer(question.say("sheet.interests", interests=listed(liked)), (liked[0],))


def abilities(question: SelfQuestion) -> Answer:
    """The owner's tools come first. "Can you swim?" asks after one thing, and gets no list."""
    order = {name: at for at, name in enumerate(data("replies")["abilities"])}
    tools = sorted(question.context.own_tools, key=lambda tool: order.get(tool.name, -1))
    # A built-in tool that is not listed has no grammar, so only a model can call it.
    able = [_in_plain_words(tool) for tool in tools if tool.name in order or not tool.built_in]
    if question.closed and question.content and question.gist != "helping":
        asked = {stem(word) for word in question.content}
        able = [it for it in able if asked <= set(terms(it)) and len(asked) > 1][:1]
        if not able:
            return personal(question)
    if len(able) > MAX_LISTED + 1:
        able[MAX_LISTED:] = ["more"]
    text = question.say("sheet.abilities", able=listed(able)) if able else question.say("sheet.no_tools")
    return Answer(text, wording="fixed")


def _in_plain_words(tool: Tool) -> str:
    """What follows "I can": the opening of its description if that is a verb, or else its title."""
    if tool.built_in and tool.name in data("replies")["abilities"]:
        return str(data("replies")["abilities"][tool.name])
    opening = re.split(r"[.;:,](?:\s|$)|\n| \(", tool.description.strip())[0]
    for text in (opening, tool.title.lower()):
        first, _, rest = text.partition(" ")
        if rest and (verbs := lemmas(first).get("VERB")) and len(words(text)) <= MAX_WORDS:
            return f"{verbs[0]} {rest}".replace("_", " ")
    return f"help with {tool.title.lower()}"


def personal(question: SelfQuestion) -> Answer:
    """For a question that no sentence of the sheet answers."""
    asked = {stem(word) for word in question.content}
    if liked := next(
        (it for it in question.character.interests if asked.issuperset(terms(it) or [it])), None
    ):
        return Answer(question.say("sheet.liked", interest=liked), (liked,))
    if known := news.touching(question) or people.described(question):
        return known
    passage = lookup.in_documents(question.context, question.part.text) if asked else None
    return (
        passage
        or people.all_it_can_say(question.context, question.tokens)
        or Answer(question.say("sheet.unknown"), verdict=False)
    )
