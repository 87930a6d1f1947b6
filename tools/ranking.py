"""Rank a resident's tools for a subtask, and say which of them fit it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Literal

import numpy as np

from kaiverse.language.reading import read
from kaiverse.language.text import words
from kaiverse.memory.experience.traces import NO_TOOL, Experience, is_vouched
from kaiverse.tools import phrases
from kaiverse.tools.accounting import account, is_about_something_else, relative_arguments
from kaiverse.tools.arguments import Filler, Filling
from kaiverse.tools.arguments.taught.learner import Example
from kaiverse.tools.demand import OFFERED, demand
from kaiverse.tools.effects import changes
from kaiverse.tools.evidence import Recollection, ToolEvidence, weigh
from kaiverse.tools.guessing import mended, runs_into_order, without_values
from kaiverse.tools.option import Option, demote_failing, promote_accounted, tell_namesakes_apart
from kaiverse.tools.tool import Arguments, GrammarMatch, Tool
from kaiverse.tools.toolbox import Toolbox

Blend = Literal["learned", "house"]

CLAIMED = {"plain": 0.8, "possible": 0.3, "last_resort": 0.15}
"""The relevance of a built-in tool whose grammar matches the subtask, by the strength of the match."""
WEB_SEARCH = 0.28
"""The least relevance of a web search to a question: it comes after memory and the docs."""
KEYWORD_WEIGHT, NEAREST_WEIGHT = 0.15, 0.4
SURE, FLOOR, MARGIN = 0.38, 0.26, 0.18
"""A tool fits from SURE up; or from FLOOR up if it is the best, or takes free text and is within MARGIN."""
WORTH_ASKING = 0.33
"""Below this, a tool whose arguments are not there was probably not meant."""
PRECEDENT = 0.65
"""A past success with this likeness lets a tool fit even though its grammar does not match."""
TAUGHT_NOTHING, SAME_TEXT = 0.8, 0.98
"""Likenesses to a taught example.

