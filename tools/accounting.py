"""Check that a tool call explains every word of a request.

With no model, a call with effects runs without confirmation only if no word is left over. A list of
negations and conditions would act on any wording that it lacks, so these lists name the harmless words.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from kaiverse.language.encoder import Encoder
from kaiverse.language.plain import spaced
from kaiverse.language.quoting import PATH, mask, quotations
from kaiverse.language.text import STOP_WORDS, bundled, stem, terms, words
from kaiverse.tools import phrases
from kaiverse.tools.arguments import Filling, free_text_argument
from kaiverse.tools.effects import changes, looks_up, takes_questions
from kaiverse.tools.tool import Arguments, Tool

VALUE = "ꙮ"
"""A placeholder that replaces an argument's words in the text."""
SAME_MATTER = 0.45
"""A word at least this similar to one of the tool's words is taken to be about the same thing."""
MAX_COMPARED = 8


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(bundled("kaiverse.tools", "accounting.toml")[name].split())


@dataclass(frozen=True)
class Account:
    left_over: list[str]
    """The words that are not in an argument, the tool's own or learned words, or a courtesy."""
    act_said: bool
    """Whether the text asks for what this tool does. "Turn on" does not ask for a tool that turns off."""
    thing_said: bool
    """Whether the text names what the tool works on."""
    opens: bool = False
    """Whether the text begins with one of the tool's own or learned words, as an order does."""
    prose: bool = False
    """Whether an argument is free text, which can take any word."""
    on_topic: bool = False
    """Whether the text has one of the tool's own words, other than its verb."""
    other_act: bool = False
    """Whether the text begins by ordering another change, such as "delete" for a tool that only finds."""
    direct: bool = False
    """Whether the whole object of the tool's verb is an argument, so any other words are an aside."""

    @property
    def balanced(self) -> bool:
        return self.act_said and not self.left_over


def account(tool: Tool, text: str, filling: Filling, learned: Collection[str]) -> Account:
    """Compare the text with the call. `learned` has the words of texts taught or confirmed for the tool."""
    own, known = _own_stems(tool, filling), {stem(word) for word in learned}
    if whole := free_text_argument(tool.schema):
        # The tool gets the whole text, though only a quotation in it may have been meant for the tool.
        quoted = [text[start + 1 : end - 1] for start, end in quotations(text)]
        unsure = quoted if filling.arguments.get(whole) == text and not known else []
        return Account(unsure, not changes(tool) or _says_act(tool, words(phrases.bare(text)), learned), True)
    said = words(
        phrases.bare(re.sub(PATH, lambda path: re.sub(r"\W", "0", path[0]), _without_values(text, filling)))
    )
    free = _listed("small") | (_listed("asking") if takes_questions(tool) else frozenset())
    left_over = [
        word
        for at, word in enumerate(said)
        if word != VALUE and word not in free and stem(word) not in own | known and not _links(said, at, own)
    ]
    things = {stem(word) for word in words(tool.title)[1:] or words(tool.title)} - _listed("particles")
    thing_said = not things.isdisjoint(map(stem, words(text)))
    doubtful = _swallowed(text, filling) + (
        [] if thing_said or not changes(tool) else _other_things(text, filling)
    )
    left_over += [word for word in doubtful + _untyped(tool, filling) if stem(word) not in known]
    topic = (own | known) - {stem(word) for word in _verbs(tool) if changes(tool) or _only_looks(word)}
    on_topic = thing_said or not topic.isdisjoint(terms(" ".join(said)))
    opens = _opens(tool, said)
    # A text that is all values, as one in quotation marks is, asks for nothing.
    asks = set(said) != {VALUE} and (on_topic or looks_up(tool) or opens)
    act_said = _says_act(tool, said, learned) if changes(tool) else asks
    other_act = said[:1] == left_over[:1] and bool(phrases.opening("change", " ".join(said[:1])))
    as_taught = not left_over and any(word in learned and word not in STOP_WORDS for word in said[:1])
    prose, direct = _has_prose(filling), _is_direct(tool, said)
    return Account(left_over, act_said, thing_said, opens or as_taught, prose, on_topic, other_act, direct)


def is_about_something_else(encoder: Encoder, tool: Tool, tally: Account, likely: Arguments) -> bool:
    """Whether the topic is not the tool's, and only a verb or a value matched, as in "cancel my flight"."""
    known = STOP_WORDS.union(words(" ".join(map(str, likely.values()))) if tally.opens else ())
    strange = [word for word in tally.left_over if word not in known and word.isalpha()]
    if tally.thing_said or tally.on_topic or tally.direct or _listed("particles").issuperset(strange):
        return False
    own = [word for word in words(f"{tool.title} {tool.description}") if word not in STOP_WORDS]
    nouns = [word for word in dict.fromkeys(own) if word not in _verbs(tool)][:MAX_COMPARED] or own[:1]
    cosines = (float(encoder.encode(a) @ encoder.encode(b)) for a in strange[:MAX_COMPARED] for b in nouns)
    return encoder.likeness(max(cosines, default=0.0)) < SAME_MATTER


def relative_arguments(tool: Tool, text: str, filling: Filling) -> list[str]:
    """Name the numeric arguments that follow "by" (a change), if the tool expects an absolute value."""
    if not changes(tool) or not _listed("relative").isdisjoint(words(tool.wording)):
        return []
    numbers = [name for name, value in filling.arguments.items() if type(value) in (int, float)]
    return [
        n for n in numbers if any(words(text[:start])[-1:] == ["by"] for start, _ in filling.spans.get(n, []))
    ]


