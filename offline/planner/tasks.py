"""Sort the clauses of a goal into what to do now, and what speaks against doing it."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PureWindowsPath

from kaiverse.language.dates import find_times
from kaiverse.language.quoting import PATH, mask
from kaiverse.language.reading import Clause, read
from kaiverse.language.text import terms, words
from kaiverse.offline.planner.chains import steps_of
from kaiverse.offline.planner.choosing import RELEVANT, Choice, Option
from kaiverse.offline.planner.grammars import GRAMMAR, exact_match, read_command, read_sum, writing_slots
from kaiverse.offline.planner.parameters import listed
from kaiverse.planning.deps import PlanningDeps
from kaiverse.tools.tool import Arguments

POSTPONED = {
    "condition": "I have done nothing, because I cannot judge “{}” without a language model.",
    "later": "I have done nothing, because “{}” is for later, and I am not sure what to do or when.",
}
STANDS_ALONE = 0.6
"""How relevant another tool must be to take a clause from a tool that could have had the whole text."""


@dataclass(frozen=True)
class Tasks:
    texts: list[str]
    """What to do, in order. It is empty if the goal only says what not to do."""
    prohibitions: list[str]
    asides: list[str]
    """The prohibitions, and the remarks that follow a task. Either may take something back."""
    postponed: str
    """The reply to a goal that hangs on a condition or a time."""
    is_whole: bool
    """Whether the tasks are all that the goal says."""

    @property
    def commands(self) -> list[str]:
        """The shell commands that are ordered. Any other clause may be a warning, so it leaves none."""
        found = [read_command(text) for text in self.texts] if self.is_whole and not self.postponed else []
        return [match.arguments["command"] for match in found if match]

    def forbids(self, arguments: Arguments) -> bool:
        """Check whether a prohibition names one of these values."""
        values = [_names_in(value) for value in arguments.values() if isinstance(value, str)]
        return any(value and value <= _names_in(text) for value in values for text in self.prohibitions)


def _names_in(text: str) -> set[str]:
    return {*terms(text), *(PureWindowsPath(path).name.casefold() for path in re.findall(PATH, text))}


def without_name(goal: str, name: str) -> str:
    """Return the goal without the resident's name before or after it."""
    called = re.escape(name)
    before = rf"^(?:(?:hey|hi|ok|okay|yo),? {called}\b[,:!]?|@{called}\b[,:]?|{called}[,:!])\s+"
    request = re.sub(rf"{before}|,\s*{called}(?=[.?!]*$)", "", goal, flags=re.IGNORECASE).strip() or goal
    # With no comma, only a request after the name shows that it is no subject, as in "Leo lives here".
    rest = re.sub(rf"^{called}\s+", "", request, flags=re.IGNORECASE)
    return rest if any(GRAMMAR.opening(rule, rest) for rule in ("wh", "verb", "courtesy")) else request


def with_file_names_quoted(deps: PlanningDeps, goal: str, user: str | None) -> str:
    """Quote the names of existing files that have spaces, since the grammars take a path for one word."""
    roots = deps.folders.readable(user) if re.search(PATH, goal) else []
    for name in sorted({it.name for root in roots for it in root.glob("* *.*")}, key=len, reverse=True):
        for found in reversed(
            list(re.finditer(rf"(?<!\S){re.escape(name)}(?!\w)", mask(goal), re.IGNORECASE))
        ):
            # "my notes.txt" could also be notes.txt, so there only the very spelling counts.
            is_unclear = found[0] != name and GRAMMAR.is_only("file_word", name.rpartition(" ")[0])
            said = found[0].title() if is_unclear else f'"{name}"'
            goal = goal[: found.start()] + said + goal[found.end() :]
    return goal


def unclear_file_name(goal: str) -> str:
    """Return a file name that may have begun a word earlier, as in "save it to New Notes.txt", or ""."""
    found = re.search(rf"(?<=[a-z\"'’”] )[A-Z][a-z]+ {PATH}", mask(goal))
    return found[0] if found and GRAMMAR.is_only("file_word", found[0].split()[0]) else ""


