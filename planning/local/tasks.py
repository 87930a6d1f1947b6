"""Sort a goal's clauses: what to do now, and what speaks against doing it."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

from kaiverse.language.encoder import Encoder
from kaiverse.language.quoting import PATH
from kaiverse.language.reading import Clause, read
from kaiverse.language.text import terms
from kaiverse.planning.local.splitting import Sense, grouped
from kaiverse.planning.local.subtasks import in_order
from kaiverse.tools import phrases
from kaiverse.tools.arguments.mentions import CALENDAR, Passage
from kaiverse.tools.builtin.files import writing
from kaiverse.tools.builtin.shell import claim_command
from kaiverse.tools.maths import is_sum
from kaiverse.tools.tool import Arguments

POSTPONED = {
    "condition": "I have done nothing, because I cannot judge “{}” without a language model.",
    "later": "I have done nothing, because “{}” is for later, and I am not sure what to do or when.",
}


@dataclass(frozen=True)
class Tasks:
    texts: list[str]
    """What to do, in order. None means that the goal only said what not to do."""
    commands: list[str]
    """The shell commands that the goal plainly orders."""
    whole: bool = True
    """Whether these texts are all that the goal says."""
    postponed: str = ""
    """The reply to a goal that hangs on a condition or a time."""
    prohibitions: tuple[str, ...] = ()
    caveat: str = ""
    """A prohibition that may bear on a task: it follows one, or names no file of its own."""
    aside: str = ""
    """Any prohibition, or a remark that follows a task."""

    def forbids(self, arguments: Arguments) -> bool:
        """Whether a prohibition names one of these values."""
        values = [_named(value) for value in arguments.values() if isinstance(value, str)]
        return any(value and value <= _named(text) for value in values for text in self.prohibitions)


def _named(text: str) -> set[str]:
    """Its terms, and the names of its files whole: of "a.txt", only "txt" is a term."""
    return {*terms(text), *(PureWindowsPath(path).name.casefold() for path in re.findall(PATH, text))}


def tasks_of(goal: str, encoder: Encoder, sense: Sense) -> Tasks:
    if is_sum(goal) or in_order(goal)[1:]:
        return Tasks([goal], [])
    reading = read(goal, encoder)
    clauses = grouped(reading, encoder, sense)
    texts = [goal] if len(clauses) == 1 else [it.text + "?" * goal.startswith("?", it.end) for it in clauses]
    kinds = [_kind(clause, text, sense) for clause, text in zip(clauses, texts, strict=True)]
    pairs = list(zip(kinds, texts, strict=True))
    written = [it["path"] for kind, text in pairs if kind != "prohibition" and (it := _writes(text, sense))]
    return _sorted([pair for pair in pairs if not _only_keeps(pair[1], written)], len(texts))


def _writes(text: str, sense: Sense) -> dict[str, str]:
    """The slots of a request to write, unless a tool of the user's would take it."""
    slots = writing(text)[0]
    return slots if slots and (option := sense(text)) and option.claim else {}


def _only_keeps(text: str, written: list[str]) -> bool:
    """ "Keep what is there" or "don't overwrite a.txt", which write_file itself heeds."""
    return any(phrases.is_only("keeping", phrases.bare(text).removesuffix(f" {path}")) for path in written)


def _kind(clause: Clause, text: str, sense: Sense) -> str:
    """A clause that a tool takes word for word is a task, though it reads like another kind."""
    option = sense(text) if clause.kind not in ("order", "question") else None
    passage = Passage(text if option and clause.kind == "later" else "")
    times = [passage.span(it.first, it.stop) for it in passage.mentions if it.kind in CALENDAR]
    if option and option.claim:
        plain = option.claim.strength == "plain" and option.complete
        # "At the end of a.txt" reads like a time, and names none.
        waits = clause.kind == "later" and (times or option.tool.erases)
        harmless = option.tool.options.read_only or option.claim.open_ended or not waits
        return "order" if (plain and harmless) or clause.kind == "remark" else clause.kind
    if option and clause.kind == "later":
        values = " ".join(map(str, option.filling.arguments.values())) if option.filling else ""
        taken = not option.open_ended and any(word in values.split() for it in times for word in it.split())
        return "order" if option.beyond_doubt or taken or not times else "later"
    return "order" if option and clause.kind == "remark" else clause.kind


def _sorted(pairs: list[tuple[str, str]], count: int) -> Tasks:
    undone = [at for at, (_, text) in enumerate(pairs) if at and _is_retraction(text)]
    pairs = pairs[max(undone, default=-1) + 1 :]
    tasks = [text for kind, text in pairs if kind in ("order", "question", "later")]
    first = next((at for at, (_, text) in enumerate(pairs) if text in tasks), len(pairs))
    prohibitions = [text for kind, text in pairs if kind == "prohibition"]
    remarks = [
        text for kind, text in pairs[first:] if kind == "remark" and not phrases.is_only("small_talk", text)
    ]
    held = next((POSTPONED[kind].format(text) for kind, text in pairs if kind in POSTPONED), "")
    if not tasks and not prohibitions and not undone:
        tasks = [" ".join(text for _, text in pairs)]
    whole = len(tasks) == count
    # Any other clause closes the shell's gate: it may be a warning about the very command.
    claims = [claim_command(text) for text in tasks] if whole and not held else []
    return Tasks(
        tasks,
        [claim.arguments["command"] for claim in claims if claim],
        whole,
        held,
        tuple(prohibitions),
        next(
            (it for it in prohibitions if ("prohibition", it) in pairs[first:] or not re.search(PATH, it)), ""
        ),
        next(iter([*prohibitions, *remarks]), ""),
    )


def _is_retraction(text: str) -> bool:
    """It takes back all before it. Another wording is read as a prohibition, and leads to an offer."""
    return phrases.is_only("dissent", phrases.bare(text))
