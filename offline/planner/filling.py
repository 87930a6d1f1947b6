"""Fill a tool's arguments from a request: by its lessons first, and then by its schema."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from kaiverse.language.mentions import NUMBERS, Mention, Passage
from kaiverse.language.text import STOP_WORDS, stem, terms, words
from kaiverse.learning.examples import MAX_TOKENS, Example, Place, arguments_at
from kaiverse.offline.planner.matching import Matcher
from kaiverse.offline.planner.parameters import Parameter, listed, parameters_of
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.storage.lessons import StoredLesson
from kaiverse.tools import phrases
from kaiverse.tools.schema import faults, free_text_argument
from kaiverse.tools.tool import Arguments, Tool

MANY_LESSONS = 12
"""With this many lessons the fitted tagger reads a request. With fewer, it must be worded like one."""
NEAREST_LESSONS = 5
MIN_TAGGED_CHANCE = 0.35
MAX_ANSWER_WORDS = 6
_ANY_WORDS = ("other", "place", "person", "code", "path", "unit", "currency")
"""The kinds of parameter for which a short answer is the value, whatever its form."""

passage_of = lru_cache(maxsize=16)(Passage)  # Several tools are tried on one request.


@dataclass
class Filling:
    tool: Tool
    passage: Passage
    arguments: Arguments = field(default_factory=dict)
    tokens: dict[str, set[int]] = field(default_factory=dict)
    """For each argument, the tokens that gave it."""
    taught_words: set[str] = field(default_factory=set)
    """The words that stand outside the values in this user's nearest lessons."""

    @property
    def missing(self) -> list[str]:
        return [name for name in self.tool.schema.get("required") or () if name not in self.arguments]

    @property
    def used(self) -> frozenset[int]:
        return frozenset().union(*self.tokens.values())

    def take(self, arguments: Arguments, places: Sequence[Place] = ()) -> None:
        """Add the arguments that are valid, and that it does not have yet."""
        loose = {**self.tool.schema, "required": []}
        for name, value in arguments.items():
            if name not in self.arguments and not faults(loose, {name: value}):
                self.arguments[name] = value
                self.tokens[name] = {at for it in places if it.argument == name for at in range(*it[:2])}


def fill(deps: PlanningDeps, tool: Tool, text: str, user: str | None) -> Filling:
    filling, parameters = Filling(tool, passage_of(text)), parameters_of(tool)
    lessons = deps.learner.nearest(text, user, tool.name)
    examples = [
        (lesson, deps.learner.example(lesson.request, tool.name, lesson.arguments, user))
        for lesson in lessons[:NEAREST_LESSONS]
    ]
    vouched = [example for lesson, example in examples if lesson.source not in ("model", "call")]
    filling.taught_words = {word for example in vouched for word in example.wording} - {"and", "or", "but"}
    tagged = _take_tagged(deps, filling, [lesson for lesson in lessons if lesson.arguments])
    if tagged is None:
        _take_worded_alike(deps, filling, [example for _, example in examples])
    if whole := free_text_argument(tool.schema):
        filling.take({whole: text})
    wanted = [it for it in parameters if it.name not in filling.arguments]
    _take_matched(deps, filling, [it for it in wanted if it.required or it.name not in (tagged or ())])
    for lesson, example in examples:
        if lesson.source == "taught" and _has_wording_of(example, filling.passage):
            filling.take(example.chosen | example.unplaced)  # "Make it cosy" may have been taught as 22.
    return filling


def _take_matched(deps: PlanningDeps, filling: Filling, wanted: Sequence[Parameter]) -> None:
    if wanted:
        matcher = Matcher(filling.tool, filling.passage, deps.ranker.toolbox.encoder, _now(deps))
        for parameter, value, tokens, _ in matcher.picks(wanted, filling.used):
            filling.take({parameter.name: value}, [Place(at, at + 1, [], parameter.name) for at in tokens])


def _now(deps: PlanningDeps) -> datetime:
    return deps.ranker.now().astimezone(deps.character.zone)


def _take_tagged(deps: PlanningDeps, filling: Filling, lessons: Sequence[StoredLesson]) -> list[str] | None:
    """Use the tagger, and return the names of the arguments that it knows. Return None if there is none."""
    if len(lessons) < MANY_LESSONS or not 0 < len(filling.passage.tokens) <= MAX_TOKENS:
        return None
    last_taught = max((it.turn for it in lessons if it.source == "taught"), default=0)
    if not (model := deps.learner.argument_model(filling.tool.name, last_taught)):
        return None
    found = model.places(deps.learner.encoded(filling.passage.text))[0]
    likely = sorted((it for it in found if it[1] >= MIN_TAGGED_CHANCE), key=lambda it: -it[1])
    for parameter in parameters_of(filling.tool):
        places = [place for place, _ in likely if place.argument == parameter.name]
        places = sorted(places) if parameter.is_list else places[:1]
        filling.take(arguments_at(places, filling.passage, filling.tool.schema, _now(deps)) or {}, places)
    return list(model.styles)


def _take_worded_alike(deps: PlanningDeps, filling: Filling, examples: Sequence[Example]) -> None:
    for example in examples:
        places = _same_places(example, filling.passage)
        if arguments := arguments_at(places, filling.passage, filling.tool.schema, _now(deps)):
            filling.take(arguments, places)
            return