Above TAUGHT_NOTHING to an example of calling no tool, only a plain order calls one. From SAME_TEXT up, the
text counts as the example itself.
"""
UNFILLED_PENALTY, LENT_PENALTY, SPARE_NUMBER_PENALTY = 0.12, 0.05, 0.05
CONSIDERED = 12
GUESSES, WORTH_GUESSING = 2, 0.3
"""If no tool fits, this many tools of at least this relevance are tried on a corrected text."""


@dataclass(frozen=True)
class Ranker:
    toolbox: Toolbox
    filler: Filler
    experience: Experience
    now: Callable[[], datetime]
    blend: Blend
    own: Collection[str]
    lent: Mapping[str, str]
    """The tools that only a colleague has, and that colleague's name."""

    def recall(self, text: str, user: str | None, *, noted: bool = False) -> list[Recollection]:
        """Return past experience of similar texts.

        With `noted`, the retrieval is kept as a silent thought.
        """
        encoder, used = self.toolbox.encoder, self.experience.similar(text, user, noted=noted)[0]
        return [(cell.data, encoder.likeness(float(cell.vector @ encoder.encode(text)))) for cell in used]

    def by_relevance(self, text: str, recalled: Sequence[Recollection]) -> list[str]:
        """The names of all tools, the most relevant first, whether or not they fit."""
        index = self.toolbox.index
        evidence = weigh(index, text, self.experience.skills.all(), recalled, self.now().timestamp())
        return [self.toolbox.tools[row].name for row in np.argsort(self._relevance(evidence, {}))[::-1]]

    def rank(
        self,
        text: str,
        readings: Sequence[str],
        recalled: Sequence[Recollection],
        user: str | None,
        *,
        every: bool = False,
    ) -> list[Option]:
        """The tools that fit, best first; with `every`, the others too.

        `readings` are the text with earlier results put in, in each way that they might be meant.
        """
        index = self.toolbox.index
        rows = [row for name, row in index.rows.items() if name in self.own or name in self.lent]
        if not rows:
            return []
        evidence = weigh(index, text, self.experience.skills.all(), recalled, self.now().timestamp())
        claims = self._claims(rows, readings)
        relevance = self._relevance(evidence, claims)
        for row in index.web_searches:
            relevance[row] = max(relevance[row], WEB_SEARCH * _is_for_the_web(text))
        for row in index.called_by(text):
            relevance[row] = max(relevance[row], SURE)
        rows.sort(key=lambda row: -relevance[row])
        best = max(
            (relevance[row] for row in rows if row not in claims or claims[row].strength == "plain"),
            default=0,
        )
        rows = [row for at, row in enumerate(rows) if every or at < CONSIDERED or row in claims]
        options = [self._option(row, float(relevance[row]), claims.get(row), evidence) for row in rows]
        for at, (row, option) in enumerate(zip(rows, options, strict=True)):
            in_reach = at < CONSIDERED or row in claims
            option.fits = in_reach and _is_relevant(option, float(best), float(evidence.nearest[row]))
            if option.fits or every:
                self._fill(option, readings, recalled, user)
            if option.fits and not option.claim:
                option.fits = self._is_asked_for(option, text, recalled, float(evidence.nearest[row]))
        if not any(it.fits and (not it.claim or it.claim.strength == "plain") for it in options):
            guess = self._guess(dict(zip(rows, options, strict=True)), text, readings, recalled, user)
            options = [guess if guess and guess.tool is it.tool else it for it in options]
        tell_namesakes_apart(options, text)
        promote_accounted(options)
        demote_failing(dict(zip(rows, options, strict=True)), evidence)
        return self._ordered(options, text, every)

    def _guess(
        self,
        options: Mapping[int, Option],
        text: str,
        readings: Sequence[str],
        recalled: Sequence[Recollection],
        user: str | None,
    ) -> Option | None:
        """Find a tool that fits, with all its arguments, once typos are corrected and values ignored."""
        index = self.toolbox.index
        rows = [row for row, it in options.items() if not it.tool.claim and not it.open_ended]
        if not rows or (bare := without_values(meant := mended(text, index.vocabulary))) in ("", text):
            return None
        relevance = self._relevance(weigh(index, bare, [], [], self.now().timestamp()), {})
        likely = [row for row in rows if relevance[row] >= WORTH_GUESSING]
        for row in sorted(likely, key=lambda row: -relevance[row])[:GUESSES]:
            option = replace(options[row], relevance=relevance[row], fits=True, guessed=True)
            self._fill(option, [mended(it, index.vocabulary) for it in readings], recalled, user)
            if option.complete and self._is_asked_for(option, meant, recalled, 0.0):
                return option
        return None

    def _claims(self, rows: Sequence[int], readings: Sequence[str]) -> dict[int, GrammarMatch]:
        """Return the built-in tools' matches for the first reading with a plain match, or else the first."""
        readers = [(row, reader) for row in rows if (reader := self.toolbox.tools[row].claim)]
        first = None
        for reading in readings:
            claims = {row: claim for row, read in readers if (claim := read(reading))}
            if any(claim.strength == "plain" for claim in claims.values()):
                return {row: claim for row, claim in claims.items() if claim.strength == "plain"}
            first = claims if first is None else first
        return first or {}

    def _relevance(self, evidence: ToolEvidence, claims: Mapping[int, GrammarMatch]) -> list[float]:
        base = evidence.practised.copy()
        keywords = KEYWORD_WEIGHT * evidence.keywords
        for row, tool in enumerate(self.toolbox.tools[: len(base)]):
            if row in claims:
                base[row], keywords[row] = CLAIMED[claims[row].strength], 0
            elif tool.claim and evidence.practised[row] - evidence.described[row] < 1e-3:
                base[row] = keywords[row] = 0  # Its grammar says no, and nobody has taught it otherwise.
                evidence.nearest[row] = 0
        relevance: list[float] = (
            base + keywords + NEAREST_WEIGHT * np.maximum(evidence.nearest - base, 0)
        ).tolist()
        return relevance

    def _option(
        self, row: int, relevance: float, claim: GrammarMatch | None, evidence: ToolEvidence
    ) -> Option:
        tool = self.toolbox.tools[row]
        score = relevance - float(evidence.setback[row]) - LENT_PENALTY * (tool.name not in self.own)
        return Option(tool, relevance, score, claim, _why(evidence, row, claim))

    def _fill(
        self, option: Option, readings: Sequence[str], recalled: Sequence[Recollection], user: str | None
    ) -> None:
        tool = option.tool
        if option.claim:
            missing = [name for name in tool.schema["required"] if name not in option.claim.arguments]
            option.filling = Filling(arguments=option.claim.arguments, missing=missing)
        elif option.fits or not tool.claim:
            examples, taught = self.experience.lessons.read(tool.name, user)
            fill = partial(
                self.filler.fill,
                tool.schema,
                tool=tool.name,
                description=tool.description,
                examples=examples,
                taught=taught,
            )
            fillings = [fill(reading) for reading in readings]
            reading, filling = min(zip(readings, fillings, strict=True), key=lambda it: len(it[1].missing))
            option.account = account(tool, reading, filling, _learned_words(tool, recalled, examples))
            option.score -= SPARE_NUMBER_PENALTY * any(map(str.isdigit, option.account.left_over))
            relative = relative_arguments(tool, reading, filling)
            if option.fits and filling.missing and not relative:
                bare = phrases.bare(reading)
                option.likely = _likely(tool, bare, filling, fill(bare, lenient=True))
            option.filling = Filling(
                arguments={name: it for name, it in filling.arguments.items() if name not in relative},
                missing=filling.missing + relative,
            )
        if not option.complete and not option.claim:
            option.score -= UNFILLED_PENALTY
            option.fits &= option.relevance >= WORTH_ASKING

    def _is_asked_for(
        self, option: Option, text: str, recalled: Sequence[Recollection], nearest: float
    ) -> bool:
        """Whether a relevant tool is worth a call, an offer or a question."""
        tool, tally, encoder = option.tool, option.account, self.toolbox.encoder
        assert tally is not None
        vouched = [(data, likeness) for data, likeness in recalled if is_vouched(data)]
        nothing, taught = (
            max((likeness for data, likeness in vouched if data["tool"] == name), default=0.0)
            for name in (NO_TOOL, tool.name)
        )
        option.demand = 1.0 if taught >= SAME_TEXT else demand(tool, read(text, encoder), tally)
        if option.demand < OFFERED and option.complete and runs_into_order(read(text, encoder), encoder):
            option.demand = OFFERED
        plain_order = tally.balanced and changes(tool) and nothing < SAME_TEXT
        if option.demand < OFFERED or (nothing > max(taught, TAUGHT_NOTHING) and not plain_order):
            return False
        if not option.complete and not tally.act_said:
            return False  # Both the action and a value would be guesses.
        return nearest >= PRECEDENT or not is_about_something_else(encoder, tool, tally, option.likely)

    def _ordered(self, options: list[Option], text: str, every: bool) -> list[Option]:
        if sum(option.fits for option in options) > 1:
            for option in options:
                option.fits &= not (option.claim and option.claim.strength == "last_resort")
        if self.blend == "house":
            cosines, overlap = (
                self.toolbox.described @ self.toolbox.encoder.encode(text),
                self.toolbox.index.overlap(text),
            )
            for option in options:
                row = self.toolbox.rows[option.tool.name]
                option.score = 0.3 * float(cosines[row]) + 0.7 * float(overlap[row])
                option.why = f"0.3 × cosine {cosines[row]:.2f} + 0.7 × keyword overlap {overlap[row]:.2f}"
        kept = [option for option in options if option.fits or (every and option.tool.name in self.own)]
        return sorted(kept, key=lambda option: -option.score)


