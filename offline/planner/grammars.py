"""Read a request for a built-in tool by its exact wording. The phrases are in `data/grammars.toml`."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from kaiverse.language.facts.claims import read_claim
from kaiverse.language.facts.lexicon import kind_at, words_of
from kaiverse.language.quoting import MASK, is_quoted, mask, unquote
from kaiverse.language.text import bundled, terms, words
from kaiverse.planning.deps import PlanningDeps
from kaiverse.tools.builtin.knowledge import what_to_forget
from kaiverse.tools.maths import is_sum
from kaiverse.tools.phrases import COMMON
from kaiverse.tools.tool import Arguments, Tool

GRAMMAR = COMMON.extended(bundled("kaiverse.offline.planner", "grammars.toml"))
_FILE_SIGN = re.compile(r"[./\\][^\W\d]|file", re.IGNORECASE)
"""A quick test, which saves most requests from compiling the largest phrases."""


@dataclass(frozen=True)
class Match:
    """A built-in tool's reading of a request. An argument that the request lacks is left out."""

    arguments: Arguments
    strength: Literal["exact", "possible", "last_resort"] = "exact"
    open_ended: bool = False
    """Whether the last argument runs to the end of the text, so that an "and" there may belong to it."""


def matches(deps: PlanningDeps, tools: Sequence[Tool], readings: Sequence[str]) -> dict[str, Match]:
    """Return the exact matches of the first reading that has any, or else the weaker ones of the first."""
    readers = {tool.name: _READERS[tool.name] for tool in tools if tool.built_in and tool.name in _READERS}
    weaker = []
    for reading in readings:
        found = {name: match for name, reader in readers.items() if (match := reader(reading))}
        if exact := {name: match for name, match in found.items() if match.strength == "exact"}:
            return exact
        weaker.append(found)
    if "research_docs" in weaker[0] and not any(deps.docs.glob("*")):
        del weaker[0]["research_docs"]
    return weaker[0]


def exact_match(text: str) -> Match | None:
    """Return the exact match of any built-in tool, whether or not the resident has that tool."""
    found = (reader(text) for reader in _READERS.values())
    return next((match for match in found if match and match.strength == "exact"), None)


def read_sum(text: str) -> Match | None:
    return next((Match({"expression": it}) for it in (text, GRAMMAR.bare(text)) if is_sum(it)), None)


def _read_status(text: str) -> Match | None:
    asked = GRAMMAR.match("status", text) is not None or GRAMMAR.loosely("status", text) == ([], [])
    return Match({}) if asked else None


def read_reading(text: str) -> Match | None:
    if not _FILE_SIGN.search(text):
        return None
    if slots := GRAMMAR.match("read_file", text):
        return Match({"path": unquote(slots["path"])})
    paths, quotations = GRAMMAR.loosely("read_file", text) or ([], [])
    is_plain = len(paths) == 1 and not quotations and not GRAMMAR.opening("writing", GRAMMAR.bare(text))
    return Match({"path": unquote(paths[0])}) if is_plain else None


def writing_slots(text: str) -> tuple[dict[str, str], bool]:
    """Return the slots of a request to write, which are empty for any other text, and whether it appends."""
    for intent in ("append_file", "write_file") if _FILE_SIGN.search(text) else ():
        if slots := GRAMMAR.match(intent, text):
            # "As well" is passed over as a courtesy, but here it asks to keep the old text.
            as_well = "tail" not in slots and text.rstrip(".!? ").lower().endswith(" as well")
            return slots, intent == "append_file" or as_well
    return {}, False


def _read_writing(text: str) -> Match | None:
    slots, appends = writing_slots(text)
    if not slots:
        return None
    arguments: Arguments = {"path": unquote(slots["path"])} if "path" in slots else {}
    if (content := slots.get("content") or slots.get("tail")) and _is_literal(content, text):
        # The grammar passes over an exclamation mark, which here is part of the text.
        exclaims = "content" in slots and not is_quoted(content) and f"{content}! " in text
        arguments["content"] = unquote(content) + "!" * exclaims
    arguments |= {"append": True} if appends else {}
    return Match(arguments, open_ended="tail" in slots and not is_quoted(slots["tail"]))


def _is_literal(content: str, text: str) -> bool:
    """Check that the words are the text to write, and not a description ("a poem") or another request."""
    if is_quoted(content) or GRAMMAR.match("literal", text) or f": {content}" in text:
        return True
    is_pointed_to = GRAMMAR.opening("undecided", content) and not GRAMMAR.match("sentence", content)
    if is_pointed_to or GRAMMAR.is_only("to", content) or MASK in mask(content):
        return False
    # The added word keeps a "hello" from being dropped as a courtesy.
    return not GRAMMAR.match("described", f"x {content}")


