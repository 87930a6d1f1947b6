"""Check that a call explains every word of a request.

With no model, a call with effects runs unasked only if no word is left over. A list of negations and
conditions would act on any wording that it lacks, so the lists that this uses name the harmless words.
"""

from dataclasses import dataclass

from kaiverse.language.encoder import Encoder
from kaiverse.language.quoting import is_quoted
from kaiverse.language.text import STOP_WORDS, stem, terms, words
from kaiverse.offline.planner.filling import Filling
from kaiverse.offline.planner.parameters import listed, parameters_of
from kaiverse.tools import phrases
from kaiverse.tools.effects import changes, looks_up
from kaiverse.tools.schema import free_text_argument
from kaiverse.tools.tool import Tool

VALUE = "<value>"
SAME_TOPIC = 0.45
"""A word at least this like one of the tool's words is taken to be about the same thing."""
MAX_COMPARED = 8


@dataclass(frozen=True)
class Account:
    left_over: list[str]
    """The words that are not in a value, and are not the tool's own, taught or harmless."""
    names_the_action: bool
    """Whether the request asks for what this tool does. "Turn on" does not ask for one that turns off."""
    names_the_topic: bool
    opens_with_the_verb: bool

    @property
    def is_clear(self) -> bool:
        return self.names_the_action and not self.left_over


def account(filling: Filling) -> Account:
    tool, taught = filling.tool, filling.taught_words
    if (whole := free_text_argument(tool.schema)) and filling.arguments[whole] == filling.passage.text:
        # The tool gets the whole request, though only a quotation in it may have been meant.
        quoted = [it.value for it in filling.passage.mentions if it.kind == "quoted" and not taught]
        said = words(phrases.bare(filling.passage.text))
        return Account(quoted, not changes(tool) or _names_the_action(tool, said, taught), True, False)
    said, own = _outside_the_values(filling), _own_stems(filling)
    known = own | {stem(word) for word in taught}
    harmless = listed("small") | (listed("asking") if takes_questions(tool) else frozenset()) | {VALUE}
    left_over = [
        word
        for at, word in enumerate(said)
        if word not in harmless and stem(word) not in known and not _only_links(said[at:], own)
    ]
    nouns = {stem(word) for word in words(tool.title)[1:] or words(tool.title)} - listed("particles")
    names_the_noun = not nouns.isdisjoint(filling.passage.stems)
    left_over += [word for word in _doubtful_values(filling, names_the_noun) if stem(word) not in known]
    verbs = {stem(word) for word in _verbs(tool) if changes(tool) or phrases.opening("reading", word)}
    on_topic = names_the_noun or not (known - verbs).isdisjoint(terms(" ".join(said)))
    opens = (
        bool(said)
        and said[0] in {*_verbs(tool), *words(f"{tool.title} {tool.description}"), *taught} - STOP_WORDS
    )
    if changes(tool):
        asks = _names_the_action(tool, said, taught)
    else:  # A request that is all values, as one in quotation marks is, asks for nothing.
        asks = set(said) != {VALUE} and (on_topic or opens or looks_up(tool))
    takes_the_object = opens and said[1:2] == [VALUE] and STOP_WORDS.issuperset(said[2:3])
    return Account(left_over, asks, on_topic or takes_the_object, opens)


def takes_questions(tool: Tool) -> bool:
    """Check whether a question may call the tool. A description like "Erase a disk" suggests that it acts."""
    has_object = words(tool.description)[1:2] in (["a"], ["an"], ["the"])
    return looks_up(tool) or not (has_object or changes(tool))


def is_about_something_else(encoder: Encoder, tool: Tool, tally: Account) -> bool:
    """Check whether only a verb or a value matched the tool, as in "cancel my flight" for orders."""
    strange = [
        word for word in tally.left_over if word.isalpha() and word not in STOP_WORDS | listed("particles")
    ]
    if tally.names_the_topic or not strange:
        return False
    own = [word for word in words(f"{tool.title} {tool.description}") if word not in STOP_WORDS]
    nouns = [word for word in dict.fromkeys(own) if word not in _verbs(tool)][:MAX_COMPARED] or own[:1]
    cosines = (float(encoder.encode(a) @ encoder.encode(b)) for a in strange[:MAX_COMPARED] for b in nouns)
    return encoder.likeness(max(cosines, default=0.0)) < SAME_TOPIC


