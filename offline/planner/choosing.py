"""Choose the tool for one clause: by a built-in tool's grammar, or else by resonance and experience."""

from collections.abc import Sequence
from dataclasses import dataclass

from kaiverse.language.reading import read
from kaiverse.language.text import terms, words
from kaiverse.learning.examples import DECLINE
from kaiverse.learning.experience import is_vouched
from kaiverse.learning.ranking import Evidence
from kaiverse.offline.planner.accounting import Account, account, is_about_something_else
from kaiverse.offline.planner.filling import Filling, fill, passage_of
from kaiverse.offline.planner.grammars import GRAMMAR, Match, matches
from kaiverse.planning.deps import PlanningDeps
from kaiverse.tools.effects import changes
from kaiverse.tools.schema import free_text_argument
from kaiverse.tools.tool import Tool

RELEVANT, FLOOR, MARGIN = 0.38, 0.26, 0.18
"""A tool fits from RELEVANT up. From FLOOR up, it must be the best, or take free text within MARGIN."""
WORTH_ASKING = 0.33
"""Below this relevance, a tool whose arguments are missing was probably not meant."""
BY_GRAMMAR = {"exact": 0.8, "possible": 0.3, "last_resort": 0.15}
WEB_SEARCH = 0.28
"""The least relevance of a web search to a question, which puts it after memory and the documents."""
PRECEDENT, TAUGHT_NOTHING, SAME_REQUEST = 0.65, 0.8, 0.98
"""Likenesses: to a success that makes a tool fit, to a lesson of no call, and to the request itself."""
OFFERED, ORDERED = 0.25, 0.5
"""Below OFFERED a clause is no request. Below ORDERED, a call with effects is offered and not made."""
MISSING_PENALTY, LENT_PENALTY = 0.12, 0.05
CONSIDERED = 12


@dataclass
class Option:
    """A tool as a possible answer to one clause."""

    tool: Tool
    relevance: float
    score: float
    why: str
    match: Match | None
    """How a built-in tool's grammar read the clause."""
    filling: Filling
    fits: bool = False
    account: Account | None = None
    demand: float = 1.0
    """How strongly the clause asks for this tool now, from 0 to 1."""

    @property
    def is_complete(self) -> bool:
        return not self.filling.missing

    @property
    def is_exact(self) -> bool:
        return self.match is not None and self.match.strength == "exact"

    @property
    def is_open_ended(self) -> bool:
        """Whether it takes whatever text follows, so that nothing of a longer request is lost on it."""
        return self.match.open_ended if self.match else free_text_argument(self.tool.schema) is not None

    @property
    def is_beyond_doubt(self) -> bool:
        """Whether it may be called without asking the user."""
        if self.account is None:
            return self.match is not None
        if self.tool.options.read_only:  # "Delete the client Ana" is no look-up.
            opening = words(GRAMMAR.bare(self.filling.passage.text))[:1]
            return opening != self.account.left_over[:1] or not GRAMMAR.opening("change", "".join(opening))
        return self.account.is_clear and self.demand >= ORDERED