def fact_in_passing(text: str) -> str:
    """Return the fact or correction in a remark, or "". It is remembered if no other tool fits."""
    cue = GRAMMAR.opening("correction", text)
    fact = GRAMMAR.bare(text[cue:].lstrip("-–—. "))
    if "?" in text:
        return ""
    if called := GRAMMAR.match("called", fact):
        return fact if called["name"].istitle() and not kind_at(words_of(called["name"]), 0) else ""
    if GRAMMAR.opening("question", fact) or GRAMMAR.opening("verb", fact):
        return ""
    if slots := GRAMMAR.match("personal_fact", fact):  # "My sink is leaking" is a call for help.
        return "" if any(word.endswith("ing") for word in words(slots.get("value", ""))[:1]) else fact
    # Without a linking word, a day or a time describes a one-off event, unless it is a correction.
    claim = read_claim(fact)
    return fact if claim and ((claim.kinds or cue) if claim.links else (claim.kinds and cue)) else ""


def _read_remembering(text: str) -> Match | None:
    if GRAMMAR.match("ask_memory", text) or writing_slots(text)[0]:
        return None
    if not (slots := GRAMMAR.match("remember", text)):
        return Match({"text": fact}, "last_resort") if (fact := fact_in_passing(text)) else None
    if text.endswith("?") and GRAMMAR.bare(text) == text.rstrip("? "):
        return None  # "Remember my PIN?" asks, while "can you remember that...?" tells.
    fact = unquote(slots["text"]).strip(",.;-–— ")
    says_something = terms(fact) and GRAMMAR.match("mere_subject", fact) is None
    return Match({"text": fact} if says_something else {}, open_ended=not is_quoted(slots["text"]))


def _read_forgetting(text: str) -> Match | None:
    if GRAMMAR.match("erase_detail", text) is not None:
        request = GRAMMAR.bare(text)
        return Match({"what": request[GRAMMAR.opening("erase", request) :]}, "last_resort")
    return Match({"what": what}) if (what := what_to_forget(text)) else None


def _read_question(text: str) -> Match | None:
    """Match any question weakly, since memory or the documents might answer it."""
    if slots := GRAMMAR.match("ask", text):
        return Match({"query": unquote(slots["query"])}, "possible")
    request = GRAMMAR.bare(text)
    is_order = GRAMMAR.opening("verb", request)
    if GRAMMAR.opening("question", request) or (text.endswith("?") and not is_order):
        return Match({"query": f"{request}?"}, "possible")
    return Match({"query": request}, "possible") if GRAMMAR.match("topic", text) and not is_order else None


def _read_recalling(text: str) -> Match | None:
    if not (slots := GRAMMAR.match("ask_memory", text)) or read_reading(text):
        return _read_question(text)
    if "topic" in slots and not GRAMMAR.opening("wh", slots["topic"]):
        return Match({"query": f"what do you know about {slots['topic']}?"})
    request = GRAMMAR.bare(text)
    return Match(
        {
            "query": slots.get("topic")
            or slots.get("query")
            or request[GRAMMAR.opening("ask_again", request) :]
        }
    )


def _read_research(text: str) -> Match | None:
    if not (slots := GRAMMAR.match("ask_docs", text)) or writing_slots(text)[0]:
        return _read_question(text)
    return Match({} if GRAMMAR.is_only("verb", slots["query"]) else {"query": unquote(slots["query"])})


def read_command(text: str) -> Match | None:
    if not (slots := GRAMMAR.match("shell", text)):
        slots = GRAMMAR.match("maybe_shell", text)
        if not slots or not shutil.which(slots["command"].split()[0]):  # "Run a bath" is no command.
            return None
    command = slots["command"]
    if not is_quoted(command):
        # The dots of `ls ..` are no full stop, and a command that loses them is another command.
        tail = text[text.rindex(command) + len(command) :].rstrip()
        command += tail if tail.startswith(" .") or (command.endswith("/") and tail.startswith(".")) else ""
    return Match({"command": unquote(command)}, open_ended=not is_quoted(command))


_READERS: dict[str, Callable[[str], Match | None]] = {
    "lattice_query": _read_recalling,
    "memory_query": _read_recalling,
    "remember": _read_remembering,
    "forget": _read_forgetting,
    "research_docs": _read_research,
    "read_file": read_reading,
    "write_file": _read_writing,
    "math": read_sum,
    "status": _read_status,
    "shell": read_command,
}