class Sorter:
    """The reader says where each clause ends, and the tools say whether two clauses are one task."""

    def __init__(self, deps: PlanningDeps, goal: str, user: str | None) -> None:
        self._goal, self._encoder = goal, deps.ranker.toolbox.encoder
        self._best = cache(lambda text: Choice(deps, text, user).best())

    def tasks(self) -> Tasks:
        clauses = [] if read_sum(self._goal) else self._grouped()
        if len(clauses) > 1:
            texts = [it.text + "?" * self._goal.startswith("?", it.end) for it in clauses]
        else:
            texts = [self._goal]
        kinds = [self._kind(clause, text) for clause, text in zip(clauses, texts, strict=False)] or ["order"]
        pairs = list(zip(kinds, texts, strict=True))
        written = [writing_slots(text)[0].get("path") for kind, text in pairs if kind != "prohibition"]
        # write_file itself heeds "keep what is there" and "don't overwrite a.txt".
        pairs = [pair for pair in pairs if not any(_only_keeps(pair[1], path) for path in written if path)]
        retractions = [
            at for at, (_, text) in enumerate(pairs) if at and GRAMMAR.is_only("dissent", GRAMMAR.bare(text))
        ]
        pairs = pairs[max(retractions, default=-1) + 1 :]
        tasks = [text for kind, text in pairs if kind in ("order", "question", "later")]
        first = next((at for at, (_, text) in enumerate(pairs) if text in tasks), len(pairs))
        prohibitions = [text for kind, text in pairs if kind == "prohibition"]
        remarks = [text for kind, text in pairs[first:] if kind == "remark"]
        if not tasks and pairs and not any(map(_is_negated, prohibitions)):
            tasks = [" ".join(text for _, text in pairs)]  # It may be a fact, or a request that was misread.
        return Tasks(
            texts=tasks,
            prohibitions=prohibitions,
            asides=prohibitions + [text for text in remarks if not GRAMMAR.is_only("small_talk", text)],
            postponed=next((POSTPONED[kind].format(text) for kind, text in pairs if kind in POSTPONED), ""),
            is_whole=len(tasks) == len(texts) and not prohibitions,
        )

    def _grouped(self) -> list[Clause]:
        first, *rest = (it for clause in read(self._goal, self._encoder).clauses for it in _cut(clause))
        groups = [first]
        is_apart = any(
            it.kind in ("prohibition", "condition") or exact_match(it.text) for it in (first, *rest)
        )
        if rest and not is_apart and "content" in writing_slots(self._goal)[0]:
            # "Write buy milk and call the vet to todo.txt" only looks like two requests.
            return [replace(first, text=self._goal, end=len(self._goal))]
        for right in rest:
            left = groups[-1]
            whole, is_polite = self._goal[left.start : right.end], GRAMMAR.is_only("courtesy", left.text)
            # A lone word that runs into an order qualifies it, as "hypothetically" does.
            qualifies = left.kind == "remark" and whole.partition(" ")[::2] == (left.text, right.text)
            if is_polite or (qualifies and right.kind == "order") or self._are_one_task(left, right, whole):
                lead = right if is_polite or left.kind == "remark" else left
                groups[-1] = replace(lead, text=whole, start=left.start, end=right.end)
            else:
                groups.append(right)
        return groups

    def _are_one_task(self, left: Clause, right: Clause, whole: str) -> bool:
        joint = words(self._goal[left.end : right.start])
        before, after, both = map(exact_match, (left.text, right.text, whole))
        if GRAMMAR.is_only("reminder", right.text):  # "Rent is due, remember that" is one request.
            return not before or before.open_ended
        if "then" in joint or (after and (before or not both)):
            return False
        is_elliptical = before and not GRAMMAR.opening("verb", right.text)
        if is_elliptical and len(steps_of([whole])) > len(steps_of([left.text])):
            return True  # "Put a in x.txt and b in y.txt" is spelled out as two steps.
        if left.kind == "prohibition" and not both:
            return joint in (["and"], ["or"])  # "Don't read it and write x" forbids both.
        if before and before.open_ended:  # What is dictated goes on until the next request.
            return right.kind == "remark" or (right.kind in POSTPONED and not read_command(whole))
        if right.kind == "prohibition":
            return False
        if before or both:
            alone, runs_on = self._best(left.text), self._goal[left.end : right.start] == " "
            is_whole = alone and alone.is_exact and alone.is_complete
            return bool(both) and (not is_whole or (runs_on and not self._best(right.text)))
        return self._one_tool_takes(left, right, self._best(whole))

    def _one_tool_takes(self, left: Clause, right: Clause, whole: Option | None) -> bool:
        """Check whether one call has use for both, as in "I'm in Oslo. What's the weather?"."""
        if not whole or not whole.is_complete:
            return False
        before, after = self._best(left.text), self._best(right.text)
        if whole.match:  # "Find out" runs on into "how much it is".
            return not before and self._goal[left.end : right.start] == " "
        if whole.is_open_ended:
            if not before or not after or after.match or after.tool is before.tool:
                return True
            return not after.is_complete or after.relevance < (
                STANDS_ALONE if after.is_open_ended else RELEVANT
            )
        if {left.kind, right.kind} & {"prohibition", *POSTPONED}:
            return False
        sides = [it for it in (before, after) if it and not it.match]
        is_dictated = right.kind == "remark" and not after and whole.is_beyond_doubt
        return is_dictated or all(it.tool is whole.tool and not it.is_complete for it in sides)

    def _kind(self, clause: Clause, text: str) -> str:
        """A clause that a tool takes word for word is a task, though it reads like another kind."""
        if clause.kind in ("order", "question") or not (option := self._best(text)):
            return clause.kind
        if clause.kind == "remark":
            return "order"
        times = find_times(text) if clause.kind == "later" else []
        if option.match:
            waits = clause.kind == "later" and (times or option.tool.erases)
            is_harmless = option.tool.options.read_only or option.is_open_ended or not waits
            return "order" if option.is_exact and option.is_complete and is_harmless else clause.kind
        used = {option.filling.passage.tokens[at].end for at in option.filling.used}
        is_a_value = option.is_beyond_doubt or any(time.end in used for time in times)
        return "order" if clause.kind == "later" and (is_a_value or not times) else clause.kind


def _cut(clause: Clause) -> list[Clause]:
    """Cut a clause before a request that a grammar takes, so that a missed boundary does not drop it."""
    text = clause.text
    for joint in re.finditer(r",? (?:and then|and|then) ", mask(text)) if not exact_match(text) else ():
        rest = text[joint.end() :]
        if clause.kind in ("order", "question") and (
            exact_match(rest) or GRAMMAR.is_only("show_result", rest)
        ):
            return [
                replace(clause, text=text[: joint.start()], end=clause.start + joint.start()),
                replace(clause, text=rest, start=clause.start + joint.end()),
            ]
    return [clause]


def _only_keeps(text: str, path: str) -> bool:
    return GRAMMAR.is_only("keeping", GRAMMAR.bare(text).removesuffix(f" {path}"))


def _is_negated(text: str) -> bool:
    return not listed("negations").isdisjoint(words(text))