def _outline(passage: Passage) -> Iterator[tuple[int, int, str]]:
    """Yield the parts that make a wording, each as its tokens and a stem. A number is "#" and a time "@"."""
    numbers = {it.first: it for it in passage.mentions if it.kind in NUMBERS}
    wholes = {
        it.first: it for it in passage.mentions if it.first in passage.sealed and it.kind not in NUMBERS
    }
    at = passage.between(0, passage.text.find(phrases.bare(passage.text)))[1]
    while at < len(passage.words):
        word, mention = passage.words[at], wholes.get(at) or numbers.get(at)
        if mention:
            yield at, mention.stop, "#" if mention.kind in NUMBERS else "@" if mention.kind == "time" else "x"
        elif word[0].isalnum() and word not in ("a", "an", "the", "please", "thanks"):
            yield at, at + 1, f"_{word}" if word in STOP_WORDS else stem(word)
        at = mention.stop if mention else at + 1


def _same_places(example: Example, passage: Passage) -> list[Place]:
    """Find the values of a request that is worded like a lesson. Return none if it is worded otherwise."""
    if not example.places or len(passage.tokens) > MAX_TOKENS or STOP_WORDS.issuperset(example.wording):
        return []
    known, pattern, previous = list(_outline(example.passage)), "", None
    for first, _, part in known:
        place = next((it for it in example.places if it.first <= first < it.stop), None)
        if place is None:
            pattern += f"{re.escape(part)} "
        elif place is not previous:
            pattern += _value_pattern([it for at, _, it in known if place.first <= at < place.stop])
        previous = place
    outline = list(_outline(passage))
    said = "".join(f"{part} " for _, _, part in outline)
    match = re.fullmatch(pattern, said) if len(example.places) <= MAX_ANSWER_WORDS else None
    if not match or len(match.groups()) != len(example.places):
        return []
    places = []
    for number, place in enumerate(example.places, 1):
        parts = outline[said.count(" ", 0, match.start(number)) : said.count(" ", 0, match.end(number))]
        first, stop = parts[0][0], parts[-1][1]
        is_quoted = any(it[:3] == ("quoted", first, stop) for it in passage.mentions)
        places.append(place._replace(first=first + is_quoted, stop=stop - is_quoted))
    return places


def _value_pattern(parts: list[str]) -> str:
    """A value may hold a small word, a number or a time only if the lesson's value did."""
    if parts in (["#"], ["@"]):
        return f"({parts[0]} )"
    barred = "".join(mark for mark in "_#@" if not any(part[0] == mark for part in parts))
    return rf"((?:[^ {barred}]\S* )+?)"


def _has_wording_of(example: Example, passage: Passage) -> bool:
    wording = set(terms(" ".join(example.wording)))
    negations = listed("negations").intersection(passage.words) - set(example.wording)
    return bool(wording) and wording <= set(passage.stems) and not negations


def fill_from_answer(deps: PlanningDeps, tool: Tool, missing: Sequence[str], message: str) -> Arguments:
    """Read the answer to a question about missing arguments. Return nothing if it says anything else."""
    filling = Filling(tool, passage_of(message))
    wanted = [it for it in parameters_of(tool) if it.name in missing]
    passage, only = filling.passage, wanted[0] if len(wanted) == 1 else None
    if only and only.kind == "switch" and passage.words[0] in listed("yes") | listed("no"):
        return {only.name: passage.words[0] in listed("yes")}
    if only and only.kind in ("text", "title") and not only.is_list:
        quoted = [it.value for it in passage.mentions if it[:3] == ("quoted", 0, len(passage.words))]
        filling.take({only.name: quoted[0] if quoted else message})
        return filling.arguments
    _take_matched(deps, filling, wanted)
    if not filling.arguments:
        _take_matched(deps, filling, wanted[:1])
    rest = _rest_of_answer(filling)
    if filling.arguments:  # "I have 2 cats" holds a number, and is no answer.
        return filling.arguments if listed("links").issuperset(passage.words[at] for at in rest) else {}
    if only and only.kind in _ANY_WORDS and 0 < len(rest) <= MAX_ANSWER_WORDS:
        mention = Mention("words", rest[0], rest[-1] + 1, passage.span(rest[0], rest[-1] + 1))
        if (STOP_WORDS - listed("in_names")).isdisjoint(words(mention.value)):
            filling.take({only.name: only.value(mention, passage, _now(deps))})
    return filling.arguments


def _rest_of_answer(filling: Filling) -> list[int]:
    """Return the tokens that are not values, units, lead-ins or the tool's own words."""
    passage, known, used = filling.passage, set(terms(filling.tool.wording)), filling.used
    start = 2 if passage.word(0) == "i'm" and passage.word(1) in listed("links") else 0
    return [
        at
        for at, word in enumerate(passage.words[start:], start)
        if word[0].isalnum()
        and word not in listed("lead_ins")
        and at not in used
        and passage.stems[at] not in known
        and not passage.unit_at(at)[0]
    ]


def fill_with_model(deps: PlanningDeps, filling: Filling) -> None:
    """With `planning="local"`, let the model fill what is missing. A value that it made up is not used."""
    assert deps.model_client is not None
    tool, passage = filling.tool, filling.passage
    prompt = prompts()["fill"].format(
        tool=tool.name, description=tool.description, today=f"{_now(deps):%A %Y-%m-%d}", text=passage.text
    )
    # Nothing is required of the model, or it would have to make something up.
    found = deps.model_client.structured(prompt, {**tool.schema, "required": []}) or {}
    known = {name: it for name, it in found.items() if name in tool.schema.get("properties", {})}
    example = deps.learner.example(passage.text, tool.name, known, None)
    stated = {name: it for name, it in known.items() if name not in example.unplaced and it is not None}
    for name in stated:
        filling.arguments.pop(name, None)
    filling.take(stated, example.places)
