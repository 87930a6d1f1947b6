"""Find the sentence of a resident's sheet, or the passage of its documents, that answers a question."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from kaiverse.language.encoder import Encoder
from kaiverse.language.router.names import addressed
from kaiverse.language.text import STOP_WORDS, words
from kaiverse.speech.answers.first_person import first_person
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.parts import Answer
from kaiverse.speech.phrases import heard, holds, listed, sentence
from kaiverse.speech.sheet.evidence import SheetIndex, asked_roots
from kaiverse.speech.sheet.judge import ENOUGH, best_line
from kaiverse.speech.sheet.lines import Entry, Line, lines_of
from kaiverse.speech.sheet.lines import roots as roots
from kaiverse.speech.sheet.matters import chance_of
from kaiverse.world.characters.character import Character

NEAR = 0.55
MAX_LISTED = 6


@dataclass(frozen=True)
class Found:
    line: Line
    chance: float
    """That the line answers."""
    shared: frozenset[str]
    """The roots of the question's words that the line holds."""

    @property
    def answer(self) -> Answer:
        return Answer(self.line.whole)


def on_sheet(context: SpeechContext, who: Character, text: str) -> Found | None:
    text = addressed(text, who.name)
    found = best_line(_index_of(context, who), text)
    if not found or found[1] < ENOUGH:
        return None
    line, shared = found[0], asked_roots(text) & found[0].roots
    # "Dogs are welcome" may answer "can I bring my dog?", since it tells nothing of the resident.
    if _is_of_the_user(heard(text)) and (
        holds(heard(line.whole), "first_person") or not _asks_leave(context, text)
    ):
        return None
    return Found(*found, shared)


def _asks_leave(context: SpeechContext, text: str) -> bool:
    return chance_of(text, context.store.encoder, "rules") > 0.5


def _is_of_the_user(tokens: list[str]) -> bool:
    """The sheet's "my dog" is no answer to the user's "what is my dog called?"."""
    asks_of_self = any(verb in ("am", "do", "did", "was") and who == "i" for verb, who in pairwise(tokens))
    return "your" not in tokens and ("my" in tokens or asks_of_self)


def line_in(context: SpeechContext, reply: str) -> str:
    """The sentence of the sheet that a reply gave, if it gave one."""
    lines = _index_of(context, context.character).lines if reply else []
    return next((line.lead or line.text for line in lines if line.text in reply), "")


def with_referent(text: str, said: str) -> str | None:
    """The question with its pronoun replaced by the name that a sentence gave."""
    pronoun = re.search(r"\b(?:he|she|it|they|him|them|(his|her|its|their)(?= \w))\b", text, re.IGNORECASE)
    named = re.search(r"(?<=\s)(?!I\b)[A-Z][a-z]+(?: [A-Z][a-z]+)*|(?<=^My )\w+|^The \w+", said)
    if not (pronoun and named):
        return None
    referent = ("your " if named[0].islower() else "") + named[0] + ("'s" if pronoun[1] else "")
    return text[: pronoun.start()] + referent + text[pronoun.end() :]


def in_documents(context: SpeechContext, text: str) -> Answer | None:
    if not (context.library and context.library.has_files() and (hit := context.library.answer(text))):
        return None
    return Answer(first_person(hit.text, context.name, None))


def near_passage(context: SpeechContext, text: str) -> Answer | None:
    """A passage that was not judged to answer, but is so like the question that it is worth offering."""
    hits = context.library.nearest(text, 1) if context.library and context.library.has_files() else []
    if not hits or hits[0][1] < NEAR:
        return None
    return Answer(context.voice("unanswered.near", passage=hits[0][0].text), wording="open")


def described(context: SpeechContext, who: Character) -> str:
    """The first sentence of its description, in its own words where that can be done."""
    told = next(lines_of(who.name, ((who.description, None),)), None)
    if told and not {"i", "my", "i'm"}.intersection(words(told.text)):
        return context.voice("sheet.described", words=told.text)
    return told.text if told else ""


def role_of(who: Character) -> str:
    """The role as it follows "I'm", with the article that a sheet may leave out."""
    first = who.role.partition(" ")[0]
    if not first.islower() or first in STOP_WORDS or first in ("one", "head", "chief"):
        return who.role
    return f"{'the' if ' of ' in who.role else 'an' if first[0] in 'aeio' else 'a'} {who.role}"


def _index_of(context: SpeechContext, who: Character) -> SheetIndex:
    fields = (
        (sentence(f"I'm {role_of(who)}") if who.role else "", "job"),
        (f"I'm interested in {listed(who.interests[:MAX_LISTED])}." if who.interests else "", "pastime"),
    )
    own = [*(text for text, _ in fields), who.description, *who.standing_facts]
    entries = (*((text, None) for text in own), *((it.text, tuple(it.keys)) for it in who.lore))
    return _index(who.name, entries, fields, context.store.encoder)


@lru_cache(maxsize=64)
def _index(
    name: str, entries: tuple[Entry, ...], fields: tuple[tuple[str, str], ...], encoder: Encoder
) -> SheetIndex:
    return SheetIndex(name, list(lines_of(name, entries)), encoder, dict(fields))
