"""A tool as a scored option for one subtask, and the rules that adjust options against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from kaiverse.language.text import words
from kaiverse.tools.accounting import Account
from kaiverse.tools.arguments import Filling, free_text_argument
from kaiverse.tools.demand import OFFERED, ORDERED
from kaiverse.tools.effects import changes
from kaiverse.tools.evidence import ToolEvidence
from kaiverse.tools.tool import Arguments, GrammarMatch, Tool


class Candidate(BaseModel):
    """A tool that SELECT considered."""

    tool: str = Field(description="The tool's name.")
    score: float = Field(description="Higher is better.")
    fits: bool = Field(description="Whether SELECT would call it, or ask for its missing arguments.")
    arguments: Arguments | None = Field(
        description="What the goal supplies; None if a required one is not there."
    )


@dataclass
class Option:
    tool: Tool
    relevance: float
    score: float
    claim: GrammarMatch | None
    why: str
    fits: bool = False
    filling: Filling | None = None
    likely: Arguments = field(default_factory=dict)
    """A guess for each missing argument, too doubtful to use without asking. Empty if any has none."""
    account: Account | None = None
    demand: float = 1.0
    guessed: bool = False
    """Whether the tool fits only a corrected or simplified version of the text."""

    @property
    def beyond_doubt(self) -> bool:
        """Whether the tool may be called without confirmation when there is no model."""
        if self.guessed:
            return False
        if self.claim:
            return True
        if self.tool.options.read_only:
            return not (self.account and self.account.other_act)
        return self.account is not None and self.account.balanced and self.demand >= ORDERED

    @property
    def complete(self) -> bool:
        return self.filling is not None and not self.filling.missing

    @property
    def open_ended(self) -> bool:
        """Whether it takes whatever text follows, so that nothing of a longer request is lost on it."""
        return self.claim.open_ended if self.claim else free_text_argument(self.tool.schema) is not None

    def candidate(self) -> Candidate:
        arguments = self.filling.arguments if self.filling and self.complete else None
        return Candidate(tool=self.tool.name, score=self.score, fits=self.fits, arguments=arguments)


def demote_failing(options: Mapping[int, Option], evidence: ToolEvidence) -> None:
    """Rank a tool that has only failed below one that fits and has worked, whatever its description."""
    proven = [
        option.score
        for row, option in options.items()
        if option.fits and option.complete and evidence.practised[row] > evidence.described[row] + 0.005
    ]
    for row in evidence.failing & options.keys() if proven else ():
        options[row].score = min(options[row].score, max(proven) - 0.01)


def tell_namesakes_apart(options: Sequence[Option], text: str) -> None:
    """Choose among servers' tools of the same name. If the text does not settle it, only offer the call."""
    groups: dict[str, list[Option]] = {}
    for option in options:
        if option.fits and not option.claim:
            groups.setdefault(option.tool.name.removeprefix(option.tool.prefix), []).append(option)
    for group in (group for group in groups.values() if group[1:]):
        named = [it for it in group if it.tool.prefix and set(words(it.tool.prefix)) <= set(words(text))]
        meant = named or [it for it in group if not it.tool.prefix] or group
        for option in group:
            option.fits = any(option is it for it in meant)
            option.demand = min(option.demand, OFFERED) if meant[1:] else option.demand


def promote_accounted(options: Sequence[Option]) -> None:
    """Rank the tools that explain every word first, so past success cannot pick "turn off" for "turn on"."""
    structured = [it for it in options if it.fits and it.account and not it.open_ended]
    balanced = [it for it in structured if _is_named(it)]
    doubtful = [it.score for it in structured if not _is_named(it)]
    if doubtful and balanced and (lead := max(doubtful) - max(it.score for it in balanced)) >= 0:
        for option in balanced:
            option.score += lead + 0.01


def _is_named(option: Option) -> bool:
    tally = option.account
    return bool(tally and tally.balanced and (tally.thing_said or (tally.opens and changes(option.tool))))
