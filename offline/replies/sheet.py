"""Answers from the character sheet. Each quotes a sentence or a field, and none draws a conclusion."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.routing import SURE_ROUTE
from kaiverse.conversation.wording import as_sentence, listed
from kaiverse.language.answering import Question as JudgedQuestion
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.reading import read
from kaiverse.language.router import addressed
from kaiverse.language.text import STOP_WORDS, bundled, words
from kaiverse.offline.replies.first_person import PRONOUNS, first_person, pronoun_of, verb_of, with_subject
from kaiverse.offline.replies.question import THIRD_PERSON, Question, joined, phrases
from kaiverse.tools.tool import Tool
from kaiverse.world.characters.character import Character

ANSWERS, ANSWERS_SURELY = 0.55, 0.8
"""The scores from which a sentence is the answer, and from which it even goes before the state or the log."""
JUDGE_WEIGHT = 0.5
"""How much the pair judge adds to a sentence's likeness."""
UNLIKE = 0.25
JUDGED = 3
MAX_LISTED = 6
MAX_SENTENCE_CHARS = 400
MAX_ABILITY_WORDS = 14

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z][rst]\.)(?<!\bMrs\.)\s+|\n")
_SPEAKER = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)
_ABOUT_THE_USER = re.compile(r"(?!.*\byour\b).*\b(?:my|(?:am|do|did|was) i)\b", re.IGNORECASE)

Text = tuple[str, tuple[str, ...] | None]
"""A text of the sheet, with its keys if it is lore."""


@dataclass(frozen=True)
class Sentence:
    text: str
    """In the first person."""
    lead: str
    """The sentence that it goes on from with "he" or "it". That one is said before it."""
    keys: str

    @property
    def context(self) -> str:
        return self.lead or self.keys


@dataclass(frozen=True)
class Index:
    sentences: list[Sentence]
    vectors: Vector


def find(question: Question, least: float = ANSWERS) -> Answer | None:
    """Return the sentence of the sheet that answers, if one scores at least so much."""
    context, encoder = question.context, question.context.store.encoder
    who = context.character
    index = _index(
        who.name, _texts(who, context.life.acquaintance.confided(who, question.asked.private_user)), encoder
    )
    if not index.sentences:
        return None
    follows_the_sheet = THIRD_PERSON.search(question.text) and question.subject == "personal"
    text = addressed(question.with_referent() if follows_the_sheet else question.text, who.name)
    scores = encoder.likeness(index.vectors @ encoder.encode(text))
    reading = read(text, encoder)
    if reading.topic in typical_answers() and reading.world < SURE_ROUTE:
        # "Any pets?" is not much like "I have a terrier", but "I have a dog" is.
        typical = encoder.likeness((index.vectors @ _typical_vectors(reading.topic, encoder).T).max(axis=1))
        scores += reading.topic_chance * np.maximum(typical - UNLIKE, 0)
    # The judge costs encodings, so it reads only the sentences that it could lift high enough.
    likely = [at for at in np.argsort(-scores)[:JUDGED] if scores[at] + JUDGE_WEIGHT / 2 >= least]
    if not likely:
        return None
    judge = JudgedQuestion(text, encoder, addressee=who.name)
    for at in likely:
        sentence = index.sentences[at]
        scores[at] += JUDGE_WEIGHT * judge.probability(
            sentence.text, index.vectors[at], context=sentence.context
        )
    best = index.sentences[int(scores.argmax())]
    # The sheet's "my dog" is no answer to the user's "what is my dog called?".
    if scores.max() < least or (_ABOUT_THE_USER.match(text) and _SPEAKER.search(best.text)):
        return None
    return Answer(f"{best.lead} {best.text}".strip(), topic="personal")


@cache
def typical_answers() -> dict[str, str]:
    return bundled("kaiverse.offline.replies", "typical_answers.toml")


@lru_cache(maxsize=128)
def _typical_vectors(topic: str, encoder: Encoder) -> Vector:
    return encoder.encode_many(_split(typical_answers()[topic]))


def _texts(who: Character, secrets: list[str]) -> tuple[Text, ...]:
    own = [
        f"I'm {role_of(who)}." if who.role else "",
        f"I'm interested in {listed(who.interests[:MAX_LISTED])}." if who.interests else "",
        who.description,
        *who.standing_facts,
        *secrets,
    ]
    ties = [(tie_in_words(who, name), ()) for name in who.relationships]
    return (*((text, None) for text in own), *ties, *((it.text, tuple(it.keys)) for it in who.lore))


@lru_cache(maxsize=64)
def _index(name: str, texts: tuple[Text, ...], encoder: Encoder) -> Index:
    sentences = list(_sentences(name, texts))
    return Index(
        sentences, encoder.encode_many([f"{it.context} {it.text}".strip() for it in sentences] or [name])
    )


