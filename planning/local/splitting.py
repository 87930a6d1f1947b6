"""Group a goal's clauses into tasks. The reading says where a clause ends; the tools, whether a task does."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from kaiverse.language.encoder import Encoder
from kaiverse.language.quoting import PATH, mask
from kaiverse.language.reading import Clause, Reading, read
from kaiverse.language.text import words
from kaiverse.tools import phrases
from kaiverse.tools.option import Option
from kaiverse.tools.ranking import SURE

_DICTATION = re.compile(rf"(?:{PATH}):\s")
_JOINT = re.compile(r"(?<=\S) (?:and then|and|&|\+|(?P<then>then)) (?=\w)", re.IGNORECASE)
MAX_JOINTS, SURE_KIND = 4, 0.7
ALONE = 0.6
"""How relevant another tool must be to take a clause from a tool that could have had the whole text."""

Sense = Callable[[str], Option | None]
"""The best tool that fits a text."""


def grouped(reading: Reading, encoder: Encoder, sense: Sense) -> list[Clause]:
    """The clauses, with those joined again that one call takes together."""
    first, *rest = (part for clause in reading.clauses for part in _second_look(clause, encoder, sense))
    text, groups = reading.text, [first]
    for right in rest:
        left = groups[-1]
        whole = text[left.start : right.end]
        joint = words(text[left.end : right.start])
        polite = phrases.is_only("courtesy", left.text)  # "When you have a moment" asks nothing.
        if not polite and _Seam(left, right, joint, *map(sense, (left.text, right.text, whole))).divides():
            groups.append(right)
        else:
            lead = right if polite or left.kind == "remark" else left
            groups[-1] = replace(lead, text=whole, start=left.start, end=right.end)
    return groups


def _second_look(clause: Clause, encoder: Encoder, sense: Sense) -> list[Clause]:
    """Where a tool leaves an "and" over, what follows it may be a task that the reading did not part."""
    joints = (
        list(_JOINT.finditer(mask(clause.text)))[:MAX_JOINTS] if clause.kind in ("order", "question") else []
    )
    whole = sense(clause.text) if joints else None
    if not joints or (whole and _is_plain(whole)) or (whole and whole.account and whole.account.balanced):
        return [clause]
    for joint in joints:
        rest = clause.text[joint.end() :]
        if joint["then"] and not _is_plain(sense(clause.text[: joint.start()])):
            continue  # What stands before it may be a condition.
        if _is_worded(whole) and not (phrases.opening("verb", rest) or sense(rest)):
            continue  # The grammar has a place for these words: "save the sum of 3 and 4 in r.txt".
        alone = read(rest, encoder).clauses[0]
        asks = alone.kind in ("order", "question") and " " in rest
        if asks and (
            alone.confidence >= SURE_KIND or ((it := sense(rest)) and it.account and it.account.opens)
        ):
            left = replace(clause, text=clause.text[: joint.start()], end=clause.start + joint.start())
            right = replace(alone, text=rest, start=clause.start + joint.end(), end=clause.end)
            return [left, right]
    return [clause]


def _is_worded(option: Option | None) -> bool:
    """Whether a built-in tool's grammar plainly reads it, though an argument may be missing."""
    return bool(option and option.claim and option.claim.strength == "plain")


def _is_plain(option: Option | None) -> bool:
    return bool(option and _is_worded(option) and option.complete)


@dataclass(frozen=True)
class _Seam:
    """Two clauses, the words between them, and the best tool for each and for the two together."""

    left: Clause
    right: Clause
    joint: list[str]
    before: Option | None
    after: Option | None
    whole: Option | None

    @property
    def in_sequence(self) -> bool:
        return "then" in self.joint

    @property
    def runs_on(self) -> bool:
        """Whether a mere space parts the two."""
        return not self.joint and self.right.start - self.left.end == 1 and self.left.text[-1].isalpha()

    def divides(self) -> bool:
        if self.runs_on and _is_plain(self.whole) and not self.before:
            return False  # "Don't let me" and "forget that ..." say the opposite of the whole.
        if self.left.kind == "prohibition" and not _is_worded(self.before):
            return self.joint not in (["and"], ["or"])  # "Don't read it and write x" forbids both.
        if phrases.is_only("reminder", self.right.text):
            # "Rent is due, remember that" is one request; "read a.txt and remember it" is two.
            return bool(self.before and _is_plain(self.before) and not self.before.open_ended)
        if self._only_leads_in() or (_is_plain(self.whole) and self._is_one_request()):
            return False
        if self.before and self.before.open_ended and _is_worded(self.before):
            return self._ends_dictation()
        if self.whole and self.whole.open_ended and not self.whole.claim:
            return self._ends_query()
        return not self._completes()

    def _only_leads_in(self) -> bool:
        """Whether an order that no tool takes runs on into its question: "find out how much it is"."""
        looks_up = self.whole is not None and self.whole.tool.options.read_only
        kinds = self.left.kind, self.right.kind
        return self.runs_on and looks_up and not self.before and kinds == ("order", "question")

    def _is_one_request(self) -> bool:
        """One request can look like two: "write buy milk and call the vet to todo.txt"."""
        if self.before and self.before.complete and self.before.relevance >= SURE:
            return self.before.open_ended and _DICTATION.search(mask(self.left.text)) is not None
        return _is_worded(self.before) or self.left.kind == "remark" or not _is_worded(self.after)

    def _ends_dictation(self) -> bool:
        """Whether the right side is a task of its own, and not more of what to remember or write."""
        if self.in_sequence or _is_worded(self.after) or self.right.kind == "prohibition":
            return True
        is_errand = (
            " to " in f" {phrases.bare(self.left.text).lower()} "[:20]
        )  # "remember to shop and call Al"
        return self.right.kind in ("order", "question") and not is_errand

    def _ends_query(self) -> bool:
        """Whether the right side is a task of its own, though a free-text tool would take it too."""
        before, after = self.before, self.after
        if self.in_sequence or _is_worded(after) or _is_worded(before):
            return True
        if not before or not after or after.claim or after.tool is before.tool:
            return False
        return (
            after.complete
            and after.relevance >= (ALONE if after.open_ended else SURE) <= before.relevance + ALONE
        )

    def _completes(self) -> bool:
        """Whether one side only gives what the other's call lacks: "I'm in Oslo. What's the weather?"."""
        whole, sides = self.whole, [it for it in (self.before, self.after) if it and not it.claim]
        if not whole or whole.claim or not whole.complete or self.in_sequence or _is_worded(self.before):
            return False
        if {self.left.kind, self.right.kind} & {"prohibition", "condition", "later"}:
            return False
        return all(it.tool is whole.tool for it in sides) and not any(it.complete for it in sides)