def _own_stems(tool: Tool, filling: Filling) -> set[str]:
    """Return the stems of the tool's words. An unfilled optional argument adds none, to expose a miss."""
    fields = tool.schema.get("properties", {})
    wanted = [name for name in fields if name in filling.arguments or name in filling.missing]
    about = [str(fields[name].get("description", "")) for name in wanted if isinstance(fields[name], dict)]
    first_sentences = [text.partition(". ")[0].partition("e.g")[0] for text in (tool.description, *about)]
    content = [word for word in words(" ".join(first_sentences)) if word not in STOP_WORDS]
    return {stem(word) for word in [*words(" ".join([tool.title, *map(spaced, wanted)])), *content]}


def _without_values(text: str, filling: Filling) -> str:
    for start, end in sorted((span for spans in filling.spans.values() for span in spans), reverse=True):
        text = f"{text[:start]} {VALUE} {text[end:]}"
    return text


def _links(said: list[str], at: int, own: set[str]) -> bool:
    """Whether a word only leads up to a value or to the tool's own word, as "to" does in "send it to Ana"."""
    following = next((word for word in said[at + 1 :] if word not in _listed("small") | _listed("links")), "")
    if said[at] == "and":
        return following == VALUE or (stem(following) in own and VALUE in said[at:])
    return said[at] in _listed("links") and (following == VALUE or stem(following) in own)


def _swallowed(text: str, filling: Filling) -> list[str]:
    """Return the stop words in an unquoted name or id, which may be too long: "the garage after I leave"."""
    masked = mask(text)
    inside = [
        word
        for name, spans in filling.spans.items()
        if isinstance(filling.arguments.get(name), str) and not phrases.is_only("text_argument", name)
        for start, end in spans
        for word in words(masked[start:end])
    ]
    return [word for word in inside if word in STOP_WORDS and word not in _listed("in_names")]


def _untyped(tool: Tool, filling: Filling) -> list[str]:
    """Return the words given to untyped arguments if there are several, as they may have been swapped."""
    fields = tool.schema.get("properties", {})
    untyped = [
        it for name, it in filling.arguments.items() if set(fields.get(name, ())) <= {"description", "title"}
    ]
    return words(" ".join(it for it in untyped if isinstance(it, str))) if untyped[1:] else []


def _has_prose(filling: Filling) -> bool:
    return any(phrases.is_only("text_argument", name) for name in filling.arguments)


def _other_things(text: str, filling: Filling) -> list[str]:
    """Return the words that suggest another object than the tool's, such as the "my" of "lock my laptop"."""
    numbers = [str(value) for value in filling.arguments.values() if type(value) in (int, float)]
    signs = [word for word in words(mask(text)) if word in _listed("owning")]
    ids = [str(it) for name, it in filling.arguments.items() if words(spaced(name))[-1:] == ["id"]]
    # A bare name is seldom an id: "cancel Netflix".
    names = [it.casefold() for it in ids if it.replace(" ", "").isalpha()]
    # If there are several numbers, nothing says which argument each belongs to.
    return (numbers if numbers[1:] else []) + names + ([] if _has_prose(filling) else signs)


def _verbs(tool: Tool) -> set[str]:
    first = {*words(tool.title)[:1], *words(tool.description)[:1]}
    return first | {word.removesuffix("s") for word in first}


def _only_looks(verb: str) -> bool:
    return bool(phrases.opening("reading", verb))


def _opens(tool: Tool, said: list[str]) -> bool:
    """Whether the first word is exactly one of the tool's. Stems won't do: "emailed" is not an order."""
    return bool(said) and said[0] in {*_verbs(tool), *words(f"{tool.title} {tool.description}")} - STOP_WORDS


def _is_direct(tool: Tool, said: list[str]) -> bool:
    beyond = [word for word in said[1:] if word != VALUE]
    return said[1:2] == [VALUE] and said[0] in _verbs(tool) and STOP_WORDS.issuperset(beyond[:1])


def _says_act(tool: Tool, said: list[str], learned: Collection[str]) -> bool:
    title, verbs = words(tool.title), _verbs(tool)
    own = {stem(word) for word in title} | {stem(word) for word in words(tool.description)}
    taught = {word for word in learned if word not in STOP_WORDS and stem(word) not in own}
    ways = _listed("particles").intersection(title) or _one_way(tool)
    if ways and not (_listed("particles") - ways).isdisjoint(said) and ways.isdisjoint(said):
        return False
    if not taught.isdisjoint(said):
        return True
    if ways:
        return ways <= set(said)
    # If the tool's verb says little, its noun can be the order: "email Ana", "timer, 5 minutes".
    by_thing = (
        not verbs.isdisjoint(_listed("light_verbs")) and _opens(tool, said) and not _only_looks(said[0])
    )
    return by_thing or not verbs.isdisjoint(said)


def _one_way(tool: Tool) -> frozenset[str]:
    """Return the tool's one direction: "off" for "Switch a lamp off", but none for "on or off"."""
    about = words(tool.description.partition(". ")[0])
    ways = _listed("particles").intersection([*about[1:2], *about[-1:]])
    alone = len(_listed("particles").intersection(about)) == 1
    return ways if alone and not looks_up(tool) else frozenset()