def _sentences(name: str, texts: tuple[Text, ...]) -> Iterator[Sentence]:
    pronoun = pronoun_of(name, [it for text, keys in texts if keys is None for it in _split(text)])
    for text, keys in texts:
        earlier, is_about_it = "", keys is None
        for written in _split(text):
            # In lore, "he" is the character only after its name. After "I", it is somebody else.
            opening = words(written)[0].partition("'")[0]
            if opening in (*words(name), "i", "my") or keys is not None:
                is_about_it = opening in words(name) or (
                    is_about_it and opening in PRONOUNS.get(pronoun or "", ())
                )
            # "Their daughter" may be a couple's, so "they" counts only where it opens the sentence.
            means_it = pronoun == "you" or (
                is_about_it and (pronoun != "they" or opening in PRONOUNS["they"])
            )
            whole = with_subject(written, name) if keys is None and opening not in words(name) else written
            told = as_sentence(first_person(whole, name, pronoun if means_it else None))
            lead = earlier if THIRD_PERSON.match(told) else ""
            if len(told) <= MAX_SENTENCE_CHARS:
                yield Sentence(told, lead, ", ".join(keys or ()))
                earlier = lead or told


def _split(text: str) -> list[str]:
    return [it for found in _SENTENCE_END.split(text) if words(it := found.strip().lstrip("-*• "))]


def role_of(who: Character) -> str:
    """Return the role as it follows "I'm", with the article that a sheet may leave out."""
    first, role = who.role.partition(" ")[0], who.role.rstrip(".")
    if not first.islower() or first in STOP_WORDS or first in ("one", "head", "chief"):
        return role
    return f"{'the' if ' of ' in role else 'an' if first[0] in 'aeio' else 'a'} {role}"


def tie_in_words(who: Character, name: str) -> str:
    """Word a relationship, which a sheet may give as "my oldest friend", "sister" or "I owe her money"."""
    tie = who.relationships[name]
    said, lowered = words(tie) or [""], tie[:1].lower() + tie[1:]
    if said[0] in ("my", "our", "a", "an", "the") and {"is", "was", "has"}.isdisjoint(said):
        return as_sentence(f"{name} is {lowered}")
    if len(said) <= 2 and STOP_WORDS.isdisjoint(said):
        return as_sentence(f"{name} is my {lowered}")
    return as_sentence(f"As for {name}: {tie}")


def identity(question: Question) -> Answer:
    role = role_of(question.context.character)
    return question.say("sheet.identity" if role else "sheet.name", role=role)


def character(question: Question) -> Answer:
    who = question.context.character
    first = next(_sentences(who.name, ((who.description, None),)), None)
    if first is None:
        return identity(question)
    told = (
        Answer(first.text) if _SPEAKER.search(first.text) else question.say("sheet.quoted", text=first.text)
    )
    return joined([identity(question), told])


def job(question: Question) -> Answer | None:
    role = role_of(question.context.character)
    return question.say("sheet.job", role=role) if role else None


def home(question: Question) -> Answer | None:
    who = question.context.character
    return question.say("sheet.home", home=who.home) if who.flags.world_presence else None


def interests(question: Question) -> Answer | None:
    liked = question.context.character.interests[:MAX_LISTED]
    return question.say("sheet.interests", interests=listed(liked)) if liked else None


def abilities(question: Question) -> Answer:
    """List the owner's tools first. A built-in tool with no phrase is one that only a model can call."""
    tools, built_in = question.context.own_tools, phrases()["abilities"]
    names = {tool.name for tool in tools if tool.built_in}
    able = [_ability(it) for it in tools if not it.built_in] + [
        built_in[it] for it in built_in if it in names
    ]
    if len(able) > MAX_LISTED + 1:
        able[MAX_LISTED:] = ["more"]
    return question.say("sheet.abilities" if able else "sheet.no_tools", "fixed", able=able and listed(able))


def _ability(tool: Tool) -> str:
    """Word what follows "I can": the opening of the description if that is a verb, or else the title."""
    opening = re.split(r"[.;:,](?:\s|$)|\n| \(", tool.description.strip())[0]
    for text in (opening, tool.title.lower()):
        first, _, rest = text.partition(" ")
        if rest and (verb := verb_of(first)) and len(words(text)) <= MAX_ABILITY_WORDS:
            return f"{verb} {rest}".replace("_", " ")
    return f"help with {tool.title.lower()}"


def in_documents(question: Question) -> Answer | None:
    library = question.context.documents()
    hit = library.answer(question.text) if library and question.terms else None
    return Answer(first_person(hit.text, question.context.name, None)) if hit else None