def _outside_the_values(filling: Filling) -> list[str]:
    """Return the request's words without its courtesies, and with a placeholder for each value."""
    passage, used, request = filling.passage, set(filling.used), phrases.bare(filling.passage.text)
    for parameter in parameters_of(filling.tool):  # A number's unit belongs to it, if it was converted.
        if parameter.measures and (tokens := filling.tokens.get(parameter.name)):
            used.update(range(max(tokens) + 1, max(tokens) + 1 + passage.unit_at(max(tokens) + 1)[1]))
    start = passage.text.find(request)
    first, stop = passage.between(start, start + len(request)) if start >= 0 else (0, len(passage.words))
    said = [VALUE if at in used else passage.words[at] for at in range(first, stop)]
    kept = [word for word in said if word == VALUE or word[0].isalnum()]
    return [word for at, word in enumerate(kept) if word != VALUE or kept[at - 1 : at] != [VALUE]]


def _own_stems(filling: Filling) -> set[str]:
    """Return the stems of the tool's words. An optional argument left empty adds none, to expose a miss."""
    tool = filling.tool
    own = {*map(stem, words(tool.title)), *terms(tool.description.partition(". ")[0].partition("e.g")[0])}
    wanted = [it for it in parameters_of(tool) if it.required or it.name in filling.arguments]
    return own.union(*(it.stems | it.described for it in wanted))


def _only_links(said: list[str], own: set[str]) -> bool:
    """Check whether the first word only leads up to a value or the tool's own word, as in "to Ana"."""
    following = next((word for word in said[1:] if word not in listed("small") | listed("links")), "")
    if said[0] == "and" and VALUE not in said:
        return False
    return said[0] in listed("links") and (following == VALUE or stem(following) in own)


def _doubtful_values(filling: Filling, names_the_noun: bool) -> list[str]:
    """Return the words of the values that may have been misread, though they were taken."""
    tool, passage, doubtful = filling.tool, filling.passage, []
    filled = [it for it in parameters_of(tool) if filling.tokens.get(it.name)]
    is_relative = not listed("relative").isdisjoint(words(tool.wording))
    for parameter in filled:
        first, stop = min(filling.tokens[parameter.name]), max(filling.tokens[parameter.name]) + 1
        said, before = passage.words[first:stop], passage.word(first - 1)
        peers = [it for it in filled if (it.type, it.kind) == (parameter.type, parameter.kind)]
        if is_quoted(passage.span(first, stop)) or parameter.kind in ("text", "switch"):
            continue
        if parameter.type == "string" and not parameter.is_list and parameter.kind not in ("time", "option"):
            doubtful += [word for word in said if word in STOP_WORDS - listed("in_names")]  # "x after I go"
        if peers[1:] and (parameter.type == "any" or (changes(tool) and not names_the_noun)):
            doubtful += said  # They may have been swapped.
        if changes(tool) and parameter.kind == "number" and before == "by" and not is_relative:
            doubtful.append(before)  # It is a change, where the tool wants a new value.
        if changes(tool) and not names_the_noun and before in ("my", "our", "of"):
            doubtful += said  # "Unlock my laptop" is not about a door.
    return doubtful


def _verbs(tool: Tool) -> set[str]:
    first = {*words(tool.title)[:1], *words(tool.description)[:1]}
    return first | {word.removesuffix("s") for word in first}


def _names_the_action(tool: Tool, said: list[str], taught: set[str]) -> bool:
    own, particles = words(f"{tool.title} {tool.description}"), listed("particles")
    ways = particles.intersection(words(tool.title)) or _only_particle(tool)
    if ways and ways.isdisjoint(said) and not particles.isdisjoint(said):
        return False
    if any(word in taught and word not in STOP_WORDS and stem(word) not in map(stem, own) for word in said):
        return True
    if ways:
        return ways <= set(said)
    opens_with_noun = (
        bool(said) and said[0] in set(own) - STOP_WORDS and not phrases.opening("reading", said[0])
    )
    return not _verbs(tool).isdisjoint(said) or (
        opens_with_noun and bool(_verbs(tool) & listed("light_verbs"))
    )


def _only_particle(tool: Tool) -> frozenset[str]:
    """Return "off" for a tool that is described as "Switch a lamp off", and nothing for "on or off"."""
    about = words(tool.description.partition(". ")[0])
    found = listed("particles").intersection(about)
    return found if len(found) == 1 and found & {*about[1:2], *about[-1:]} else frozenset()