class Choice:
    """The tools of one resident, weighed for one clause of one user's.

    `readings` are the clause with earlier results put in, in each way that they might be meant. With
    `noted`, the recall of experience is kept as a silent thought.
    """

    def __init__(
        self,
        deps: PlanningDeps,
        text: str,
        user: str | None,
        readings: Sequence[str] = (),
        noted: bool = False,
    ) -> None:
        self._deps, self._text, self._user, self._readings = deps, text, user, readings or [text]
        self._index, self._encoder = deps.ranker.toolbox.index, deps.ranker.toolbox.encoder
        self._recalled = deps.ranker.recall(text, user, noted=noted)

    def best(self) -> Option | None:
        return next(iter(self.options()), None)

    def options(self, *, every: bool = False) -> list[Option]:
        """Return the tools that fit, best first. With `every`, the resident's other tools are among them."""
        ranker, index = self._deps.ranker, self._index
        usable = [tool for tool in index.tools if tool.name in ranker.own or tool.name in ranker.lent]
        if not usable:
            return []
        evidence = ranker.weigh(index, self._text, self._recalled)
        options = sorted(self._weighed(usable, evidence), key=lambda it: -it.relevance)
        best = max((it.relevance for it in options if not it.match or it.is_exact), default=0.0)
        for at, option in enumerate(options):
            nearest = float(evidence.nearest[index.rows[option.tool.name]])
            option.fits = (at < CONSIDERED or bool(option.match)) and _is_relevant(option, best, nearest)
            if not option.match and (option.fits or (every and not option.tool.built_in)):
                self._fill(option)
            if option.fits and not option.match:
                option.fits = self._is_asked_for(option, nearest)
        fitting = [option for option in options if option.fits]
        self._settle_rivalries(fitting, evidence)
        if ranker.blend == "house":
            self._score_by_house_blend(options)
        kept = [it for it in options if it.fits or (every and it.tool.name in ranker.own)]
        return sorted(kept, key=lambda option: -option.score)

    def _weighed(self, tools: Sequence[Tool], evidence: Evidence) -> list[Option]:
        matched, relevances = matches(self._deps, tools, self._readings), evidence.relevance.tolist()
        request, passage = GRAMMAR.bare(self._text), passage_of(self._readings[0])
        named = self._index.holding("".join(terms(" ".join(words(request)[:1]))))
        asks = GRAMMAR.opening("question", request) or GRAMMAR.opening("searching", request)
        is_for_the_web = asks and not GRAMMAR.find_all("own_matter", request)
        options = []
        for tool in tools:
            row, match = self._index.rows[tool.name], matched.get(tool.name)
            relevance, why = relevances[row], evidence.in_words(row)
            if match:
                relevance = BY_GRAMMAR[match.strength]
                why = "the wording asks for it" if match.strength == "exact" else "it might suit this wording"
            elif tool.built_in:  # Its grammar says no, so it needs to have been taught otherwise.
                relevance *= evidence.has_worked(row)
            elif row in named and changes(tool):
                relevance = max(relevance, RELEVANT)
            elif is_for_the_web and row in self._index.web_searches:
                relevance = max(relevance, WEB_SEARCH)
            score = (
                relevance
                - float(evidence.setback[row])
                - LENT_PENALTY * (tool.name in self._deps.ranker.lent)
            )
            filling = Filling(tool, passage, dict(match.arguments) if match else {})
            options.append(Option(tool, relevance, score, why, match, filling))
        return options

    def _fill(self, option: Option) -> None:
        fillings = (fill(self._deps, option.tool, reading, self._user) for reading in self._readings)
        option.filling = min(fillings, key=lambda it: len(it.missing))
        if not option.is_complete:
            option.score -= MISSING_PENALTY
            option.fits &= option.relevance >= WORTH_ASKING

    def _is_asked_for(self, option: Option, nearest: float) -> bool:
        """Check whether a relevant tool is worth a call, an offer or a question."""
        tool, tally = option.tool, account(option.filling)
        vouched = [(data["tool"], likeness) for data, likeness in self._recalled if is_vouched(data)]
        nothing, taught = (
            max((it for name, it in vouched if name == label), default=0.0) for label in (DECLINE, tool.name)
        )
        option.account, option.demand = tally, 1.0 if taught >= SAME_REQUEST else self._demand(tool, tally)
        is_plain_order = tally.is_clear and changes(tool) and nothing < SAME_REQUEST
        if option.demand < OFFERED or (nothing > max(taught, TAUGHT_NOTHING) and not is_plain_order):
            return False
        if not option.is_complete and not tally.names_the_action:
            return False  # Both the action and a value would be guesses.
        return nearest >= PRECEDENT or not is_about_something_else(self._encoder, tool, tally)

    def _demand(self, tool: Tool, tally: Account) -> float:
        """Score how strongly the clause asks for the tool. A question does not ask for a change."""
        chances = [clause.chances for clause in read(self._text, self._encoder).clauses]
        if tally.opens_with_the_verb and tally.names_the_action:  # "Email Ana that I left" is no remark.
            first = chances[0]
            ordering = first["order"] + first["remark"] + first["question"] * (not changes(tool))
            # If no word is left over, any time that it names is an argument.
            return (
                ordering + first["later"]
                if tally.is_clear
                else max(ordering, OFFERED * (first["later"] > ORDERED))
            )
        if changes(tool):
            return max(it["order"] for it in chances)
        if free_text_argument(tool.schema):  # The tool gets the whole text, and can judge it itself.
            return max(1 - it["prohibition"] for it in chances)
        return max(it["order"] + it["question"] for it in chances)

    def _settle_rivalries(self, fitting: Sequence[Option], evidence: Evidence) -> None:
        rows = self._index.rows
        # Past success must not pick "turn off" for "turn on", so a tool that explains every word comes first.
        structured = [it for it in fitting if it.account and not it.is_open_ended]
        clear = [it for it in structured if it.account and it.account.is_clear and it.account.names_the_topic]
        lead = max((it.score for it in structured), default=0) - max((it.score for it in clear), default=0)
        for option in clear if lead else ():
            option.score += lead + 0.01
        proven = [it.score for it in fitting if it.is_complete and evidence.has_worked(rows[it.tool.name])]
        for option in fitting:
            if proven and rows[option.tool.name] in evidence.failing:
                option.score = min(option.score, max(proven) - 0.01)
            if option.match and option.match.strength == "last_resort":
                option.fits = len(fitting) == 1
            elif not option.match:
                self._tell_from_namesakes(option, fitting)

    def _tell_from_namesakes(self, option: Option, fitting: Sequence[Option]) -> None:
        """Two servers may have a tool of one name. Unless the request settles which, the call is offered."""
        tools = [it.tool for it in fitting if not it.match]
        group = [
            it
            for it in tools
            if it.name.removeprefix(it.prefix) == option.tool.name.removeprefix(option.tool.prefix)
        ]
        named = [it for it in group if it.prefix and set(words(it.prefix)) <= set(words(self._text))]
        meant = named or [it for it in group if not it.prefix] or group
        option.fits = option.tool in meant
        option.demand = min(option.demand, OFFERED) if meant[1:] else option.demand

    def _score_by_house_blend(self, options: Sequence[Option]) -> None:
        cosines, overlap = (
            self._index.described @ self._encoder.encode(self._text),
            self._index.overlap(self._text),
        )
        for option in options:
            row = self._index.rows[option.tool.name]
            option.score = 0.3 * float(cosines[row]) + 0.7 * float(overlap[row])
            option.why = f"0.3 × cosine {cosines[row]:.2f} + 0.7 × keyword overlap {overlap[row]:.2f}"


def _is_relevant(option: Option, best: float, nearest: float) -> bool:
    if option.match:  # If another tool clearly suits a question, memory must not answer it with an old fact.
        return option.is_exact or best < RELEVANT + MARGIN
    if option.relevance < min(RELEVANT, max(FLOOR, best - MARGIN * option.is_open_ended)):
        return False
    return not option.tool.built_in or max(nearest, option.relevance) >= PRECEDENT
