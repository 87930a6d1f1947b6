"""Match the values in a request to a tool's parameters, from the schema alone.

Each parameter lists the mentions that suit its type, and gives each some points for what stands around it.
Points are log odds against leaving the parameter empty. A value is taken only if nearly every good way of
sharing out the mentions agrees on it.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby, pairwise
from math import exp
from typing import Any, NamedTuple

from kaiverse.language.encoder import Encoder
from kaiverse.language.mentions import NUMBERS, Mention, Passage
from kaiverse.language.numerals import tokenize
from kaiverse.language.text import STOP_WORDS, stem, terms
from kaiverse.offline.planner.parameters import Parameter, listed, parameters_of, table
from kaiverse.tools import phrases
from kaiverse.tools.effects import looks_up
from kaiverse.tools.tool import Tool

MIN_CHANCE = 0.75
BEAM, MAX_CANDIDATES = 32, 40
STRONG, FAIR, WEAK = 4.0, 2.5, 1.0
"""The points for a hint that nearly settles a value, for a good one, and for a slight one."""

_ARTICLES = frozenset(["a", "an", "the", "some"])
_SEPARATORS = frozenset([",", "and", "&", ";"])
_FORMS = {
    "number": NUMBERS,
    "year": ("year",),
    "email": ("email",),
    "url": ("url", "quoted"),
    "path": ("path", "quoted"),
    "phone": ("phone",),
    "time": ("time",),
    "command": ("quoted",),
    "code": ("code", "quoted", *NUMBERS),
    "text": ("quoted",),
}
"""The only kinds of mention that these kinds of parameter take."""


class Pick(NamedTuple):
    parameter: Parameter
    value: Any
    tokens: frozenset[int]
    points: float = 0.0


class Matcher:
    """One request against one tool."""

    def __init__(self, tool: Tool, passage: Passage, encoder: Encoder, now: datetime) -> None:
        self._passage, self._encoder, self._now = passage, encoder, now
        self._parameters, self._looks_up = parameters_of(tool), looks_up(tool)
        self._tool_stems = set(
            terms(f"{tool.title} {tool.description.partition('. ')[0].partition('e.g')[0]}")
        )
        self._own_stems = self._tool_stems.union(*(it.stems for it in self._parameters))

    def picks(self, wanted: Sequence[Parameter], taken: frozenset[int] = frozenset()) -> list[Pick]:
        """Return the values that are beyond doubt for these parameters, among the tokens not yet taken."""
        beam: list[tuple[float, frozenset[int], tuple[Pick, ...]]] = [(0.0, taken, ())]
        for parameter in wanted:
            choices = self._choices(parameter, wanted)
            beam += [
                (points + pick.points, used | pick.tokens, (*picks, pick))
                for points, used, picks in beam
                for pick in choices
                if used.isdisjoint(pick.tokens)
            ]
            beam = sorted(beam, key=lambda way: -way[0])[:BEAM]
        most, used, best = beam[0]
        weights = [(exp(points - most), [it[:2] for it in picks]) for points, _, picks in beam]
        needed = MIN_CHANCE * sum(weight for weight, _ in weights)
        agreed = (
            pick for pick in best if sum(weight for weight, way in weights if pick[:2] in way) >= needed
        )
        return [pick for pick in agreed if pick.value is not None and not self._has_a_twin(pick, used)]

    def _choices(self, parameter: Parameter, wanted: Sequence[Parameter]) -> list[Pick]:
        """A mention that gives no valid value stays a choice, so that no lesser one takes its place."""
        if parameter.kind == "switch":
            return list(self._switch(parameter))
        mentions = self._candidates(parameter)[:MAX_CANDIDATES]
        in_turn = self._in_turn(parameter, wanted, mentions)
        converts = not any(it.kind == "unit" for it in self._parameters)
        picks: dict[tuple[int, int], Pick] = {}
        for mention in mentions:
            points = (2.0 if parameter.required else -2.0) + self._fit(parameter, mention)
            points += self._label(parameter, mention) + self._cue(parameter, mention)
            points += FAIR * (mention.first == in_turn)
            value = parameter.value(mention, self._passage, self._now, converts=converts)
            if (place := mention[1:3]) not in picks or points > picks[place].points:
                picks[place] = Pick(parameter, value, frozenset(mention.tokens), points)
        return list(picks.values())

    def _in_turn(self, parameter: Parameter, wanted: Sequence[Parameter], found: Sequence[Mention]) -> int:
        """In a plain series, such as "4 and 5", values follow the parameters' order. Return its place."""
        kind = parameter.kind, parameter.is_list
        peers = [it for it in wanted if it.required and (it.kind, it.is_list) == kind]
        firm = [it for it in found if it.kind != "words"] or found
        starts = sorted({it.first for it in firm})
        series = [max((it for it in firm if it.first == at), key=lambda it: it.stop) for at in starts]
        for at in range(len(series) - len(peers) + 1) if parameter in peers and peers[1:] else ():
            run, rest = series[at : at + len(peers)], [*series[:at][-1:], *series[at + len(peers) :][:1]]
            if all(self._are_in_series(*pair) for pair in pairwise(run)) and not any(
                self._are_in_series(it, run[0]) or self._are_in_series(run[-1], it) for it in rest
            ):
                return run[peers.index(parameter)].first
        return -1

    def _are_in_series(self, left: Mention, right: Mention) -> bool:
        after_unit = left.stop + (self._passage.unit_at(left.stop)[1] if left.unit else 0)
        gap = set(self._passage.words[after_unit : right.first]) - _ARTICLES
        return left.stop <= right.first and bool(gap) and gap <= _SEPARATORS | {"to", "by", "x"}

    def _candidates(self, parameter: Parameter) -> list[Mention]:
        kind, mentions = parameter.kind, self._passage.mentions
        if kind == "json":
            return [it for it in self._json() if isinstance(it.value, list) == parameter.is_list]
        found = list(self._named(parameter))
        if kind in _FORMS:
            found += [it for it in mentions if it.kind in _FORMS[kind]]
        elif kind == "title" and any(it.kind == "text" for it in self._parameters):
            found += [
                it for it in mentions if it.kind == "quoted"
            ]  # A subject must be marked off from a body.
        elif kind != "option":
            found += [*(it for it in mentions if self._is_wording(parameter, it)), *self._plain_words()]
        if parameter.is_list:
            return self._lists(found)
        if kind == "place":
            found += self._places_with_regions()
        return [*found, *self._prose(parameter)] if kind in ("text", "title") else found

    def _is_wording(self, parameter: Parameter, mention: Mention) -> bool:
        """Check whether a mention can be the value of a parameter that takes any words."""
        if mention.kind == "time":  # A capital marks a title, as in "play Yesterday".
            has_no_time = all(it.kind != "time" for it in self._parameters)
            return parameter.kind == "title" and has_no_time and mention.value.istitle()
        return parameter.type == "any" or mention.kind not in NUMBERS

    def _named(self, parameter: Parameter) -> Iterator[Mention]:
        """Find an enum's options and a description's examples. An option keeps the schema's spelling."""
        passage = self._passage
        examples = parameter.examples if parameter.type == "string" and parameter.kind != "time" else []
        for option in parameter.options or examples:
            key = [stem(token.word) for token in tokenize(str(option)) if token.word not in ("-", "_")]
            for at in range(len(passage.words)) if key else ():
                if passage.stems[at : at + len(key)] != key or self._is_negated(at):
                    continue
                said = passage.span(at, at + len(key))
                if said == option or said.lower() not in STOP_WORDS - {"on"}:
                    keeps_spelling = parameter.options or parameter.kind == "unit"
                    yield Mention("option", at, at + len(key), option if keeps_spelling else said)

    def _places_with_regions(self) -> Iterator[Mention]:
        """Find a place that has two names, such as "Denver, Colorado"."""
        names = [it for it in self._passage.mentions if it.kind == "name"]
        for town, region in pairwise(names):
            if self._passage.words[town.stop : region.first] == [","]:
                yield Mention("place", town.first, region.stop, self._passage.span(town.first, region.stop))

    def _plain_words(self) -> Iterator[Mention]:
        """Find the runs of words that are neither small words nor the tool's own."""
        passage = self._passage
        idle = STOP_WORDS | listed("vague") | listed("asking") | listed("small")
        counted = {at for it in passage.mentions if it.kind in (*NUMBERS, "name") for at in it.tokens}

        def is_plain(at: int) -> bool:
            word = passage.words[at]
            is_verb = at == 0 and phrases.opening("verb", word)
            is_free = at not in passage.sealed and at not in counted and word[0].isalpha()
            return is_free and word not in idle and passage.stems[at] not in self._own_stems and not is_verb

        for is_run, group in groupby(range(len(passage.words)), is_plain):
            if is_run:
                first, *rest = group
                stop = first + 1 + len(rest)
                if rest or passage.words[first] not in table("kinds")["place"]:  # "My town" names none.
                    yield Mention("words", first, stop, passage.span(first, stop))

    def _prose(self, parameter: Parameter) -> Iterator[Mention]:
        """Find free text. It follows a label such as "saying", or else is what the tool's own words leave."""
        passage, size = self._passage, len(self._passage.words)
        labels = {at: it for it in self._parameters for at in range(1, size) if self._introduces(it, at)}
        if starts := [at + 1 for at, it in labels.items() if it is parameter]:
            first = starts[0] + (passage.word(starts[0]) in (":", "is", "="))
            if any(it.kind == "quoted" and it.first == first for it in passage.mentions):
                return
            others = (at for at, it in labels.items() if at > first and it is not parameter)
            stop = next(others, size) if parameter.kind == "title" else size
            while stop < size and passage.word(stop - 1) in (",", "and", "with", "the"):
                stop -= 1
            if first < stop:
                yield Mention("prose", first, stop, passage.span(first, stop))
            return
        if parameter.kind == "text" and self._looks_up:
            return  # In "analyse the reviews of Angelina", those words only describe the text.
        frame = STOP_WORDS | listed("vague") | listed("asking") | listed("small")
        inner = [
            at
            for at, word in enumerate(passage.words[1:], 1)
            if word[0].isalnum()
            and word not in frame
            and passage.stems[at] not in self._own_stems
            and at not in passage.sealed
        ]
        # In "text Ana", a name is all that is left, and it is no text.
        is_other = any(
            it.kind == "quoted" or (it.kind == "name" and it.tokens >= set(inner)) for it in passage.mentions
        )
        if inner and not is_other and passage.sealed.isdisjoint(range(inner[0], inner[-1])):
            yield Mention("words", inner[0], inner[-1] + 1, passage.span(inner[0], inner[-1] + 1))

    def _introduces(self, parameter: Parameter, at: int) -> bool:
        """Check whether this token says that the parameter's free text comes next."""
        passage = self._passage
        if parameter.kind not in ("text", "title") or at in passage.sealed:
            return False
        is_named = passage.stems[at] in parameter.stems - self._tool_stems
        is_colon = passage.words[at] == ":" and parameter.kind == "text"
        is_colon = is_colon and passage.stems[at - 1] not in self._own_stems - self._tool_stems
        return is_named or is_colon or parameter.kind in table("cues").get(passage.words[at], ())

    def _lists(self, items: Sequence[Mention]) -> list[Mention]:
        """Group the mentions that only commas and "and" part."""
        runs: list[list[Mention]] = []
        for item in sorted(items, key=lambda it: (it.first, -it.stop)):
            last = runs[-1][-1] if runs else None
            gap = set(self._passage.words[last.stop + bool(last.unit) : item.first]) if last else set()
            if not last or gap - _SEPARATORS - _ARTICLES:
                runs.append([item])
            elif item.first >= last.stop:
                runs[-1].append(item)
        return [Mention("list", run[0].first, run[-1].stop, run, run[0].unit) for run in runs]

    def _json(self) -> Iterator[Mention]:
        passage, end = self._passage, 0
        for start in [token.start for token in passage.tokens if token.word in ("[", "{")][:MAX_CANDIDATES]:
            with suppress(ValueError, RecursionError):
                if start >= end:
                    value, end = json.JSONDecoder().raw_decode(passage.text, start)
                    yield Mention("json", *passage.between(start, end), value)

    def _switch(self, parameter: Parameter) -> Iterator[Pick]:
        """A switch is true if the request names it, and false if it denies it."""
        passage = self._passage
        own = {stem(word) for word in parameter.words if word not in listed("switches") | STOP_WORDS}
        wanted = (own - self._tool_stems) or own
        free = [at for at in range(len(passage.words)) if at not in passage.sealed]
        places = [at for at in free if passage.stems[at] in wanted]
        if places and 2 * len({passage.stems[at] for at in places}) >= len(wanted):
            after = [word for word in passage.words[places[-1] + 1 :][:2] if word not in ("=", ":", "is")]
            is_denied = listed("no") & {*after[:1], passage.word(places[0] - 1)} or self._is_negated(
                places[0]
            )
            yield Pick(parameter, not is_denied, frozenset(), 2 * STRONG)
        elif parameter.required or not own:
            for value, said in ((False, ("off", "false", "disable")), (True, ("on", "true", "enable"))):
                yield from (
                    Pick(parameter, value, frozenset([at]), STRONG)
                    for at in free
                    if passage.words[at] in said
                )

    def _fit(self, parameter: Parameter, mention: Mention) -> float:
        """Give points for how well the mention itself suits the parameter."""
        if mention.kind == "list":
            return self._fit(parameter, mention.value[0]) + FAIR * (len(mention.value) > 1)
        if mention.kind in ("option", "json", "prose") or (mention.kind == parameter.kind != "number"):
            return STRONG + WEAK * (mention.kind in ("option", "prose"))
        if mention.kind in NUMBERS:
            if mention.unit and parameter.measures:
                return STRONG if mention.unit.measure in parameter.measures else -STRONG
            if mention.kind == "year" and parameter.kind != "code":
                # "Track parcel 2033" has no other number for the call to take.
                is_the_only = sum(it.kind in NUMBERS for it in self._passage.mentions) == 1
                return 0.0 if is_the_only and parameter.required and not self._parameters[1:] else -FAIR
            counts = not mention.unit and self._after(mention) and listed("counts") & set(parameter.words)
            return STRONG * bool(counts and not parameter.required)  # As in "3 dice".
        label = " ".join(parameter.words)
        cosine = float(
            self._encoder.encode(mention.value[:200]) @ self._encoder.encode(label or parameter.name)
        )
        meaning = 2 * STRONG * (min(self._encoder.likeness(cosine), 0.55) - 0.3)
        if mention.kind != "words":
            # A name that runs on, as "Canadian" does in "Canadian dollars", may be only part of the value.
            runs_on = mention.kind == "name" and any(it.first == mention.stop for it in self._plain_words())
            return meaning + (STRONG if mention.kind == "quoted" else WEAK - FAIR * runs_on)
        if parameter.kind in ("text", "title"):
            meaning = 0.0  # Any words at all may be a text.
        before = self._before(mention)[:1]
        is_counted = self._passage.tokens[mention.first - 1].value is not None
        follows = is_counted or (
            bool(before)
            and (before[0] == 0 or self._passage.words[before[0]] in listed("links") - {"is"} | {"by"})
        )
        touches = any(self._passage.stems[at] in self._own_stems for at in before + self._after(mention)[:1])
        return meaning - (0 if (follows or touches) and mention.first else FAIR if touches else STRONG)

    def _label(self, parameter: Parameter, mention: Mention) -> float:
        """Give points for the parameter's name or description beside the mention, as in "a radius of 5"."""
        passage = self._passage
        before = [at for at in self._before(mention) if passage.words[at] not in STOP_WORDS - parameter.stems]
        inside = sorted(mention.tokens) if mention.kind == "name" else []
        sides = before[:3], self._after(mention)[:2], inside[-1:]
        return max(
            sum(self._weight(parameter, passage.stems[at]) * 0.6**far for far, at in enumerate(side))
            for side in sides
        )

    def _weight(self, parameter: Parameter, term: str) -> float:
        """A word says less the more parameters have it, and less in a description than in a name."""
        named = sum(term in it.stems for it in self._parameters)
        if term in parameter.stems:
            return STRONG / named
        if term in parameter.described and not named:
            return FAIR / sum(term in it.described for it in self._parameters)
        return -WEAK * bool(named)

    def _cue(self, parameter: Parameter, mention: Mention) -> float:
        """Give points for the word before the mention, as "from" points to an origin."""
        word = next((self._passage.words[at] for at in self._before(mention)), "")
        names = {*parameter.words, parameter.kind}
        if (
            parameter.kind in ("unit", "currency")
            and self._passage.tokens[mention.first - 1].value is not None
        ):
            word = "from"  # The unit beside the amount is the one to convert from.
        if names & table("cues").get(word, set()):
            return FAIR
        opposite = {"from": "into", "to": "from"}.get(word, "")
        return -FAIR * bool(names & table("cues").get(opposite, set()))

    def _before(self, mention: Mention) -> list[int]:
        """Return the words that lead up to a mention, nearest first, as far back as another value."""
        passage, found = self._passage, []
        for at in range(mention.first - 1, max(mention.first - 7, -1), -1):
            word = passage.words[at]
            if word in (*_SEPARATORS, ".") or at in passage.sealed or passage.tokens[at].value is not None:
                break
            if word[0].isalnum() and (word not in _ARTICLES or passage.word(at + 1) == "="):
                found.append(at)
        return found

    def _after(self, mention: Mention) -> list[int]:
        """Return the words that follow a mention directly, as "sides" does in "20 sides"."""
        passage, found = self._passage, list[int]()
        for at in range(mention.stop + (passage.word(mention.stop) in ("-", "%")), len(passage.words)):
            if not passage.words[at].isalpha() or passage.words[at] in STOP_WORDS or len(found) == 3:
                break
            found.append(at)
        return found

    def _is_negated(self, at: int) -> bool:
        lead = self._before(Mention("words", at, at + 1, ""))[:3]
        return any(self._passage.words[it] in listed("negations") for it in lead)

    def _has_a_twin(self, pick: Pick, used: frozenset[int]) -> bool:
        """Check for a second value that the call has no room for, as in "the weather in Oslo and Lima"."""
        if not pick.tokens:
            return False
        first, last = min(pick.tokens), max(pick.tokens)
        for other in self._candidates(pick.parameter)[:MAX_CANDIDATES]:
            gap = self._passage.words[last + 1 : other.first] or self._passage.words[other.stop : first]
            joints = [word for word in gap if word not in _ARTICLES and word not in ("in", "for", ",")]
            if used.isdisjoint(other.tokens) and joints in (["and"], ["or"]):
                return True
        return False