def _likely(tool: Tool, text: str, sure: Filling, lenient: Filling) -> Arguments:
    """Return guesses for the missing arguments, but only if they explain all the rest of the text."""
    if (
        lenient.missing
        or account(tool, text, lenient, ()).left_over
        or relative_arguments(tool, text, lenient)
    ):
        return {}
    return {name: lenient.arguments[name] for name in sure.missing}


def _is_relevant(option: Option, best: float, nearest: float) -> bool:
    if option.claim:
        # If another tool clearly suits the question, memory must not answer it with an old fact.
        return option.claim.strength == "plain" or best < SURE + MARGIN
    if option.relevance < SURE and option.relevance < max(FLOOR, best - MARGIN * option.open_ended):
        return False
    return not option.tool.claim or max(nearest, option.relevance) >= PRECEDENT


def _is_for_the_web(text: str) -> bool:
    """Whether the text is a question or a search that is not about the user's own affairs."""
    request = phrases.bare(text)
    asks = phrases.opening("question", request) or phrases.opening("searching", request)
    return bool(asks) and not phrases.find_all("own_matter", request)


def _learned_words(tool: Tool, recalled: Sequence[Recollection], examples: Sequence[Example]) -> set[str]:
    """Return the words of similar texts taught or confirmed for the tool, without their argument values."""
    texts = [data["subtask"] for data, _ in recalled if data["tool"] == tool.name and is_vouched(data)]
    values = [str(value) for text, arguments in examples if text in texts for value in arguments.values()]
    return set(words(" ".join(texts))) - set(words(" ".join(values))) - {"and", "or", "but"}


def _why(evidence: ToolEvidence, row: int, claim: GrammarMatch | None) -> str:
    if claim:
        reasons = ["the wording asks for it" if claim.strength == "plain" else "it might suit this wording"]
    else:
        reasons = [f"meaning {evidence.described[row]:.2f}", f"keywords {evidence.keywords[row]:.2f}"]
        if (gain := evidence.practised[row] - evidence.described[row]) > 0.005:
            teacher = f", some of it from {evidence.teachers[row]}" if row in evidence.teachers else ""
            reasons.append(f"experience +{gain:.2f}{teacher}")
    if evidence.nearest[row] > SURE:
        reasons.append(f"it worked on a task {evidence.nearest[row]:.2f} alike")
    if evidence.setback[row] > 0.005:
        reasons.append(f"past failures -{evidence.setback[row]:.2f}")
    return ", ".join(reasons)
